"""Draw pairs of issues for a blind reading: no score, and no sign of which pairs are confident.

Usage: python training/draw_pairs.py DATA_FOLDER

Pairs that have a verdict already, in either `duplicate-pairs` file beside this one, are not drawn again.
The sheet goes to standard output. The lines of `duplicate-pairs.tsv` go to standard error, in the same
order, for the verdicts to be added to.
"""

import sys
from collections.abc import Container, Mapping
from hashlib import sha256
from pathlib import Path

from app.duplicates.rules import embeddings
from app.evaluation.duplicate_pairs import VERDICTS, Name, Pair, first_pairs, read_verdicts
from app.evaluation.duplicate_runs import TRACKERS, Run, run_tracker
from app.sources.rows import Row

DEVELOPMENT = VERDICTS.with_name("duplicate-pairs-development.tsv")
"""Pairs that the rules were written from. They are never scored."""
CONFIDENT, OTHERS = 50, 25
_EXCERPT = 1_500


def draw(runs: Mapping[str, Run], already_read: Container[Name] = ()) -> list[Pair]:
    """Random confident pairs and others, shuffled.

    Pairs that maintainers linked are seldom read, so more of them are left. They get only the share of the
    draw that they have of all confident pairs, and more only if too few of the others are unread.
    """
    pairs = sorted(first_pairs(runs), key=lambda pair: _lot(pair, "draw"))
    links = [pair.linked for pair in pairs if pair.confident]
    linked = round(CONFIDENT * sum(links) / max(len(links), 1))
    fresh = [pair for pair in pairs if pair.name not in already_read]
    unlinked = [pair for pair in fresh if pair.confident and not pair.linked][: CONFIDENT - linked]
    drawn = [
        *[pair for pair in fresh if pair.confident and pair.linked][: CONFIDENT - len(unlinked)],
        *unlinked,
        *[pair for pair in fresh if not pair.confident][:OTHERS],
    ]
    return sorted(drawn, key=lambda pair: _lot(pair, "shuffle"))


def sheet(pairs: list[Pair]) -> str:
    """The text to read."""
    return "".join(
        f"== {place}\nA: {_line(pair.issue)}\nB: {_line(pair.candidate)}\n"
        for place, pair in enumerate(pairs, 1)
    )


def _lot(pair: Pair, purpose: str) -> bytes:
    """A random number fixed by the pair, so that a small change to the ranker changes few drawn pairs."""
    return sha256(f"{purpose} {pair.name}".encode()).digest()


def _line(row: Row) -> str:
    return f"{' '.join(row.title.split())} || {' '.join(row.body.split())[:_EXCERPT]}"


if __name__ == "__main__":
    folder, embedder = Path(sys.argv[1]) / "duplicates", embeddings.load()
    ranked = {name: run_tracker(folder / f"{name}.jsonl.gz", embedder) for name in TRACKERS}
    chosen = draw(ranked, read_verdicts(VERDICTS) | read_verdicts(DEVELOPMENT))
    print(sheet(chosen))
    for pair in chosen:
        print(*pair.name, sep="\t", file=sys.stderr)
