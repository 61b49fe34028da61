"""Which jobs have reported on a commit and on the rest of its pull request, and which are still missed."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, func, select, true

from app.flakes import ci_endings
from app.flakes.rules import endings
from app.flakes.rules.endings import RunEnd, Standing
from app.flakes.rules.mentions import parsed
from app.flakes.rules.runs import UNREAD
from app.flakes.shapes import Gap
from app.store.tables.flakes import ci_builds, ci_failures, ci_results, ci_tests, ci_uploads

_PULLS_COMPARED = 3
"""A job that uploaded to each of the last so many pull requests is expected on this one."""

_UPLOAD = ci_uploads.c.build_id == ci_builds.c.id
_RESULT = ci_results.c.build_id == ci_builds.c.id
_LAST_ATTEMPT = select(func.max(ci_uploads.c.attempt)).where(_UPLOAD).scalar_subquery()
_FAILED_TEST = (ci_failures.c.build_id == ci_builds.c.id) & ci_failures.c.test_id.is_not(None)


@dataclass(frozen=True, slots=True)
class Reported:
    """What CI has sent for one pull request, or for one commit without any."""

    runs: list[RunEnd]
    builds: list[Row[Any]]
    """Oldest first, each with whether it `has_reports`, `has_tests`, `is_whole` and `has_unread`."""

    @property
    def commits(self) -> list[str]:
        """In the order in which CI began on them."""
        began = [(run.started_at, 0, run.commit) for run in self.runs]
        began += [(build.at, build.id, build.commit) for build in self.builds]
        return list(dict.fromkeys(commit for _, _, commit in sorted(began)))

    @property
    def heads(self) -> set[str]:
        """The commits that are known to be the branch's own. Jenkins tests a merge commit that it makes."""
        return {run.commit for run in self.runs}

    def current(self, commit: str, head: str) -> str:
        """The commit whose results stand for the pull request now; `commit` if none is later."""
        tested = (str(build.commit) for build in self.builds if build.has_tests)
        if own := next(filter(head.startswith, tested), None):
            return own
        possible = [each for each in self.commits if each == head or each not in self.heads]
        return possible[-1] if possible else commit

    def runs_for(self, commit: str) -> list[RunEnd]:
        """A commit's workflow runs. Those of the head before it stand for a merge commit of another CI."""
        commits, heads = self.commits, self.heads
        so_far = commits[: commits.index(commit) + 1] if commit in commits else []
        head = next((each for each in reversed(so_far) if each in heads), None)
        return [run for run in self.runs if run.commit == head]


def load(connection: Connection, repository_id: int, commit: str, pull: int | None) -> Reported:
    """All on `commit` and on `pull`, but for the runs of other pull requests of the same branch."""
    commits = {commit}
    if pull:
        commits |= {
            run.commit for run in ci_endings.find(connection, repository_id, ci_endings.c.pull == pull)
        }
        own = select(ci_builds.c.commit).filter_by(repository_id=repository_id, pull=pull, rolled_up=False)
        commits |= set(connection.scalars(own.distinct()))
    runs = ci_endings.find(connection, repository_id, ci_endings.c.commit.in_(commits))
    others = {str(run.run) for run in runs if not run.concerns(pull)}
    query = select(
        ci_builds,
        (exists().where(_RESULT) | exists().where(_FAILED_TEST)).label("has_tests"),
        exists().where(_UPLOAD, ~ci_uploads.c.partial).label("is_whole"),
        exists().where(_UPLOAD, ~ci_uploads.c.digest.startswith("log:")).label("has_reports"),
        (_LAST_ATTEMPT.where(ci_uploads.c.digest == UNREAD) == _LAST_ATTEMPT).label("has_unread"),
    ).where(ci_builds.c.repository_id == repository_id, ci_builds.c.commit.in_(commits), _may_be_for(pull))
    builds = connection.execute(query.order_by(ci_builds.c.at, ci_builds.c.id))
    # A merge queue tests a commit of its own, and is no word on the pull request's.
    queued = {run.commit for run in runs if run.event == "merge_group"} - {commit}
    return Reported(
        [run for run in runs if run.concerns(pull) and run.commit not in queued],
        [build for build in builds if build.run not in others and build.commit not in queued],
    )


def _may_be_for(pull: int | None) -> ColumnElement[bool]:
    """An upload says whose it is. Whose a workflow's run is, its `RunEnd` knows better."""
    is_own = ci_builds.c.pull.is_(None) | (ci_builds.c.pull == pull) | (ci_builds.c.run != "")
    return is_own if pull else true()


@dataclass(frozen=True, slots=True)
class Coverage:
    """How much of what should run on a commit has run."""

    finished: list[str]
    """The jobs that are known to run tests, and that ran to their end."""
    gaps: list[Gap]
    shared_with: list[int]


def coverage(
    connection: Connection, reported: Reported, commit: str, pull: int | None, failing: Collection[str]
) -> Coverage:
    """`failing` are the jobs with a failure on record that has not passed since."""
    runs = reported.runs_for(commit)
    latest = endings.standing(runs)
    with_tests = [build for build in reported.builds if build.has_tests]
    test_jobs = {job for build in with_tests for job in _jobs_of(build, reported.runs)}
    here = [build for build in reported.builds if build.commit == commit]
    finished = {build.job for build in here if build.has_tests and build.is_whole}
    succeeded = {job.name for each in latest for job in each.jobs if job.ending == "success"}
    ran_none = {build.job for build in here if build.has_reports and not build.has_tests}
    finished |= (succeeded & test_jobs) - ran_none
    gaps = list(endings.gaps(latest, failing, test_jobs))
    own_runs = {str(run.run) for run in runs}
    cut = {build.job for build in here if not build.is_whole and build.run not in own_runs}
    gaps += [endings.gap(job, "partial") for job in cut - finished]
    gaps += [endings.gap(build.job, "unread-run") for build in here if build.has_unread]
    if any(build.rolled_up for build in here):
        gaps.append(endings.gap("", "expired"))
    elif pull and reported.builds:
        heard = finished | set(failing) | {each["name"] for each in gaps}
        gaps += _missed(connection, reported, commit, latest, heard)
        expected = _expected(connection, reported.builds[0].repository_id, pull)
        gaps += [endings.gap(job, "missing") for job in sorted(expected - heard - test_jobs)]
    distinct = {(each["name"], each["why"]): each for each in gaps}
    shared = {number for run in runs if run.is_unplaced for number in run.pulls if pull and number != pull}
    return Coverage(sorted(finished), [distinct[key] for key in sorted(distinct)], sorted(shared))


def _jobs_of(build: Row[Any], runs: Sequence[RunEnd]) -> list[str]:
    """The jobs behind a build. For an artifact that no one job is known to have made, those that failed."""
    run = next((run for run in runs if str(run.run) == build.run and run.jobs), None)
    if run is None or any(job.name == build.job for job in run.jobs):
        return [build.job]
    return [job.name for job in run.jobs if job.ending == "failure"]


def _missed(
    connection: Connection, reported: Reported, commit: str, latest: Sequence[Standing], heard: set[str]
) -> Iterator[Gap]:
    """The jobs and failing tests of the pull request's other commits, of which this one says nothing."""
    order = {name: place for place, name in enumerate(reported.commits)}
    succeeded = {
        (run.commit, job.name) for run in reported.runs for job in run.jobs if job.ending == "success"
    }
    others = [b for b in reported.builds if b.commit != commit]
    others.sort(key=lambda build: order[build.commit])
    test_jobs = {job for build in others if build.has_tests for job in _jobs_of(build, reported.runs)}
    last = {
        job: build
        for build in others
        for job in _jobs_of(build, reported.runs)
        if job in test_jobs and (build.has_tests or (build.commit, job) in succeeded)
    }
    for job, build in last.items():
        same = [each.id for each in others if (each.commit, each.job) == (build.commit, build.job)]
        failed = _failed_tests(connection, same)
        workflow = [each.run for each in latest if job.startswith(f"{each.run.workflow} / ")]
        here = [each.id for each in reported.builds if (each.commit, each.job) == (commit, job)]
        if job not in heard:
            is_told = any(run.workflow in heard for run in workflow)
            was_removed = workflow and not failed and all(run.ending == "success" for run in workflow)
            if not (is_told or was_removed):
                yield endings.gap(job, "tests-missing" if here else "missing", build.commit, failed.values())
        elif failed and not workflow and order[build.commit] < order.get(commit, 0):
            # An upload does not say whether its job ran to the end.
            ran = ci_results.c.build_id.in_(here), ci_results.c.test_id.in_(failed)
            absent = failed.keys() - set(connection.scalars(select(ci_results.c.test_id).where(*ran)))
            if absent:
                yield endings.gap(job, "tests-missing", build.commit, (failed[test] for test in absent))


def _failed_tests(connection: Connection, build_ids: Collection[int]) -> dict[int, str]:
    failed = ci_failures.c.build_id.in_(build_ids), ~ci_failures.c.passed
    rows = connection.execute(select(ci_tests.c.id, ci_tests.c.name).join(ci_failures).where(*failed))
    return {row.id: parsed(row.name).label for row in rows}


def _expected(connection: Connection, repository_id: int, pull: int) -> set[str]:
    """The jobs of other CI systems that have lately uploaded to every pull request."""
    uploaded = (
        select(ci_builds.c.pull, ci_builds.c.job)
        .filter_by(repository_id=repository_id, rolled_up=False)
        .where(
            ci_builds.c.pull != pull, ~exists().where(_UPLOAD, ci_uploads.c.url.contains("/actions/runs/"))
        )
    )
    by_pull: dict[int, set[str]] = {}
    for number, job in connection.execute(uploaded.order_by(ci_builds.c.id.desc()).limit(2000)):
        by_pull.setdefault(number, set()).add(job)
    recent = list(by_pull.values())[:_PULLS_COMPARED]
    return set.intersection(*recent) if len(recent) == _PULLS_COMPARED else set()
