"""The tests that were broken at some time in a week, and no longer at its end."""

from collections.abc import Iterator

from sqlalchemy import Connection, select

from app.digest.weeks import Week
from app.flakes import ci_queries, register
from app.flakes.rules import status
from app.flakes.rules.ci_record import Breakage
from app.flakes.rules.records import TestRecord
from app.store.repositories import Repository
from app.store.tables.flakes import ci_builds, ci_failures, ci_tests
from app.times import Time


def ended_in(
    connection: Connection, repository: Repository, week: Week
) -> Iterator[tuple[TestRecord, Breakage, bool]]:
    """Each with its last row of failures, and whether it has passed since. It may just be gone."""
    start = week.before().last_moment
    at_start = (e for e in register.ranked(connection, repository.id, start) if e.standing.breakage)
    names = {entry.record.test.name.text for entry in at_start} | _failed(connection, repository, week)
    entries = register.named(connection, repository.id, names, week.last_moment).values()
    records = {e.record.test.display: e.record for e in entries if e.standing.status != "broken"}
    for _, record in sorted(records.items()):
        moments = {run.at for run in record.failures if run.mainline and week.holds(run.at)}
        rows = (_breakage(record, at) for at in sorted({start, *moments}, reverse=True))
        if row := next(filter(None, rows), None):
            results = ci_queries.recent(connection, record.ci_ids, week.last_moment).values()
            later = (r for own in results for r in own if r.mainline and r.job == row.job and r.at > row.last)
            yield record, row, any(result.counts.clean for result in later)


def _breakage(record: TestRecord, at: Time) -> Breakage | None:
    return status.judge(record.as_of(at), at, {}).breakage


def _failed(connection: Connection, repository: Repository, week: Week) -> set[str]:
    failure = ci_failures.c
    query = select(ci_tests.c.name).select_from(ci_tests).join(ci_failures).join(ci_builds).distinct()
    own = failure.repository_id == repository.id, ~failure.flaked, ci_builds.c.mainline
    return set(connection.scalars(query.where(*own, failure.at >= week.since, failure.at < week.until)))
