"""Adapt a label model to one repository's maintainers, and keep the result only where it is better."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, hstack, vstack
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, precision_recall_curve

from app.labels.rules import training_examples
from app.labels.rules.matrix import matrix
from app.labels.rules.model import LABELS, LabelModel, Subject

MIN_CASES = 10
"""A label needs this many issues with it, and as many without, before anything is learnt."""
MIN_HELD_OUT = 3
"""Both the older and the newest issues must hold this many of each kind."""
HELD_OUT_SHARE = 0.25
MIN_GAIN = 0.005
"""A smaller gain in average precision is not worth a new model."""

_INVERSE_PENALTY = 1.0
_SMALLEST_WEIGHT = 0.01
_MAX_LIFT = 2.0
_MARGIN = 0.5
"""In logits. The next case may score a little below the weakest one seen."""
_REMINDER_WEIGHT = 2.0
_PLAIN_SHARE = 0.9
"""Scores are never lowered so far that less than this share of the plain cases would get the label."""

Floats = NDArray[np.float64]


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
    """The base model's average precision on the newest issues; None with too little data."""
    candidate: float | None = None
    """The same for a model adapted to the older issues alone."""
    held_out: int = 0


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


@dataclass(frozen=True, slots=True)
class _Cases:
    """The examples that say something about one label, oldest first."""

    features: csr_matrix
    truth: NDArray[np.bool_]
    weights: Floats

    def __getitem__(self, rows: slice) -> "_Cases":
        return _Cases(self.features[rows], self.truth[rows], self.weights[rows])

    def __add__(self, other: "_Cases") -> "_Cases":
        features = vstack([self.features, other.features], format="csr")
        return _Cases(features, np.r_[self.truth, other.truth], np.r_[self.weights, other.weights])

    @property
    def rarity(self) -> float:
        """The weight of the issues without the label, in units of those with it; at least 1."""
        return max(float(self.weights[~self.truth].sum() / self.weights[self.truth].sum()), 1)

    def balanced(self) -> "_Cases":
        """The cases with the label counting as much as all the rest, so that a rare label is learnt."""
        return _Cases(self.features, self.truth, self.weights * np.where(self.truth, self.rarity, 1))

    def has(self, least: int) -> bool:
        return least <= int(self.truth.sum()) <= len(self.truth) - least


@dataclass(frozen=True, slots=True)
class _Scorer:
    """One label's part of a model."""

    weights: Floats
    bias: float

    def logits(self, cases: _Cases) -> Floats:
        return np.asarray(cases.features @ self.weights + self.bias)


def adapt(base: LabelModel, examples: Sequence[Example]) -> Adaptation:
    """Adapt `base` to `examples`, which come oldest first and never from the bot's own labels.

    For each label a candidate learns from the older examples and meets `base` on the newest. If it
    wins, it learns again from all of them.
    """
    examples = [example for example in examples if example.truth and example.weight > 0]
    features = matrix(example.subject for example in examples)
    reminders, reminder_labels = zip(*training_examples.examples(), strict=True)
    reminder_features, reminder_weights = matrix(reminders), np.full(len(reminders), _REMINDER_WEIGHT)
    weights, bias, trials = base.weights.copy(), base.bias.copy(), {}
    for label, name in enumerate(LABELS):
        rows = [row for row, example in enumerate(examples) if name in example.truth]
        cases = _Cases(
            features[rows],
            np.array([examples[row].truth[name] for row in rows], bool),
            np.array([examples[row].weight for row in rows], np.float64),
        )
        scorer = _Scorer(base.weights[:, label].astype(np.float64), float(base.bias[label]))
        plain = _Cases(reminder_features, np.array(reminder_labels) == name, reminder_weights)
        trials[name], scorer = _try(scorer, cases, plain, base.cutoffs[name].apply)
        weights[:, label], bias[label] = scorer.weights, scorer.bias
    changed = any(trial.adopted for trial in trials.values())
    return Adaptation(LabelModel(weights, bias, base.cutoffs) if changed else base, trials)


def _try(base: _Scorer, cases: _Cases, plain: _Cases, cutoff: float) -> tuple[Trial, _Scorer]:
    """The trial of one label, and the scorer to use after it.

    The made-up `plain` cases are learnt too. Without them, a tracker that labels little would teach the
    model to pass over "Flaky test: ...".
    """
    if not cases.has(MIN_CASES):
        count = int(cases.truth.sum())
        found = f"{count} issues with the label and {len(cases.truth) - count} without"
        return Trial(False, f"too little data: {found}, and {MIN_CASES} of each are needed"), base
    start = _start_of_newest(cases.truth)
    older, newest = cases[:start], cases[start:]
    if not older.has(MIN_HELD_OUT):
        needed = f"{MIN_HELD_OUT} with the label and {MIN_HELD_OUT} without"
        return Trial(False, f"too little data: the older and the newest issues each need {needed}"), base

    candidate = _learn(base, older.balanced() + plain)
    before, after = (
        float(average_precision_score(newest.truth, scorer.logits(newest), sample_weight=newest.weights))
        for scorer in (base, candidate)
    )
    adopted, held_out = after >= before + MIN_GAIN, len(newest.truth)
    figures = f"on the newest {held_out} issues: average precision {after:.3f} against {before:.3f}"
    trial = Trial(adopted, f"{'better' if adopted else 'no better'} {figures}", before, after, held_out)
    if not adopted:
        return trial, base
    final = _learn(base, cases.balanced() + plain)
    threshold = float(logit(cutoff))
    # Balancing raised the odds by the label's rarity. Take that back, as far as nothing needed is lost.
    shift = max(
        -float(np.log(cases.rarity)),
        _shift_for_recall(base, candidate, newest, threshold),
        min(threshold + _MARGIN - _best_threshold(candidate, newest), 0),
        threshold - float(np.quantile(final.logits(plain)[plain.truth], 1 - _PLAIN_SHARE)),
    )
    return trial, _Scorer(final.weights, final.bias + min(shift, _MAX_LIFT))


def _start_of_newest(truth: NDArray[np.bool_]) -> int:
    """Where the held-out issues begin: late enough to leave most cases of either kind to learn from."""
    starts = []
    for places in (np.flatnonzero(truth), np.flatnonzero(~truth)):
        starts.append(int(places[-max(round(len(places) * HELD_OUT_SHARE), MIN_HELD_OUT)]))
    return min(starts)


def _learn(base: _Scorer, cases: _Cases) -> _Scorer:
    """A regression on the base score and the features, which stays near `base` for unseen features."""
    regression = LogisticRegression(
        C=_INVERSE_PENALTY, solver="liblinear", intercept_scaling=10, random_state=0
    )
    inputs = hstack([cases.features, base.logits(cases)[:, None]], format="csr")
    regression.fit(inputs, cases.truth, sample_weight=cases.weights)
    change, trust = regression.coef_[0, :-1], max(float(regression.coef_[0, -1]), 0)
    change[np.abs(change) < _SMALLEST_WEIGHT] = 0
    return _Scorer(trust * base.weights + change, trust * base.bias + float(regression.intercept_[0]))


def _shift_for_recall(base: _Scorer, candidate: _Scorer, newest: _Cases, threshold: float) -> float:
    """What to add to the candidate's logits so that it finds as many of the maintainers' cases as `base`.

    Trackers leave about half of the true cases unlabelled. Copying that would make the bot label too few.
    """
    found = int((base.logits(newest)[newest.truth] >= threshold).sum())
    if not found:
        return -np.inf
    last = np.sort(candidate.logits(newest)[newest.truth])[-found]
    return threshold - float(last)


def _best_threshold(candidate: _Scorer, newest: _Cases) -> float:
    """The logit from which the candidate agrees best with the maintainers, by F1."""
    precision, recall, thresholds = precision_recall_curve(newest.truth, candidate.logits(newest))
    agreement = precision * recall / np.maximum(precision + recall, 1e-9)
    return float(thresholds[agreement[:-1].argmax()])
