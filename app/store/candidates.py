"""Which threads must be read again when a repository's catalogue of tests changes."""

import zlib
from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import Connection, delete, insert, select

from app.store import dirty
from app.store.database import chunks, rows_in
from app.store.tables.flakes import test_candidates


def put(connection: Connection, repository_id: int, asked: Mapping[int, Iterable[str]]) -> None:
    """Note, for each of these threads, the keys that its reading depends on."""
    for chunk in chunks(asked):
        connection.execute(delete(test_candidates).where(test_candidates.c.thread_id.in_(chunk)))
    rows = [
        {"thread_id": thread_id, "checksum": checksum, "repository_id": repository_id}
        for thread_id, keys in asked.items()
        for checksum in _checksums(keys)
    ]
    if rows:
        connection.execute(insert(test_candidates), rows)


def mark_threads(
    connection: Connection, repository_id: int, keys: Iterable[str], *, but: Collection[int] = ()
) -> None:
    """Mark the threads that depend on one of `keys`. Call it under the repository's lock."""
    own = select(test_candidates.c.thread_id).where(test_candidates.c.repository_id == repository_id)
    rows = rows_in(connection, own, test_candidates.c.checksum, _checksums(keys))
    dirty.mark(connection, sorted({row.thread_id for row in rows}.difference(but)))


def _checksums(keys: Iterable[str]) -> list[int]:
    """Two keys with one checksum only cost a needless reading."""
    return sorted({zlib.crc32(key.encode(errors="replace")) for key in keys})
