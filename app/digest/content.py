"""What a digest says, as data."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from app.digest.weeks import Week
from app.lifecycle.history import State
from app.lifecycle.outcomes import Outcome
from app.times import Time

SECTIONS = (
    *("broken", "broken_on_release", "was_broken"),
    *("new", "returned", "worst", "fixed", "untracked", "disabled", "ready_to_close"),
)
"""Those that are lists of `Item`."""


@dataclass(frozen=True)
class Pointer:
    """An issue, a pull request or a commit."""

    name: str
    """Such as `#12`, `FLINK-4` or `c91b1e0`."""
    number: int | None = None
    url: str | None = None
    title: str | None = None
    state: State | None = None
    """An issue's, at the end of the week."""


@dataclass(frozen=True)
class Report(Pointer):
    """An issue that was opened or closed in the week."""

    opened_at: Time | None = None
    closed_at: Time | None = None
    outcome: Outcome | None = None
    via: Pointer | None = None
    certain: bool = True
    """False if what closed it is only inferred."""


@dataclass(frozen=True)
class Figures:
    """How much trouble a test gave in some days."""

    reports: int = 0
    """Times that people or bots said it failed."""
    runs: int = 0
    flaked: int = 0
    """The CI runs in which it flaked. They are among `runs`, unless that is 0."""
    failed: int = 0
    """Mainline runs that it failed on a commit on which it never passed. They are not among `runs`."""
    by_bots: int = 0
    """How many of the reports bots made."""
    listed: int = 0
    """Failed runs of which no more is known, as from a list of failures."""

    @property
    def failures(self) -> int:
        return self.reports + self.flaked + self.failed + self.listed


@dataclass(frozen=True)
class Breakage:
    """A row of commits on which a test never passed in one job."""

    first_commit: Pointer | None
    commits: int
    since: Time
    last: Time
    job: str
    branch: str | None = None
    """A release branch; None for the mainline."""
    passed_since: bool = False


@dataclass(frozen=True)
class Failure:
    """One of the week's failures of a test: a report on a thread, or a CI run."""

    at: Time
    thread: Pointer | None = None
    commit: Pointer | None = None
    job: str = ""


@dataclass(frozen=True)
class Item:
    """A test, or an issue that names none."""

    test: str | None = None
    other_tests: tuple[str, ...] = ()
    """Those that its issues report along with it."""
    url: str | None = None
    """Its place on the page of the whole week."""
    issues: tuple[Pointer, ...] = ()
    """Open ones first, then the latest."""
    tickets: tuple[str, ...] = ()
    """Where other trackers keep it."""
    seen_on: tuple[Pointer, ...] = ()
    """The other threads on which it was reported, the latest first."""
    this_week: Figures = Figures()
    last_week: Figures = Figures()
    via: Pointer | None = None
    """The change that fixed or disabled it."""
    at: Time | None = None
    """When it was fixed or disabled, became ready to close, or last failed as a broken test."""
    certain: bool = True
    """False if the change is only inferred, or if a failure after a fix may be of older code."""
    via_inferred: bool = False
    said: bool = False
    """Only someone's word tells that it is disabled, and `at` is when they gave it."""
    flaky: bool = True
    """False for a test that fails, but that neither people nor CI call flaky."""
    guess: bool = False
    """Only reports call it a test."""
    breakage: Breakage | None = None
    failures: tuple[Failure, ...] = ()
    """The latest first."""
    error: str | None = None
    """The latest of the week; for a broken test, of its row of failures."""
    reason: str | None = None
    """What the conclusion about an issue rests on."""
    cause: str | None = None
    """The id of the group of tests that fail alike."""

    @property
    def may_be_tracked(self) -> bool:
        return bool(self.tickets) or any(issue.state != "closed" for issue in self.issues)

    @property
    def is_on_open_issue(self) -> bool:
        """Whether a comment reports it on an issue that may be open, and so may be about it after all."""
        return any(thread.state in ("open", "unknown") for thread in self.seen_on)


@dataclass(frozen=True)
class Movement:
    """The week's issues of another label."""

    opened: tuple[Report, ...] = ()
    closed: tuple[Report, ...] = ()


@dataclass(frozen=True)
class SlowerTest:
    """A test whose duration in CI stepped up, in seconds."""

    test: str
    before: float
    after: float
    url: str | None = None


@dataclass(frozen=True)
class Digest:
    """One repository's week. The sections are whole; the mail shows the top of each."""

    repo: str
    week: Week
    url: str | None = None
    """The page of the whole week."""
    broken: tuple[Item, ...] = ()
    broken_on_release: tuple[Item, ...] = ()
    was_broken: tuple[Item, ...] = ()
    """Broken on the mainline at some time in the week, but not at its end."""
    new: tuple[Item, ...] = ()
    returned: tuple[Item, ...] = ()
    worst: tuple[Item, ...] = ()
    fixed: tuple[Item, ...] = ()
    untracked: tuple[Item, ...] = ()
    disabled: tuple[Item, ...] = ()
    ready_to_close: tuple[Item, ...] = ()
    closed_unfixed: tuple[Report, ...] = ()
    """Flaky-test issues that were closed with no known fix."""
    slowdowns: Movement = Movement()
    slower_tests: tuple[SlowerTest, ...] = ()
    build_failures: Movement = Movement()
    parts: tuple[str, ...] = ()
    """What it is narrowed to, such as `owner:@example/network`."""

    def in_week(self, items: Iterable[Item]) -> list[Item]:
        return [item for item in items if self.week.holds(item.at)]

    @property
    def other_fixes(self) -> set[str]:
        """The names of the slowdowns and build failures that were closed as fixed."""
        closed = (*self.slowdowns.closed, *self.build_failures.closed)
        return {issue.name for issue in closed if issue.outcome == "fixed" and issue.certain}

    @property
    def quiet(self) -> bool:
        """Whether there is no news. Old reminders are none, nor is an issue closed without a sure fix."""
        return not (
            any((self.broken, self.was_broken, self.new, self.returned, self.worst, self.fixed))
            or self.in_week((*self.broken_on_release, *self.disabled, *self.ready_to_close))
            or any((self.slower_tests, self.slowdowns.opened, self.build_failures.opened, self.other_fixes))
        )

    def as_json(self) -> dict[str, Any]:
        week = self.week
        return asdict(self) | {
            "week": week.name,
            "since": week.since,
            "until": week.until,
            "quiet": self.quiet,
        }
