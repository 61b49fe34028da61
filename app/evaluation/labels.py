"""Score the label model on the model-labelled test set, each tracker by a model that never saw it."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from app.evaluation import label_baselines
from app.evaluation.report import Table, share
from app.labels.rules import corpus
from app.labels.rules.model import LABELS, LabelModel
from app.labels.rules.shipped_training import fit
from app.labels.rules.training_examples import gather

_BANDS = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]


def evaluate(data: Path) -> list[Table]:
    """Precision and recall at both cut-offs beside the baselines, and how well the scores are calibrated."""
    test, models = corpus.held_back_rows(data), unseen_models(data)
    truth = _gold(test)
    judges = [models[row["repo"]] for row in test]
    scores = np.array(
        [
            [v.score for v in model.judge([corpus.subject(row)])[0]]
            for model, row in zip(judges, test, strict=True)
        ]
    )
    methods = {
        "Triagebox, applied": scores >= [[model.cutoffs[name].apply for name in LABELS] for model in judges],
        "Triagebox, suggested too": scores
        >= [[model.cutoffs[name].suggest for name in LABELS] for model in judges],
        "keywords": np.array([[label_baselines.has_keyword(row, name) for name in LABELS] for row in test]),
        "TF-IDF on trackers' labels": _tfidf_baseline(corpus.training_rows(data, ("labels",)), test),
    }
    everything = np.ones(len(test), bool)
    groups = [(name, label, everything) for label, name in enumerate(LABELS)]
    unnamed = np.array(["flak" not in row["title"].lower() for row in test])
    groups.insert(1, ('flaky-test, title without "flak"', 0, unnamed))
    rows = [
        [name, method, *_measures(truth[among, label], fired[among, label])]
        for name, label, among in groups
        for method, fired in methods.items()
    ]
    title = "Labels on the model-labelled test set, each tracker scored by a model that never saw it"
    return [
        Table(title, ["label", "method", "cases", "precision", "recall", "F1"], rows),
        _calibration(truth, scores),
    ]


@lru_cache(maxsize=1)
def unseen_models(data: Path) -> Mapping[str, LabelModel]:
    """For each labelled tracker, the shipped recipe without it: weights, calibration and cut-offs alike."""
    rows = corpus.training_rows(data)
    training_set = gather(rows)
    trackers = sorted({row["repo"] for row in [*rows, *corpus.held_back_rows(data)] if "gold" in row})
    return {tracker: fit(training_set.only(training_set.trackers != tracker)) for tracker in trackers}


def _gold(rows: list[corpus.Row]) -> Floats:
    """A column per label: 1, 0, or NaN where the row says nothing."""
    return np.array([[row["gold"][name] for name in LABELS] for row in rows], np.float64)


def _tfidf_baseline(training: list[corpus.Row], test: list[corpus.Row]) -> Flags:
    learned, scored = label_baselines.tfidf(training, test)
    truth, fired = _gold(training), np.zeros((len(test), len(LABELS)), bool)
    for tracker in {row["repo"] for row in test}:
        others = np.array([row["repo"] != tracker for row in training])
        own = np.array([row["repo"] == tracker for row in test])
        for label in range(len(LABELS)):
            known = others & ~np.isnan(truth[:, label])
            logits = label_baselines.regression_logits(learned[known], truth[known, label] == 1, scored[own])
            fired[own, label] = logits > 0
    return fired


def _measures(truth: Floats, fired: Flags) -> list[str | int | float]:
    hits, cases = int((fired & (truth == 1)).sum()), int((truth == 1).sum())
    given = hits + int((fired & (truth == 0)).sum())
    return [cases, share(hits, given), share(hits, cases), 2 * hits / max(cases + given, 1)]


def _calibration(truth: Floats, scores: Floats) -> Table:
    known = ~np.isnan(truth)
    truth, scores = truth[known], scores[known]
    bands = np.digitize(scores, _BANDS[1:-1])
    rows: list[list[str | int | float]] = []
    for band in np.unique(bands):
        inside = bands == band
        count, right = int(inside.sum()), int(truth[inside].sum())
        rows.append(
            [
                f"{_BANDS[band]} to {_BANDS[band + 1]}",
                count,
                float(scores[inside].mean()),
                share(right, count),
            ]
        )
    title = "Scores against outcomes on the same test set, over all three labels"
    return Table(title, ["score", "verdicts", "mean score", "share that has the label"], rows)
