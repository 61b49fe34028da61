"""The embeddings of a repository's issues, searched by brute force."""

import numpy as np
from numpy.typing import NDArray

from app.duplicates.rules.embeddings import DIMENSIONS, Vector

_BLOCK = 512
"""Rows are kept as bytes and widened a block at a time: a quarter of the memory, and no slower."""
_EMPTY = np.zeros((0, DIMENSIONS), np.int8), np.zeros(0)


def check(vector: Vector | None) -> None:
    """Raise ValueError unless `vector` is None or has the size that the embedder gives."""
    if vector is not None and len(vector) != DIMENSIONS:
        raise ValueError(f"a vector has {DIMENSIONS} bytes, not {len(vector)}")


def _widen(vector: Vector) -> tuple[NDArray[np.float32], float]:
    values = np.frombuffer(vector, np.int8).astype(np.float32)
    return values, float(np.linalg.norm(values)) or np.nan


class Vectors:
    """A vector, or none, for each slot."""

    def __init__(self) -> None:
        self._blocks: dict[int, tuple[NDArray[np.int8], NDArray[np.float64]]] = {}

    def put(self, slot: int, vector: Vector | None) -> None:
        """Set or clear the vector of `slot`."""
        block, row = divmod(slot, _BLOCK)
        rows, lengths = self._blocks.get(block, _EMPTY)
        if row >= len(rows):
            if vector is None:
                return
            # A block grows, since most repositories fill little of their first.
            more = min(2 * row + 1, _BLOCK) - len(rows)
            rows, lengths = (
                np.pad(rows, ((0, more), (0, 0))),
                np.pad(lengths, (0, more), constant_values=np.nan),
            )
            self._blocks[block] = rows, lengths
        rows[row], lengths[row] = _widen(vector or bytes(DIMENSIONS))

    def get(self, slot: int) -> Vector | None:
        """The vector of `slot`."""
        block, row = divmod(slot, _BLOCK)
        rows, lengths = self._blocks.get(block, _EMPTY)
        return None if row >= len(rows) or np.isnan(lengths[row]) else bytes(rows[row])

    def cosines(self, vector: Vector | None, size: int) -> NDArray[np.float64]:
        """The cosine of `vector` with each of `size` slots; NaN where either has no vector."""
        cosines = np.full(size + _BLOCK, np.nan)
        if vector is not None:
            values, length = _widen(vector)
            for block, (rows, lengths) in self._blocks.items():
                cosines[block * _BLOCK : block * _BLOCK + len(rows)] = (
                    rows.astype(np.float32) @ values / (lengths * length)
                )
        return cosines[:size]
