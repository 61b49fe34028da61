"""Record what a workflow run's logs and artifacts say, one download a turn, and then how it ended."""

import io
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from app.evidence.diagnosis import Diagnosis, diagnose
from app.flakes import catalogue, ci_endings, ci_results
from app.flakes.rules import runs
from app.flakes.rules.endings import JobEnd, RunEnd, Unread
from app.github import errors
from app.redaction import redact, redact_name
from app.sources import artifacts, workflows
from app.sources.artifacts import Contents
from app.sources.workflows import Artifact, Job, Run
from app.sync import run_pulls
from app.sync.turns import Turn
from app.text import clean
from app.times import Time

MAX_LOG_BYTES = 50 * 2**20
MAX_ARTIFACT_BYTES = 100 * 2**20
MAX_UNLIKELY_BYTES = 2 * 2**20
"""For an artifact whose name does not suggest reports: it is probably a build's product."""
MAX_DOWNLOADS = 300
"""For one attempt. The largest matrix has 256 jobs."""
TRIES = 3
"""For a download on which GitHub fails. The rest of the run then goes on without it."""

_UNAVAILABLE = (errors.NotFound, errors.Gone, errors.TooLarge, errors.Rejected)
_WORDS = {"unread-log": "the log of", "unread-artifact": "the artifact"}


def may_try_again(turn: Turn) -> bool:
    """Whether to wait for GitHub. Once one part of a run has been given up, the others get a single try."""
    return turn.task.attempts < TRIES and not turn.state.get("pass", {}).get("failed")


def ending_of(run: Run, now: Time) -> RunEnd:
    """What a listing shows of a run."""
    started_at = run.started_at or run.created_at or now
    return RunEnd(run.id, run.sha, _stored(run.workflow), run.event, run.attempt, run.ending, started_at)


def _stored(name: str) -> str:
    return redact_name(name.strip())[:255]


@dataclass(frozen=True, slots=True)
class Results:
    """The reading of one run. The task's state keeps what has been read, across turns and attempts.

    Its `lost` is what can never be read, and the pass's `failed` what GitHub failed to give this time.
    Each holds an id, a name and the kind of thing.
    """

    turn: Turn
    run: Run
    jobs: Sequence[Job]
    artifacts: Sequence[Artifact]

    @property
    def pulls(self) -> list[int]:
        return list(self.turn.state["pulls"])

    def read_next(self) -> bool:
        """Read one log or artifact that has not been read. False if there is none."""
        state = self.turn.state
        logs, read = state.setdefault("logs", []), state.setdefault("artifacts", [])
        left = self._left()
        if not left or len(logs) + len(read) >= MAX_DOWNLOADS * self.run.attempt:
            return False
        try:
            if isinstance(left[0], Job):
                self._read_log(left[0])
                logs.append(left[0].id)
            else:
                self._read_artifact(left[0])
                read.append(left[0].id)
        except errors.Uncertain as error:
            if may_try_again(self.turn):
                raise
            self._note(state["pass"]["failed"], left[0], str(error))
        return True

    def _left(self) -> list[Job | Artifact]:
        state = self.turn.state
        failed = {(why, key) for key, _, why in state["pass"]["failed"]}
        jobs = [job for job in self.jobs if job.may_show_failures and job.id not in state["logs"]]
        # The oldest first, so that the first attempt's settles which job a name belongs to.
        by_age = sorted(self.artifacts, key=lambda artifact: (artifact.created_at or "", artifact.id))
        left: list[Job | Artifact] = [
            *sorted(jobs, key=lambda job: not job.has_failed),
            *(each for each in by_age if each.id not in state["artifacts"] and _is_wanted(each)),
        ]
        return [each for each in left if (_kind(each), each.id) not in failed]

    def finish(self) -> None:
        """Note what passed, which makes up for earlier failures, and how the run and its jobs ended."""
        state, run = self.turn.state, self.run
        for job in self.jobs:
            if job.conclusion == "success" and (run.tests_its_commit or job.attempt > 1):
                self._record(job.name, None, job)
        latest = {job.name: job for job in self.jobs}
        # Many workflows upload reports only when they fail.
        for name, makers in state.get("unplaced", {}).items():
            again = [latest[job.name] for job in self.jobs if job.id in makers]
            if again and all(job.conclusion == "success" and job.id not in makers for job in again):
                self._record(name, None, max(again, key=lambda job: (job.attempt, job.completed_at or "")))
        if run.bears_on_tests:
            ended = replace(
                ending_of(run, self.turn.context.now()),
                pulls=tuple(self.pulls),
                is_read=True,
                jobs=tuple(JobEnd(_stored(run.job_name(job.name)), job.ending) for job in latest.values()),
                unread=self._unread({job.id for job in self.jobs} - {job.id for job in latest.values()}),
            )
            if run.conclusion == "success" and self.jobs:
                with self.turn.context.store.read() as connection:
                    cleared = ci_endings.artifacts_made_up_for(connection, self.turn.repository.id, ended)
                for name in cleared:
                    self._record(name.removeprefix(run.job_name("")), None, self.jobs[-1])
            with self.turn.context.store.write() as connection:
                ci_endings.save(connection, self.turn.repository.id, ended, self.turn.context.now())

    def _unread(self, replaced_jobs: set[int]) -> tuple[Unread, ...]:
        state = self.turn.state
        lost = [*state.get("lost", ()), *map(self._described, self._left())]
        return tuple(
            Unread(name, why, may_pass)
            for items, may_pass in ((lost, False), (state["pass"]["failed"], True))
            for key, name, why in items
            if not (why == "unread-log" and key in replaced_jobs)
        )

    def _record(self, name: str, failure: Diagnosis | None, job: Job) -> None:
        job_run = self._job_run(name, job.attempt, job.url, job.completed_at)
        ci_results.record_job(self.turn.context, self.turn.repository, failure, job_run)

    def _job_run(self, name: str, attempt: int, url: str | None, at: Time | None) -> runs.Run:
        run, pulls = self.run, self.pulls
        commit, branch, trigger = run.sha, run.branch, run.event or "push"
        pull = pulls[0] if len(pulls) == 1 or (pulls and not run.is_of_a_merge) else None
        if not run.tests_its_commit:
            # What a comment asks for is looked up anew by each attempt.
            own_code = f"/{attempt}" if run.event == "issue_comment" else ""
            commit, branch = f"{runs.UNKNOWN_COMMIT}run-{run.id}{own_code}", None
        elif run.is_proposal and not pull:
            # A fork's `main` is not the default branch.
            branch = f"{run.head_owner}:{run.branch}"[:255]
        if run.is_of_a_merge:
            # Two pull requests of one branch test different merges.
            trigger += f"/{pull}" if pull else f"/run-{run.id}"
        described = runs.Run(commit, branch, run.job_name(name), attempt, pull, url, at)
        return replace(described, trigger=trigger[:100], run=str(run.id))

    def _read_log(self, job: Job) -> None:
        log, state = io.BytesIO(), self.turn.state
        try:
            self.turn.client.download(f"{self.turn.path}/actions/jobs/{job.id}/logs", log, MAX_LOG_BYTES)
        except _UNAVAILABLE as error:
            is_absent, task = isinstance(error, errors.NotFound), self.turn.task
            # A job that was cancelled in the queue has none.
            if is_absent and not job.has_failed:
                return
            # Just after a job has ended, its log may not be there yet.
            if is_absent and task.kind == "run" and task.attempts < 2:
                raise errors.Uncertain(f"the log of job {job.id} is not there yet") from None
            self._note(state.setdefault("lost", []), job, str(error))
            log.truncate(0)
        text = clean(log.getvalue().decode(errors="replace"))
        if self.run.is_of_a_merge and not (
            state["logs"] or state["artifacts"] or "attempt" in state or "second_tries" in state
        ):
            state["pulls"] = run_pulls.narrowed(self.pulls, text)
        found = diagnose(text)
        if job.has_failed:
            found = catalogue.completed(self.turn.context.store, self.turn.repository, found, text)
        else:
            # Being cancelled is no failure, of the job or of the test that was running.
            real = [each for each in found.failures if not workflows.is_interruption(each.signature or "")]
            found = replace(found, failures=tuple(real))
        if job.has_failed or found.failures:
            self._record(job.name, found, job)

    def _read_artifact(self, artifact: Artifact) -> None:
        state = self.turn.state
        if artifact.expired or artifact.size > _limit(artifact):
            state.setdefault("lost", []).append(self._described(artifact))
            return
        contents = self._download(artifact)
        if contents.problems and (contents.reports or artifact.sounds_like_reports):
            self._note(state.setdefault("lost", []), artifact, contents.problems[0])
        if not contents.reports:
            return
        failures = any(case.failure for report in contents.reports for case in report.cases)
        makers = workflows.makers_of(artifact, self.jobs, shows_failures=failures)
        maker = makers[0] if len(makers) == 1 else None
        # Under its job's name, a failure that the log shows too counts once.
        name = state.setdefault("makers", {}).setdefault(
            redact_name(artifact.name), redact_name(maker.name if maker else artifact.name)
        )
        attempt, url = workflows.attempt_of(artifact, self.jobs), maker.url if maker else self.run.url
        job_run = self._job_run(name, attempt, url, artifact.created_at)
        job_run = replace(job_run, partial=workflows.may_be_partial(artifact, makers, self.jobs))
        ci_results.record_run(self.turn.context, self.turn.repository, contents.reports, job_run)
        if failures and name not in {redact_name(job.name) for job in self.jobs}:
            state.setdefault("unplaced", {})[name] = [job.id for job in makers]

    def _download(self, artifact: Artifact) -> Contents:
        with tempfile.TemporaryFile() as download:
            try:
                path = f"{self.turn.path}/actions/artifacts/{artifact.id}/zip"
                self.turn.client.download(path, download, _limit(artifact))
            except _UNAVAILABLE as error:
                return Contents(problems=[str(error)])
            return artifacts.read(download)

    def _described(self, item: Job | Artifact) -> list[Any]:
        name = self.run.job_name(item.name) if isinstance(item, Job) else item.name
        return [item.id, _stored(name), _kind(item)]

    def _note(self, among: list[Any], item: Job | Artifact, problem: str) -> None:
        among.append(self._described(item))
        what = redact(f"{_WORDS[_kind(item)]} {item.name}")[:100]
        self.turn.state["problem"] = f"run {self.run.id}: {what} was not read: {redact(problem)}"


def _kind(item: Job | Artifact) -> str:
    return "unread-log" if isinstance(item, Job) else "unread-artifact"


def _is_wanted(artifact: Artifact) -> bool:
    return artifact.sounds_like_reports or (not artifact.expired and artifact.size <= MAX_UNLIKELY_BYTES)


def _limit(artifact: Artifact) -> int:
    return MAX_ARTIFACT_BYTES if artifact.sounds_like_reports else MAX_UNLIKELY_BYTES
