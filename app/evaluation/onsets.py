"""Onsets on simulated histories, whose true commit is known. It needs no data."""

from pathlib import Path
from random import Random

from app.evaluation.report import Table
from app.flakes.rules import onset
from app.flakes.rules.counts import CommitResult, Tally

TRIALS = 1000
_SEED = 2027
_LENGTHS = (40, 100, 300)
CHANGED = ((0, 0.05), (0, 0.1), (0, 0.3), (0, 0.6), (0.02, 0.2), (0.05, 0.5))
UNCHANGED = (0.01, 0.03, 0.1, 0.3, 0.6)


def history(random: Random, before: float, after: float) -> tuple[list[CommitResult], int]:
    """One run of each commit, and the first that has the rate `after`. Commits are named by their place."""
    length = random.choice(_LENGTHS)
    true = random.randrange(length // 5, 4 * length // 5)
    flaked = (random.random() < (before if n < true else after) for n in range(length))
    return [
        CommitResult(str(n), "", f"{n:04}", Tally(retried=1) if each else Tally(passed=1), build=n)
        for n, each in enumerate(flaked)
    ], true


def simulate(before: float, after: float, trials: int) -> tuple[int, int, list[int], int]:
    """How often an onset is claimed and holds the true commit, the ranges' lengths, and the baseline's hits.

    The baseline blames the commit of the first failure.
    """
    random, hits, widths, naive = Random(_SEED), 0, [], 0
    for _ in range(trials):
        results, true = history(random, before, after)
        if found := onset.of_runs(results, None):
            hits += int(found.last_good) < true <= int(found.first_bad)
            widths.append(int(found.first_bad) - int(found.last_good))
            naive += true == next(n for n, each in enumerate(results) if each.tally.retried)
    return len(widths), hits, sorted(widths), naive


def evaluate(_: Path) -> list[Table]:
    changed = [
        (
            f"{before:.0%} to {after:.0%}",
            claimed / TRIALS,
            hits / claimed,
            widths[claimed // 2],
            naive / claimed,
        )
        for before, after in CHANGED
        for claimed, hits, widths, naive in [simulate(before, after, TRIALS)]
    ]
    unchanged = [(f"{rate:.0%}", simulate(rate, rate, TRIALS)[0] / TRIALS) for rate in UNCHANGED]
    columns = (
        "flake rate",
        "onset given",
        "range holds the commit",
        "median commits in it",
        "first failure is the commit",
    )
    return [
        Table("Onsets of tests that changed", columns, changed),
        Table("Tests that never changed", columns[:2], unchanged),
    ]
