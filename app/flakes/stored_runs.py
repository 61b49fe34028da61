"""Load what CI has on record about tests."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import fields

from sqlalchemy import Connection, exists, select

from app.flakes import ci_queries
from app.flakes.rules import branches
from app.flakes.rules.ci_record import Build, Builds, CiFailure, CiTest
from app.store.database import rows_in
from app.store.tables.flakes import ci_builds, ci_failures, ci_tests, ci_uploads

_EVER = "9999-12-31"
_COPIED = [field.name for field in fields(CiFailure) if field.name not in ("signatures", "branch")]
_FAILURES = select(
    ci_failures, *ci_builds.c["commit", "job", "mainline"], ci_builds.c.at.label("first_run_at")
).join(ci_builds)
_PUSHED = ci_uploads.c.pull.is_(None), ci_uploads.c.branch.is_not(None), ~ci_builds.c.mainline


def troubled_keys(connection: Connection, repository_id: int) -> set[str]:
    """The keys of the tests that have flaked, or have lately failed anywhere but on a pull request."""
    troubled = ci_failures.c.flaked | ci_builds.c.mainline | ci_failures.c.pull.is_(None)
    query = select(ci_tests.c.key).select_from(ci_tests).join(ci_failures).join(ci_builds)
    return set(
        connection.scalars(query.where(ci_failures.c.repository_id == repository_id, troubled).distinct())
    )


def tests(connection: Connection, repository_id: int, keys: Iterable[str]) -> list[CiTest]:
    """CI's tests with these keys (see `key_of`)."""
    own = select(ci_tests).where(ci_tests.c.repository_id == repository_id)
    rows = list(rows_in(connection, own, ci_tests.c.key, keys))
    failed = list(rows_in(connection, _FAILURES, ci_failures.c.test_id, [row.id for row in rows]))
    releases = _releases(connection, {row.build_id for row in failed if not row.mainline})
    flakes: dict[int, list[CiFailure]] = defaultdict(list)
    failures: dict[int, list[CiFailure]] = defaultdict(list)
    for row in failed:
        values = {name: getattr(row, name) for name in _COPIED}
        failure = CiFailure(**values, signatures=tuple(row.signatures), branch=releases.get(row.build_id))
        if row.flaked:
            flakes[row.test_id].append(failure)
        elif failure.mainline or failure.branch:
            failures[row.test_id].append(failure)
    results = ci_queries.recent(connection, list(failures), _EVER)
    days = ci_queries.days(connection, list(failures), _EVER)
    builds = _builds(connection, repository_id) if failures else {}
    return [
        CiTest(i, name, mainline_at, flakes[i], failures[i], results[i], days[i], builds)
        for i, name, mainline_at in ((row.id, row.name, row.mainline_at) for row in rows)
    ]


def _releases(connection: Connection, build_ids: Iterable[int]) -> dict[int, str]:
    """The release branch of each of these builds that has one."""
    query = select(ci_uploads.c.build_id, ci_uploads.c.branch).join(ci_builds).where(*_PUSHED).distinct()
    rows = sorted(map(tuple, rows_in(connection, query, ci_uploads.c.build_id, build_ids)))
    return {build_id: branch for build_id, branch in rows if branches.is_release(branch)}


def _builds(connection: Connection, repository_id: int) -> Builds:
    ran_no_test = exists().where(
        ci_failures.c.build_id == ci_builds.c.id, ci_failures.c.test_id.is_(None), ~ci_failures.c.flaked
    )
    query = select(ci_builds, ran_no_test.label("ran_no_test"))
    query = query.where(ci_builds.c.repository_id == repository_id, ~ci_builds.c.rolled_up)
    rows = connection.execute(query.order_by(ci_builds.c.at, ci_builds.c.commit)).all()
    releases = _releases(connection, [row.id for row in rows if not row.mainline])
    found: dict[tuple[str | None, str], list[Build]] = defaultdict(list)
    for row in rows:
        if row.mainline or row.id in releases:
            build = Build(row.commit, row.at, row.passed_attempt > 0, not row.ran_no_test)
            found[releases.get(row.id), row.job].append(build)
    return dict(found)
