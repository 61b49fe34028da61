"""The stack traces of failures in CI. They may hold what was never meant to be published, so few are kept."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Select, func, select, update

from app import times
from app.context import Context
from app.flakes.rules import runs
from app.store.database import rows_in
from app.store.tables.flakes import ci_builds, ci_failures

PER_UPLOAD = 100
"""Redacting a long one takes some 15 ms, and an outage fails thousands of tests."""
PER_TEST = 20
"""Of its newest flakes, and of its other failures: each on the mainline, and again elsewhere."""

Traces = Mapping[tuple[str, str], str | None]
"""By the report's digest and the test's name."""

_row = ci_failures.c
_KEPT = _row.trace.is_not(None)
_DROP = update(ci_failures).values(trace=None)


def are_kept(context: Context) -> bool:
    return context.settings.trace_retention_days > 0


def of_upload(reports: Mapping[str, runs.Results]) -> Traces:
    failed = (
        (digest, name, result.failure)
        for digest in sorted(reports)
        for name, result in reports[digest].items()
        if result.failure
    )
    return {(digest, name): runs.trace_of(failure) for digest, name, failure in islice(failed, PER_UPLOAD)}


def of_tests(connection: Connection, test_ids: Iterable[int]) -> dict[int, str]:
    """By the failure's id. Only for those who may decide in the repository."""
    query = select(_row.id, _row.trace).where(_KEPT)
    return {row.id: row.trace for row in rows_in(connection, query, _row.test_id, test_ids)}


def drop_surplus(connection: Connection, tests: Sequence[int] | Select[Any]) -> None:
    """Keep only the newest of each of these tests."""
    # A pull request that breaks a test must not push out the traces of the mainline.
    alike = _row.test_id, _row.flaked, ci_builds.c.mainline
    age = func.row_number().over(partition_by=alike, order_by=(_row.at.desc(), _row.id))
    kept = select(_row.id, age.label("age")).join(ci_builds).where(_row.test_id.in_(tests), _KEPT).subquery()
    connection.execute(_DROP.where(_row.id.in_(select(kept.c.id).where(kept.c.age > PER_TEST))))


def expire(context: Context) -> None:
    """Drop those that are past their retention."""
    before = times.shifted(context.now(), -timedelta(days=context.settings.trace_retention_days))
    old = select(_row.id).join(ci_builds).where(_KEPT, ci_builds.c.received_at <= before).correlate(None)
    while True:
        with context.store.write() as connection:
            if not connection.execute(_DROP.where(_row.id.in_(old.limit(1000)))).rowcount:
                return
