"""Compare a candidate with the base model on the same later issues, by a paired bootstrap."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from app.labels.rules.learning import Flags, Floats

MIN_GAIN = 0.005
"""A smaller gain in average precision is not worth a new model."""
RESAMPLES = 1000

Measure = Callable[[NDArray[np.int64]], float]
"""How well a model did, given how many times each issue counts."""


@dataclass(frozen=True, slots=True)
class Trial:
    """How adapting went for one label."""

    adopted: bool
    reason: str
    """Why it was adopted or not, in words fit to show."""
    base: float | None = None
    """The base model's average precision on the later issues; None with too little data."""
    candidate: float | None = None
    """The same for models adapted to older issues alone."""
    held_out: int = 0
    cases: int = 0
    """How many of the `held_out` issues have the label."""
    gain: float | None = None
    gain_low: float | None = None
    gain_high: float | None = None
    """The candidate's lead, with its 95% interval from a paired bootstrap."""
    needed: int = 0
    """How many more issues must have the label before there is a trial."""
    raised: bool = False
    """Whether what is adopted is the base model's own ranking, with higher scores."""
    f1_gain: float | None = None
    f1_gain_low: float | None = None
    f1_gain_high: float | None = None
    """The same for F1 at the cut-off, which is tried if the ranking does not win."""


def rankings(truth: Flags, base: Floats, candidate: Floats) -> Trial:
    """Adopt the candidate if it surely ranks better."""
    old, new, low, high = _paired(truth, *(_average_precision(truth, each) for each in (base, candidate)))
    adopted, cases = low > 0 and new >= old + MIN_GAIN, int(truth.sum())
    verdict = "better" if adopted else "no better" if new < old + MIN_GAIN else "not surely better"
    reason = f"{verdict} on {len(truth):,} later issues, {cases:,} with the label: average precision "
    reason += _worded(old, new, low, high)
    return Trial(adopted, reason, old, new, len(truth), cases, new - old, low, high)


def labels(trial: Trial, truth: Flags, base: Flags, candidate: Flags, *, raised: bool = False) -> Trial:
    """`trial`, adopted after all if what the candidate applies surely agrees better with the maintainers.

    F1 alone would trade much precision for recall, so most of the labels that it adds must be right, too.
    """
    added, right = int((candidate & ~base).sum()), int((candidate & ~base & truth).sum())
    old, new, low, high = _paired(truth, _f1(truth, base), _f1(truth, candidate))
    found = replace(trial, f1_gain=new - old, f1_gain_low=low, f1_gain_high=high)
    if low <= 0 or 2 * right <= added:
        return trial if trial.f1_gain is not None and trial.f1_gain >= new - old else found
    how = "with the shipped model's scores raised" if raised else "at the cut-off"
    reason = (
        f"better {how}: F1 {_worded(old, new, low, high)}, and {right:,} of {added:,} added labels "
        f"were right. A new ranking was {trial.reason}"
    )
    return replace(found, adopted=True, raised=raised, reason=reason)


def _paired(truth: Flags, before: Measure, after: Measure) -> tuple[float, float, float, float]:
    """Both measures, and the 95% interval of the gain over resamples of the same issues."""
    dice, kinds = np.random.default_rng(0), (np.flatnonzero(truth), np.flatnonzero(~truth))
    gains = []
    for _ in range(RESAMPLES):
        drawn = np.concatenate([dice.choice(rows, len(rows)) for rows in kinds])
        times = np.bincount(drawn, minlength=len(truth))
        gains.append(after(times) - before(times))
    low, high = np.percentile(gains, [2.5, 97.5]).tolist()
    once = np.ones(len(truth), np.int64)
    return before(once), after(once), low, high


def _worded(old: float, new: float, low: float, high: float) -> str:
    return f"{new:.3f} against {old:.3f}, a gain of {new - old:+.3f} (95% interval {low:+.3f} to {high:+.3f})"


def _f1(truth: Flags, picked: Flags) -> Measure:
    return lambda times: float(2 * times[truth & picked].sum() / (times[truth].sum() + times[picked].sum()))


def _average_precision(truth: Flags, scores: Floats) -> Measure:
    """That of `scores`. It sorts once, for all resamples."""
    levels, level = np.unique(-scores, return_inverse=True)

    def of(times: NDArray[np.int64]) -> float:
        picked, right = (np.bincount(level, each, len(levels)) for each in (times, times * truth))
        return float(right @ (right.cumsum() / np.maximum(picked.cumsum(), 1)) / right.sum())

    return of
