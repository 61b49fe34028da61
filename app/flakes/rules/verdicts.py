"""What became of each failure on one commit: whether it has passed since, and whether that makes it a flake.

Only a report's own rerun marks, or another attempt of the same run, show a retry. A pass beside a failure
in one attempt is another platform, module or test of that name. The order of uploads does not matter.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from app.evidence.error_paths import without_paths
from app.flakes.rules.counts import Verdict
from app.flakes.rules.runs import Result, Results
from app.times import Time

K = TypeVar("K")

OUTAGE_MIN_TESTS = 10
"""So many failing with one error are an outage, and so is `OUTAGE_SHARE` of a run of at least this size."""
OUTAGE_SHARE = 0.8
_RECOVERED_AT_ONCE = 20
"""So many that fail together and then all pass are an outage, whatever their errors."""
_TESTS_FOR_A_FLAKE = 1000
"""A huge suite may have one flake of its own in so many tests."""


@dataclass(frozen=True, slots=True)
class Series:
    """The attempts that are reruns of each other."""

    job: str
    trigger: str = ""
    run: str = ""
    branch: str | None = None
    pull: int | None = None


@dataclass(eq=False, slots=True)
class Attempt:
    """One attempt at one job. Tests are known by their ids; None is the job itself."""

    series: Series
    number: int
    at: Time = ""
    whole: bool = True
    job_passed: bool = False
    tests: int = 0
    """How many its reports hold."""
    failures: dict[int | None, Sequence[str]] = field(default_factory=dict)
    """With their signatures. A failure that only a log shows has no result."""
    results: dict[int, Result] = field(default_factory=dict)
    """Of the tests that failed in any attempt."""


def judge(attempts: Sequence[Attempt]) -> dict[Attempt, dict[int | None, Verdict]]:
    """The verdict on every failure of one commit's attempts."""
    by_job: dict[tuple[str, str], list[Attempt]] = defaultdict(list)
    # One outage fails a few tests in each shard.
    shards: dict[tuple[str, str, int], list[Attempt]] = defaultdict(list)
    for each in attempts:
        by_job[each.series.job, each.series.trigger].append(each)
        shards[each.series.trigger, each.series.run, each.number].append(each)
    found = {}
    for together in shards.values():
        both_ways = {
            this: _both_ways(this, by_job[this.series.job, this.series.trigger]) for this in together
        }
        errors = _common_errors(failure for this in together for failure in this.failures.items())
        is_crowd = _are_many(set().union(*both_ways.values()), sum(this.tests for this in together))
        for this, unsteady in both_ways.items():
            later = [each for each in by_job[this.series.job, this.series.trigger] if _is_later(each, this)]
            crowd = _in_outage(this.failures, this.tests, errors)
            crowd |= unsteady if is_crowd or _are_many(unsteady, this.tests) else set()
            found[this] = {
                test: Verdict(
                    passed=_passed_at_once(test, this) or any(_makes_up(each, this, test) for each in later),
                    flaked=test in unsteady and test not in crowd,
                    outage=test in crowd,
                )
                for test in this.failures
            }
    return found


def _both_ways(this: Attempt, others: Sequence[Attempt]) -> set[int | None]:
    """The tests that failed in `this`, and passed on a retry or in another attempt of its run."""
    reruns = [each for each in others if each.series == this.series and each is not this]
    return {
        test
        for test in this.failures.keys() - {None}
        if _passed_at_once(test, this) or any(_makes_up(each, this, test) for each in reruns)
    }


def outage_among(reports: Collection[Results]) -> set[str]:
    """The tests that one attempt's reports show, by themselves, to have failed in an outage."""
    failed = [(name, each) for report in reports for name, each in report.items() if each.has_failure]
    failures = {name: each.signatures for name, each in failed}
    retried = {name for name, each in failed if each.tally.retried}
    tests = len(set().union(*reports))
    crowd = _in_outage(failures, tests, _common_errors(failures.items()))
    return crowd | retried if _are_many(retried, tests) else crowd


def _common_errors(failures: Iterable[tuple[object, Sequence[str]]]) -> set[str]:
    """The signatures with which so many different tests failed that the fault is of none of them."""
    pairs = {(test, without_paths(each)) for test, found in failures if test is not None for each in found}
    return {each for each, count in Counter(each for _, each in pairs).items() if count >= OUTAGE_MIN_TESTS}


def _in_outage(failures: Mapping[K, Sequence[str]], tests: int, errors: Collection[str]) -> set[K]:
    """Those of an attempt's `failures` that are most of its `tests`, or that have one of these `errors`."""
    failed = {test for test in failures if test is not None}
    if tests >= OUTAGE_MIN_TESTS and len(failed) >= OUTAGE_SHARE * tests:
        return failed
    return {test for test in failed if any(without_paths(each) in errors for each in failures[test])}


def _are_many(unsteady: Collection[object], tests: int) -> bool:
    """Whether so many of `tests` cannot have flaked each by itself. Those that never pass make no crowd."""
    return len(unsteady) >= max(_RECOVERED_AT_ONCE, tests / _TESTS_FOR_A_FLAKE)


def _is_later(other: Attempt, this: Attempt) -> bool:
    """Whether `other` is a later attempt, or of a later run. That may test another merge, so is no retry."""
    if other.series == this.series:
        return other.number > this.number
    theirs, ours = other.series.run, this.series.run
    if not theirs or not ours or theirs == ours:
        return False
    return (other.at, len(theirs), theirs) > (this.at, len(ours), ours)


def _passed_at_once(test: int | None, attempt: Attempt) -> bool:
    result = None if test is None else attempt.results.get(test)
    return result is not None and result.tally.retried > 0 and not result.tally.failed


def _makes_up(other: Attempt, this: Attempt, test: int | None) -> bool:
    """Whether what failed in `this` passed in `other`."""
    if not other.whole or (test in other.failures and not _passed_at_once(test, other)):
        return False
    if other.job_passed:
        return True
    if test is None:
        return other.tests > 0
    now, before = other.results.get(test), this.results.get(test)
    if now is None or before is None:
        return now is not None
    if not before.is_rerun_by(now):
        return False
    # Only its namesake may have run again. Without a job's name, a rerun is taken to be of what failed.
    is_namesake = before.passed_in != 0 and now.passed_in == before.passed_in and not now.tally.retried
    return not (is_namesake and this.series.job)
