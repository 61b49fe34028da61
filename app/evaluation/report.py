"""What evaluation suites share: intervals, and the tables they report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.flakes.rules.counts import Counts
from app.flakes.rules.rates import rate


@dataclass(frozen=True)
class Table:
    """One table of results."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int | float]]

    def markdown(self) -> str:
        """The table as it stands in the docs."""
        cells = [
            [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in self.rows
        ]
        lines = [self.columns, ["---"] * len(self.columns), *cells]
        return f"{self.title}\n\n" + "\n".join("| " + " | ".join(line) + " |" for line in lines)


def interval(figures: NDArray[np.float64]) -> str:
    """The first of `figures`, with the 95% interval of the rest, which are its resamples."""
    low, high = np.percentile(figures[1:], [2.5, 97.5])
    return f"{figures[0]:.3f} ({low:.3f} to {high:.3f})"


def share(hits: int, total: int) -> str:
    """A proportion with its 95% Wilson interval, as `0.900 (0.826-0.945)`."""
    found = rate(Counts(clean=total - hits, flaked=hits))  # The flake rate has the same interval.
    return f"{found.value:.3f} ({found.low:.3f}-{found.high:.3f})" if found else "none"
