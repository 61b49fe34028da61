"""Uploaded archives, from their first byte to the tally of their import."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, RowMapping, delete, insert, select, update

from app import tasks, times
from app.store.tables.dashboard import upload_parts, uploads

_SET_ASIDE = tasks.c.kind == "upload", tasks.c.is_set_aside
_BROKE_OFF = "The import broke off each time. The worker's log says why."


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
    releasing = update(uploads).where(uploads.c.id == upload_id).values(status="waiting")
    for at in connection.scalars(releasing.returning(uploads.c.at)).all():
        tasks.add(connection, at, "upload", key=upload_id)


def discard(connection: Connection, upload_id: int) -> None:
    connection.execute(delete(uploads).where(uploads.c.id == upload_id))


def discard_abandoned(connection: Connection, now: datetime) -> None:
    """Drop what a server that died was still receiving, and the bytes of what was set aside a week ago."""
    yesterday, last_week = (times.from_datetime(now - timedelta(days=days)) for days in (1, 7))
    connection.execute(delete(uploads).where(uploads.c.status == "receiving", uploads.c.at < yesterday))
    for task in tasks.find(connection, *_SET_ASIDE, tasks.c.ran_at < last_week):
        advance(connection, int(task.key), status="failed", problems=[_BROKE_OFF])
        tasks.drop(connection, tasks.c.id == task.id)


def get(connection: Connection, upload_id: int) -> RowMapping | None:
    return connection.execute(select(uploads).where(uploads.c.id == upload_id)).mappings().first()


def advance(connection: Connection, upload_id: int, **changes: Any) -> None:
    """Note progress. An upload that has ended loses its bytes."""
    connection.execute(update(uploads).where(uploads.c.id == upload_id).values(changes))
    if changes.get("status") in ("done", "failed"):
        connection.execute(delete(upload_parts).where(upload_parts.c.upload_id == upload_id))


def content(connection: Connection, upload_id: int) -> Iterator[bytes]:
    """An upload's bytes, one part in memory at a time."""
    position = 0
    own = select(upload_parts.c.content).where(upload_parts.c.upload_id == upload_id)
    while part := connection.scalar(own.where(upload_parts.c.position == position)):
        yield part
        position += 1


def latest(connection: Connection, repository_id: int | None, limit: int = 20) -> list[dict[str, Any]]:
    """The newest uploads for a repository, or with None the operator's."""
    own = select(uploads).where(uploads.c.repository_id == repository_id, uploads.c.status != "receiving")
    failed = {
        int(task.key): {"status": "failed", "problems": [_BROKE_OFF]}
        for task in tasks.find(connection, *_SET_ASIDE)
    }
    rows = connection.execute(own.order_by(uploads.c.id.desc()).limit(limit)).mappings()
    return [{**row, **failed.get(row["id"], {})} for row in rows]
