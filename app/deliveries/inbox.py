"""Raw webhook deliveries: stored as bytes before they are answered, and worked off later."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Executable, RowMapping, delete, func, select, update

from app import times
from app.store.database import upsert
from app.store.tables.operations import deliveries

MAX_ATTEMPTS = 5
"""A delivery that has failed, or taken its worker down, so often is set aside."""
LEASE = timedelta(seconds=20)

_INSERTS: dict[str, Executable] = {}
"""For each dialect. Building the statement takes as long as running it."""
_FAILED = deliveries.c.status == "failed"


@dataclass(frozen=True)
class Delivery:
    """One request from GitHub."""

    guid: str
    name: str
    body: bytes
    digest: str = field(init=False)

    def __post_init__(self) -> None:
        # Hashing gives up the interpreter's lock, which the committing thread would wait long to get back.
        digest = hashlib.sha256(self.name.encode() + b"\n" + self.body).hexdigest()[:32]
        object.__setattr__(self, "digest", digest)


@dataclass(frozen=True, slots=True)
class Claimed:
    """A delivery that this worker has the lease on."""

    id: int
    guid: str
    name: str
    body: bytes
    received_at: times.Time
    attempts: int


def add(connection: Connection, received: Sequence[Delivery], now: datetime) -> list[int]:
    """Store deliveries, and return the ids of those that need work. A repeat does only if it had failed."""
    received_at = times.from_datetime(now)
    rows = {(each.guid, each.digest): {**vars(each), "received_at": received_at} for each in received}
    if connection.dialect.name not in _INSERTS:
        _INSERTS[connection.dialect.name] = (
            upsert(connection, deliveries)
            .on_conflict_do_nothing()
            .returning(*deliveries.c["id", "guid", "digest"])
        )
    added = connection.execute(_INSERTS[connection.dialect.name], [rows[key] for key in sorted(rows)]).all()
    ids = [row.id for row in added]
    # ON CONFLICT DO UPDATE would lock every repeat's row, and deadlock with the worker that finishes them.
    for guid, digest in sorted(rows.keys() - {(row.guid, row.digest) for row in added}):
        again = update(deliveries).where(_FAILED, deliveries.c.guid == guid, deliveries.c.digest == digest)
        fresh = {"status": "pending", "attempts": 0, "due_at": None, "body": rows[guid, digest]["body"]}
        ids += connection.scalars(again.values(fresh).returning(deliveries.c.id))
    return ids


def rehearse(connection: Connection, size: int, now: datetime) -> None:
    """Write what storing a delivery of `size` bytes would, and leave nothing. The bytes do not compress."""
    made = add(connection, [Delivery("", "rehearsal", os.urandom(size))], now)
    connection.execute(delete(deliveries).where(deliveries.c.id.in_(made)))


def _due(now: datetime) -> ColumnElement[bool]:
    is_free = deliveries.c.due_at.is_(None) | (deliveries.c.due_at <= times.from_datetime(now))
    return (deliveries.c.status == "pending") & is_free


def any_due(connection: Connection, now: datetime) -> bool:
    return connection.scalar(select(deliveries.c.id).where(_due(now)).limit(1)) is not None


def claim(connection: Connection, now: datetime, limit: int) -> list[Claimed]:
    """Lease the pending deliveries that are due, oldest first.

    One that has been tried before is leased alone. Each lease counts as an attempt, so a worker's death
    would otherwise count again and again against deliveries that it never came to.
    """
    due = select(deliveries.c.id, deliveries.c.attempts).where(_due(now))
    oldest = connection.execute(
        due.order_by(deliveries.c.id).limit(limit).with_for_update(skip_locked=True)
    ).all()
    if not oldest:
        return []
    chosen = [oldest[0].id] if oldest[0].attempts else [row.id for row in oldest if not row.attempts]
    leasing = (
        update(deliveries)
        .where(deliveries.c.id.in_(chosen))
        .values(attempts=deliveries.c.attempts + 1, due_at=times.from_datetime(now + LEASE))
    )
    rows = connection.execute(leasing.returning(*(deliveries.c[each.name] for each in fields(Claimed))))
    return sorted((Claimed(*row) for row in rows), key=lambda claimed: claimed.id)


def renew(connection: Connection, batch: Sequence[Claimed], now: datetime) -> None:
    """Extend the lease of those that are still pending, and that no other worker has taken."""
    own = deliveries.c.id.in_([each.id for each in batch]), deliveries.c.attempts == batch[0].attempts
    free = (
        select(deliveries.c.id)
        .where(*own, deliveries.c.status == "pending")
        .with_for_update(skip_locked=True)
    )
    renewing = update(deliveries).where(deliveries.c.id.in_(free))
    connection.execute(renewing.values(due_at=times.from_datetime(now + LEASE)))


def finish(
    connection: Connection, delivery_id: int, repository_id: int | None, thread_id: int | None
) -> None:
    """Mark a delivery as done, noting whose text it holds so that a purge can find it."""
    done = {
        "status": "done",
        "error": None,
        "due_at": None,
        "repository_id": repository_id,
        "thread_id": thread_id,
    }
    connection.execute(update(deliveries).where(deliveries.c.id == delivery_id).values(done))


def fail(connection: Connection, delivery: Claimed, error: str, *, for_good: bool) -> None:
    """Note why a delivery failed. Unless that is for good, it is tried again when its lease ends."""
    status = "failed" if for_good or delivery.attempts >= MAX_ATTEMPTS else "pending"
    # If the lease has run out and another worker has taken the delivery, leave it to that worker.
    still_mine = deliveries.c.status == "pending", deliveries.c.attempts == delivery.attempts
    failing = update(deliveries).where(deliveries.c.id == delivery.id, *still_mine)
    connection.execute(failing.values(status=status, error=error))


def count_failed(connection: Connection) -> int:
    return connection.scalar(select(func.count()).where(_FAILED)) or 0


def list_failed(connection: Connection, *, offset: int, limit: int) -> Sequence[RowMapping]:
    """The newest first, without their bodies. Any repository's may be among them."""
    shown = deliveries.c["id", "guid", "name", "received_at", "attempts", "error"]
    query = select(*shown, deliveries.c.body.is_not(None).label("can_retry")).where(_FAILED)
    newest = query.order_by(deliveries.c.id.desc()).offset(offset).limit(limit)
    return connection.execute(newest).mappings().all()


def can_retry_any(connection: Connection) -> bool:
    return (
        connection.scalar(select(deliveries.c.id).where(_FAILED, deliveries.c.body.is_not(None)).limit(1))
        is not None
    )


def list_retried(connection: Connection, limit: int) -> Sequence[RowMapping]:
    """Those that have failed before and are to be tried again, each with the count of `all` such."""
    shown = deliveries.c["id", "guid", "name", "received_at", "error"]
    again = deliveries.c.status == "pending", deliveries.c.error.is_not(None)
    query = select(*shown, func.count().over().label("all")).where(*again)
    return connection.execute(query.order_by(deliveries.c.id).limit(limit)).mappings().all()


def retry_failed(connection: Connection, delivery_id: int | None = None) -> int:
    """Hand one back to the workers, or with None all. Returns how many."""
    again = update(deliveries).where(_FAILED, deliveries.c.body.is_not(None))
    if delivery_id is not None:
        again = again.where(deliveries.c.id == delivery_id)
    return connection.execute(again.values(status="pending", attempts=0, due_at=None)).rowcount
