"""Train the shipped label model, calibrate it and choose its cut-offs."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import GroupKFold

from app.config import BUILT_IN
from app.labels.rules.corpus import NATURAL, training_rows
from app.labels.rules.features import COLUMNS
from app.labels.rules.model import SHIPPED_PATH, Cutoffs, LabelModel
from app.labels.rules.training_examples import MADE_UP, TrainingSet, gather

APPLY_PRECISION = 0.87
"""On the natural streams of unseen trackers, where a label fits a few threads in a hundred."""
SUGGEST_FROM = 0.25

_INVERSE_PENALTY = 3.0
_UNSURE_WEIGHT = 0.5
_FOLDS = 5
# Smaller weights move no score, and dropping them keeps the stored model small.
_SMALLEST_WEIGHT = 0.01

Floats = NDArray[np.float64]


def train_shipped(data: Path, output: Path | None = None) -> LabelModel:
    """Train on the data folder and write the model to `output`, by default the package's own file."""
    model = fit(gather(training_rows(data)))
    (output or SHIPPED_PATH).write_bytes(model.to_bytes())
    return model


def fit(training_set: TrainingSet) -> LabelModel:
    """One logistic regression per label, with scores and cut-offs that hold on trackers it never saw."""
    weights, bias, cutoffs = np.zeros((COLUMNS, len(BUILT_IN))), np.zeros(len(BUILT_IN)), {}
    for label, name in enumerate(BUILT_IN):
        # The chosen threads are mostly cases and near misses, so they would misstate a cut-off's precision.
        fair = (training_set.samples == NATURAL) & (training_set.targets[:, label] != 0.5)
        logits, truth = unseen_logits(training_set, label)[fair], training_set.targets[fair, label] == 1
        calibration = LogisticRegression(C=100).fit(logits[:, None], truth)
        slope, shift = calibration.coef_[0, 0], calibration.intercept_[0]
        raw_weights, raw_bias = _regress(training_set, label)
        weights[:, label], bias[label] = slope * raw_weights, slope * raw_bias + shift
        cutoffs[name] = Cutoffs(_apply_from(expit(slope * logits + shift), truth), SUGGEST_FROM)
    weights[np.abs(weights) < _SMALLEST_WEIGHT] = 0
    return LabelModel(weights.astype(np.float16), bias, cutoffs)


def unseen_logits(training_set: TrainingSet, label: int) -> Floats:
    """Each real row's logit for `label`, from a regression that saw nothing of its tracker."""
    logits = np.zeros(len(training_set.targets))
    real = np.flatnonzero(training_set.samples != MADE_UP)
    trackers = training_set.trackers[real]
    for _, rows in GroupKFold(min(_FOLDS, len(set(trackers)))).split(real, groups=trackers):
        left_out = np.isin(training_set.trackers, trackers[rows])
        weights, bias = _regress(training_set.only(~left_out), label)
        logits[left_out] = training_set.features[left_out] @ weights + bias
    return logits


def _regress(training_set: TrainingSet, label: int) -> tuple[Floats, float]:
    """An unsure row is learnt as both yes and no, which pulls similar rows toward "suggest only"."""
    targets = training_set.targets[:, label]
    worth = np.where(targets == 0.5, _UNSURE_WEIGHT / 2, 1)
    yes, no = np.flatnonzero(targets > 0), np.flatnonzero(targets < 1)
    rows = np.concatenate([yes, no])
    regression = LogisticRegression(
        C=_INVERSE_PENALTY,
        solver="liblinear",
        dual=True,
        intercept_scaling=3,
        tol=0.1,
        max_iter=1000,
        random_state=0,
    )
    regression.fit(training_set.features[rows], np.arange(len(rows)) < len(yes), sample_weight=worth[rows])
    return regression.coef_[0], float(regression.intercept_[0])


def _apply_from(scores: Floats, truth: NDArray[np.bool_]) -> float:
    """The lowest score, of at least a half, from which labels are precise enough to apply."""
    precision, _, thresholds = precision_recall_curve(truth, scores)
    enough = thresholds[precision[:-1] >= APPLY_PRECISION]
    return round(max(float(enough.min(initial=0.95)), 0.5), 2)
