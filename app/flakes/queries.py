"""The register of flaky tests, in the JSON shape that scripts rely on.

Every function takes `as_of`, and answers as things stood then; pass `context.now()` for today. Whatever is
to be written to GitHub must be asked for with `trusted_only`, which leaves out polled mail.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from app.clones import queries as files
from app.flakes import (
    ci_queries,
    ci_traces,
    connections,
    flake_entries,
    leads,
    register,
    stored_mentions,
    stored_records,
)
from app.flakes.register import Entry
from app.flakes.rules import causes, naming, owners, quarantine
from app.flakes.rules.mentions import parsed
from app.flakes.rules.status import TROUBLESOME
from app.flakes.shapes import CauseGroup, OwnerTotal, TestEntry, TestHistory, TestSummary
from app.store.database import chunks
from app.store.repositories import Repository
from app.times import Time


@dataclass(frozen=True)
class Filter:
    """Which tests to list."""

    statuses: Collection[str] = ()
    """Empty for any."""
    search: str = ""
    """Part of one of its names, in any case."""
    closed_but_disabled: bool = False
    only_flaky: bool = False
    """Leave out tests that were seen failing, but are neither called flaky nor likely to be."""
    shelf: Literal["listed", "snoozed", "dismissed", "any"] = "listed"
    trusted_only: bool = False
    owner: str = ""
    """Any of its owners, or `owners.NOBODY`."""
    cause: str = ""
    """The id of a group."""

    def admits(self, entry: Entry) -> bool:
        """As far as the entry alone tells."""
        shelf = "dismissed" if entry.dismissed else "snoozed" if entry.snoozed_until else "listed"
        wanted = self.search.lower()
        return (
            self.shelf in (shelf, "any")
            and (not self.statuses or entry.standing.status in self.statuses)
            and (not self.closed_but_disabled or bool(entry.closed_but_disabled))
            and (not self.only_flaky or entry.may_be_flaky)
            and (not wanted or any(wanted in name.label.lower() for name in entry.record.test.names))
        )


EVERY = Filter()


class TestOfThread(TestSummary):
    is_subject: bool
    """The issue is about this test, or the pull request changes it. Others are only mentioned."""


def matching(connection: Connection, repository: Repository, as_of: Time, chosen: Filter) -> list[Entry]:
    if chosen.shelf in ("snoozed", "dismissed"):
        entries = register.shelved(connection, repository.id, as_of)
    else:
        entries = register.ranked(connection, repository.id, as_of, trusted_only=chosen.trusted_only)
    entries = [entry for entry in entries if chosen.admits(entry)]
    if chosen.owner or chosen.cause:
        known = leads.of(connection, repository.id, as_of, trusted_only=chosen.trusted_only)
        if chosen.owner:
            entries = [entry for entry in entries if known.is_owned_by(entry, chosen.owner)]
        if chosen.cause:
            entries = [e for e in entries if (group := known.group_of(e)) and group.id == chosen.cause]
    return entries


def described(
    connection: Connection,
    repository: Repository,
    entries: Sequence[Entry],
    as_of: Time,
    *,
    trusted_only: bool = False,
) -> list[TestEntry]:
    """Entries as the register lists them."""
    if not entries:
        return []
    known = leads.of(connection, repository.id, as_of, trusted_only=trusted_only)
    return list(map(known.entry, entries, flake_entries.summaries(connection, repository, entries, as_of)))


def one_for_each_cause(
    connection: Connection,
    repository: Repository,
    entries: Sequence[Entry],
    as_of: Time,
    *,
    trusted_only: bool = False,
) -> list[tuple[Entry, int]]:
    """`causes.folded`, by the register's groups."""
    known = leads.of(connection, repository.id, as_of, trusted_only=trusted_only)
    return causes.folded(entries, lambda entry: group.id if (group := known.group_of(entry)) else None)


def groups(
    connection: Connection, repository: Repository, as_of: Time, chosen: Filter = EVERY
) -> list[CauseGroup]:
    """The groups that have a matching test, the largest first."""
    known = leads.of(connection, repository.id, as_of)
    wanted = {
        group.id for e in matching(connection, repository, as_of, chosen) if (group := known.group_of(e))
    }
    return [
        {"repo": repository.name, **leads.cause(group), "tests": list(map(known.display, group.tests))}
        for group in known.groups
        if group.id in wanted
    ]


def by_owner(
    connection: Connection, repository: Repository, as_of: Time, chosen: Filter = EVERY
) -> list[OwnerTotal]:
    """The matching tests of each owner, the most harm first. Those without one come last."""

    def total(_: object) -> list[OwnerTotal]:
        known, found = leads.of(connection, repository.id, as_of), dict[str, OwnerTotal]()
        for entry in matching(connection, repository, as_of, chosen):
            for name in [each["name"] for each in known.owners(entry)] or [""]:
                new = OwnerTotal(repo=repository.name, owner=name or None, tests=0, broken=0, harm=0)
                own = found.setdefault(owners.plain(name), new)
                own["tests"] += 1
                own["broken"] += entry.standing.status == "broken"
                own["harm"] = round(own["harm"] + entry.standing.harm, 3)
        return sorted(found.values(), key=lambda each: (not each["owner"], -each["harm"], each["owner"]))

    if chosen != EVERY:
        return total(None)
    return register.derived(connection, repository.id, as_of, ("owners", as_of[:10]), total)


def count(connection: Connection, repository: Repository, as_of: Time, chosen: Filter = EVERY) -> int:
    return len(matching(connection, repository, as_of, chosen))


def page(
    connection: Connection,
    repository: Repository,
    as_of: Time,
    chosen: Filter = EVERY,
    *,
    offset: int = 0,
    limit: int = 50,
) -> list[TestEntry]:
    """Part of the register: broken tests, then the most harmful."""
    entries = matching(connection, repository, as_of, chosen)[offset : offset + limit]
    return described(connection, repository, entries, as_of, trusted_only=chosen.trusted_only)


def every(
    connection: Connection, repository: Repository, as_of: Time, chosen: Filter = EVERY
) -> Iterator[TestEntry]:
    """All matching tests, the most harmful first."""
    for entries in chunks(matching(connection, repository, as_of, chosen), 200):
        yield from described(connection, repository, entries, as_of, trusted_only=chosen.trusted_only)


def broken(
    connection: Connection, repository: Repository, as_of: Time, limit: int, offset: int = 0
) -> tuple[list[TestSummary], int]:
    """Some of the tests that fail every time, those on the mainline first, and the count of all."""
    judged = (entry for entry in register.judged(connection, repository.id, as_of) if EVERY.admits(entry))
    entries = [entry for entry in judged if entry.standing.breakage or entry.standing.release_breakages]
    return flake_entries.summaries(connection, repository, entries[offset:][:limit], as_of), len(entries)


def summary(connection: Connection, repository: Repository, name: str, as_of: Time) -> TestSummary | None:
    """One test without polled mail, and without the cost of the whole register."""
    entry = register.named(connection, repository.id, [name], as_of, trusted_only=True).get(name)
    return flake_entries.summaries(connection, repository, [entry], as_of)[0] if entry else None


def history(
    connection: Connection,
    repository: Repository,
    name: str,
    as_of: Time,
    *,
    trusted_only: bool = False,
    with_traces: bool = False,
) -> TestHistory | None:
    """One test whole, by any alias; None if no test, or more than one, has that name.

    `with_traces` is for those who may decide in the repository.
    """
    entry = register.named(connection, repository.id, [name], as_of, trusted_only=trusted_only).get(name)
    if entry is None:
        return None
    [summary] = flake_entries.summaries(connection, repository, [entry], as_of)
    known = leads.of(connection, repository.id, as_of, trusted_only=trusted_only)
    traces = ci_traces.of_tests(connection, entry.record.ci_ids) if with_traces else {}
    return history_of(connection, repository, known, entry, summary, traces)


def history_of(
    connection: Connection,
    repository: Repository,
    known: leads.Leads,
    entry: Entry,
    summary: TestSummary,
    traces: Mapping[int, str],
) -> TestHistory:
    decided = [
        said
        for said in stored_records.standing(connection, repository.id)
        if any(naming.is_meant(entry.record.test, name) for name in stored_records.names_in(said))
    ]
    around = connections.of(connection, repository, known, entry, summary["onset"])
    return flake_entries.history(repository, entry, known.entry(entry, summary), around, decided, traces)


def _of_thread(
    connection: Connection, repository: Repository, thread_id: int, as_of: Time, trusted_only: bool
) -> list[tuple[Entry, bool]]:
    """A thread's tests, its subjects first, each with whether it is one."""
    stored = (mention for _, mention in stored_mentions.of_threads(connection, [thread_id]))
    mentions = [mention for mention in stored if mention.matters and not (trusted_only and mention.polled)]
    names = {mention.name for mention in mentions}
    entries = register.named(connection, repository.id, names, as_of, trusted_only=trusted_only)
    found: dict[str, tuple[Entry, bool]] = {}
    for mention in sorted(mentions, key=lambda mention: not mention.is_subject):
        if entry := entries.get(mention.name):
            found.setdefault(entry.record.test.display, (entry, mention.is_subject))
    return list(found.values())


def of_thread(
    connection: Connection, repository: Repository, thread_id: int, as_of: Time, *, trusted_only: bool = False
) -> list[TestOfThread]:
    """The summary of each of a thread's tests that is in the register, and not dismissed."""
    found = _of_thread(connection, repository, thread_id, as_of, trusted_only)
    listed = [(entry, own) for entry, own in found if entry.is_listed and not entry.dismissed]
    summaries = flake_entries.summaries(connection, repository, [entry for entry, _ in listed], as_of)
    return [{**summary, "is_subject": own} for summary, (_, own) in zip(summaries, listed, strict=True)]


def names_in_thread(connection: Connection, repository: Repository, thread_id: int) -> list[str]:
    """The tests that a thread is about, changes or reports, each under its fullest name."""
    found = _of_thread(connection, repository, thread_id, "9999-12-31", trusted_only=False)
    return [entry.record.test.display for entry, _ in found]


def quarantine_list(
    connection: Connection,
    repository: Repository,
    as_of: Time,
    form: quarantine.Format,
    statuses: Sequence[str] = (),
) -> quarantine.Quarantine:
    """A list of the flaky tests that still fail builds, or of those with `statuses`, for a build to skip.

    A build acts on it, so it ignores polled mail, and whole classes and ambiguous names are left out.
    """
    chosen = Filter(statuses or TROUBLESOME, shelf="any", trusted_only=True)
    entries = [
        e for e in matching(connection, repository, as_of, chosen) if e.record.is_flaky and not e.dismissed
    ]
    tests = [entry.record.test for entry in entries]
    vague = {test.name: "its name fits several tests" for test in tests if test.ambiguous}
    # A Go test looks like a class, but no format here could select it either.
    vague |= {test.name: "it is a whole class or file" for test in tests if test.name.is_suite}
    vague |= {e.record.test.name: "it is broken, not flaky" for e in entries if e.standing.status == "broken"}
    own = {name for test in tests for name in test.names}
    known = {
        *ci_queries.names(connection, repository.id).values(),
        *stored_mentions.names(connection, repository.id),
        *(files.names_in(connection, repository.id, ".py") if form == "pytest" else ()),
    }
    others = {parsed(name) for name in known} - own
    written = quarantine.write((test.name for test in tests if test.name not in vague), form, known=others)
    return quarantine.Quarantine(written.text, (*written.left_out, *sorted(vague.items())))
