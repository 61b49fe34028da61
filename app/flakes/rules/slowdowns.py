"""Find the commits at which a test's duration stepped up and stayed up.

CI machines are noisy: single runs spike, and a busy hour slows several in a row. So the series is cut where
its level changes, and a cut counts only if it is large, abrupt, far beyond the noise, and still in force.
The thresholds rest on the simulations of `benchmarks/slowdowns.py`, and on no real history.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate, pairwise
from statistics import median

from app.flakes.rules.counts import CommitResult, combine
from app.flakes.shapes import Slowdown

MIN_RATIO = 1.5
MIN_SECONDS = 0.5
MIN_COMMITS = 8
"""On each side of a step."""
MAX_COMMITS = 500
"""Only the newest are looked at."""
_MIN_STANDARD_ERRORS = 5.0


def find(results: Iterable[CommitResult]) -> list[Slowdown]:
    """The steps in one test's clean mainline runs, oldest first. Each job is judged on its own."""
    by_job: dict[str, list[CommitResult]] = {}
    timed = [result for result in results if result.mainline and result.tally.timed]
    if len({(result.commit, result.job) for result in timed}) < len(timed):
        # A commit that is run every night is still one commit.
        timed = [replace(result, build=0) for result in timed]
    for result in combine(timed):
        by_job.setdefault(result.job, []).append(result)
    steps = [step for series in by_job.values() for step in _steps(series[-MAX_COMMITS:])]
    return sorted(steps, key=lambda step: (step["at"], step["job"]))


def _steps(series: list[CommitResult]) -> Iterable[Slowdown]:
    seconds = [max(result.tally.passed_ms / result.tally.timed, 1) / 1000 for result in series]
    if len(seconds) < 2 * MIN_COMMITS or max(seconds) < MIN_SECONDS:
        return
    levels = [math.log(each) for each in seconds]
    smooth = [median(levels[max(index - 1, 0) : index + 2]) for index in range(len(levels))]
    bounds = [0, *_cuts(smooth, 0, len(smooth)), len(smooth)]
    for start, cut, end in zip(bounds, bounds[1:], bounds[2:], strict=False):
        old, new = median(levels[start:cut]), median(levels[cut:end])
        halfway = (old + new) / 2
        large = new - old >= math.log(MIN_RATIO) and math.exp(new) - math.exp(old) >= MIN_SECONDS
        abrupt = median(levels[cut : cut + 5]) - median(levels[cut - 5 : cut]) >= 0.6 * (new - old)
        lasting = min(median(levels[-MIN_COMMITS:]), median(levels[-3:])) > halfway
        # The end of a short fast spell is no slowdown.
        unusual = median(levels[max(cut - 5 * MIN_COMMITS, 0) : cut]) < halfway
        if large and abrupt and lasting and unusual and _stands_out(levels[start:cut], levels[cut:end]):
            fast, slow = _range(levels[start:end], halfway)
            first = series[start + slow]
            before, after = median(seconds[start:cut]), median(seconds[cut:end])
            yield Slowdown(
                job=first.job,
                last_fast=series[start + fast].commit,
                first_slow=first.commit,
                at=first.at,
                before=before,
                after=after,
                ratio=round(after / before, 2),
            )


def _cuts(levels: list[float], start: int, end: int) -> list[int]:
    """Where the level changes, by binary segmentation with least squares."""
    size = end - start
    if size < 2 * MIN_COMMITS:
        return []
    sums = [0.0, *accumulate(levels[start:end])]
    left = max(range(1, size), key=lambda n: (sums[n] - n * sums[-1] / size) ** 2 / (n * (size - n)))
    cut = start + left
    if abs(median(levels[cut:end]) - median(levels[start:cut])) < math.log(MIN_RATIO) / 2:
        return []
    # A change too near an end is not judged yet, but must not hide the others.
    here = [cut] if MIN_COMMITS <= left <= size - MIN_COMMITS else []
    return [*_cuts(levels, start, cut), *here, *_cuts(levels, cut, end)]


def _stands_out(before: list[float], after: list[float]) -> bool:
    """Whether the step is far beyond its standard error, allowing for neighbours that vary together."""
    old, new = median(before), median(after)
    residuals = [level - old for level in before] + [level - new for level in after]
    spread = _spread(residuals)
    if not spread:
        return True
    jitter = _spread([later - earlier for earlier, later in pairwise(residuals)])
    correlation = min(max(1 - (jitter / spread) ** 2 / 2, 0), 0.9)
    error = spread * math.sqrt((1 / len(before) + 1 / len(after)) * (1 + correlation) / (1 - correlation))
    return new - old >= _MIN_STANDARD_ERRORS * error


def _spread(residuals: list[float]) -> float:
    """A standard deviation from the 80th percentile: deaf to spikes, but not to a second kind of machine."""
    return sorted(map(abs, residuals))[int(0.8 * len(residuals))] / 1.28


def _range(levels: list[float], halfway: float) -> tuple[int, int]:
    """The last surely fast and the first surely slow run. The more runs stray, the wider the range."""
    strays = list(
        accumulate(
            (1 if level > halfway else -1 for level in levels),
            initial=sum(level <= halfway for level in levels),
        )
    )
    cuts = range(1, len(levels))
    fewest = min(strays[cut] for cut in cuts)
    odds = max((len(levels) - fewest + 1) / (fewest + 1), 2)
    # Each further stray makes a cut `odds` times less likely. Keep those within 15 to 1 of the best.
    likely = [cut for cut in cuts if strays[cut] - fewest <= math.log(15, odds)]
    return likely[0] - 1, likely[-1]
