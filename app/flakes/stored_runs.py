"""Load what CI has on record about tests."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import fields

from sqlalchemy import Connection, exists, func, select

from app.flakes import ci_queries
from app.flakes.rules.ci_record import Build, Builds, CiFailure, CiTest
from app.flakes.rules.rates import MIN_TRIES
from app.store.database import rows_in
from app.store.tables.flakes import ci_builds, ci_failures, ci_results, ci_tests, ci_uploads

_EVER = "9999-12-31"
_COPIED = [field.name for field in fields(CiFailure) if field.name not in ("signatures", "branch")]
_FAILURES = (
    select(
        *(column for column in ci_failures.c if column.name != "trace"),
        *ci_builds.c["commit", "job", "mainline", "branch", "trigger"],
        ci_builds.c.at.label("first_run_at"),
        ci_builds.c.branch.label("ran_on"),
    )
    .select_from(ci_failures)
    .join(ci_builds)
    .where(~(ci_failures.c.outage & ci_failures.c.passed))
)


def troubled_keys(connection: Connection, repository_id: int) -> set[str]:
    """The keys of the tests that have flaked, or have lately failed anywhere but on a pull request."""
    query = select(ci_tests.c.key).select_from(ci_tests).join(ci_failures).join(ci_builds)
    query = query.where(ci_failures.c.repository_id == repository_id).group_by(ci_tests.c.key)
    pushed = ci_builds.c.mainline | ci_failures.c.pull.is_(None)
    own_fault = query.where(~ci_failures.c.outage, ci_failures.c.flaked | pushed)
    lasting = query.where(~ci_failures.c.passed, pushed).having(func.count() >= MIN_TRIES)
    return {*connection.scalars(own_fault), *connection.scalars(lasting)}


def tests(connection: Connection, repository_id: int, keys: Iterable[str]) -> list[CiTest]:
    """CI's tests with these keys (see `key_of`)."""
    own = select(ci_tests).where(ci_tests.c.repository_id == repository_id)
    rows = list(rows_in(connection, own, ci_tests.c.key, keys))
    failed = list(rows_in(connection, _FAILURES, ci_failures.c.test_id, [row.id for row in rows]))
    flakes: dict[int, list[CiFailure]] = defaultdict(list)
    failures: dict[int, list[CiFailure]] = defaultdict(list)
    for row in failed:
        values = {name: getattr(row, name) for name in _COPIED}
        failure = CiFailure(**values, signatures=tuple(row.signatures), branch=ci_queries.release_of(row))
        if row.flaked:
            flakes[row.test_id].append(failure)
        elif failure.mainline or failure.branch:
            failures[row.test_id].append(failure)
    # An outage says nothing of a test, unless it goes on from commit to commit.
    for test_id, own_failures in list(failures.items()):
        if len({each.commit for each in own_failures if each.outage}) < MIN_TRIES:
            failures[test_id] = [each for each in own_failures if not each.outage]
    results = ci_queries.recent(connection, list(failures), _EVER)
    days = ci_queries.days(connection, list(failures), _EVER)
    builds = _builds(connection, repository_id) if failures else {}
    return [
        CiTest(i, name, mainline_at, flakes[i], failures[i], results[i], days[i], builds)
        for i, name, mainline_at in ((row.id, row.name, row.mainline_at) for row in rows)
    ]


def _builds(connection: Connection, repository_id: int) -> Builds:
    of_setup = exists().where(ci_tests.c.id == ci_failures.c.test_id, ci_tests.c.is_setup)
    cut_short = exists().where(
        ci_failures.c.build_id == ci_builds.c.id,
        ci_failures.c.test_id.is_(None) | of_setup,
        ~ci_failures.c.passed,
    ) | exists().where(ci_uploads.c.build_id == ci_builds.c.id, ci_uploads.c.partial)
    has_reports = exists().where(ci_results.c.build_id == ci_builds.c.id)
    query = select(ci_builds, cut_short.label("cut_short"), has_reports.label("has_reports")).where(
        ci_builds.c.repository_id == repository_id, ~ci_builds.c.rolled_up, ci_builds.c.pull.is_(None)
    )
    found: dict[tuple[str | None, str], list[Build]] = defaultdict(list)
    for row in connection.execute(query.order_by(*ci_builds.c["at", "commit", "id"])):
        if (release := ci_queries.release_of(row)) or row.mainline:
            facts = row.passed_attempt > 0, not row.cut_short, row.has_reports, bool(row.run)
            found[release, row.job].append(Build(row.id, row.commit, row.at, *facts))
    return dict(found)
