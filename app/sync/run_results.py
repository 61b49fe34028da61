"""Record what a workflow run's logs and artifacts say, one download a turn."""

import io
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass

from app.evidence.diagnosis import Diagnosis, diagnose
from app.flakes import ci_results
from app.flakes.rules import runs
from app.github import errors
from app.redaction import redact, redact_name
from app.sources import artifacts, workflows
from app.sources.workflows import Artifact, Job, Run
from app.sync.turns import Turn
from app.text import clean
from app.times import Time

MAX_LOG_BYTES = 50 * 2**20
MAX_ARTIFACT_BYTES = 100 * 2**20
MAX_UNLIKELY_BYTES = 2 * 2**20
"""For an artifact whose name does not suggest reports: it is probably a build's product."""
MAX_DOWNLOADS = 300
"""For one attempt. The largest matrix has 256 jobs."""

_UNAVAILABLE = (errors.NotFound, errors.Gone, errors.TooLarge)


@dataclass(frozen=True, slots=True)
class Results:
    """The reading of one run. The task's state keeps what has been read, across turns and attempts."""

    turn: Turn
    run: Run
    jobs: Sequence[Job]
    artifacts: Sequence[Artifact]
    pull: int | None

    def read_next(self) -> bool:
        """Read one log or artifact that has not been read. False if there is none."""
        state = self.turn.state
        logs, read = state.setdefault("logs", []), state.setdefault("artifacts", [])
        if len(logs) + len(read) >= MAX_DOWNLOADS * self.run.attempt:
            return False
        if job := next((job for job in self.jobs if job.has_failed and job.id not in logs), None):
            self._record(job.name, job.attempt, self._diagnosis(job), job)
            logs.append(job.id)
            return True
        # The oldest first, so that the first attempt's settles which job a name belongs to.
        for artifact in sorted(self.artifacts, key=lambda artifact: (artifact.created_at or "", artifact.id)):
            if artifact.id not in read and not artifact.expired and artifact.size <= _limit(artifact):
                self._read_artifact(artifact)
                read.append(artifact.id)
                return True
        return False

    def record_passes(self) -> None:
        """Note what passed on a rerun, which makes flakes of its earlier failures."""
        failed: set[str] = set()
        for job in self.jobs:
            if job.has_failed:
                failed.add(job.name)
            elif job.conclusion == "success" and job.name in failed:
                self._record(job.name, job.attempt, None, job)
        # Many workflows upload reports only when they fail.
        if self.run.conclusion == "success" and self.run.attempt > 1:
            for name in sorted(
                set(self.turn.state.get("makers", {}).values()) - {redact_name(j.name) for j in self.jobs}
            ):
                self._record(name, self.run.attempt, None, None)

    @property
    def _branch(self) -> str | None:
        run = self.run
        # A fork's `main` is not the default branch.
        return f"{run.head_owner}:{run.branch}"[:255] if run.is_proposal and not self.pull else run.branch

    def _record(self, name: str, attempt: int, failure: Diagnosis | None, job: Job | None) -> None:
        url, at = (job.url, job.completed_at) if job else (self.run.url, None)
        ci_results.record_job(
            self.turn.context, self.turn.repository, failure, self._job_run(name, attempt, url, at)
        )

    def _job_run(self, name: str, attempt: int, url: str | None, at: Time | None) -> runs.Run:
        return runs.Run(self.run.sha, self._branch, self.run.job_name(name), attempt, self.pull, url, at)

    def _diagnosis(self, job: Job) -> Diagnosis:
        log = io.BytesIO()
        try:
            self.turn.client.download(f"{self.turn.path}/actions/jobs/{job.id}/logs", log, MAX_LOG_BYTES)
        except _UNAVAILABLE as error:
            # Just after a job has ended, its log may not be there yet.
            task = self.turn.task
            if isinstance(error, errors.NotFound) and task.kind == "run" and task.attempts < 2:
                raise errors.Uncertain(f"the log of job {job.id} is not there yet") from None
            self._note(f"the log of {job.name}", str(error))
            return Diagnosis()
        return diagnose(clean(log.getvalue().decode(errors="replace")))

    def _read_artifact(self, artifact: Artifact) -> None:
        path = f"{self.turn.path}/actions/artifacts/{artifact.id}/zip"
        with tempfile.TemporaryFile() as download:
            try:
                self.turn.client.download(path, download, _limit(artifact))
                contents = artifacts.read(download)
            except _UNAVAILABLE as error:
                contents = artifacts.Contents(problems=[str(error)])
        if contents.problems:
            self._note(f"the artifact {artifact.name}", contents.problems[0])
        if not contents.reports:
            return
        failures = any(case.failure for report in contents.reports for case in report.cases)
        maker = workflows.maker_of(artifact, self.jobs, shows_failures=failures)
        # Under its job's name, a failure that the log shows too counts once.
        makers = self.turn.state.setdefault("makers", {})
        name = makers.setdefault(
            redact_name(artifact.name), redact_name(maker.name if maker else artifact.name)
        )
        attempt, url = workflows.attempt_of(artifact, self.jobs), maker.url if maker else self.run.url
        job_run = self._job_run(name, attempt, url, artifact.created_at)
        ci_results.record_run(self.turn.context, self.turn.repository, contents.reports, job_run)

    def _note(self, what: str, problem: str) -> None:
        self.turn.state["problem"] = (
            f"run {self.run.id}: {redact(what)[:100]} was not read: {redact(problem)}"
        )


def _limit(artifact: Artifact) -> int:
    return MAX_ARTIFACT_BYTES if artifact.sounds_like_reports else MAX_UNLIKELY_BYTES
