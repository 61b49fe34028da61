"""Time the duplicate index at 100,000 issues, beside a scan of a TF-IDF matrix.

The real trackers are repeated to reach that size. Vectors are random: their values don't affect the time.
Usage: python benchmarks/duplicates.py [DATA_FOLDER]
"""

import resource
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from app.duplicates.rules.decision import decide
from app.duplicates.rules.documents import Document, describe
from app.duplicates.rules.embeddings import DIMENSIONS
from app.duplicates.rules.index import Index
from app.labels.rules.corpus import read_rows

SIZE = 100_000


def report(name: str, work: Callable[[int], object], items: Sequence[int]) -> None:
    spent = []
    for item in items:
        start = time.process_time()
        work(item)
        spent.append(1000 * (time.process_time() - start))
    print(f"{name}: mean {np.mean(spent):.2f} ms, 95th percentile {np.percentile(spent, 95):.2f} ms of CPU")


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1 << 20 if sys.platform == "darwin" else 1 << 10
    )


def main(data: Path) -> None:
    rows = [row for path in sorted((data / "duplicates").glob("*.jsonl.gz")) for row in read_rows(path)][::3]
    stored: list[bytes] = []
    report(
        "describe",
        lambda n: stored.append(describe(rows[n]["title"], rows[n]["body"]).to_bytes()),
        range(len(rows)),
    )
    chance, index, before = np.random.default_rng(1), Index(), peak_megabytes()

    def add(key: int) -> None:
        document, created_at = (
            Document.from_bytes(stored[key % len(rows)]),
            rows[key % len(rows)]["created_at"],
        )
        index.add(key, document, created_at=created_at, vector=chance.bytes(DIMENSIONS))

    def query(n: int, vector: bytes | None) -> None:
        decide(index.compare(Document.from_bytes(stored[n]), at="2030-01-01", vector=vector))

    asked = range(0, len(rows), 50)
    report("add", add, range(SIZE))
    report("first query", lambda n: query(n, None), [0])
    report("query, words only", lambda n: query(n, None), asked)
    report("query with vectors", lambda n: query(n, chance.bytes(DIMENSIONS)), asked)
    print(f"memory: {peak_megabytes() - before:.0f} MB more at the peak")

    from sklearn.feature_extraction.text import TfidfVectorizer

    matrix = TfidfVectorizer().fit_transform(f"{row['title']} {row['body']}" for row in rows)
    matrix = matrix[np.arange(SIZE) % len(rows)]
    report(
        "baseline, a TF-IDF scan", lambda n: np.argpartition(matrix @ matrix[n].toarray().ravel(), -10), asked
    )


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data"))
