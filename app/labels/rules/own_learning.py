"""Learn one of a tracker's own labels, and try it on later threads."""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from app.labels.rules import own_features
from app.labels.rules.features import COLUMNS
from app.labels.rules.learning import Cases, Flags, Scorer, learn, start_of_later
from app.labels.rules.own_model import LATER_SHARE, MIN_EXAMPLES, OwnModel

_FOLDS = 4
_NAME_EMPHASIS = 3.0
_SMALLEST_WEIGHT = 0.02


def train(label: str, cases: Cases, fair: Flags) -> OwnModel | None:
    """A model of all `cases`, with a trial on the `fair` ones. None if they allow no trial."""
    tried = cases[fair]
    if not tried.has(MIN_EXAMPLES):
        return None
    start = start_of_later(tried.truth, LATER_SHARE)
    older, later = tried[:start], tried[start:]
    if not older.has(_FOLDS):
        return None
    emphasis = np.ones(COLUMNS)
    emphasis[own_features.naming(label)] = _NAME_EMPHASIS

    def fit(some: Cases) -> Scorer:
        return learn(some.balanced(), emphasis=emphasis)

    # Folds are stretches of time, since neighbouring threads are often alike.
    folds, logits = np.zeros(start, int), np.zeros(start)
    for kind in (older.truth, ~older.truth):
        folds[kind] = np.arange(kind.sum()) * _FOLDS // kind.sum()
    for fold in range(_FOLDS):
        logits[folds == fold] = fit(older[folds != fold]).logits(older[folds == fold])
    calibration = LogisticRegression(C=10).fit(logits[:, None], older.truth)
    slope, offset = max(float(calibration.coef_[0, 0]), 0), float(calibration.intercept_[0])
    earlier_trial, later_trial = (
        np.column_stack([expit(slope * scored + offset), some.truth]).astype(np.float32)
        for scored, some in ((logits, older), (fit(older).logits(later), later))
    )
    final = fit(cases)
    weights = slope * final.weights
    weights[np.abs(weights) < _SMALLEST_WEIGHT] = 0
    return OwnModel(
        weights.astype(np.float16), np.array(slope * final.bias + offset), earlier_trial, later_trial
    )
