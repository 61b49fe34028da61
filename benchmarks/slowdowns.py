"""False alarms and finds of the slowdown detector on simulated durations."""

import math
import random
from collections.abc import Callable

from app.evaluation.report import Table
from app.flakes.rules import slowdowns
from app.flakes.rules.counts import CommitResult, Tally

SERIES, COMMITS, STEP_AT = 1000, 100, 70
Noise = Callable[[random.Random, float], float]
"""The next logarithm of a duration's factor, given the last."""
NOISES: dict[str, Noise] = {
    "10% noise": lambda dice, _: dice.gauss(0, 0.1),
    "30% noise": lambda dice, _: dice.gauss(0, 0.3),
    "10% noise, a tenth of runs 5 times as long": lambda dice, _: dice.gauss(
        1.6 * (dice.random() < 0.1), 0.1
    ),
    "two kinds of machine, one half as fast": lambda dice, _: dice.gauss(0.69 * (dice.random() < 0.5), 0.05),
    "busy spells (25% noise, correlation 0.8)": lambda dice, last: 0.8 * last + dice.gauss(0, 0.15),
}


def simulate(dice: random.Random, noise: Noise, ratio: float) -> list[slowdowns.Slowdown]:
    """The steps found in one series that becomes `ratio` times as slow."""
    results, level = [], 0.0
    for index in range(COMMITS):
        level = noise(dice, level)
        spent = round(10_000 * math.exp(level) * (ratio if index >= STEP_AT else 1))
        at = f"2024-01-01T{index // 60:02}:{index % 60:02}:00Z"
        results.append(CommitResult(str(index), "test", at, Tally(passed=1, timed=1, passed_ms=spent)))
    return slowdowns.find(results)


def main() -> None:
    """Print the shares of series with an alarm."""
    dice = random.Random(7)
    rows: list[list[str | float]] = []
    for name, noise in NOISES.items():
        flat, doubled = ([simulate(dice, noise, ratio) for _ in range(SERIES)] for ratio in (1, 2))
        placed = [
            any(int(s["last_fast"]) < STEP_AT <= int(s["first_slow"]) for s in steps) for steps in doubled
        ]
        rows.append([name, *(sum(map(bool, found)) / SERIES for found in (flat, doubled, placed))])
    columns = ("noise", "false alarms", "doubling found", "and its commit in the range")
    print(Table(f"{SERIES} series of {COMMITS} commits each", columns, rows).markdown())


if __name__ == "__main__":
    main()
