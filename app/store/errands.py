"""What must be found out before a decision, queued so that no delivery waits on the network."""

from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Any, Literal, TypeAlias

from sqlalchemy import ColumnElement, Connection, delete, or_, select, update

from app import times
from app.bot.rules import budget
from app.store.database import upsert
from app.store.tables.actions import errands

Kind: TypeAlias = Literal["config", "command", "upload", "flakes"]

LEASE = timedelta(minutes=1)


@dataclass(frozen=True, slots=True)
class Errand:
    """An errand that this worker has the lease on."""

    id: int
    repository_id: int
    thread_id: int | None
    key: str
    details: dict[str, Any]
    attempts: int


def add(
    connection: Connection,
    kind: Kind,
    key: str,
    home: tuple[int, int | None],
    details: dict[str, Any],
    now: times.Time,
    due_at: times.Time | None = None,
) -> None:
    """Queue an errand for a repository and thread, unless one with this key is known."""
    values = {"repository_id": home[0], "thread_id": home[1], "details": details, "created_at": now}
    connection.execute(
        upsert(connection, errands)
        .values(kind=kind, key=key, due_at=due_at, **values)
        .on_conflict_do_nothing()
    )


def _due(kind: Kind, now: datetime) -> list[ColumnElement[bool]]:
    is_due = or_(errands.c.due_at.is_(None), errands.c.due_at <= times.from_datetime(now))
    return [errands.c.status == "pending", errands.c.kind == kind, is_due]


def any_due(connection: Connection, kind: Kind, now: datetime) -> bool:
    """Whether `claim` could succeed. It takes no lock, so a worker can ask often."""
    return connection.scalar(select(errands.c.id).where(*_due(kind, now)).limit(1)) is not None


def waits(connection: Connection, kind: Kind, repository_id: int) -> bool:
    own = errands.c.status == "pending", errands.c.kind == kind, errands.c.repository_id == repository_id
    return connection.scalar(select(errands.c.id).where(*own).limit(1)) is not None


def claim(connection: Connection, kind: Kind, now: datetime) -> Errand | None:
    """Lease the oldest errand that is due."""
    oldest = select(errands.c.id).where(*_due(kind, now)).order_by(errands.c.id).limit(1)
    chosen = connection.scalar(oldest.with_for_update(skip_locked=True))
    leasing = (
        update(errands)
        .where(errands.c.id == chosen)
        .values(attempts=errands.c.attempts + 1, due_at=times.from_datetime(now + LEASE))
    )
    row = connection.execute(leasing.returning(*(errands.c[field.name] for field in fields(Errand)))).first()
    return Errand(*row) if row else None


def is_pending(connection: Connection, errand: Errand) -> bool:
    """False if another worker has ended the errand, after this one's lease ran out."""
    return bool(connection.scalar(select(errands.c.status == "pending").where(errands.c.id == errand.id)))


def finish(connection: Connection, errand: Errand, status: str, note: str | None = None) -> None:
    waiting = update(errands).where(errands.c.id == errand.id, errands.c.status == "pending")
    connection.execute(waiting.values(status=status, note=note, due_at=None))


def forget(connection: Connection, errand: Errand) -> bool:
    """End an errand that need not be remembered. False if it was gone already."""
    own = errands.c.id == errand.id, errands.c.key == errand.key
    return connection.execute(delete(errands).where(*own)).rowcount == 1


def cancel(connection: Connection, kind: Kind, repository_id: int) -> None:
    connection.execute(
        delete(errands).where(errands.c.kind == kind, errands.c.repository_id == repository_id)
    )


def fail(connection: Connection, errand: Errand, now: datetime, note: str) -> None:
    """Try again after a pause that grows, or give up."""
    if errand.attempts >= budget.MAX_FAILURES:
        finish(connection, errand, "failed", note)
        return
    later = {"note": note, "due_at": times.from_datetime(now + budget.backoff(errand.attempts))}
    connection.execute(update(errands).where(errands.c.id == errand.id).values(later))


def postpone(connection: Connection, errand: Errand, until: datetime, note: str) -> None:
    """Wait for a rate limit, which does not count as a try."""
    later = {"note": note, "due_at": times.from_datetime(until), "attempts": errand.attempts - 1}
    connection.execute(update(errands).where(errands.c.id == errand.id).values(later))
