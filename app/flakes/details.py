"""What stands behind the figures of one test, on all branches or on one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sqlalchemy import Connection

from app.flakes import ci_queries, ci_traces, flake_entries, leads, queries, register, shapes, stored_records
from app.flakes.register import Entry
from app.flakes.rules import naming
from app.flakes.rules.counts import CommitResult, Counts, combine
from app.flakes.rules.narrowing import Branches
from app.flakes.rules.records import TestRecord
from app.flakes.rules.steps import Step
from app.store.repositories import Repository
from app.times import Time

Outcome = Literal["clean", "flaked", "failed"]
_OUTCOMES: tuple[Outcome, ...] = ("clean", "flaked", "failed")


@dataclass(frozen=True, slots=True)
class Runs:
    """One run in CI. Without a `result`, `count` older ones, of which nothing else is kept."""

    at: Time
    outcome: Outcome
    count: int
    has_fix: bool
    result: CommitResult | None = None


@dataclass(frozen=True, slots=True)
class Details:
    record: TestRecord
    whole: shapes.TestHistory
    shown: shapes.TestHistory
    """The same on the branch that was asked for. Its status and harm stay those of the whole."""
    branch: str
    branches: list[str]
    mainline: str
    runs: list[Runs]
    runs_left_out: int
    """Those that are kept only as counts, and so are of no branch."""
    row: Sequence[tuple[str, Time]]
    """The commits of its breakage."""
    dropped: list[shapes.Sighting]
    separable: set[str]
    """The aliases that can be split off."""
    rank: tuple[int, int] | None
    """Its place in the register, and the length of that."""


def find(
    connection: Connection, repository: Repository, name: str, as_of: Time, branch: str, *, with_traces: bool
) -> Details | None:
    """None if no test, or more than one, has that name."""
    entry = register.named(connection, repository.id, [name], as_of).get(name)
    if entry is None:
        return None
    test, ids = entry.record.test, entry.record.ci_ids
    recent, by_day = ci_queries.recent(connection, ids, as_of), ci_queries.days(connection, ids, as_of)
    results = combine(result for i in ids for result in recent[i])
    days, left_out = [day for i in ids for day in by_day[i]], 0
    ran_on = (result.ran_on for result in reversed(results) if result.mainline and result.ran_on)
    where = Branches(repository.default_branch or next(ran_on, "mainline"))
    branches = where.of_record(entry.record, results)
    traces = ci_traces.of_tests(connection, ids) if with_traces else {}
    summary = flake_entries.summary(repository, entry, as_of, results, days)
    known = leads.of(connection, repository.id, as_of)
    whole = shown = queries.history_of(connection, repository, known, entry, summary, traces)
    if branch:
        entry = _narrowed(entry, where, branch)
        results = [result for result in results if branch in where.of_run(result)]
        days, left_out = [], sum(counts.runs for _, counts in days)
        summary = flake_entries.summary(repository, entry, as_of, results, days)
        shown = queries.history_of(connection, repository, known, entry, summary, traces)
        shown["changes"] = [c for c in shown["changes"] if branch == (c["branch"] or where.mainline)]
    listed = [
        each.record.test.name for each in queries.matching(connection, repository, as_of, queries.EVERY)
    ]
    return Details(
        entry.record,
        whole,
        shown,
        branch,
        branches,
        where.mainline,
        list(_runs(entry.standing.fix, results, days)),
        left_out,
        entry.standing.breakage.row if entry.standing.breakage else (),
        [flake_entries.sighting(repository, each) for each in entry.record.dropped],
        naming.separable(test, stored_records.decisions(connection, repository.id).merges),
        (listed.index(test.name) + 1, len(listed)) if test.name in listed else None,
    )


def _narrowed(entry: Entry, where: Branches, branch: str) -> Entry:
    rows = (entry.standing.breakage, *entry.standing.release_breakages)
    row = next((each for each in rows if each and branch == (each.branch or where.mainline)), None)
    standing = replace(entry.standing, breakage=row)
    return replace(entry, record=where.narrowed(entry.record, branch), standing=standing)


def _runs(fix: Step | None, results: list[CommitResult], days: list[tuple[Time, Counts]]) -> Iterator[Runs]:
    for outcome in _OUTCOMES:
        for day, counts in days:
            if count := getattr(counts, outcome):
                yield Runs(day, outcome, count, bool(fix and fix.at and day > fix.at))
        for result in results:
            has_fix = bool(fix and result.mainline and fix.precedes(result.at))
            yield from [Runs(result.at, outcome, 1, has_fix, result)] * getattr(result.counts, outcome)
