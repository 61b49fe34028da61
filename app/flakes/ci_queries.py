"""Read CI results."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, Row, select

from app.flakes.rules.counts import CommitResult, Counts, Tally
from app.flakes.rules.runs import comparable
from app.store.database import rows_in
from app.store.tables.flakes import ci_builds, ci_days, ci_results, ci_tests
from app.times import Time

TALLY = [field.name for field in fields(Tally)]
COUNTS = [field.name for field in fields(Counts)]


def tally_of(row: Row[Any]) -> Tally:
    """The tally in a row of `ci_results`, as stored."""
    return Tally(*(getattr(row, name) for name in TALLY))


def names(connection: Connection, repository_id: int, *, at_least_ms: int = 0) -> dict[int, str]:
    """By id, the name of each test that CI has run. `at_least_ms` keeps those that once took so long."""
    own = ci_tests.c.repository_id == repository_id, ci_tests.c.longest_ms >= at_least_ms
    return {row.id: row.name for row in connection.execute(select(*ci_tests.c["id", "name"]).where(*own))}


def recent(connection: Connection, test_ids: Iterable[int], as_of: Time) -> dict[int, list[CommitResult]]:
    """Each test's results that are not yet rolled up."""
    build = ci_builds.c.commit, ci_builds.c.job, ci_builds.c.at, ci_builds.c.mainline
    columns = ci_results.c.test_id, ci_results.c.parameters, *build, *(ci_results.c[name] for name in TALLY)
    query = select(*columns).join(ci_builds).where(ci_builds.c.at <= as_of)
    found: dict[int, list[CommitResult]] = defaultdict(list)
    rows = rows_in(connection, query, ci_results.c.test_id, test_ids)
    for test_id, parameters, commit, job, at, mainline, *sums in rows:
        found[test_id].append(CommitResult(commit, job, at, comparable(Tally(*sums), parameters), mainline))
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
