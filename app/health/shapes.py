"""The JSON of `triagebox health`."""

from typing import Literal, TypeAlias

from app.flakes.shapes import TestEntry
from app.shapes import Shape
from app.threads.shapes import Pointer, ThreadSummary
from app.times import Time

Kind: TypeAlias = Literal[
    "broken", "failing_jobs", "worse", "flaky", "slowdowns", "build_failures", "missing_fixes"
]
Source: TypeAlias = Literal["ci", "reruns", "past", "issues", "milestone", "commits"]


class Trend(Shape):
    """Failures in the last 14 days, and in the 28 before them."""

    lately: int
    before: int | None
    """Null if nothing of those days is on record."""
    worse: bool
    """By more than luck and a busier CI explain."""


class FlakyTest(TestEntry):
    trend: Trend


class FailingJob(Shape):
    """A job whose newest build on the branch has a failure that has not passed since."""

    job: str
    commit: str | None
    at: Time
    url: str | None
    tests: list[str]  # The first few. None if it failed outside its tests.
    failed: int


class MissingFix(Pointer):
    """A fix on the mainline of which no copy is known on the branch.

    A copy makes the same change, has the same subject, or names the fix or its issue as a backport does.
    """

    title: str | None
    merged_at: Time | None
    tests: list[str]
    issues: list[str]
    seen_there: bool
    """One of its tests has failed on the branch."""
    certainty: Literal["confirmed", "inferred"]
    """`confirmed` by a clone's commits."""


class Gap(Shape):
    """Too little is known of `ci`'s recent runs, the `reruns` that would explain failures, the `past` before
    the last 14 days, the `issues`, the `milestone`, or the branch's `commits`."""

    source: Source
    reason: str


class Period(Shape):
    runs: int
    """The branch's runs of a job whose first attempt is known."""
    passed_first: int
    reruns: int
    """Further attempts at jobs in which a test flaked. For the mainline, pull requests count here too."""
    minutes_lost: float | None
    """In test attempts that flaked. Null if none of them has a duration."""
    opened: int
    """Flaky tests that were first seen, or seen again after a fix, in the whole repository."""
    fixed: int


class Week(Period):
    until: Time  # Its last day.


class Totals(Period):
    """Of the last twelve weeks."""

    since: Time
    passed_first_share: float | None
    """Null without runs, or if CI reports only the failed ones. Too low if it reports only some passes."""
    median_days_to_fix: float | None
    fixes_held: int
    """Of the `fixed`: no failure is known since."""
    fixes_failed: int
    """It failed again on the fixed code, or the fix was reverted. Of the rest it is unsure."""
    weeks: list[Week]
    """The oldest first."""


class Health(Shape):
    repo: str
    branch: str
    is_mainline: bool
    milestone: str | None
    as_of: Time
    verdict: Literal["problems", "too-little-data", "none-known"]
    gaps: list[Gap]
    """Why an empty list may mean nothing."""
    counts: dict[Kind, int]
    """The length of each whole list."""
    broken: list[TestEntry]
    failing_jobs: list[FailingJob]
    flaky: list[FlakyTest]
    """Those that are getting worse first. Off the mainline, those seen there in 90 days and since its fix."""
    slowdowns: list[ThreadSummary]
    build_failures: list[ThreadSummary]
    missing_fixes: list[MissingFix]
    totals: Totals
