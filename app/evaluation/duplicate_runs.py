"""Run trackers through the code of `triagebox duplicates`, and fit the ranker's weights on the runs."""

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, fields, replace
from hashlib import blake2b
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from app.duplicates.rules.decision import Candidate
from app.duplicates.rules.embeddings import DIMENSIONS, Embed, Embedder, Vector, passage
from app.duplicates.rules.history import History
from app.duplicates.rules.ranking import Signals, Weights, features
from app.duplicates.rules.rarity import Floats
from app.labels.rules.corpus import read_rows
from app.sources.rows import Row

RUST = "rust-lang__rust"
TRACKERS = (RUST, "xamarin__android", "xamarin__forms", "xamarin__ios", "apache__hadoop")

_DIGEST = 16
_NAMES = [field.name for field in fields(Weights)]
_CLOSING = ("age_while_tracked", "closed", "since_closed")
_SHRINKAGE = 1e-4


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
    candidate: Candidate
    linked: bool


@dataclass
class Run:
    """One tracker, ranked. Issues are known by their position in `rows`."""

    rows: list[Row]
    vectors: list[Vector | None] = field(default_factory=list)
    queries: list[Query] = field(default_factory=list)
    word_queries: list[Query] = field(default_factory=list)
    """The same queries, without the model."""
    tops: list[Top] = field(default_factory=list)


def run_tracker(path: Path, embedder: Embedder | None) -> Run:
    """Rank every issue of a data file. The ranker sees `Row`s, which have no field for the links."""
    records = read_rows(path)
    rows = [Row.model_validate(record) for record in records]
    run, history = Run(rows), History()
    positions = {row.number: position for position, row in enumerate(rows)}
    with _remembering(embedder) if embedder else nullcontext() as embed:
        for position, (record, row) in enumerate(zip(records, rows, strict=True)):
            linked = [positions[number] for number in record["duplicate_of"]]
            document, vector = history.read(row, embed)
            signals = history.compare(row, document, vector)
            if linked:
                run.queries.append(Query(position, linked, signals))
                run.word_queries.append(Query(position, linked, history.compare(row, document, None)))
            run.tops += [
                Top(position, first, first.key in linked) for first in history.judge(row, signals)[:1]
            ]
            run.vectors.append(vector)
            history.add(row, document, vector)
    return run


@contextmanager
def _remembering(embedder: Embedder) -> Iterator[Embed]:
    """Embedding all trackers takes ten minutes, so vectors are kept in the user's cache folder."""
    path = user_cache_path("triagebox", appauthor=False, ensure_exists=True) / f"{embedder.version}.vectors"
    size = _DIGEST + DIMENSIONS
    with path.open("a+b") as cache:
        cache.seek(0)
        kept = cache.read()
        whole = cache.truncate(len(kept) - len(kept) % size)  # an interrupted run may leave half a record
        known = {kept[at : at + _DIGEST]: kept[at + _DIGEST : at + size] for at in range(0, whole, size)}

        def embed(title: str, body: str, common: Container[int]) -> Vector:
            digest = blake2b(passage(title, body, common).encode(), digest_size=_DIGEST).digest()
            if digest not in known:
                known[digest] = embedder.embed(title, body, common)
                cache.write(digest + known[digest])
            return known[digest]

        yield embed


def fit(trackers: Sequence[Sequence[Query]], fixed: dict[str, float] | None = None) -> Weights:
    """The weights under which a softmax over each shortlist best picks a linked issue.

    Each tracker counts alike. The weights named in `fixed` keep the given values.
    """
    from scipy.optimize import minimize

    lists = [
        (features(query.signals), linked, 1 / len(queries))
        for queries in trackers
        for query in queries
        if (linked := np.isin(query.signals["key"], query.linked)).any()
    ]
    table, right = np.vstack([item[0] for item in lists]), np.concatenate([item[1] for item in lists])
    owner = np.repeat(np.arange(len(lists)), [len(item[1]) for item in lists])
    importance = np.array([item[2] for item in lists])

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp((table @ weights).clip(-200, 200))
        of_all, of_right = np.bincount(owner, odds), np.bincount(owner, odds * right)
        pull = importance[owner] * odds * (1 / of_all[owner] - right / of_right[owner])
        value = importance @ np.log(of_all / of_right) + _SHRINKAGE * weights @ weights
        return float(value), pull @ table + 2 * _SHRINKAGE * weights

    bounds = [((fixed or {}).get(name),) * 2 for name in _NAMES]
    found = minimize(loss, np.zeros(len(_NAMES)), jac=True, method="L-BFGS-B", bounds=bounds)
    return Weights(*found.x.tolist())


def held_out(runs: dict[str, Run], name: str, training: Sequence[str]) -> list[Weights]:
    """For each query of tracker `name`, weights fitted on the other trackers of `training`.

    Only one tracker has closing times, so their weights cannot come from the others. There, the earlier
    half of the queries gets those weights from the later half, and the other way round.
    """
    queries = runs[name].queries
    weights = fit([runs[other].queries for other in training if other != name])
    if not any(row.closed_at for row in runs[name].rows):
        return [weights] * len(queries)
    fixed = {feature: getattr(weights, feature) for feature in _NAMES if feature not in _CLOSING}
    early, late = queries[: len(queries) // 2], queries[len(queries) // 2 :]
    return [fit([late], fixed)] * len(early) + [fit([early], fixed)] * len(late)
