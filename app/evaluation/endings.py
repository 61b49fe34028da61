"""Closers, outcomes and "ready to close" on real issues, against a blind model-labelled reading."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from app.evaluation.report import Table, share
from app.evaluation.stores import imported
from app.events import Ref
from app.lifecycle.commits import same_commit
from app.store.tables.decisions import summaries

ANSWERS = Path(__file__).parents[2] / "training" / "endings" / "issues.tsv"
TRACKERS = {
    "rust": "conversations/rust-lang__rust.jsonl.gz",
    "bitcoin": "conversations-2021/bitcoin__bitcoin.jsonl.gz",
}


@dataclass(frozen=True)
class Said:
    """What Triagebox says of an issue."""

    closer: Ref | None
    outcome: str | None
    ready: bool


@dataclass(frozen=True)
class Answer:
    """What the reader made of an issue. `ready` is None for a closed one."""

    part: str
    issue: tuple[str, int]
    closers: list[str]
    outcomes: list[str]
    ready: bool | None

    def has_closer(self, ref: Ref) -> bool:
        number, commit = f"{ref.repo or ''}#{ref.number}".lower(), ref.commit
        return any(each.lower() == number or (commit and same_commit(commit, each)) for each in self.closers)


def answers() -> list[Answer]:
    with ANSWERS.open(encoding="utf-8") as lines:
        return [
            Answer(
                row["part"],
                (row["tracker"], int(row["number"])),
                row["closers"].strip("-").split(),
                row["outcomes"].split("/"),
                {"yes": True, "no": False}.get(row["ready"]),
            )
            for row in csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
        ]


def evaluate(data: Path) -> list[Table]:
    """Import each tracker into a store of its own, and score each part of the labelled issues."""
    read, said = answers(), {}
    for name, path in TRACKERS.items():
        with imported((data / path).resolve(strict=True)) as context, context.store.read() as connection:
            for row in connection.execute(summaries.select()):
                closer = Ref(**row.closed_via["ref"]) if row.closed_via else None
                said[name, row.number] = Said(closer, row.outcome, row.ready is not None)
    return [score(part, read, said) for part in dict.fromkeys(answer.part for answer in read)]


def score(part: str, read: list[Answer], said: Mapping[tuple[str, int], Said]) -> Table:
    """How often what is said is right, and how much of what could be said is."""
    pairs = [(answer, said[answer.issue]) for answer in read if answer.part == part]
    closed = [(answer, ours) for answer, ours in pairs if answer.ready is None]
    closers = [answer.has_closer(ours.closer) for answer, ours in closed if ours.closer]
    outcomes = [(ours.outcome, answer.outcomes) for answer, ours in closed if ours.outcome]
    outcomes_right = sum(ours in theirs for ours, theirs in outcomes)
    ready = [bool(answer.ready) for answer, ours in pairs if ours.ready]
    counts = {
        "closers right": (sum(closers), len(closers)),
        "closers found": (sum(closers), sum(bool(answer.closers) for answer, _ in closed)),
        "outcomes right": (outcomes_right, len(outcomes)),
        "outcomes that are the reader's first": (
            sum(ours == theirs[0] for ours, theirs in outcomes),
            len(outcomes),
        ),
        "outcomes found": (outcomes_right, sum(answer.outcomes != ["none"] for answer, _ in closed)),
        "ready to close, right": (sum(ready), len(ready)),
        "ready to close, found": (sum(ready), sum(bool(answer.ready) for answer, _ in pairs)),
    }
    rows = [[name, f"{hits} of {total}", share(hits, total)] for name, (hits, total) in counts.items()]
    title = f"The {part} part: {len(closed)} closed issues and {len(pairs) - len(closed)} open ones"
    return Table(title, ("measure", "count", "share"), rows)
