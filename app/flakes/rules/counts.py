"""What is kept of one test's CI results. Every record is a sum, so the order of uploads does not matter.

A run becomes a `Tally`, which is kept for each attempt for as long as that commit may be run again, since
another attempt's pass makes a failure a flake (see `verdicts`). Then they are rolled up into daily `Counts`.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Self

from app.sources.reports import Case
from app.times import Time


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
    """Runs that failed, and passed on a retry."""
    failed: int = 0
    """Runs in which every attempt failed."""
    failed_attempts: int = 0
    failed_ms: int = 0
    timed: int = 0
    """The `passed` runs that gave a duration."""
    passed_ms: int = 0


@dataclass(frozen=True, slots=True)
class Counts(_Sum):
    """Runs of one test once they are judged: of a day, or of any longer time."""

    clean: int = 0
    flaked: int = 0
    """Runs that failed, and passed on a retry."""
    failed: int = 0
    """Other failed runs. The code or an outage may be at fault, so they are no part of a rate."""
    lost_ms: int = 0
    """The time of the failed attempts in `flaked` runs."""

    @property
    def runs(self) -> int:
        """All runs."""
        return self.clean + self.flaked + self.failed


@dataclass(frozen=True, slots=True)
class Verdict:
    """What became of one failure."""

    passed: bool = False
    """It has passed since: on a retry, or in a fresh run."""
    flaked: bool = False
    """It passed on a retry or in another attempt, even an earlier one, and was no part of an outage."""
    outage: bool = False


@dataclass(frozen=True, slots=True)
class CommitResult:
    """All attempts at one test in one run of one job on one commit, once they are judged."""

    commit: str
    job: str
    at: Time
    """When the commit was first run."""
    tally: Tally
    mainline: bool = True
    """False on a pull request or a side branch, whose failures and durations say nothing of the project."""
    build: int = 0
    """Tells apart the runs of one job on one commit."""
    cleared: bool = False
    """Each of its failures has passed since."""
    passed_once: bool = False
    """It passed in an attempt of its own, not only beside a namesake that failed."""
    outage: bool = False
    """It failed only in an outage."""
    branch: str | None = None
    """The release branch that it tested."""
    ran_on: str | None = None
    """The branch that its build names, of whatever kind."""
    pull: int | None = None

    @property
    def counts(self) -> Counts:
        """What it adds to a test's figures."""
        tally = self.tally
        return Counts(tally.passed, tally.retried, tally.failed, tally.failed_ms if tally.retried else 0)

    @property
    def is_failing(self) -> bool:
        """Whether it has a failure that has not passed since."""
        return bool(self.tally.failed and not self.cleared)

    @property
    def never_passed(self) -> bool:
        """Whether it failed in every attempt."""
        return self.is_failing and not self.tally.retried and not self.passed_once


_NONE, _UNJUDGED = Tally(), Verdict()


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


def settle(
    build: CommitResult,
    attempts: Mapping[int, Tally],
    verdicts: Mapping[int, Verdict],
    made: Collection[int],
    job_passed_in: int,
) -> CommitResult:
    """`build` with the sum of the attempts `made` by some moment, given the verdicts on their failures."""
    last_pass = max((number for number, each in attempts.items() if not each.failed), default=0)
    total, cleared, passed_once, own_fault = _NONE, True, False, False
    for number in made:
        each, verdict = attempts[number], verdicts.get(number, _UNJUDGED)
        cleared &= verdict.passed or not each.failed
        passed_once |= verdict.passed or verdict.flaked or not each.failed
        own_fault |= bool(each.failed) and not verdict.outage
        # Where only a job's end shows the pass, reports come only with failures, and would give a false rate.
        is_unreported = last_pass < number < job_passed_in or (job_passed_in > 0 and not last_pass)
        if verdict.flaked and not is_unreported:
            each = replace(each, retried=each.retried + each.failed, failed=0)
        elif each.failed:
            each = Tally(each.passed, 0, each.failed + each.retried, each.failed_attempts)
        elif verdict.outage:
            each = Tally(each.passed + each.retried)
        total = each if total is _NONE else total + each
    outage = bool(total.failed) and not own_fault
    return replace(build, tally=total, cleared=cleared, passed_once=passed_once, outage=outage)


def combine(results: Iterable[CommitResult]) -> list[CommitResult]:
    """One result for each build, oldest first. A test may have run under several names."""
    combined: dict[tuple[str, str, int], CommitResult] = {}
    for result in results:
        key = (result.commit, result.job, result.build)
        if known := combined.get(key):
            failed = [each for each in (known, result) if each.tally.failed]
            result = replace(
                known,
                at=min(known.at, result.at),
                tally=known.tally + result.tally,
                mainline=known.mainline or result.mainline,
                cleared=all(each.cleared for each in failed),
                passed_once=all(each.passed_once for each in failed),
                outage=bool(failed) and all(each.outage for each in failed),
            )
        combined[key] = result
    return sorted(combined.values(), key=lambda result: (result.at, result.commit, result.job, result.build))
