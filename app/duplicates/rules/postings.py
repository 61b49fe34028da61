"""An inverted index that grows one issue at a time: sorted runs, merged when they reach a like size."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_MAX_RUN = 1 << 20
"""Runs stop merging at this many postings, so that no single query pays for a long sort."""


@dataclass(frozen=True, slots=True)
class _Run:
    terms: NDArray[np.uint32]
    slots: NDArray[np.int32]
    weights: NDArray[np.float16]


def _merge(runs: list[_Run]) -> _Run:
    terms = np.concatenate([run.terms for run in runs])
    order = np.argsort(terms, kind="stable")
    slots = np.concatenate([run.slots for run in runs])
    return _Run(terms[order], slots[order], np.concatenate([run.weights for run in runs])[order])


class Postings:
    """Which slots hold each term, and with what weight."""

    def __init__(self) -> None:
        self._runs: list[_Run] = []
        self._waiting: list[_Run] = []
        self._waiting_size = 0

    def add(self, slot: int, terms: NDArray[np.uint32], weights: NDArray[np.float64]) -> None:
        """Record the terms of a new slot."""
        self._waiting.append(_Run(terms, np.full(len(terms), slot, np.int32), weights.astype(np.float16)))
        self._waiting_size += len(terms)
        if self._waiting_size >= _MAX_RUN:
            self._settle()

    def dot(self, terms: NDArray[np.uint32], weights: NDArray[np.float64], size: int) -> NDArray[np.float64]:
        """The dot product of a query with each of `size` slots."""
        self._settle()
        total = np.zeros(size)
        for run in self._runs:
            starts = run.terms.searchsorted(terms)
            lengths = run.terms.searchsorted(terms, side="right") - starts
            found = np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
            np.add.at(total, run.slots[found], run.weights[found] * np.repeat(weights, lengths))
        return total

    def _settle(self) -> None:
        merging, size = self._waiting, self._waiting_size
        if not merging:
            return
        while self._runs and len(self._runs[-1].terms) < min(8 * size, _MAX_RUN - size):
            merging.insert(0, self._runs.pop())
            size += len(merging[0].terms)
        self._runs.append(_merge(merging))
        self._waiting, self._waiting_size = [], 0
