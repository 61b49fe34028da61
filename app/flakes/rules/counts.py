"""What is kept of one test's CI results. Every record is a sum, so the order of uploads does not matter.

A run becomes a `Tally`. Tallies add up in a `CommitResult` for as long as that commit may be run again,
since a later pass turns a failure into a flake. After that they are rolled up into `Counts`, one a day.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Self

from app.sources.junit import Case
from app.times import Time

OUTAGE_SHARE = 0.8
OUTAGE_MIN_TESTS = 10


@dataclass(frozen=True, slots=True)
class _Sum:
    def __add__(self, other: Self) -> Self:
        return type(self)(*(getattr(self, each.name) + getattr(other, each.name) for each in fields(self)))


@dataclass(frozen=True, slots=True)
class Tally(_Sum):
    """Runs of one test. Times are whole milliseconds, which add up exactly in any order."""

    passed: int = 0
    """Runs that passed at the first attempt."""
    retried: int = 0
    """Runs with both a failed and a passed attempt."""
    failed: int = 0
    """Runs in which every attempt failed."""
    failed_attempts: int = 0
    failed_ms: int = 0
    timed: int = 0
    """The `passed` runs that gave a duration."""
    passed_ms: int = 0

    @property
    def is_flaky(self) -> bool:
        """Whether these runs, if of one commit and job, show both a pass and a failure."""
        return bool(self.retried or (self.passed and self.failed))


@dataclass(frozen=True, slots=True)
class Counts(_Sum):
    """Runs of one test once they are judged: of a day, or of any longer time."""

    clean: int = 0
    flaked: int = 0
    """Runs with a failure, on a commit and job that also passed."""
    failed: int = 0
    """Runs on a commit and job that never passed. The code may be at fault, so they are no part of a rate."""
    lost_ms: int = 0
    """The time of the failed attempts in `flaked` runs."""

    @property
    def runs(self) -> int:
        """All runs."""
        return self.clean + self.flaked + self.failed


@dataclass(frozen=True, slots=True)
class CommitResult:
    """All runs of one test on one commit in one job."""

    commit: str
    job: str
    at: Time
    """When the commit was first run."""
    tally: Tally
    mainline: bool = True
    """False on a pull request or a side branch, whose failures and durations say nothing of the project."""

    @property
    def counts(self) -> Counts:
        """The verdict on these runs."""
        tally = self.tally
        if tally.is_flaky:
            return Counts(clean=tally.passed, flaked=tally.retried + tally.failed, lost_ms=tally.failed_ms)
        return Counts(clean=tally.passed, failed=tally.failed)


def is_outage(cases: Iterable[Case]) -> bool:
    """Whether nearly every test of a run failed, which says nothing of any one. Give all the run's files."""
    ran = [case for case in cases if case.outcome != "skipped"]
    failed = sum(any(attempt.failed for attempt in case.attempts) for case in ran)
    return len(ran) >= OUTAGE_MIN_TESTS and failed >= OUTAGE_SHARE * len(ran)


def tally(cases: Iterable[Case]) -> Tally:
    """One run of one test, from all its cases. One parameter passing while another fails is no flake."""
    ran = [case for case in cases if any(attempt.result != "skipped" for attempt in case.attempts)]
    troubled = [case for case in ran if case.failure]
    if not troubled:
        durations = [case.duration for case in ran if case.duration is not None]
        return Tally(
            passed=int(bool(ran)), timed=int(bool(durations)), passed_ms=round(1000 * sum(durations))
        )
    recovered = all(any(attempt.result == "passed" for attempt in case.attempts) for case in troubled)
    # Surefire times only one attempt; the others are taken to have lasted as long.
    failures = [
        [
            (case.duration or 0) if each.seconds is None else each.seconds
            for each in case.attempts
            if each.failed
        ]
        for case in troubled
    ]
    return Tally(
        retried=int(recovered),
        failed=int(not recovered),
        failed_attempts=max(map(len, failures)),
        failed_ms=round(1000 * sum(map(sum, failures))),
    )


def combine(results: Iterable[CommitResult]) -> list[CommitResult]:
    """One result for each commit and job, oldest first."""
    combined: dict[tuple[str, str], CommitResult] = {}
    for result in results:
        key = (result.commit, result.job)
        if known := combined.get(key):
            at, mainline = min(known.at, result.at), known.mainline or result.mainline
            result = CommitResult(*key, at, known.tally + result.tally, mainline)
        combined[key] = result
    return sorted(combined.values(), key=lambda result: (result.at, result.commit, result.job))
