"""Adapt a label model to one repository's maintainers, and keep the result only where it is better."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.metrics import precision_recall_curve

from app.labels.rules import training_examples
from app.labels.rules.learning import Cases, Flags, Floats, Scorer, learn, start_of_later
from app.labels.rules.matrix import matrix
from app.labels.rules.model import LABELS, LabelModel, Subject
from app.text import counted

MIN_CASES = 30
"""A label needs this many issues with it, and as many without. The trial is on the later half."""
MIN_GAIN = 0.005
"""A smaller gain in average precision is not worth a new model."""
RESAMPLES = 1000

_MIN_OLDER = 5
_RECENCY = 4.0
_MAX_LIFT = 2.0
_MARGIN = 0.5
"""In logits. The next case may score a little below the weakest one seen."""
_REMINDER_WEIGHT = 2.0
_PLAIN_SHARE = 0.9
"""Scores are never lowered so far that less than this share of the plain cases would get the label."""


@dataclass(frozen=True, slots=True)
class Example:
    """What maintainers decided about one issue. A label missing from `truth` says nothing."""

    subject: Subject
    truth: Mapping[str, bool]
    weight: float = 1.0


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


@dataclass(frozen=True, slots=True)
class Adaptation:
    """The model to use from now on, and a trial for every label."""

    model: LabelModel
    """Differs from the base model only in the adopted labels."""
    trials: Mapping[str, Trial]

    @property
    def adopted(self) -> tuple[str, ...]:
        """The labels that were adapted. With none, `model` is the base model itself."""
        return tuple(name for name, trial in self.trials.items() if trial.adopted)


def adapt(base: LabelModel, examples: Sequence[Example]) -> Adaptation:
    """Adapt `base` to `examples`, which come oldest first and never from the bot's own labels.

    For each label a candidate learns from the older examples and meets `base` on the later ones. If it
    clearly wins, it learns again from all of them.
    """
    examples = [example for example in examples if example.truth and example.weight > 0]
    features = matrix(example.subject for example in examples)
    reminders, reminder_labels = zip(*training_examples.examples(), strict=True)
    reminder_features, reminder_weights = matrix(reminders), np.full(len(reminders), _REMINDER_WEIGHT)
    weights, bias, trials = base.weights.copy(), base.bias.copy(), {}
    for label, name in enumerate(LABELS):
        rows = [row for row, example in enumerate(examples) if name in example.truth]
        cases = Cases(
            features[rows],
            np.array([examples[row].truth[name] for row in rows], bool),
            np.array([examples[row].weight for row in rows], np.float64),
        )
        scorer = Scorer(base.weights[:, label].astype(np.float64), float(base.bias[label]))
        plain = Cases(reminder_features, np.array(reminder_labels) == name, reminder_weights)
        trials[name], scorer = _try(scorer, cases, plain, base.cutoffs[name].apply)
        weights[:, label], bias[label] = scorer.weights, scorer.bias
    changed = any(trial.adopted for trial in trials.values())
    return Adaptation(LabelModel(weights, bias, base.cutoffs) if changed else base, trials)


def _try(base: Scorer, cases: Cases, plain: Cases, cutoff: float) -> tuple[Trial, Scorer]:
    """The trial of one label, and the scorer to use after it.

    The made-up `plain` cases are learnt too. Without them, a tracker that labels little would teach the
    model to pass over "Flaky test: ...".
    """
    count = int(cases.truth.sum())
    if not cases.has(MIN_CASES):
        rest, needed = len(cases.truth) - count, max(MIN_CASES - count, 0)
        more = f"{needed} more with it" if needed else f"{MIN_CASES - rest} more without"
        found = f"{counted(count, 'issue')} with the label and {rest:,} without"
        return Trial(
            False, f"too little data: {found}. It takes {MIN_CASES} of each, so {more}", needed=needed
        ), base
    middle, last = (start_of_later(cases.truth, share) for share in (1 / 2, 1 / 4))
    if not cases[:middle].has(_MIN_OLDER):
        each = f"{_MIN_OLDER} with the label and {_MIN_OLDER} without"
        return Trial(False, f"too little data: the older half of the issues needs {each}"), base

    # The later half is scored in two steps, each by a candidate that knows only what came before.
    first, candidate = (learn(cases[:end].balanced(_RECENCY) + plain, base) for end in (middle, last))
    later, newest = cases[middle:], cases[last:]
    scores = np.r_[first.logits(cases[middle:last]), candidate.logits(newest)]
    trial = _compare(later.truth, base.logits(later), scores)
    if not trial.adopted:
        return trial, base
    final = learn(cases.balanced(_RECENCY) + plain, base)
    threshold = float(logit(cutoff))
    # Balancing raised the odds by the label's rarity. Take that back, as far as nothing needed is lost.
    shift = max(
        -float(np.log(cases.rarity)),
        _shift_for_recall(base, candidate, newest, threshold),
        min(threshold - _best_threshold(candidate, newest), max(threshold, 0)),
        threshold - float(np.quantile(final.logits(plain)[plain.truth], 1 - _PLAIN_SHARE)),
    )
    return trial, Scorer(final.weights, final.bias + min(shift, _MAX_LIFT))


def _compare(truth: Flags, base: Floats, candidate: Floats) -> Trial:
    """Adopt the candidate if it leads in nearly all resamples of the same issues."""
    dice, kinds = np.random.default_rng(0), (np.flatnonzero(truth), np.flatnonzero(~truth))
    before, after = _average_precision(truth, base), _average_precision(truth, candidate)
    gains = []
    for _ in range(RESAMPLES):
        drawn = np.concatenate([dice.choice(rows, len(rows)) for rows in kinds])
        times = np.bincount(drawn, minlength=len(truth))
        gains.append(after(times) - before(times))
    low, high = np.percentile(gains, [2.5, 97.5]).tolist()
    once = np.ones(len(truth), np.int64)
    old, new = before(once), after(once)
    adopted = low > 0 and new >= old + MIN_GAIN
    verdict = "better" if adopted else "no better" if new < old + MIN_GAIN else "not surely better"
    reason = (
        f"{verdict} on {len(truth):,} later issues, {len(kinds[0]):,} with the label: average precision "
        f"{new:.3f} against {old:.3f}, a gain of {new - old:+.3f} (95% interval {low:+.3f} to {high:+.3f})"
    )
    return Trial(adopted, reason, old, new, len(truth), len(kinds[0]), new - old, low, high)


def _average_precision(truth: Flags, scores: Floats) -> Callable[[NDArray[np.int64]], float]:
    """That of `scores`, given how many times each issue counts. It sorts once, for all resamples."""
    levels, level = np.unique(-scores, return_inverse=True)

    def of(times: NDArray[np.int64]) -> float:
        picked, right = (np.bincount(level, each, len(levels)) for each in (times, times * truth))
        return float(right @ (right.cumsum() / np.maximum(picked.cumsum(), 1)) / right.sum())

    return of


def _shift_for_recall(base: Scorer, candidate: Scorer, newest: Cases, threshold: float) -> float:
    """What to add to the candidate's logits so that it finds as many of the maintainers' cases as `base`.

    Trackers leave about half of the true cases unlabelled. Copying that would make the bot label too few.
    """
    found = int((base.logits(newest)[newest.truth] >= threshold).sum())
    if not found:
        return -np.inf
    last = np.sort(candidate.logits(newest)[newest.truth])[-found]
    return threshold - float(last)


def _best_threshold(candidate: Scorer, newest: Cases) -> float:
    """The logit from which the candidate agrees best with the maintainers, by F1.

    It lies below the weakest case that it takes in: by the margin, or halfway across a wider gap.
    """
    precision, recall, thresholds = precision_recall_curve(newest.truth, candidate.logits(newest))
    agreement = precision * recall / np.maximum(precision + recall, 1e-9)
    best = int(agreement[:-1].argmax())
    return float(thresholds[best] - max(_MARGIN, (thresholds[best] - thresholds[max(best - 1, 0)]) / 2))
