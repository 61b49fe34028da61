"""Learn a tracker's commonest own labels on its first two thirds, as `train` does, and score on the last."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.model_selection import StratifiedKFold

from app.config import LabelConfig
from app.evaluation import stores
from app.evaluation.labels import regression_logits, tfidf
from app.evaluation.report import Table, interval
from app.labels import own_training
from app.labels.own_examples import Past, reading_of
from app.labels.rules.learning import Flags, Floats, best_cutoff
from app.labels.rules.own_model import OwnModel, measure, standing
from app.threads import summaries

_TRACKERS = ("conversations-2021/bitcoin__bitcoin.jsonl.gz", "conversations/rust-lang__rust.jsonl.gz")
_LABELS, _RESAMPLES = 8, 1000
_PRECISIONS = (0.9, 0.8)
_METHODS = ("Triagebox", "TF-IDF", "TF-IDF, tuned cut-off")


def evaluate(data: Path) -> list[Table]:
    """Threads are read as they were filed, and scored against the labels that they ended up with."""
    return [table for path in _TRACKERS for table in _tracker(data / path)]


def _tracker(path: Path) -> list[Table]:
    path.stat()
    with stores.imported(path) as context, context.store.read() as connection:
        [repository], now = context.repositories(), context.now()
        counts = summaries.tracker_label_counts(connection, repository.id)
        labels = [label for label, _ in counts.most_common(_LABELS)]
        threads = own_training.read(connection, repository, labels).threads
        final = summaries.by_id(connection, [thread.thread_id for thread in threads])
    split = len(threads) * 2 // 3
    past, readings = Past(threads[:split]), list(map(reading_of, threads[split:]))
    texts = [{"title": thread.subject.title, "body": thread.subject.body} for thread in threads]
    learned, scored = tfidf(texts[:split], texts[split:])
    rows: list[list[str | int | float]] = []
    outcomes = []
    for label in labels:
        has = np.array([label in final[thread.thread_id]["tracker_labels"] for thread in threads])
        truth, (model, examples) = has[split:], past.learn(label, now)
        shown, applied = np.zeros(len(truth), bool), ["not learned"] * len(_PRECISIONS)
        if model:
            suggest = standing(model, LabelConfig()).suggest
            verdicts = [model.judge(label, reading, suggest) for reading in readings]
            shown = np.array([bool(verdict.reasons) for verdict in verdicts])
            trial = np.array([[verdict.score for verdict in verdicts] * shown, truth], np.float32).T
            applied = [_applied(model, precision, trial) for precision in _PRECISIONS]
        picks = [shown, *_baselines(learned, has[:split], scored)]
        outcomes.append([(picked & truth, picked.astype(int) + truth) for picked in picks])
        scores = [2 * int(right.sum()) / max(int(both.sum()), 1) for right, both in outcomes[-1]]
        rows.append([label, examples["yes"], int(truth.sum()), *scores, *applied])
    columns = ["label", "examples", "cases", *_METHODS, *(f"applied at {each}" for each in _PRECISIONS)]
    title = (
        f"{repository.name}: F1 on the last {len(readings):,} threads, and how the applied labels did there"
    )
    return [Table(title, columns, rows), _means(repository.name, np.array(outcomes, float))]


def _applied(model: OwnModel, precision: float, trial: NDArray[np.float32]) -> str:
    """How often the label is right where it is applied, if maintainers ask for this `precision`."""
    cutoff = standing(model, LabelConfig(precision=precision)).apply
    found = None if cutoff is None else measure(trial, cutoff)
    return f"{found.right} of {found.picked}" if found else "only suggested"


def _baselines(learned: csr_matrix, truth: Flags, scored: csr_matrix) -> list[Flags]:
    """What TF-IDF picks at its natural cut-off, and at the one with the best F1 in cross-validation."""
    if truth.sum() < 4:
        return [np.zeros(scored.shape[0], bool)] * 2
    unseen = np.zeros(len(truth))
    for known, held in StratifiedKFold(4).split(learned, truth):
        unseen[held] = regression_logits(learned[known], truth[known], learned[held])
    logits = regression_logits(learned, truth, scored)
    return [logits > 0, logits >= best_cutoff(truth, unseen)]


def _means(name: str, outcomes: Floats) -> Table:
    """`outcomes` has, by label, method and thread, the hits and the sum of picks and cases."""
    total = outcomes.shape[-1]
    times = np.random.default_rng(0).multinomial(total, np.full(total, 1 / total), _RESAMPLES)
    sums = outcomes @ np.vstack([np.ones(total), times]).T
    means = (2 * sums[:, :, 0] / np.maximum(sums[:, :, 1], 1)).mean(axis=0)
    rows = [
        [method, interval(means[at]), interval(means[0] - means[at]) if at else ""]
        for at, method in enumerate(_METHODS)
    ]
    return Table(f"{name}: mean F1", ["method", "mean", "lead of Triagebox"], rows)
