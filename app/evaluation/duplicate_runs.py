"""Run a tracker through the code of `triagebox duplicates`, and keep what the tables need."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from app.duplicates.rules.decision import rank
from app.duplicates.rules.documents import describe
from app.duplicates.rules.embeddings import DIMENSIONS, Embedder, Vector, passage
from app.duplicates.rules.history import History
from app.duplicates.rules.ranking import Signals, Weights
from app.labels.rules.corpus import read_rows
from app.sources.rows import Row

RUST = "rust-lang__rust"
TRACKERS = (RUST, "xamarin__android", "xamarin__forms", "xamarin__ios", "apache__hadoop")

_DIGEST = 16


@dataclass(frozen=True)
class Query:
    """An issue that the maintainers linked to earlier ones, with its shortlist."""

    position: int
    linked: list[int]
    signals: Signals

    def without_mentions(self) -> "Query":
        """The query as if its text pointed at no issue."""
        signals = self.signals.copy()
        signals["mentioned"] = False
        return replace(self, signals=signals)

    def without_closings(self) -> "Query":
        """The query as if the tracker gave no closing times."""
        signals = self.signals.copy()
        signals["closed_for"], signals["closings_known"] = np.nan, False
        return replace(self, signals=signals)


@dataclass(frozen=True)
class Top:
    """An issue's first candidate."""

    position: int
    pair: np.void
    score: float
    linked: bool


@dataclass
class Run:
    """One tracker, ranked. Issues are known by their position in `rows`."""

    rows: list[Row]
    vectors: Sequence[Vector | None]
    queries: list[Query] = field(default_factory=list)
    word_queries: list[Query] = field(default_factory=list)
    """The same queries, without the model."""
    tops: list[Top] = field(default_factory=list)


def run_tracker(path: Path, embedder: Embedder | None) -> Run:
    """Rank every issue of a data file. The ranker sees `Row`s, which have no field for the links."""
    records = read_rows(path)
    rows = [Row.model_validate(record) for record in records]
    run = Run(rows, _embed(rows, embedder) if embedder else [None] * len(rows))
    positions = {row.number: position for position, row in enumerate(rows)}
    history = History()
    for position, (record, row, vector) in enumerate(zip(records, rows, run.vectors, strict=True)):
        linked = [positions[number] for number in record["duplicate_of"]]
        document = describe(row.title, row.body)
        signals = history.compare(row, document, vector)
        if linked:
            run.queries.append(Query(position, linked, signals))
            run.word_queries.append(Query(position, linked, history.compare(row, document, None)))
        for pair, score in zip(*rank(signals, Weights(), 1), strict=True):
            run.tops.append(Top(position, pair, score, pair["key"] in linked))
        history.add(row, document, vector)
    return run


def _embed(rows: Sequence[Row], embedder: Embedder) -> list[Vector]:
    """Embedding all trackers takes ten minutes, so vectors are kept in the user's cache folder."""
    path = user_cache_path("triagebox", appauthor=False, ensure_exists=True) / f"{embedder.version}.vectors"
    size = _DIGEST + DIMENSIONS
    with path.open("a+b") as cache:
        cache.seek(0)
        kept = cache.read()
        whole = cache.truncate(len(kept) - len(kept) % size)  # an interrupted run may leave half a record
        known = {kept[at : at + _DIGEST]: kept[at + _DIGEST : at + size] for at in range(0, whole, size)}
        vectors = []
        for row in rows:
            digest = blake2b(passage(row.title, row.body).encode(), digest_size=_DIGEST).digest()
            if digest not in known:
                known[digest] = embedder.embed(row.title, row.body)
                cache.write(digest + known[digest])
            vectors.append(known[digest])
    return vectors
