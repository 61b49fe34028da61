"""Read CI results."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, Row, case, exists, func, select

from app.evidence import branches
from app.flakes.rules.counts import CommitResult, Counts, Tally, Verdict, settle
from app.flakes.rules.runs import UNREAD, Result, Run, commit_name, either_abbreviates
from app.store.database import rows_in
from app.store.tables.flakes import ci_builds, ci_days, ci_failures, ci_results, ci_tests, ci_uploads
from app.times import Time

TALLY = [field.name for field in fields(Tally)]
COUNTS = [field.name for field in fields(Counts)]

_first = ci_uploads.alias()
_FIRST = select(func.min(_first.c.attempt)).where(_first.c.build_id == ci_builds.c.id).correlate(ci_builds)
_FAILED, _UNFINISHED = (
    exists()
    .where(own.c.build_id == ci_builds.c.id, own.c.attempt == _FIRST.scalar_subquery(), *more)
    .correlate(ci_builds)
    for own, *more in ((ci_failures,), (ci_uploads, ci_uploads.c.partial | (ci_uploads.c.digest == UNREAD)))
)
PASSED_FIRST = func.coalesce(
    ci_builds.c.passed_first, case((ci_builds.c.rolled_up, None), (_FAILED, False), (~_UNFINISHED, True))
)
"""Whether a build's first attempt had no failure. Null if it was cut short, or that is no longer known."""


def result_of(row: Row[Any]) -> Result:
    """A row of `ci_results`, as stored."""
    return Result(Tally(*(getattr(row, name) for name in TALLY)), row.parameters, (), row.passed_in)


def release_of(build: Row[Any]) -> str | None:
    """The release branch that a build tested, if any."""
    if build.mainline or build.pull is not None or not branches.is_release(build.branch):
        return None
    return str(build.branch) if Run(build.commit, trigger=build.trigger).tests_its_commit else None


def names(connection: Connection, repository_id: int, *, at_least_ms: int = 0) -> dict[int, str]:
    """By id, the name of each test that CI has run. `at_least_ms` keeps those that once took so long."""
    own = ci_tests.c.repository_id == repository_id, ci_tests.c.longest_ms >= at_least_ms
    return {row.id: row.name for row in connection.execute(select(*ci_tests.c["id", "name"]).where(*own))}


def later_names(connection: Connection, repository_id: int) -> dict[str, str]:
    """Each name that an older version stored and that no report gives any more, with the name now."""
    own = ci_tests.c.repository_id == repository_id, ci_tests.c.later_name != ""
    return {row.name: row.later_name for row in connection.execute(select(ci_tests).where(*own))}


def spellings(connection: Connection, repository_id: int, commit: str) -> set[str]:
    """The stored hashes that are `commit`, or shorter or longer forms of it."""
    start = commit[:7]
    near = ci_builds.c.commit >= start, ci_builds.c.commit <= start + "z"
    stored = connection.scalars(
        select(ci_builds.c.commit).where(ci_builds.c.repository_id == repository_id, *near).distinct()
    )
    return {each for each in stored if either_abbreviates(each, commit)}


def commit_named(connection: Connection, repository_id: int, commit: str) -> str:
    """The name under which a commit is stored: its longest known hash, unless `commit` fits several."""
    commit = commit_name(commit)
    found = {commit, *spellings(connection, repository_id, commit)}
    longest = max(found, key=len)
    return longest if all(map(longest.startswith, found)) else commit


def recent(
    connection: Connection, test_ids: Iterable[int], as_of: Time, *, build_id: int | None = None
) -> dict[int, list[CommitResult]]:
    """Each test's results that are not yet rolled up, in one build or in all."""
    test_ids = list(test_ids)
    failures = select(*ci_failures.c["test_id", "build_id", "attempt", "passed", "flaked", "outage"])
    build = ci_builds.c["commit", "job", "at", "mainline", "passed_attempt", "branch", "pull", "trigger"]
    query = select(*ci_results.c["test_id", "build_id", "attempt", "at", *TALLY], *build).join(ci_builds)
    if build_id is not None:
        failures = failures.where(ci_failures.c.build_id == build_id)
        query = query.where(ci_results.c.build_id == build_id)
    verdicts: dict[tuple[int, int], dict[int, Verdict]] = defaultdict(dict)
    for test, own, attempt, *flags in rows_in(connection, failures, ci_failures.c.test_id, test_ids):
        verdicts[test, own][attempt] = Verdict(*flags)
    builds: dict[tuple[int, int], tuple[CommitResult, dict[int, Tally], list[int]]] = {}
    job_passed_in: dict[int, int] = {}
    rows = rows_in(connection, query.where(ci_builds.c.at <= as_of), ci_results.c.test_id, test_ids)
    places: dict[int, dict[str, Any]] = {}
    for row in rows:
        test, own, attempt, at, *sums, commit, job, first_at, mainline, passed_attempt, branch, pull, _ = row
        if own not in places:
            job_passed_in[own] = passed_attempt
            places[own] = {"branch": release_of(row), "ran_on": branch, "pull": pull}
        tally = Tally(*sums)
        if (test, own) not in builds:
            builds[test, own] = (
                CommitResult(commit, job, first_at, tally, mainline, own, **places[own]),
                {},
                [],
            )
        _, attempts, until = builds[test, own]
        attempts[attempt] = tally
        if at <= as_of:
            until.append(attempt)
    found: dict[int, list[CommitResult]] = defaultdict(list)
    for key, (result, attempts, until) in builds.items():
        if len(attempts) > 1 or key in verdicts:
            result = settle(result, attempts, verdicts[key], until, job_passed_in[result.build])
        if until:
            found[key[0]].append(result)
    return found


def days(
    connection: Connection, test_ids: Iterable[int], as_of: Time
) -> dict[int, list[tuple[Time, Counts]]]:
    """Each test's rolled-up counts, with their days."""
    found: dict[int, list[tuple[Time, Counts]]] = defaultdict(list)
    for row in rows_in(
        connection, select(ci_days).where(ci_days.c.day <= as_of), ci_days.c.test_id, test_ids
    ):
        found[row.test_id].append((row.day, Counts(*(getattr(row, name) for name in COUNTS))))
    return found
