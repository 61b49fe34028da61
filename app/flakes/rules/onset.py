"""Since when a test fails: a change point in its runs on the mainline.

The thresholds rest on simulations like those of `triagebox evaluate onsets`, and on no real history.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from math import exp, lgamma, log

from app.flakes.rules.ci_record import Breakage
from app.flakes.rules.counts import CommitResult
from app.flakes.rules.rates import MIN_TRIES
from app.flakes.rules.steps import Step
from app.times import Time

_MIN_FAILURES = 3
_EVIDENCE = 3.0
"""A change must explain the runs so many times better than one rate throughout."""
_LEFT_OUT = 0.02
"""The chance that is left beyond each end of the range."""
_RISE = 3
_NEVER_BEFORE = 0.7
"""The chance, before any run is seen, that a test which changed did not fail at all until then."""
_ANY_RATE, _LOW_RATE = (0.7, 2.0), (0.5, 15.0)
"""Beta priors: for a flaky test, and for one before it got worse."""


@dataclass(frozen=True, slots=True)
class Onset:
    """The change is after `last_good`, and at or before `first_bad`."""

    last_good: str
    last_good_at: Time
    first_bad: str
    at: Time
    before: tuple[int, int] | None = None
    after: tuple[int, int] | None = None
    """Failed runs and all runs, up to the one commit and from the other. None for a broken test."""


@dataclass(frozen=True, slots=True)
class Point:
    """The runs of one commit."""

    commit: str
    at: Time
    failed: int
    runs: int


def of_breakage(row: Breakage) -> Onset | None:
    """None for a test that is not known to have passed on another commit."""
    good = row.last_good
    return Onset(good.commit, good.at, row.commit, row.since) if good and good.commit != row.commit else None


def of_runs(results: Sequence[CommitResult], fix: Step | None) -> Onset | None:
    """When it began to flake, or began again since its `fix`. `results` are in order."""
    own = [each for each in results if each.mainline and each.counts.runs and not each.outage]
    if fix:
        since = [each for each in own if fix.precedes(each.at)]
        own = since if any(map(_has_failed, since)) else own[: len(own) - len(since)]
    failed = Counter(each.job for each in own if _has_failed(each))
    if failed.total() < _MIN_FAILURES:
        return None
    # A job that came later would pass for a change in the code.
    by_job = {job: _without_breakages([each for each in own if each.job == job]) for job in sorted(failed)}
    start = [each.at for each in by_job[max(by_job, key=failed.__getitem__)]][:MIN_TRIES]
    series = [each for runs in by_job.values() if start and runs and runs[0].at <= start[-1] for each in runs]
    by_commit: dict[str, list[CommitResult]] = {}
    for each in sorted((each for each in series if each.at >= start[0]), key=lambda each: each.at):
        by_commit.setdefault(each.commit, []).append(each)
    return change_in(
        [Point(c, own[0].at, sum(map(_has_failed, own)), len(own)) for c, own in by_commit.items()]
    )


def _has_failed(result: CommitResult) -> bool:
    return bool(result.tally.retried or result.tally.failed)


def _without_breakages(results: list[CommitResult]) -> list[CommitResult]:
    """A test that was broken for a while and then mended has not become flaky by that."""
    rows = (list(row) for _, row in groupby(results, key=lambda each: each.never_passed))
    return [each for row in rows if len(row) < MIN_TRIES or not row[0].never_passed for each in row]


def change_in(points: Sequence[Point]) -> Onset | None:
    """Weigh each commit as the first of a higher rate, against there being no change."""
    failed, runs = ([0, *accumulate(getattr(each, name) for each in points)] for name in ("failed", "runs"))
    if failed[-1] < _MIN_FAILURES:
        return None
    unchanged, weights = _chance(failed[-1], runs[-1], _ANY_RATE), [0.0] * len(points)
    for k in range(1, len(points)):
        later = failed[-1] - failed[k], runs[-1] - runs[k]
        if later[0] * runs[k] > _RISE * failed[k] * later[1]:
            before = _chance(failed[k], runs[k], _LOW_RATE) + log(1 - _NEVER_BEFORE)
            before = before if failed[k] else log(exp(before) + _NEVER_BEFORE)
            weights[k] = exp(min(before + _chance(*later, _ANY_RATE) - unchanged, 700))
    so_far = list(accumulate(weights))
    if so_far[-1] <= _EVIDENCE * (len(points) - 1):
        return None
    low, high = (
        next(k for k, each in enumerate(so_far) if each > share * so_far[-1])
        for share in (_LEFT_OUT, 1 - _LEFT_OUT)
    )
    # The range is widened to a commit that passed and one that failed.
    good = next((k for k in reversed(range(low)) if not points[k].failed), None)
    bad = next(k for k in range(high, len(points)) if points[k].failed)
    if good is None:
        return None
    counts = (failed[good + 1], runs[good + 1]), (failed[-1] - failed[bad], runs[-1] - runs[bad])
    return Onset(points[good].commit, points[good].at, points[bad].commit, points[bad].at, *counts)


def _chance(failed: int, runs: int, prior: tuple[float, float]) -> float:
    """The logarithm of the chance of these runs, over all rates."""
    a, b = prior
    return _beta(a + failed, b + runs - failed) - _beta(a, b)


def _beta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)
