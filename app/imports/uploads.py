"""Uploaded archives, from their first byte to the tally of their import."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, RowMapping, delete, insert, or_, select, update

from app import times
from app.store.tables.dashboard import upload_parts, uploads

LEASE = timedelta(minutes=5)


def begin(connection: Connection, repository_id: int | None, name: str, actor: str, now: times.Time) -> int:
    """Make room for an upload, and return its id."""
    row = {"repository_id": repository_id, "name": name, "actor": actor, "at": now, "status": "receiving"}
    return int(connection.execute(insert(uploads).values(row).returning(uploads.c.id)).scalar_one())


def add_part(connection: Connection, upload_id: int, position: int, content: bytes) -> None:
    connection.execute(insert(upload_parts).values(upload_id=upload_id, position=position, content=content))
    connection.execute(
        update(uploads).where(uploads.c.id == upload_id).values(size=uploads.c.size + len(content))
    )


def release(connection: Connection, upload_id: int) -> None:
    """Let workers have an upload that has arrived whole."""
    connection.execute(update(uploads).where(uploads.c.id == upload_id).values(status="waiting"))


def discard(connection: Connection, upload_id: int) -> None:
    connection.execute(delete(uploads).where(uploads.c.id == upload_id))


def discard_abandoned(connection: Connection, before: datetime) -> None:
    """Drop what a server that died was still receiving."""
    started = uploads.c.at < times.from_datetime(before)
    connection.execute(delete(uploads).where(uploads.c.status == "receiving", started))


def next_due(connection: Connection, now: datetime) -> RowMapping | None:
    """The oldest upload that waits, or whose worker has died."""
    is_free = or_(uploads.c.leased_until.is_(None), uploads.c.leased_until <= times.from_datetime(now))
    due = select(uploads).where(uploads.c.status.in_(("waiting", "reading")), is_free)
    return connection.execute(due.order_by(uploads.c.id).limit(1)).mappings().first()


def advance(connection: Connection, upload_id: int, attempt: int, now: datetime, /, **changes: Any) -> bool:
    """Note progress and renew the lease. False if the upload has moved on to another attempt, or is gone."""
    changing = update(uploads).where(uploads.c.id == upload_id, uploads.c.attempts == attempt)
    held = connection.execute(
        changing.values(leased_until=times.from_datetime(now + LEASE), **changes)
    ).rowcount
    if held and changes.get("status") in ("done", "failed"):
        connection.execute(delete(upload_parts).where(upload_parts.c.upload_id == upload_id))
    return bool(held)


def content(connection: Connection, upload_id: int) -> Iterator[bytes]:
    """An upload's bytes, one part in memory at a time."""
    position = 0
    own = select(upload_parts.c.content).where(upload_parts.c.upload_id == upload_id)
    while part := connection.scalar(own.where(upload_parts.c.position == position)):
        yield part
        position += 1


def latest(connection: Connection, repository_id: int | None, limit: int = 20) -> list[RowMapping]:
    """The newest uploads for a repository, or with None the operator's."""
    own = select(uploads).where(uploads.c.repository_id == repository_id, uploads.c.status != "receiving")
    return list(connection.execute(own.order_by(uploads.c.id.desc()).limit(limit)).mappings())
