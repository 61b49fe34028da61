"""What a branch's latest builds show, and whether there are enough of them to go by."""

from collections.abc import Collection, Iterator
from typing import Any

from sqlalchemy import Connection, Row, exists, func, select

from app.evidence.branches import is_release
from app.flakes import list_mails
from app.flakes.rules.mentions import parsed
from app.flakes.rules.rates import MIN_TRIES
from app.flakes.rules.runs import UNREAD
from app.health.scope import Scope
from app.health.shapes import FailingJob
from app.lifecycle.commits import is_default_branch
from app.store.database import rows_in
from app.store.tables.flakes import ci_builds, ci_failures, ci_results, ci_tests, ci_uploads
from app.text import counted

FRESH_DAYS = 14
_TESTS_NAMED = 5
_build, _upload = ci_builds.c, ci_uploads.c


def latest(connection: Connection, scope: Scope) -> tuple[list[FailingJob], list[str]]:
    """The jobs that fail, and why more may fail unseen."""
    last_at = connection.scalar(select(func.max(_build.at)).where(*scope.builds))
    mailed = list(_mailed(connection, scope))
    if last_at is None:
        return mailed, ["No CI run of this branch is on record."]
    # A job that has not run for long beside the others has been retired.
    since = Scope(scope.repository, last_at, None, None).days_ago(FRESH_DAYS)
    has_results = exists().where(ci_results.c.build_id == _build.id).label("has_results")
    recent = select(*_build["id", "job", "commit", "at", "rolled_up"], has_results)
    builds = connection.execute(recent.where(*scope.builds, _build.at > since)).all()
    # An old commit that is run again is not the newest.
    first_runs = select(_build.commit, func.min(_build.at)).where(*scope.builds).group_by(_build.commit)
    began = dict(
        tuple(row) for row in rows_in(connection, first_runs, _build.commit, {b.commit for b in builds})
    )
    newest = {build.job: build for build in sorted(builds, key=lambda b: (began[b.commit], b.at, b.id))}
    failing = [job for name in sorted(newest) if (job := _failing(connection, scope, newest[name]))]
    fresh = [build for build in builds if build.at > scope.days_ago(FRESH_DAYS)]
    commits = len({build.commit for build in fresh if build.has_results})
    gaps = []
    if not fresh:
        gaps.append(f"CI last ran on this branch on {last_at[:10]}.")
    elif any(build.rolled_up for build in newest.values()):
        gaps.append("CI's results of that time are kept only as counts.")
    elif commits < MIN_TRIES:
        gaps.append(
            f"CI has sent test reports of {counted(commits, 'commit')} of this branch in {FRESH_DAYS} days."
        )
    if stopped := [job["job"] or "the build" for job in failing if not job["failed"]]:
        gaps.append(f"Tests may not have run in {', '.join(stopped[:_TESTS_NAMED])}.")
    if cut := sorted(
        job or "the build" for job, build in newest.items() if _is_cut_short(connection, build.id)
    ):
        gaps.append(f"The latest results are incomplete in {', '.join(cut[:_TESTS_NAMED])}.")
    if scope.branch and not is_release(scope.branch):
        gaps.append("The branch is not named like a release branch, so no test is judged broken on it.")
    return [*failing, *(job for job in mailed if job["job"] not in newest)], gaps


def unexplained(connection: Connection, scope: Scope, listed: Collection[int]) -> list[str]:
    """Without reruns, a flaky test is never shown to be one. `listed` are the ids of those that are known."""
    failure = ci_failures.c
    lately = (
        select(failure.test_id)
        .join(ci_builds)
        .where(
            *scope.builds,
            _build.at > scope.days_ago(FRESH_DAYS),
            ~failure.passed,
            ~failure.outage,
            ~failure.flaked,
        )
    )
    repeated = lately.group_by(failure.test_id).having(func.count(_build.commit.distinct()) > 1)
    count = len({*connection.scalars(repeated)} - {None, *listed})
    return [
        f"No rerun explains why {counted(count, 'other test')} failed more than once in {FRESH_DAYS} days."
    ] * bool(count)


def _failing(connection: Connection, scope: Scope, build: Row[*tuple[Any, ...]]) -> FailingJob | None:
    failure = ci_failures.c
    query = select(failure.url, ci_tests.c.name).outerjoin(ci_tests).order_by(ci_tests.c.name)
    rows = connection.execute(
        query.where(failure.build_id == build.id, ~failure.passed, failure.at <= scope.as_of)
    ).all()
    if not rows:
        return None
    tests = list(dict.fromkeys(row.name for row in rows if row.name))
    return {
        "job": build.job,
        "commit": build.commit,
        "at": build.at,
        "url": next((row.url for row in rows if row.url), None),
        "tests": [parsed(name).label for name in tests[:_TESTS_NAMED]],
        "failed": len(tests),
    }


def _is_cut_short(connection: Connection, build_id: int) -> bool:
    last = (
        select(func.max(_upload.attempt))
        .where(_upload.build_id == build_id)
        .correlate(None)
        .scalar_subquery()
    )
    own = _upload.build_id == build_id, _upload.attempt == last, _upload.partial | (_upload.digest == UNREAD)
    return bool(connection.scalar(select(exists().where(*own))))


def _mailed(connection: Connection, scope: Scope) -> Iterator[FailingJob]:
    """Those whose last mail to a list, of late, told of a failure."""
    default = scope.repository.default_branch
    for job in list_mails.jobs(connection, scope.repository, scope.as_of):
        is_here = job["branch"] == scope.branch if scope.branch else is_default_branch(job["branch"], default)
        if is_here and not job["passed"] and (last := job["failures"][0])["at"] > scope.days_ago(FRESH_DAYS):
            url = last["url"] or last["mail_url"]
            yield FailingJob(
                job=job["job"], commit=last["commit"], at=last["at"], url=url, tests=[], failed=0
            )
