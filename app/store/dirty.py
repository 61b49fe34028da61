"""The list of threads whose projections are behind their events.

A mark is made in the transaction that causes it and removed in the one that catches up, so work that
is interrupted is simply still there.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from sqlalchemy import ColumnElement, Connection, Select, delete, exists, func, insert, select

from app.store.database import chunks, rows_in
from app.store.tables.core import dirty_threads, threads
from app.store.tables.decisions import summaries

Marks: TypeAlias = dict[int, set[int]]
"""The ids of the marks on each thread."""


def mark_where(connection: Connection, *conditions: ColumnElement[bool]) -> None:
    """Mark the threads that meet `conditions`."""
    chosen = select(threads.c.repository_id, threads.c.id).where(*conditions).order_by(threads.c.id)
    connection.execute(insert(dirty_threads).from_select(["repository_id", "thread_id"], chosen))


def mark(connection: Connection, thread_ids: Iterable[int]) -> None:
    for chunk in chunks(thread_ids):
        mark_where(connection, threads.c.id.in_(chunk))


def unmark(connection: Connection, thread_id: int) -> None:
    connection.execute(delete(dirty_threads).where(dirty_threads.c.thread_id == thread_id))


def count(connection: Connection, repository_id: int | None = None) -> int:
    """How many threads are marked, in one repository or in all."""
    own = [] if repository_id is None else [dirty_threads.c.repository_id == repository_id]
    return connection.scalar(select(func.count(dirty_threads.c.thread_id.distinct())).where(*own)) or 0


def repositories(connection: Connection) -> list[int]:
    """The repositories that have work waiting."""
    return sorted(connection.scalars(select(dirty_threads.c.repository_id).distinct()))


def _marked(repository_id: int) -> Select[int]:
    return select(dirty_threads.c.thread_id).where(dirty_threads.c.repository_id == repository_id)


def oldest(connection: Connection, repository_id: int, limit: int) -> set[int]:
    """Up to `limit` of the threads that have waited longest."""
    return set(connection.scalars(_marked(repository_id).order_by(dirty_threads.c.id).limit(limit)))


def batches(connection: Connection, size: int) -> list[tuple[int, Sequence[int]]]:
    """All marked threads, each batch with its repository's id."""
    return [
        (repository_id, batch)
        for repository_id in repositories(connection)
        for batch in chunks(sorted(set(connection.scalars(_marked(repository_id)))), size)
    ]


def unread(connection: Connection, repository_id: int, limit: int) -> Sequence[int]:
    """Some of the marked threads that no list has yet. Any other has at least its earlier conclusions."""
    is_listed = exists().where(summaries.c.thread_id == dirty_threads.c.thread_id)
    return connection.scalars(_marked(repository_id).where(~is_listed).distinct().limit(limit)).all()


def with_tombstones(connection: Connection, repository_id: int, limit: int) -> Sequence[int]:
    """Some of the marked threads whose conclusions may still hold what is gone."""
    query = _marked(repository_id).join(threads, threads.c.id == dirty_threads.c.thread_id)
    return connection.scalars(query.where(threads.c.has_tombstone).distinct().limit(limit)).all()


def marks_on(connection: Connection, thread_ids: Iterable[int]) -> Marks:
    marks: Marks = defaultdict(set)
    query = select(dirty_threads.c.thread_id, dirty_threads.c.id)
    for thread_id, mark_id in rows_in(connection, query, dirty_threads.c.thread_id, thread_ids):
        marks[thread_id].add(mark_id)
    return dict(marks)


def claim(connection: Connection, marks: Marks) -> set[int]:
    """Remove `marks`, under the repository's lock, and return the threads that the caller may now write.

    If all of its marks are gone, another worker has written that thread from the same events or newer ones.
    """
    present = marks_on(connection, marks)
    claimed = {thread_id for thread_id, seen in marks.items() if seen & present.get(thread_id, set())}
    for chunk in chunks(mark_id for thread_id in claimed for mark_id in marks[thread_id]):
        connection.execute(delete(dirty_threads).where(dirty_threads.c.id.in_(chunk)))
    return claimed
