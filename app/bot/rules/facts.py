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
    """0 where only the failures are known, as from logs."""
    flakes: int = 0


@dataclass(frozen=True, slots=True)
class Failure:
    """A test that failed on a commit, and has not passed there."""

    test: str
    verdict: Verdict
    error: str | None = None
    issues: tuple[Issue, ...] = ()


@dataclass(frozen=True, slots=True)
class Checks:
    """A commit's finished runs."""

    sha: str
    failures: tuple[Failure, ...] = ()
    passed_on_rerun: tuple[str, ...] = ()
    failed_jobs: tuple[str, ...] = ()
    """Those that failed without naming a test, as when the build broke."""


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
    candidates: tuple[tuple[int, float, tuple[str, ...]], ...] = ()
    """Similar issues: number, score, and reasons in our own words."""


@dataclass(frozen=True, slots=True)
class Facts:
    """One field for each section of the comment."""

    related: tuple[Related, ...] = ()
    history: tuple[History, ...] = ()
    timings: tuple[Timing, ...] = ()
    ci: Checks | None = None
    explain: Explanation | None = None
