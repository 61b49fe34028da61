"""The tasks that kept failing. They may be of any repository, so only the operator sees them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, select

from app import tasks, times
from app.store.tables import operations
from app.store.tables.core import repositories, threads
from app.times import Time

_HAS_ERROR = tasks.c.error.is_not(None) & ~tasks.c.is_set_aside
IS_RETRIED = _HAS_ERROR & tasks.c.due_at.is_not(None)


@dataclass(frozen=True)
class SetAside:
    id: int
    kind: str
    about: str
    error: str | None
    at: Time | None


def listed(connection: Connection, limit: int | None = None) -> list[SetAside]:
    """The latest first."""
    return _listed(connection, tasks.c.is_set_aside, limit)


def retried(connection: Connection, limit: int) -> list[SetAside]:
    """Those whose last try did not end well, and that will have another or are having it."""
    return _listed(connection, IS_RETRIED, limit)


def given_up(connection: Connection, now: Time, limit: int) -> list[SetAside]:
    """Those of the last day that failed in a way that no other try would mend."""
    is_recent = tasks.c.ran_at > times.shifted(now, -timedelta(days=1))
    return _listed(connection, _HAS_ERROR & tasks.c.due_at.is_(None) & is_recent, limit)


def _listed(connection: Connection, chosen: ColumnElement[bool], limit: int | None) -> list[SetAside]:
    query = (
        select(operations.tasks, repositories.c.name, threads.c.number)
        .outerjoin(repositories, repositories.c.id == tasks.c.repository_id)
        .outerjoin(threads, threads.c.id == tasks.c.thread_id)
        .where(chosen)
    )
    found = []
    for row in connection.execute(query.order_by(tasks.c.ran_at.desc(), tasks.c.id).limit(limit)):
        about = f"{row.name}#{row.number}" if row.number else f"{row.name or ''} {row.key}".strip()
        found.append(SetAside(row.id, row.kind, about, row.error, row.ran_at))
    return found


def retry(connection: Connection, now: Time, ids: Collection[int] | None = None) -> int:
    """Hand these back to the workers, or with None all. Returns how many."""
    return tasks.retry(connection, now, tasks.c.is_set_aside, *([] if ids is None else [tasks.c.id.in_(ids)]))
