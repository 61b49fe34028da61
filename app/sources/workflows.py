"""GitHub Actions' runs, jobs and artifacts, and which job an artifact came from."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import AliasPath, BeforeValidator, ConfigDict, Field

from app.sources.json_fields import Lenient, Line, Number, When

_WORD = re.compile(r"[a-z0-9]+(?:\.[0-9]+)*")
_REPORT_WORDS = re.compile(r"[jnx]unit|trx|test|report|result|surefire|failsafe|xml|spec", re.I)
_INTERRUPTION = re.compile(
    r"KeyboardInterrupt|\bSIG(?:INT|TERM)\b|signal: (?:interrupt|terminated)|was cancell?ed"
)

_OF_THE_COMMIT = (
    *("", "push", "schedule", "workflow_dispatch", "merge_group", "dynamic"),
    *("create", "release", "deployment", "deployment_status"),
)
"""With those of pull requests, the events whose runs are about their `head_sha`. A run of any other, such as
a comment or another workflow's end, bears the default branch's commit whatever it checks out."""


class _Part(Lenient):
    """Read from GitHub's JSON, or from its own `model_dump`."""

    model_config = ConfigDict(populate_by_name=True)


class NamedPull(_Part):
    """A pull request whose head is the run's branch. It may be one into another repository."""

    number: Number
    into: Number | None = Field(None, validation_alias=AliasPath("base", "repo", "id"))


class PullOfBranch(_Part):
    """What tells apart the pull requests of one branch."""

    number: Number
    title: Line | None = None
    sha: Line = Field(validation_alias=AliasPath("head", "sha"))
    created_at: When = None
    closed_at: When = None


class Run(_Part):
    """A workflow run, as of its latest attempt."""

    id: Number
    # Unlike `name`, which a workflow can compute, the file is the same for every run.
    path: Line = ""
    event: Line = ""
    status: Line | None = None
    conclusion: Line | None = None
    attempt: int = Field(1, validation_alias="run_attempt")
    sha: Line = Field(validation_alias="head_sha")
    branch: Line | None = Field(None, validation_alias="head_branch")
    url: Line | None = Field(None, validation_alias="html_url")
    title: Line | None = Field(None, validation_alias="display_title")
    created_at: When = None
    started_at: When = Field(None, validation_alias="run_started_at")
    ended_at: When = Field(None, validation_alias="updated_at")
    pull_requests: list[NamedPull] | None = None
    home: Number | None = Field(None, validation_alias=AliasPath("repository", "id"))
    head: Number | None = Field(None, validation_alias=AliasPath("head_repository", "id"))
    head_owner: Line | None = Field(None, validation_alias=AliasPath("head_repository", "owner", "login"))

    @property
    def is_finished(self) -> bool:
        return self.status == "completed"

    @property
    def ending(self) -> str:
        """The conclusion, or the status while there is none."""
        return (self.conclusion if self.is_finished else self.status) or "unknown"

    @property
    def has_results(self) -> bool:
        """Whether any of its jobs may have run."""
        return self.attempt > 1 or self.conclusion not in ("skipped", "action_required", "startup_failure")

    @property
    def is_of_a_merge(self) -> bool:
        return self.event.startswith("pull_request")

    @property
    def tests_its_commit(self) -> bool:
        return self.is_of_a_merge or self.event in _OF_THE_COMMIT

    @property
    def bears_on_tests(self) -> bool:
        """Whether the commit's tests may be in it. GitHub's own `dynamic` runs, such as CodeQL, have none."""
        return self.tests_its_commit and self.event != "dynamic"

    @property
    def workflow(self) -> str:
        """The name of its file."""
        file = self.path.partition("@")[0].rpartition("/")[2]
        return file.rpartition(".")[0] or file

    @property
    def is_proposal(self) -> bool:
        """Whether it tests a change that is only proposed, whatever its branch is called."""
        return self.is_of_a_merge or self.head not in (None, self.home)

    def job_name(self, name: str) -> str:
        """`name` made distinct from other workflows' jobs."""
        whole = f"{self.workflow} / {name}" if self.workflow else name
        return "".join(letter for letter in whole if letter.isprintable())[:255]


class Job(_Part):
    """One attempt at one job."""

    id: Number
    name: Line
    attempt: int = Field(1, validation_alias="run_attempt")
    status: Line | None = None
    conclusion: Line | None = None
    has_steps: Annotated[bool, BeforeValidator(bool)] = Field(True, validation_alias="steps")
    url: Line | None = Field(None, validation_alias="html_url")
    started_at: When = None
    completed_at: When = None

    @property
    def has_failed(self) -> bool:
        return self.conclusion in ("failure", "timed_out")

    @property
    def ending(self) -> str:
        return self.conclusion or self.status or "unknown"

    @property
    def may_show_failures(self) -> bool:
        """A job that runs out of time mostly ends as `cancelled`, so the log of such a one is read too."""
        return self.has_failed or (self.conclusion == "cancelled" and self.has_steps)

    @property
    def has_run(self) -> bool:
        return self.ending not in ("skipped", "waiting", "queued", "pending", "requested")

    @property
    def is_cut_short(self) -> bool:
        return self.has_run and self.conclusion not in ("success", "failure")


class Artifact(_Part):
    """A file that some job of the run uploaded. GitHub says neither which job, nor in which attempt."""

    id: Number
    name: Line
    size: Number = Field(0, validation_alias="size_in_bytes")
    expired: bool = False
    created_at: When = None

    @property
    def sounds_like_reports(self) -> bool:
        return _REPORT_WORDS.search(self.name) is not None


def distinct(jobs: Iterable[Job]) -> list[Job]:
    """`jobs` by attempt, without the copies that a later attempt lists of those that it did not run again."""
    found: dict[object, Job] = {}
    for job in sorted(jobs, key=lambda job: (job.attempt, job.id)):
        found.setdefault((job.name, job.started_at, job.completed_at, job.conclusion), job)
    return list(found.values())


def is_interruption(error: str) -> bool:
    """Whether a test's error is only that its job was stopped."""
    return _INTERRUPTION.search(error) is not None


def attempt_of(artifact: Artifact, jobs: Sequence[Job]) -> int:
    """The last attempt that had begun when `artifact` was made."""
    made = artifact.created_at or ""
    return max((job.attempt for job in jobs if job.started_at and job.started_at <= made), default=1)


def _begun(artifact: Artifact, jobs: Sequence[Job]) -> list[Job]:
    attempt, made = attempt_of(artifact, jobs), artifact.created_at or ""
    return [job for job in jobs if job.has_run and job.attempt == attempt and (job.started_at or "") <= made]


def makers_of(artifact: Artifact, jobs: Sequence[Job], *, shows_failures: bool) -> list[Job]:
    """The jobs that may have uploaded `artifact`, by its time, its name and its results."""
    made = artifact.created_at or ""
    running = [job for job in _begun(artifact, jobs) if made <= (job.completed_at or made)]
    words = set(_WORD.findall(artifact.name.lower()))
    shared = [len(words.intersection(_WORD.findall(job.name.lower()))) for job in running]
    likely = [job for job, count in zip(running, shared, strict=True) if count == max(shared)]
    if shows_failures:
        failed = [job for job in likely if job.has_failed]
        return failed or [job for job in likely if job.is_cut_short] or likely
    return likely


def may_be_partial(artifact: Artifact, makers: Sequence[Job], jobs: Sequence[Job]) -> bool:
    """Whether a job that was cut short may have made `artifact`, or the reports that another put in it."""
    cut = [job for job in _begun(artifact, jobs) if job.is_cut_short]
    began = max((job.started_at or "" for job in makers), default="9")
    return any(job in makers or (job.has_steps and (job.completed_at or "9") <= began) for job in cut)
