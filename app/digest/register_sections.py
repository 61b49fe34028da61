"""The digest's sections on tests, from the register as it stood at the end of a week."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from sqlalchemy import Connection

from app import times
from app.digest.content import Figures, Item, SlowerTest
from app.digest.links import Links
from app.digest.weeks import Week
from app.flakes import ci, ci_queries
from app.flakes.register import Entry
from app.flakes.rules.counts import combine
from app.flakes.rules.mentions import BODY
from app.flakes.rules.records import TestRecord, Thread
from app.flakes.rules.status import TROUBLESOME, Step, seen_at
from app.store.repositories import Repository
from app.times import Time

FORGOTTEN_AFTER_DAYS = 28
"""A disabled test counts as forgotten after this long, or at once if it has no open issue."""


def belongs(entry: Entry) -> bool:
    """Whether a test is flaky. A failure seen on one pull request may well be that change's own fault."""
    return entry.record.is_flaky or len(entry.record.pulls_hit) > 1


def issues_of(record: TestRecord) -> list[Thread]:
    """The issues about a test, or else the open ones whose description reports it among other things."""
    opening = (each.thread for each in record.sightings if each.mention.place == BODY)
    return record.issues or [thread for thread in opening if thread.kind == "issue" and thread.is_open]


def sections(
    connection: Connection, links: Links, week: Week, register: Iterable[Entry]
) -> dict[str, tuple[Item, ...]]:
    """Every section but `ready_to_close`. `register` comes the most harmful first."""
    entries = [e for e in register if belongs(e) and not e.dismissed and not e.snoozed_until]
    seen = [entry for entry in entries if any(map(week.holds, seen_at(entry.record)))]
    runs = _runs(connection, week, seen)

    def item(entry: Entry, step: Step | None = None) -> Item:
        return _item(links, week, entry.record, runs, step)

    def having(*statuses: str) -> list[Entry]:
        return [entry for entry in entries if entry.standing.status in statuses]

    new = [entry for entry in seen if _is_new(entry.record, week)]
    returned = [
        replace(item(e, e.standing.fix), certain=e.standing.status == "returned")
        for e in having("returned", "possibly-returned")
        if week.holds(e.standing.since) and not _is_new(e.record, week)
    ]
    found = {
        "new": _by_trouble(map(item, new)),
        "returned": _by_trouble(returned),
        "worst": _by_trouble(item(entry) for entry in seen if entry.standing.status in TROUBLESOME),
        "fixed": [item(e, e.standing.fix) for e in having("fixed") if week.holds(e.standing.since)],
        "untracked": _by_trouble(item(e) for e in having("untracked") if _needs_an_issue(e.record, week)),
        "disabled": [item(e, e.standing.disabling) for e in _forgotten(having("disabled"), week)],
    }
    return {name: _one_for_each_issue(items) for name, items in found.items()}


def slower(connection: Connection, repository: Repository, week: Week) -> tuple[SlowerTest, ...]:
    """The slowdowns that became clear in this week. That takes some runs, so one may have begun earlier."""
    earlier = ci.slowdowns(connection, repository, week.before().last_moment)
    known = {(step["test"], step["first_slow"]) for step in earlier}
    found: dict[str, SlowerTest] = {}
    for step in ci.slowdowns(connection, repository, week.last_moment):
        if (step["test"], step["first_slow"]) not in known:
            found.setdefault(step["test"], SlowerTest(step["test"], step["before"], step["after"]))
    return tuple(found.values())


def _is_new(record: TestRecord, week: Week) -> bool:
    """Anything undated is history, as is an issue whose opening we never saw."""
    known: list[Time | None] = [
        *(sighting.mention.at for sighting in record.sightings),
        *(flake.at for flake in record.flakes),
        *(issue.opened_at for issue in record.issues),
        *(change.pull.closed_at for change in record.changes if change.landed),
    ]
    places = (sighting.thread for sighting in record.sightings if sighting.thread.kind == "issue")
    return all(map(week.holds, known)) and all(issue.opened_at for issue in places)


def _needs_an_issue(record: TestRecord, week: Week) -> bool:
    """Whether it failed in this week or the one before. One that is never seen again needs no issue."""
    is_recent = any(week.holds(at) or week.before().holds(at) for at in seen_at(record))
    return is_recent and not any(issue.is_open for issue in issues_of(record))


def _forgotten(disabled: list[Entry], week: Week) -> list[Entry]:
    """Those with no open issue first, then the latest, so that the top of the list changes."""

    def is_tracked(entry: Entry) -> bool:
        return any(issue.is_open for issue in entry.record.issues)

    def is_old(entry: Entry) -> bool:
        since = entry.standing.since
        limit = FORGOTTEN_AFTER_DAYS * times.DAY_SECONDS
        return since is not None and times.seconds_between(since, week.until) >= limit

    chosen = [entry for entry in disabled if is_old(entry) or not is_tracked(entry)]
    return sorted(chosen, key=lambda entry: (not is_tracked(entry), entry.standing.since or ""), reverse=True)


def _runs(connection: Connection, week: Week, entries: list[Entry]) -> dict[int, list[tuple[Time, int]]]:
    """How often each of CI's tests ran when, leaving out commits on which it never passed."""
    ids = [test_id for entry in entries for test_id in entry.record.ci_ids]
    recent = ci_queries.recent(connection, ids, week.last_moment)
    days = ci_queries.days(connection, ids, week.last_moment)
    return {
        test_id: [
            (at, counts.clean + counts.flaked)
            for at, counts in (*((r.at, r.counts) for r in combine(recent[test_id])), *days[test_id])
        ]
        for test_id in ids
    }


def _item(
    links: Links,
    week: Week,
    record: TestRecord,
    runs: Mapping[int, list[tuple[Time, int]]],
    step: Step | None,
) -> Item:
    def figures(holds: Callable[[Time | None], bool]) -> Figures:
        return Figures(
            reports=sum(holds(sighting.mention.at) for sighting in record.sightings),
            runs=sum(count for i in record.ci_ids for at, count in runs.get(i, ()) if holds(at)),
            flaked=sum(holds(flake.at) for flake in record.flakes),
        )

    mentions = [sighting.mention for sighting in record.sightings]
    errors = [(mention.at or "", mention.signature) for mention in mentions if mention.signature]
    errors += [(flake.at, signature) for flake in record.flakes for signature in flake.signatures]
    issues = sorted(issues_of(record), key=lambda issue: (issue.is_open, issue.order), reverse=True)
    own = {issue.id for issue in issues}
    places = dict.fromkeys(sighting.thread for sighting in reversed(record.sightings))
    return Item(
        test=record.test.display,
        url=links.test(record.test.display),
        issues=tuple(links.issue(issue.tracker, issue.number, issue.title) for issue in issues),
        tickets=tuple(sorted(record.tickets)),
        seen_on=tuple(links.issue(t.tracker, t.number, t.title) for t in places if t.id not in own),
        this_week=figures(week.holds),
        last_week=figures(week.before().holds),
        via=links.change(step.ref) if step else None,
        at=step.at if step else None,
        error=max(errors)[1] if errors else None,
    )


def _by_trouble(items: Iterable[Item]) -> list[Item]:
    return sorted(items, key=lambda item: -item.this_week.failures)


def _one_for_each_issue(items: Iterable[Item]) -> tuple[Item, ...]:
    """An issue that lists ten tests is one thing to look at."""
    groups: dict[object, list[Item]] = {}
    for item in items:
        groups.setdefault((item.issues, item.via) if item.issues else item.test, []).append(item)
    return tuple(
        replace(first, other_tests=tuple(other.test for other in others if other.test))
        for first, *others in groups.values()
    )
