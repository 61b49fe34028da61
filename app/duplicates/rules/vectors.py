"""The embeddings of a repository's issues, searched by brute force."""

import numpy as np
from numpy.typing import NDArray

from app.duplicates.rules.embeddings import DIMENSIONS, Vector

_BLOCK = 512
"""Rows are kept as bytes and widened a block at a time: a quarter of the memory, and no slower."""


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
        if block not in self._blocks:
            if vector is None:
                return
            self._blocks[block] = np.zeros((_BLOCK, DIMENSIONS), np.int8), np.full(_BLOCK, np.nan)
        rows, lengths = self._blocks[block]
        rows[row], lengths[row] = _widen(vector or bytes(DIMENSIONS))

    def get(self, slot: int) -> Vector | None:
        """The vector of `slot`."""
        block, row = divmod(slot, _BLOCK)
        if block not in self._blocks or np.isnan(self._blocks[block][1][row]):
            return None
        return bytes(self._blocks[block][0][row])

    def cosines(self, vector: Vector | None, size: int) -> NDArray[np.float64]:
        """The cosine of `vector` with each of `size` slots; NaN where either has no vector."""
        cosines = np.full(size + _BLOCK, np.nan)
        if vector is not None:
            values, length = _widen(vector)
            for block, (rows, lengths) in self._blocks.items():
                cosines[block * _BLOCK : (block + 1) * _BLOCK] = (
                    rows.astype(np.float32) @ values / (lengths * length)
                )
        return cosines[:size]
