"""Score the label model on its two model-labelled test sets, each tracker by a model that never saw it.

It has two baselines to beat: keywords, and TF-IDF with logistic regression.
"""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from functools import lru_cache
from pathlib import Path

import numpy as np
import re2
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from app.config import BUILT_IN
from app.evaluation.report import Table, share
from app.labels.rules import corpus
from app.labels.rules.corpus import Row
from app.labels.rules.model import LabelModel
from app.labels.rules.shipped_training import fit
from app.labels.rules.training_examples import gather

_BANDS = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
_MAX_BODY = 2_000
_KEYWORDS = {
    "flaky-test": re2.compile(r"flak[yei]|intermittent|sporadic|unstable|instable|non-?deterministic"),
    "performance": re2.compile(r"performance|\bslow|speed.?up|latency|memory (leak|usage)|\bperf\b|faster"),
    "build-failure": re2.compile(
        r"(build|compil|link)\w* (fail|error|broke)|(fail\w*|unable) to (build|compile)"
        r"|can.?(no)?t (build|compile)|undefined reference"
    ),
}


def evaluate(data: Path) -> list[Table]:
    """Precision and recall at both cut-offs beside the baselines, and how well the scores are calibrated."""
    models, tracker_labelled = unseen_models(data), corpus.training_rows(data, ("labels",))
    test, draw = corpus.held_back_rows(data), corpus.natural_draw(data)
    rows = test + draw
    judges = [models[row["repo"]] for row in rows]
    judged = (model.judge([corpus.subject(row)])[0] for model, row in zip(judges, rows, strict=True))
    truth, scores = _gold(rows), np.array([[verdict.score for verdict in each] for each in judged])
    cutoffs = np.array([[astuple(model.cutoffs[name]) for name in BUILT_IN] for model in judges])
    methods = {
        "Triagebox, applied": scores >= cutoffs[..., 0],
        "Triagebox, suggested too": scores >= cutoffs[..., 1],
        "keywords": np.array([[has_keyword(row, name) for name in BUILT_IN] for row in rows]),
        "TF-IDF on trackers' labels": _tfidf_baseline(tracker_labelled, rows),
    }
    drawn, pulls = np.arange(len(rows)) >= len(test), np.array(list(map(corpus.is_pull, rows)))

    def table(title: str, among: Flags, parts: Mapping[str, Flags]) -> Table:
        lines = [(method, fired, among) for method, fired in methods.items()]
        lines += [(part, methods["Triagebox, applied"], among & some) for part, some in parts.items()]
        return Table(
            f"Labels on {title}, each tracker scored by a model that never saw it",
            ["label", "method", "cases", "precision", "recall", "F1"],
            [
                [name, method, *_measures(truth[some, label], fired[some, label])]
                for label, name in enumerate(BUILT_IN)
                for method, fired, some in lines
            ],
        )

    kinds = {"applied, issues alone": ~pulls, "applied, pull requests alone": pulls}
    return [
        table("the model-labelled test set", ~drawn, {}),
        table(f"a natural draw of {len(draw):,} threads", drawn, kinds),
        _calibration(truth[drawn], scores[drawn]),
    ]


@lru_cache(maxsize=1)
def unseen_models(data: Path) -> Mapping[str, LabelModel]:
    """For each tested tracker, the shipped recipe without it: weights, calibration and cut-offs alike."""
    training_set = gather(corpus.training_rows(data))
    trackers = sorted({row["repo"] for row in corpus.held_back_rows(data) + corpus.natural_draw(data)})
    return {tracker: fit(training_set.only(training_set.trackers != tracker)) for tracker in trackers}


def _gold(rows: list[Row]) -> Floats:
    """A column per label: 1, 0, or NaN where the row says nothing."""
    return np.array([[row["gold"][name] for name in BUILT_IN] for row in rows], np.float64)


def _tfidf_baseline(training: list[Row], test: list[Row]) -> Flags:
    learned, scored = tfidf(training, test)
    truth, fired = _gold(training), np.zeros((len(test), len(BUILT_IN)), bool)
    for tracker in {row["repo"] for row in test}:
        others = np.array([row["repo"] != tracker for row in training])
        own = np.array([row["repo"] == tracker for row in test])
        for label in range(len(BUILT_IN)):
            known = others & ~np.isnan(truth[:, label])
            logits = regression_logits(learned[known], truth[known, label] == 1, scored[own])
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
    title = "Scores against outcomes on the natural draw, over all three labels"
    return Table(title, ["score", "verdicts", "mean score", "share that has the label"], rows)


def has_keyword(row: Row, label: str) -> bool:
    """Whether the title or body holds one of the label's usual words."""
    return bool(_KEYWORDS[label].search(_text(row).lower()))


def tfidf(learned: Sequence[Row], scored: Sequence[Row]) -> tuple[csr_matrix, csr_matrix]:
    """The word vectors of both sets of rows, with a vocabulary and IDF from the first."""
    vectorizer = TfidfVectorizer(min_df=2, sublinear_tf=True)
    return vectorizer.fit_transform(map(_text, learned)), vectorizer.transform(map(_text, scored))


def regression_logits(
    learned: csr_matrix, truth: NDArray[np.bool_], scored: csr_matrix
) -> NDArray[np.float64]:
    """The logits of `scored` from a class-balanced logistic regression."""
    regression = LogisticRegression(C=4, class_weight="balanced", solver="liblinear", random_state=0)
    return np.asarray(regression.fit(learned, truth).decision_function(scored))


def _text(row: Row) -> str:
    return f"{row['title']}\n{row['title']}\n{(row['body'] or '')[:_MAX_BODY]}"
