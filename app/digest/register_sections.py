"""The digest's sections on tests, from the register as it stood at the end of a week."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from sqlalchemy import Connection

from app import times
from app.digest import items, past_breakages
from app.digest.content import Item, SlowerTest
from app.digest.links import Links
from app.digest.weeks import Week
from app.flakes import ci, register, stored_records
from app.flakes.leads import Leads
from app.flakes.register import Entry
from app.flakes.rules import naming
from app.flakes.rules.records import TestRecord
from app.flakes.rules.status import TROUBLESOME, failed_at, seen_at
from app.times import Time

FORGOTTEN_AFTER_DAYS = 28
"""A disabled test is listed after this long, or at once if it has no open issue."""

Picks = Callable[[TestRecord], bool]


def shelved_at(connection: Connection, repository_id: int, at: Time) -> Picks:
    """Tells whether a test was dismissed or snoozed at that moment."""
    decided = stored_records.decisions(connection, repository_id)
    names = [name for name, since in decided.dismissed.items() if since <= at]
    names += [name for name, (since, until) in decided.snoozed.items() if since <= at < until]
    return lambda record: any(naming.is_meant(record.test, name) for name in names)


def shelved_since(connection: Connection, repository_id: int, at: Time) -> Time | None:
    """Since when the same tests have been dismissed or snoozed as at that moment."""
    changes = stored_records.decisions(connection, repository_id).shelf_changes
    return max((moment for moment in changes if moment <= at), default=None)


def belongs(entry: Entry) -> bool:
    """Whether a test is broken or flaky. A failure on one pull request may well be that change's fault."""
    record = entry.record
    is_widespread = len(record.pulls_hit) > 1 or entry.standing.likely_flaky is not None
    return entry.standing.status == "broken" or items.is_flaky(record) or is_widespread


def sections(
    connection: Connection,
    links: Links,
    week: Week,
    judged: Iterable[Entry],
    is_left_out: Picks,
    inferred: Collection[int],
    known: Leads,
) -> dict[str, tuple[Item, ...]]:
    """Every section of tests. `judged` comes the most harmful first.

    `inferred` has the ids of the issues whose closer is only inferred.
    """
    shown = [entry for entry in judged if not is_left_out(entry.record)]
    entries = [entry for entry in shown if entry.is_listed and belongs(entry)]
    unbroken = [entry for entry in entries if entry.standing.status != "broken"]
    seen = [entry for entry in unbroken if any(map(week.holds, seen_at(entry.record)))]
    failing = [entry for entry in unbroken if any(map(week.holds, failed_at(entry.record)))]
    causes = {name: group.id for group in known.groups for name in group.tests}
    maker = items.Maker(links, week, items.counts_of(connection, week, failing), inferred, causes)

    def having(*statuses: str) -> list[Entry]:
        return [entry for entry in entries if entry.standing.status in statuses]

    returned = [
        replace(item, certain=item.certain and e.standing.status == "returned")
        for e in having("returned", "possibly-returned")
        if week.holds(e.standing.since) and not _is_new(e.record, week)
        for item in [maker.item(e.record, e.standing.fix)]
    ]
    troubled = (maker.item(entry.record) for entry in seen if entry.standing.status in TROUBLESOME)
    untracked = (maker.item(e.record) for e in having("untracked") if _failed_lately(e.record, week))
    flaky = {
        "new": _by_trouble(maker.item(entry.record) for entry in seen if _is_new(entry.record, week)),
        "returned": _by_trouble(returned),
        "worst": _by_trouble(troubled),
        "fixed": [
            maker.item(e.record, e.standing.fix) for e in having("fixed") if week.holds(e.standing.since)
        ],
        "untracked": _by_trouble(item for item in untracked if not item.may_be_tracked),
        "disabled": _forgotten(
            [maker.item(e.record, e.standing.disabling) for e in having("disabled")], week
        ),
    }
    broken = [maker.broken(e.record, e.standing.breakage) for e in having("broken") if e.standing.breakage]
    return {
        # The latest first, so that one that has long been broken hides no news.
        "broken": tuple(
            sorted(broken, key=lambda item: item.breakage.since if item.breakage else "", reverse=True)
        ),
        "broken_on_release": tuple(
            maker.broken(entry.record, row) for entry in shown for row in entry.standing.release_breakages
        ),
        "was_broken": tuple(
            maker.broken(record, row, passed_since=passed)
            for record, row, passed in past_breakages.ended_in(connection, links.repository, week)
            if not is_left_out(record)
        ),
        **{name: _one_for_each_issue(found) for name, found in flaky.items()},
    }


def slower(connection: Connection, links: Links, week: Week, is_left_out: Picks) -> tuple[SlowerTest, ...]:
    """The slowdowns that became clear in this week. That takes some runs, so one may have begun earlier."""
    repository = links.repository
    earlier = ci.steps_up(connection, repository, week.before().last_moment)
    known = {(step["test"], step["first_slow"]) for step in earlier}
    found: dict[str, SlowerTest] = {}
    for step in ci.steps_up(connection, repository, week.last_moment):
        if (name := step["test"], step["first_slow"]) not in known:
            found.setdefault(name, SlowerTest(name, step["before"], step["after"], links.place_of(name)))
    named = register.named(connection, repository.id, found, week.last_moment)
    return tuple(s for name, s in found.items() if not (name in named and is_left_out(named[name].record)))


def _is_new(record: TestRecord, week: Week) -> bool:
    """Anything undated is history, as is an issue whose opening we never saw."""
    known: list[Time | None] = [
        *(sighting.mention.at for sighting in record.sightings),
        *(run.at for run in (*record.flakes, *(each for each in record.failures if each.bare))),
        *(issue.opened_at for issue in record.issues),
        *(change.pull.closed_at for change in record.changes if change.landed),
    ]
    places = (sighting.thread for sighting in record.sightings if sighting.thread.kind == "issue")
    return all(map(week.holds, known)) and all(issue.opened_at for issue in places)


def _failed_lately(record: TestRecord, week: Week) -> bool:
    """In this week or the one before. One that is never seen again needs no issue."""
    return any(week.holds(at) or week.before().holds(at) for at in seen_at(record))


def _forgotten(disabled: list[Item], week: Week) -> list[Item]:
    """Those with no open issue first, then the latest, so that the top of the list changes."""

    def is_old(item: Item) -> bool:
        limit = FORGOTTEN_AFTER_DAYS * times.DAY_SECONDS
        return item.at is not None and times.seconds_between(item.at, week.until) >= limit

    chosen = [item for item in disabled if is_old(item) or not item.may_be_tracked]
    return sorted(chosen, key=lambda item: (not item.may_be_tracked, item.at or ""), reverse=True)


def _by_trouble(found: Iterable[Item]) -> list[Item]:
    return sorted(found, key=lambda item: -item.this_week.failures)


def _one_for_each_issue(found: Iterable[Item]) -> tuple[Item, ...]:
    """An issue that lists ten tests is one thing to look at."""
    groups: dict[object, list[Item]] = {}
    for item in found:
        groups.setdefault((item.issues, item.via, item.certain) if item.issues else item.test, []).append(
            item
        )
    return tuple(
        replace(first, other_tests=tuple(other.test for other in others if other.test))
        for first, *others in groups.values()
    )
