"""A blind reading of confident pairs. Maintainers link few duplicates, so links understate precision."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from app.evaluation.duplicate_runs import Run
from app.evaluation.report import Table, share
from app.sources.rows import Row

VERDICTS = Path(__file__).resolve().parents[2] / "training" / "duplicate-pairs.tsv"
"""Columns `tracker`, `number`, `candidate` and `verdict`, which is `same`, `different` or `unsure`."""

Name: TypeAlias = tuple[str, int | None, int | None]
"""A tracker, an issue's number and its candidate's."""


@dataclass(frozen=True)
class Pair:
    """An issue and its first candidate."""

    tracker: str
    issue: Row
    candidate: Row
    confident: bool
    linked: bool

    @property
    def name(self) -> Name:
        return self.tracker, self.issue.number, self.candidate.number


def first_pairs(runs: Mapping[str, Run]) -> list[Pair]:
    """Each issue with its first candidate."""
    return [
        Pair(name, run.rows[top.position], run.rows[top.candidate.key], top.candidate.confident, top.linked)
        for name, run in runs.items()
        for top in run.tops
    ]


def read_verdicts(path: Path) -> dict[Name, str]:
    """The verdict on each pair."""
    verdicts: dict[Name, str] = {}
    with path.open(encoding="utf-8", newline="") as lines:
        for line in csv.DictReader((text for text in lines if not text.startswith("#")), delimiter="\t"):
            if line["verdict"] not in ("same", "different", "unsure"):
                raise ValueError(f"{path}: unknown verdict {line['verdict']!r} for issue {line['number']}")
            verdicts[line["tracker"], int(line["number"]), int(line["candidate"])] = line["verdict"]
    return verdicts


def score_verdicts(runs: Mapping[str, Run], path: Path) -> Table:
    """How the pairs judged in `path` divide, by what the ranker says of them today."""
    confident = {pair.name: pair.confident for pair in first_pairs(runs)}
    groups: dict[bool | None, list[str]] = {True: [], False: [], None: []}
    for name, verdict in read_verdicts(path).items():
        groups[confident.get(name)].append(verdict)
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
        "Duplicates: pairs, model-read blind", ["", "pairs", "same problem", "unsure", "share"], rows
    )
