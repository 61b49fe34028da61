"""Read a stored model: a NumPy archive of plain arrays."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


class UnreadableModel(ValueError):
    """The bytes are not a label model that this release can use."""


def read_arrays(
    content: bytes, format_name: str, known_format: int, shapes: Mapping[str, tuple[int | None, ...]]
) -> list[NDArray[Any]]:
    """The arrays of numbers that `shapes` names, in its order. A length of None may be any."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(content), allow_pickle=False) as archive:
            stored_format = int(archive[format_name])
            arrays = [archive[name] for name in shapes] if stored_format == known_format else []
    except (ValueError, TypeError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise UnreadableModel(f"not a label model: {error}") from error
    if not arrays:
        raise UnreadableModel(f"the model has format {stored_format}, and this release reads {known_format}")
    for array, (name, shape) in zip(arrays, shapes.items(), strict=True):
        fits = array.ndim == len(shape) and all(shape[at] in (n, None) for at, n in enumerate(array.shape))
        if not fits or array.dtype.kind != "f" or not np.isfinite(array).all():
            raise UnreadableModel(f"not a label model: `{name}` is not an array of {shape} numbers")
    return arrays
