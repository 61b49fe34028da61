"""Adapt to each tracker's own labels on its first 70% of issues, and score on the last 30%."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score

from app.config import BUILT_IN
from app.evaluation.labels import regression_logits, tfidf, unseen_models
from app.evaluation.report import Table, interval
from app.labels.rules import corpus
from app.labels.rules.adaptation import Example, adapt
from app.labels.rules.matrix import matrix
from app.labels.rules.model import LabelModel, shipped

_FIRST_SHARE = 0.7
_RESAMPLES = 200
_METHODS = ("adapted", "before adapting", "shipped", "TF-IDF")

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class _Task:
    """One label of one tracker."""

    label: str
    adopted: str
    truth: NDArray[np.bool_]
    logits: list[Floats]
    """On the last issues, for each of the methods."""

    def precisions(self, rows: NDArray[np.intp] | slice = slice(None)) -> list[float]:
        return [float(average_precision_score(self.truth[rows], logits[rows])) for logits in self.logits]

    def resampled(self, dice: np.random.Generator) -> list[float]:
        kinds = np.flatnonzero(self.truth), np.flatnonzero(~self.truth)
        return self.precisions(np.concatenate([dice.choice(rows, len(rows)) for rows in kinds]))


def evaluate(data: Path) -> list[Table]:
    """Average precision against each tracker's own labels, and its mean with bootstrap intervals.

    Adapting starts from a model that never saw the tracker. The shipped model has seen some issues of
    each, later ones included, which is to its advantage.
    """
    by_tracker = defaultdict(list)
    for row in sorted(corpus.training_rows(data, ("labels",)), key=lambda row: row["created_at"]):
        by_tracker[row["repo"]].append(row)
    tasks = {name: list(_tasks(rows, unseen_models(data)[name])) for name, rows in sorted(by_tracker.items())}
    tasks = {name: own for name, own in tasks.items() if own}
    rows: list[list[str | int | float]] = [
        [name, task.label, int(task.truth.sum()), task.adopted, *task.precisions()]
        for name, own in tasks.items()
        for task in own
    ]
    title = "Average precision on each tracker's last 30% of issues, against its own labels"
    return [
        Table(title, ["tracker", "label", "cases", "adopted", *_METHODS], rows),
        _means(list(tasks.values())),
    ]


def _tasks(rows: list[corpus.Row], base: LabelModel) -> Iterator[_Task]:
    """A tracker may use a label only for some years, so each is split among the issues that speak of it."""
    for label, name in enumerate(BUILT_IN):
        known = [row for row in rows if row["gold"][name] is not None]
        truth = np.array([row["gold"][name] for row in known], bool)
        split = int(len(known) * _FIRST_SHARE)
        if not (truth[:split].any() and truth[split:].any()):
            continue
        first, last = known[:split], known[split:]
        adaptation = adapt(base, [Example(corpus.subject(row), {name: row["gold"][name]}) for row in first])
        features = matrix(map(corpus.subject, last))
        logits = [features @ m.weights[:, label].astype(float) for m in (adaptation.model, base, shipped())]
        learned, scored = tfidf(first, last)
        logits.append(regression_logits(learned, truth[:split], scored))
        trial = adaptation.trials[name]
        yield _Task(
            name, "raised" if trial.raised else "yes" if trial.adopted else "no", truth[split:], logits
        )


def _means(trackers: list[list[_Task]]) -> Table:
    dice = np.random.default_rng(0)
    means = np.mean([np.mean([task.precisions() for task in own], axis=0) for own in trackers], axis=0)
    resamples = np.array(
        [
            np.mean([np.mean([task.resampled(dice) for task in own], axis=0) for own in trackers], axis=0)
            for _ in range(_RESAMPLES)
        ]
    )
    figures = np.vstack([means, resamples]).T
    rows = [
        [method, interval(figures[at]), interval(figures[0] - figures[at]) if at else ""]
        for at, method in enumerate(_METHODS)
    ]
    return Table("Mean average precision over trackers", ["method", "mean", "gain of adapting"], rows)
