"""The list of threads whose projections are behind their events.

A mark is made in the transaction that causes it and removed in the one that catches up, so work that
is interrupted is simply still there.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select

from app.store.database import chunks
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


def count(connection: Connection) -> int:
    return connection.scalar(select(func.count(dirty_threads.c.thread_id.distinct()))) or 0


def repositories(connection: Connection) -> list[int]:
    """The repositories that have work waiting."""
    return sorted(connection.scalars(select(dirty_threads.c.repository_id).distinct()))


def oldest(connection: Connection, repository_id: int, limit: int) -> set[int]:
    """Up to `limit` of the threads that have waited longest."""
    first = select(dirty_threads.c.thread_id).where(dirty_threads.c.repository_id == repository_id)
    return set(connection.scalars(first.order_by(dirty_threads.c.id).limit(limit)))


def unread(connection: Connection, repository_id: int, limit: int) -> Sequence[int]:
    """Some of the marked threads that no list has yet. Any other has at least its earlier conclusions."""
    is_listed = exists().where(summaries.c.thread_id == dirty_threads.c.thread_id)
    query = select(dirty_threads.c.thread_id).where(
        dirty_threads.c.repository_id == repository_id, ~is_listed
    )
    return connection.scalars(query.distinct().limit(limit)).all()


def with_tombstones(connection: Connection, repository_id: int, limit: int) -> Sequence[int]:
    """Some of the marked threads whose conclusions may still hold what is gone."""
    query = select(dirty_threads.c.thread_id).join(threads, threads.c.id == dirty_threads.c.thread_id)
    query = query.where(dirty_threads.c.repository_id == repository_id, threads.c.has_tombstone)
    return connection.scalars(query.distinct().limit(limit)).all()


def marks_on(connection: Connection, thread_ids: Iterable[int]) -> Marks:
    marks: Marks = defaultdict(set)
    for chunk in chunks(thread_ids):
        query = select(dirty_threads.c.thread_id, dirty_threads.c.id).where(
            dirty_threads.c.thread_id.in_(chunk)
        )
        for thread_id, mark_id in connection.execute(query):
            marks[thread_id].add(mark_id)
    return dict(marks)


def claim(connection: Connection, marks: Marks) -> set[int]:
    """Remove `marks`, under the repository's lock, and return the threads that the caller may now write.

    If a mark is already gone, another worker has written that thread from the same events or newer ones.
    """
    present = marks_on(connection, marks)
    claimed = {thread_id for thread_id, seen in marks.items() if seen <= present.get(thread_id, set())}
    for chunk in chunks(mark_id for thread_id in claimed for mark_id in marks[thread_id]):
        connection.execute(delete(dirty_threads).where(dirty_threads.c.id.in_(chunk)))
    return claimed
