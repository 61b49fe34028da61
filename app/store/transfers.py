"""Issues that moved to another repository, and the copies that they left behind in the store."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sqlalchemy import Connection, select

from app.events import Ref
from app.store import dirty
from app.store.tables.core import IS_TRANSFER, events


@dataclass(frozen=True, slots=True)
class Transfer:
    """The thread that was left behind, and where its issue went."""

    repository_id: int
    thread_id: int
    to: Ref


def every(connection: Connection) -> Iterator[Transfer]:
    query = select(events.c.repository_id, events.c.thread_id, events.c.data).where(IS_TRANSFER)
    for repository_id, thread_id, data in connection.execute(query).all():
        yield Transfer(repository_id, thread_id, Ref(**data["to"]))


def mark_left_behind(connection: Connection, is_affected: Callable[[Ref], bool]) -> None:
    """Have the copies read again whose destination has changed."""
    dirty.mark(connection, {moved.thread_id for moved in every(connection) if is_affected(moved.to)})
