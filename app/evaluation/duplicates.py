"""Measure the duplicate ranker on whole trackers, against the links that their maintainers made."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from app.duplicates.rules import calibration, embeddings
from app.duplicates.rules.decision import rank
from app.duplicates.rules.embeddings import DIMENSIONS
from app.duplicates.rules.ranking import RELATED, Weights
from app.evaluation import duplicate_pairs
from app.evaluation.duplicate_runs import TRACKERS, Query, Run, fit, held_out, run_tracker
from app.evaluation.report import Table, share

MAIN = TRACKERS[:4]
"""The trackers of the mean. Hadoop has too few links, and no weight is fitted on it."""
TOP = 5
_COLUMNS = [name.partition("__")[2] for name in TRACKERS]
_K1, _B = 1.2, 0.75


def evaluate(data: Path, model: str = "auto") -> list[Table]:
    """All duplicate tables. `model` is the embeddings setting; without a model, words alone are measured."""
    try:
        embedder = embeddings.load(model)
    except embeddings.Unavailable as error:
        logging.getLogger(__name__).warning("Measuring words alone: %s", error)
        embedder = None
    runs = {name: run_tracker(data / "duplicates" / f"{name}.jsonl.gz", embedder) for name in TRACKERS}

    chosen = {name: held_out(runs, name, MAIN) for name in runs}
    fitted = fit([runs[name].queries for name in MAIN])
    weights = [[name, getattr(Weights(), name), getattr(fitted, name)] for name in Weights.__slots__]
    found = [
        _recall(runs, chosen),
        _confidence(runs),
        _related(runs),
        Table("Weights", ["feature", "shipped", "fitted on the four main trackers"], weights),
    ]
    if duplicate_pairs.VERDICTS.is_file():
        found.append(duplicate_pairs.score_verdicts(runs, duplicate_pairs.VERDICTS))
    return found


def hits(queries: Sequence[Query], weights: Sequence[Weights], top: int = TOP) -> list[bool]:
    """For each query, whether a linked issue is among its `top` candidates."""
    return [
        bool(np.isin(rank(query.signals, chosen, top)[0]["key"], query.linked).any())
        for query, chosen in zip(queries, weights, strict=True)
    ]


def _recall(runs: dict[str, Run], chosen: dict[str, list[Weights]]) -> Table:
    results: dict[str, dict[str, list[bool]]] = {}
    for name, run in runs.items():
        weights, shipped = chosen[name], [Weights()] * len(run.queries)
        variants = {
            **baseline_hits(run, TOP),
            "Triagebox, words only": hits(run.word_queries, weights),
            "Triagebox": hits(run.queries, weights),
            "without mentions": hits([query.without_mentions() for query in run.queries], weights),
            "without closing times": hits([query.without_closings() for query in run.queries], weights),
            "Recall@1": hits(run.queries, weights, 1),
            "Recall@10": hits(run.queries, weights, 10),
            "shipped weights, words only": hits(run.word_queries, shipped),
            "shipped weights": hits(run.queries, shipped),
        }
        if not any(run.vectors):
            del variants["Triagebox"], variants["shipped weights"]
        for variant, found in variants.items():
            results.setdefault(variant, {})[name] = found
    rows = [
        [variant, *(share(sum(found[n]), len(found[n])) for n in TRACKERS), _mean([found[n] for n in MAIN])]
        for variant, found in results.items()
    ]
    return Table(
        f"Duplicates: Recall@{TOP} from the past alone", ["", *_COLUMNS, "mean of the first four"], rows
    )


def _mean(results: list[list[bool]]) -> str:
    rates = [(sum(found) / len(found), len(found)) for found in results]
    mean = sum(rate for rate, _ in rates) / len(rates)
    spread = 1.96 * math.sqrt(sum(rate * (1 - rate) / size for rate, size in rates)) / len(rates)
    return f"{mean:.3f} ({mean - spread:.3f}-{mean + spread:.3f})"


def _confidence(runs: dict[str, Run]) -> Table:
    rows: list[list[str | int | float]] = []
    for column, run in zip(_COLUMNS, runs.values(), strict=True):
        fired = [top for top in run.tops if top.candidate.confident]
        sureness = [top.candidate.sureness for top in fired]
        rows.append(
            [
                column,
                _percent(len(fired), len(run.rows)),
                sum(map(calibration.depends_on_past, sureness)),
                min(sureness, default=math.nan),
                share(sum(top.linked for top in fired), len(fired)),
            ]
        )
    columns = ["tracker", "fires", "by its own past", "least sureness", "linked"]
    return Table("Duplicates: confident", columns, rows)


def _percent(count: int, total: int) -> str:
    return f"{count} of {total:,} ({count / total:.2%})"


def _related(runs: dict[str, Run]) -> Table:
    rows = []
    for column, run in zip(_COLUMNS, runs.values(), strict=True):
        shown = sum(top.candidate.score >= RELATED for top in run.tops)
        ranked = [(rank(query.signals, Weights(), TOP), query.linked) for query in run.queries]
        kept = sum(
            bool(np.isin(best["key"][np.array(scores) >= RELATED], linked).any())
            for (best, scores), linked in ranked
        )
        rows.append([column, share(shown, len(run.rows)), share(kept, len(run.queries))])
    columns = ["tracker", "issues with a candidate shown", "duplicates whose link is shown"]
    return Table(f"Duplicates: possibly related, the best {TOP} from a score of {RELATED}", columns, rows)


def baseline_hits(run: Run, top: int) -> dict[str, list[bool]]:
    """For each baseline and query, whether a linked issue is among the `top` earlier ones.

    The baselines are standard retrieval, and take their IDF from the whole file.
    """
    from scipy.sparse import diags_array
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
    from sklearn.preprocessing import normalize

    asked = [query.position for query in run.queries]
    counts = CountVectorizer(dtype=np.float64).fit_transform(f"{row.title}\n{row.body}" for row in run.rows)
    tfidf = TfidfTransformer(sublinear_tf=True).fit_transform(counts)

    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    idf = np.log(1 + (len(run.rows) - holders + 0.5) / (holders + 0.5))
    lengths = np.asarray(counts.sum(axis=1)).ravel()
    saturation = np.repeat(_K1 * (1 - _B + _B * lengths / lengths.mean()), np.diff(counts.indptr))
    bm25 = counts.copy()
    bm25.data = counts.data * (_K1 + 1) / (counts.data + saturation)

    scores: dict[str, Any] = {
        "BM25": (counts[asked].sign() @ diags_array(idf) @ bm25.T).toarray(),
        "TF-IDF": (tfidf[asked] @ tfidf.T).toarray(),
    }
    if vectors := b"".join(filter(None, run.vectors)):
        unit = normalize(np.frombuffer(vectors, np.int8).reshape(-1, DIMENSIONS).astype(np.float32))
        scores["MiniLM"] = unit[asked] @ unit.T
    return {
        name: [
            bool(np.isin(np.argsort(-row[: query.position], kind="stable")[:top], query.linked).any())
            for row, query in zip(table, run.queries, strict=True)
        ]
        for name, table in scores.items()
    }
