"""The tasks that kept failing. They may be of any repository, so only the operator sees them."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, select

from app import tasks
from app.store.tables import operations
from app.store.tables.core import repositories, threads
from app.times import Time


@dataclass(frozen=True)
class SetAside:
    id: int
    kind: str
    about: str
    error: str | None
    at: Time | None


def listed(connection: Connection, limit: int | None = None) -> list[SetAside]:
    """The latest first."""
    query = (
        select(operations.tasks, repositories.c.name, threads.c.number)
        .outerjoin(repositories, repositories.c.id == tasks.c.repository_id)
        .outerjoin(threads, threads.c.id == tasks.c.thread_id)
        .where(tasks.c.is_set_aside)
    )
    found = []
    for row in connection.execute(query.order_by(tasks.c.ran_at.desc(), tasks.c.id).limit(limit)):
        about = f"{row.name}#{row.number}" if row.number else f"{row.name or ''} {row.key}".strip()
        found.append(SetAside(row.id, row.kind, about, row.error, row.ran_at))
    return found


def retry(connection: Connection, now: Time, ids: Collection[int] | None = None) -> int:
    """Hand these back to the workers, or with None all. Returns how many."""
    return tasks.retry(connection, now, tasks.c.is_set_aside, *([] if ids is None else [tasks.c.id.in_(ids)]))
