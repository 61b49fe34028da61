"""`import` of a whole store that `export` wrote."""

import io
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from app.context import Context
from app.imports.file_import import Tally
from app.operations import export
from app.pipeline import backlog
from app.pipeline.backlog import Stages
from app.sources import streams
from app.sources.limits import Expansion, Unreadable
from app.store.database import StoreError


def is_export(path: Path) -> bool:
    """Whether `path` starts as an export does, compressed or not. Nothing is taken from a pipe."""
    with suppress(Unreadable):
        if path != streams.STANDARD_INPUT:
            return path.is_file() and _starts_as_export(_content(path))
        if isinstance(stream := sys.stdin.buffer, io.BufferedReader):
            return _starts_as_export(streams.decompress(iter([stream.peek()]), Expansion())[0])
    return False


def _starts_as_export(chunks: Iterator[bytes]) -> bool:
    return streams.peek(chunks, len(export.MAGIC), b"")[0].startswith(export.MAGIC)


def _content(path: Path) -> Iterator[bytes]:
    expansion = Expansion()
    with streams.open_bytes(path, expansion.count_packed) as stream:
        yield from streams.decompress(streams.read_chunks(stream), expansion)[0]


def restore(context: Context, path: Path, stages: Stages) -> Tally:
    """Load an export into the empty store, and draw its conclusions anew. Raises `StoreError`.

    Once it is loaded, all that is left to do is marked in the store, for whoever comes next.
    """
    try:
        count, is_new = export.load(context.store, _content(path))
    except Unreadable as error:
        raise StoreError(f"nothing was restored: {str(error).partition(';')[0]}") from error
    backlog.catch_up(context, stages)
    return Tally(events=count, new=count if is_new else 0)
