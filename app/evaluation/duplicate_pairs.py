"""A blind reading of confident pairs. Maintainers link few duplicates, so links understate precision."""

import csv
from dataclasses import dataclass
from pathlib import Path

from app.duplicates.rules.decision import CONFIDENT, sureness
from app.evaluation.duplicate_runs import Run
from app.evaluation.report import Table, share
from app.sources.rows import Row

VERDICTS = Path(__file__).resolve().parents[2] / "training" / "duplicate-pairs.tsv"
"""Columns `number`, `candidate` and `verdict`, which is `same`, `different` or `unsure`."""


@dataclass(frozen=True)
class Pair:
    """An issue and its first candidate."""

    issue: Row
    candidate: Row
    confident: bool


def first_pairs(run: Run) -> list[Pair]:
    """Each issue with its first candidate."""
    return [
        Pair(run.rows[top.position], run.rows[top.pair["key"]], sureness(top.pair, top.score) >= CONFIDENT)
        for top in run.tops
    ]


def read_verdicts(path: Path) -> dict[tuple[int, int], str]:
    """The verdict on each pair of issue and candidate."""
    verdicts = {}
    with path.open(encoding="utf-8", newline="") as lines:
        for line in csv.DictReader((text for text in lines if not text.startswith("#")), delimiter="\t"):
            if line["verdict"] not in ("same", "different", "unsure"):
                raise ValueError(f"{path}: unknown verdict {line['verdict']!r} for issue {line['number']}")
            verdicts[int(line["number"]), int(line["candidate"])] = line["verdict"]
    return verdicts


def score_verdicts(run: Run, path: Path) -> Table:
    """How the pairs judged in `path` divide, by what the ranker says of them today."""
    confident = {(pair.issue.number, pair.candidate.number): pair.confident for pair in first_pairs(run)}
    groups: dict[bool | None, list[str]] = {True: [], False: [], None: []}
    for numbers, verdict in read_verdicts(path).items():
        groups[confident.get(numbers)].append(verdict)
    names = {True: "confident", False: "other first candidates", None: "no longer ranked first"}
    rows: list[list[str | int]] = [
        [
            names[kind],
            len(found),
            found.count("same"),
            found.count("unsure"),
            share(found.count("same"), len(found)),
        ]
        for kind, found in groups.items()
        if found
    ]
    return Table(
        "Duplicates: Rust pairs, model-read blind", ["", "pairs", "same problem", "unsure", "share"], rows
    )
