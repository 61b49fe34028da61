"""What standard retrieval finds on the same queries. These take their IDF from the whole file."""

from typing import Any

import numpy as np

from app.duplicates.rules.embeddings import DIMENSIONS
from app.evaluation.duplicate_runs import Run

_K1, _B = 1.2, 0.75


def baseline_hits(run: Run, top: int) -> dict[str, list[bool]]:
    """For each baseline and query, whether a linked issue is among the `top` earlier ones."""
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
