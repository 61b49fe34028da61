"""Learn one label from a repository's threads in time order. Adapting and own labels both do it so."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, diags, hstack, vstack
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve

_MIN_THREADS = 2
"""A feature of one thread alone is noise, and nothing of it is kept."""
_LATER_WITHOUT = 15
_USUAL_IDF = 4
_SMALLEST_WEIGHT = 0.01

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Cases:
    """The threads that say something about one label, oldest first."""

    features: csr_matrix
    truth: Flags
    weights: Floats

    def __getitem__(self, rows: slice | Flags) -> "Cases":
        return Cases(self.features[rows], self.truth[rows], self.weights[rows])

    def __add__(self, other: "Cases") -> "Cases":
        features = vstack([self.features, other.features], format="csr")
        return Cases(features, np.r_[self.truth, other.truth], np.r_[self.weights, other.weights])

    @property
    def rarity(self) -> float:
        """The weight of the threads without the label, in units of those with it; at least 1."""
        return max(float(self.weights[~self.truth].sum() / self.weights[self.truth].sum()), 1)

    def balanced(self, recency: float = 1) -> "Cases":
        """Those with the label weigh as much as all the rest, and the newest `recency` times the oldest."""
        ages = recency ** np.linspace(-0.5, 0.5, len(self.truth))
        weights = self.weights * ages * np.where(self.truth, self.rarity, 1)
        return Cases(self.features, self.truth, weights)

    def has(self, least: int) -> bool:
        """Whether so many have the label, and as many lack it."""
        return least <= int(self.truth.sum()) <= len(self.truth) - least


@dataclass(frozen=True, slots=True)
class Scorer:
    """One label's weights."""

    weights: Floats
    bias: float

    def logits(self, cases: Cases) -> Floats:
        return np.asarray(cases.features @ self.weights + self.bias)


def start_of_later(truth: Flags, share: float) -> int:
    """Where the later threads begin, for them to hold `share` of those with the label, and some without."""
    cases, rest = np.flatnonzero(truth), np.flatnonzero(~truth)
    without = min(math.ceil(len(rest) * share), _LATER_WITHOUT)
    return int(min(cases[-math.ceil(len(cases) * share)], rest[-without]))


def learn(cases: Cases, base: Scorer | None = None, emphasis: Floats | None = None) -> Scorer:
    """A logistic regression in which rare features, and those with `emphasis`, may weigh more.

    The score of `base` is one more input, so the result stays near it for features that the cases lack.
    """
    counts = np.bincount(cases.features.indices, minlength=cases.features.shape[1])
    used = np.flatnonzero(counts >= _MIN_THREADS)
    scale = (1 + np.log(len(cases.truth) / counts[used])) / _USUAL_IDF
    if emphasis is not None:
        scale *= emphasis[used]
    start = base or Scorer(np.zeros(len(counts)), 0)
    inputs = hstack([cases.features[:, used] @ diags(scale), start.logits(cases)[:, None]], format="csr")
    # The dual form is three times as fast, but crawls if one input is as large as a base's score.
    form = {"tol": 1e-3, "intercept_scaling": 10} if base else {"dual": True, "tol": 0.05, "max_iter": 2000}
    regression = LogisticRegression(solver="liblinear", random_state=0, **form)
    regression.fit(inputs, cases.truth, sample_weight=cases.weights)
    change, trust = regression.coef_[0, :-1] * scale, max(float(regression.coef_[0, -1]), 0)
    weights = trust * start.weights
    weights[used] += np.where(np.abs(change) < _SMALLEST_WEIGHT, 0, change)
    return Scorer(weights, trust * start.bias + float(regression.intercept_[0]))


def best_cutoff(truth: Flags, scores: Floats) -> float:
    """The one of `scores` from which picking agrees best with the `truth`, by F1."""
    precision, recall, cutoffs = precision_recall_curve(truth, scores)
    return float(cutoffs[(precision * recall / np.maximum(precision + recall, 1e-9))[:-1].argmax()])
