"""What became of each failure on one commit: whether it has passed since, and whether that makes it a flake.

Only a report's own rerun marks, or a later attempt of the same run, show a retry. A pass beside a failure
in one attempt is another platform, module or test of that name. The order of uploads does not matter.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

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
    together: dict[tuple[str, str, int], list[tuple[int | None, Sequence[str]]]] = defaultdict(list)
    for each in attempts:
        by_job[each.series.job, each.series.trigger].append(each)
        together[each.series.trigger, each.series.run, each.number] += each.failures.items()
    common = {key: _common_errors(failures) for key, failures in together.items()}
    found = {}
    for this in attempts:
        others = by_job[this.series.job, this.series.trigger]
        reruns = [each for each in others if each.series == this.series and each.number > this.number]
        fresh = [each for each in others if _is_fresher(each, this)]
        retried = {
            test
            for test in this.failures
            if _passed_at_once(test, this) or any(_makes_up(each, this, test) for each in reruns)
        }
        errors = common[this.series.trigger, this.series.run, this.number]
        crowd = _in_outage(this.failures, retried, this.tests, errors)
        found[this] = {
            test: Verdict(
                passed=test in retried or any(_makes_up(each, this, test) for each in fresh),
                flaked=test is not None and test in retried and test not in crowd,
                outage=test in crowd,
            )
            for test in this.failures
        }
    return found


def outage_among(reports: Collection[Results]) -> set[str]:
    """The tests that one attempt's reports show, by themselves, to have failed in an outage."""
    failed = [(name, each) for report in reports for name, each in report.items() if each.has_failure]
    failures = {name: each.signatures for name, each in failed}
    retried = {name for name, each in failed if each.tally.retried}
    return _in_outage(failures, retried, len(set().union(*reports)), _common_errors(failures.items()))


def _common_errors(failures: Iterable[tuple[object, Sequence[str]]]) -> set[str]:
    """The signatures with which so many different tests failed that the fault is of none of them."""
    pairs = {(test, each) for test, signatures in failures if test is not None for each in signatures}
    return {each for each, count in Counter(each for _, each in pairs).items() if count >= OUTAGE_MIN_TESTS}


def _in_outage(
    failures: Mapping[K, Sequence[str]], retried: Collection[K], tests: int, errors: Collection[str]
) -> set[K]:
    """Those of an attempt's `failures` that came in a crowd. It ran `tests` tests; `retried` passed later.

    Tests that never pass make no crowd for another's flake, unless they share its error.
    """
    failed = {test for test in failures if test is not None}
    if tests >= OUTAGE_MIN_TESTS and len(failed) >= OUTAGE_SHARE * tests:
        return failed
    alike = {test for test in failed if any(each in errors for each in failures[test])}
    recovered = failed.intersection(retried)
    is_crowd = len(recovered) >= max(_RECOVERED_AT_ONCE, tests / _TESTS_FOR_A_FLAKE)
    return alike | recovered if is_crowd else alike


def _is_fresher(other: Attempt, this: Attempt) -> bool:
    """Whether `other` is of a later run. That may test another merge, so it is no retry."""
    theirs, ours = other.series.run, this.series.run
    if not theirs or not ours or theirs == ours:
        return False
    return (other.at, len(theirs), theirs) > (this.at, len(ours), ours)


def _passed_at_once(test: int | None, attempt: Attempt) -> bool:
    result = None if test is None else attempt.results.get(test)
    return result is not None and result.tally.retried > 0 and not result.tally.failed


def _makes_up(later: Attempt, earlier: Attempt, test: int | None) -> bool:
    """Whether what failed in `earlier` passed in `later`."""
    if not later.whole or (test in later.failures and not _passed_at_once(test, later)):
        return False
    if later.job_passed:
        return True
    if test is None:
        return later.tests > 0
    now, before = later.results.get(test), earlier.results.get(test)
    if now is None or before is None:
        return now is not None
    # Shards divide a test's parameters.
    if before.parameters and not set(before.parameters["failed"]) <= _ran(now):
        return False
    # Only its namesake may have run again. Without a job's name, a rerun is taken to be of what failed.
    is_namesake = before.passed_in != 0 and now.passed_in == before.passed_in and not now.tally.retried
    return not (is_namesake and earlier.series.job)


def _ran(result: Result) -> set[int]:
    return {each for checksums in (result.parameters or {}).values() for each in checksums}
