"""What the bot may have to tell about a thread. Every number is a thread of that thread's own repository."""

from dataclasses import dataclass

from app.evidence.timings import Timing
from app.flakes.shapes import Verdict


@dataclass(frozen=True, slots=True)
class Issue:
    """Another issue, and how it stands."""

    number: int
    state: str
    closed_via: int | None = None
    key: str | None = None
    """A ticket's, with its `url` if that is known."""
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Related:
    """An earlier issue that this one repeats, or whose fault has come back."""

    issue: Issue
    is_recurrence: bool = False
    reasons: tuple[str, ...] = ()
    """In our own words."""
    stated_by: str | None = None
    """The maintainer who said so."""


@dataclass(frozen=True, slots=True)
class History:
    """What was known of a test apart from this thread."""

    test: str
    issues: tuple[Issue, ...] = ()
    runs: int = 0
    """Those that `flakes` were counted in; 0 where only the failures are known, as from logs."""
    flakes: int = 0
    broken_for: int = 0
    """On how many commits in a row it had failed on the default branch."""


@dataclass(frozen=True, slots=True)
class Failure:
    """A test that failed on a commit, and has not passed there."""

    test: str
    verdict: Verdict
    error: str | None = None
    issues: tuple[Issue, ...] = ()
    broken_since: str | None = None
    """The default branch's first commit on which it fails."""


@dataclass(frozen=True, slots=True)
class Gap:
    """A workflow, job or artifact whose results are not known. `flakes.shapes.Gap` explains the fields."""

    name: str
    why: str
    last_commit: str | None = None
    failed: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Checks:
    """What CI has shown of a commit."""

    sha: str
    failures: tuple[Failure, ...] = ()
    passed_on_rerun: tuple[str, ...] = ()
    failed_jobs: tuple[str, ...] = ()
    """Those whose failure `failures` do not account for, as when the build broke."""
    gaps: tuple[Gap, ...] = ()
    finished: tuple[str, ...] = ()
    """The jobs that ran tests to their end."""
    shared_with: tuple[int, ...] = ()
    """Other pull requests, to which some of the runs may belong."""

    @property
    def is_green(self) -> bool:
        return bool(self.finished) and not (self.failures or self.failed_jobs or self.gaps)

    @property
    def names_a_failure(self) -> bool:
        return bool(self.failures) or any(gap.failed for gap in self.gaps)


@dataclass(frozen=True, slots=True)
class LabelReason:
    """Why a thread has a label, or has not."""

    name: str
    decision: str
    """In our own words."""
    score: float | None = None
    phrases: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Explanation:
    """The answer to `/triage explain`."""

    labels: tuple[LabelReason, ...]
    tests: tuple[str, ...] = ()
    candidates: tuple[tuple[int, float, tuple[str, ...]], ...] | None = ()
    """Similar issues: number, score, and reasons in our own words. None where none are looked for."""


@dataclass(frozen=True, slots=True)
class Facts:
    """One field for each section of the comment."""

    related: tuple[Related, ...] = ()
    history: tuple[History, ...] = ()
    timings: tuple[Timing, ...] = ()
    ci: Checks | None = None
    explain: Explanation | None = None
