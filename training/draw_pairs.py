"""Draw pairs of Rust issues for a blind reading: no score, and no sign of which pairs are confident.

Usage: python training/draw_pairs.py DATA_FOLDER

Pairs that have a verdict already, in either `duplicate-pairs` file beside this one, are not drawn again.
The sheet goes to standard output, and the numbers of each pair to standard error.
"""

import sys
from collections.abc import Container
from hashlib import sha256
from pathlib import Path

from app.duplicates.rules import embeddings
from app.evaluation.duplicate_pairs import VERDICTS, Pair, first_pairs, read_verdicts
from app.evaluation.duplicate_runs import RUST, Run, run_tracker
from app.sources.rows import Row

DEVELOPMENT = VERDICTS.with_name("duplicate-pairs-development.tsv")
"""Pairs that the rules were written from. They are never scored."""
EACH = 50
_EXCERPT = 900


def draw(run: Run, already_read: Container[tuple[int, int]] = ()) -> list[Pair]:
    """`EACH` random confident pairs and as many others, shuffled."""
    fresh = [p for p in first_pairs(run) if (p.issue.number, p.candidate.number) not in already_read]
    pairs = sorted(fresh, key=lambda pair: _lot(pair, "draw"))
    drawn = [[pair for pair in pairs if pair.confident is kind][:EACH] for kind in (True, False)]
    return sorted(drawn[0] + drawn[1], key=lambda pair: _lot(pair, "shuffle"))


def sheet(pairs: list[Pair]) -> str:
    """The text to read."""
    return "".join(
        f"== {place}\nA: {_line(pair.issue)}\nB: {_line(pair.candidate)}\n"
        for place, pair in enumerate(pairs, 1)
    )


def _lot(pair: Pair, purpose: str) -> bytes:
    """A random number fixed by the pair, so that a small change to the ranker changes few drawn pairs."""
    return sha256(f"{purpose} {pair.issue.number} {pair.candidate.number}".encode()).digest()


def _line(row: Row) -> str:
    return f"{' '.join(row.title.split())} || {' '.join(row.body.split())[:_EXCERPT]}"


if __name__ == "__main__":
    ranked = run_tracker(Path(sys.argv[1]) / "duplicates" / f"{RUST}.jsonl.gz", embeddings.load())
    chosen = draw(ranked, read_verdicts(VERDICTS) | read_verdicts(DEVELOPMENT))
    print(sheet(chosen))
    for place, pair in enumerate(chosen, 1):
        print(place, pair.issue.number, pair.candidate.number, sep="\t", file=sys.stderr)
