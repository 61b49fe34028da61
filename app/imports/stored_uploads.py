"""Uploaded archives: their bytes, and how far each has come."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, RowMapping, delete, insert, select, update

from app import tasks, times
from app.context import Context
from app.store.database import advisory_lock
from app.store.tables.core import repositories
from app.store.tables.operations import repository_sources, upload_parts, uploads

IMPORT, TAKE_BACK = "upload", "take-back"
"""The kinds of task. The key of each is the upload's id."""
WITHDRAWN = ("taking-back", "taken-back")

_BROKE_OFF = "The import broke off each time. The worker's log says why."
# Readers word their messages for the command line, and earlier releases have stored them so.
_FOR_THE_PAGE = {
    r"[;:] (?:give it with|pass) --repo OWNER/NAME": ". Upload the file again to be asked which it is",
    r"; for JUnit XML, run with \S+(?: junit| FILE,junitxml)?": "",
    r"; read it with `triagebox analyze`": "",
    r"`gh --json`": "gh",
}


class Answered(Exception):
    """An upload is not asking for its repository, or no longer."""


def begin(connection: Connection, repository_id: int | None, name: str, actor: str, now: times.Time) -> int:
    """Make room for an upload, and return its id."""
    row = {"repository_id": repository_id, "name": name, "actor": actor, "at": now, "status": "receiving"}
    return int(connection.execute(insert(uploads).values(row).returning(uploads.c.id)).scalar_one())


def add_part(connection: Connection, upload_id: int, position: int, content: bytes) -> None:
    connection.execute(insert(upload_parts).values(upload_id=upload_id, position=position, content=content))
    change(connection, upload_id, size=uploads.c.size + len(content))


def content(connection: Connection, upload_id: int) -> Iterator[bytes]:
    """An upload's bytes, one part in memory at a time."""
    position = 0
    own = select(upload_parts.c.content).where(upload_parts.c.upload_id == upload_id)
    while part := connection.scalar(own.where(upload_parts.c.position == position)):
        yield part
        position += 1


def release(connection: Connection, upload_id: int, digest: str) -> bool:
    """Let workers have an upload that has arrived whole. False if its sender had sent it here before.

    The two are then one upload, so that there is only one to take back. It is read again, since the store may
    have lost part of it, unless that would ask a question that has been answered.
    """
    advisory_lock(connection, "uploads")
    if (new := find(connection, upload_id)) is None:
        return True
    same = [uploads.c[name] == new[name] for name in ("repository_id", "actor")]
    earlier = select(uploads).where(*same, uploads.c.digest == digest, uploads.c.status.not_in(WITHDRAWN))
    if (old := connection.execute(earlier.with_for_update()).mappings().first()) is None:
        _queue(connection, upload_id, new["at"], digest=digest)
        return True
    if old["status"] == "failed" or (old["status"] == "done" and not old["belongs_to"]):
        own = upload_parts.c.upload_id == upload_id
        connection.execute(update(upload_parts).where(own).values(upload_id=old["id"]))
        _queue(connection, old["id"], new["at"], belongs_to=None)
    tasks.retry(connection, new["at"], tasks.named(IMPORT, key=old["id"]))
    change(connection, old["id"], name=new["name"], at=new["at"])
    discard(connection, upload_id)
    return False


def answer(connection: Connection, upload_id: int, name: str, now: times.Time) -> None:
    """Say to which repository the threads belong that name none; with "", to none. Raises `Answered`."""
    upload = find(connection, upload_id, lock=True)
    if upload and upload["status"] == "asking":
        if name:
            _queue(connection, upload_id, now, belongs_to=name, unnamed=None)
        else:
            change(connection, upload_id, status="done", belongs_to="", unnamed=None)
    elif upload is None or upload["belongs_to"] is None or upload["status"] in WITHDRAWN:
        raise Answered("this upload is not waiting for an answer any more")
    elif upload["belongs_to"].lower() != name.lower():
        given = f"filed under {upload['belongs_to']}" if upload["belongs_to"] else "left out"
        raise Answered(f"this was answered in the meantime: {given}")


def _queue(connection: Connection, upload_id: int, now: times.Time, **changes: Any) -> None:
    change(connection, upload_id, status="waiting", bytes_read=0, **changes)
    tasks.drop(connection, tasks.named(IMPORT, key=upload_id))
    tasks.add(connection, now, IMPORT, key=upload_id)


def discard(connection: Connection, upload_id: int) -> None:
    connection.execute(delete(uploads).where(uploads.c.id == upload_id))


def discard_abandoned(context: Context) -> None:
    """Drop what a server that died was receiving, and the bytes of what has been stuck for a week."""
    yesterday, last_week = (times.shifted(context.now(), -timedelta(days=days)) for days in (1, 7))
    with context.store.write() as connection:
        connection.execute(delete(uploads).where(uploads.c.status == "receiving", uploads.c.at < yesterday))
        for task in tasks.find(
            connection, tasks.c.kind == IMPORT, tasks.c.is_set_aside, tasks.c.ran_at < last_week
        ):
            change(connection, int(task.key), status="failed", problems=[_BROKE_OFF])
            tasks.drop(connection, tasks.c.id == task.id)
        unanswered = select(uploads.c.id).where(uploads.c.status == "asking", uploads.c.at < last_week)
        for upload_id in connection.scalars(unanswered.with_for_update()).all():
            answer(connection, upload_id, "", context.now())


def change(connection: Connection, upload_id: int, **changes: Any) -> None:
    """An upload that has ended loses its bytes."""
    connection.execute(update(uploads).where(uploads.c.id == upload_id).values(changes))
    if changes.get("status") in ("done", "failed", *WITHDRAWN):
        connection.execute(delete(upload_parts).where(upload_parts.c.upload_id == upload_id))


def find(connection: Connection, upload_id: int, *, lock: bool = False) -> RowMapping | None:
    query = select(uploads).where(uploads.c.id == upload_id)
    return connection.execute(query.with_for_update() if lock else query).mappings().first()


def is_busy(connection: Connection, repository_id: int | None) -> bool:
    """Whether a worker has yet to finish with any upload of a repository, or with None of the operator."""
    unfinished = uploads.c.status.in_(("waiting", "reading", "taking-back"))
    return any(not each["is_stuck"] for each in latest(connection, repository_id, unfinished))


def latest(
    connection: Connection,
    repository_id: int | None,
    *conditions: ColumnElement[bool],
    limit: int | None = None,
    offset: int = 0,
) -> list[dict[str, Any]]:
    """The newest uploads for a repository, or with None the operator's.

    Each has the names of the `repositories` that it reached, and `is_stuck` if its task was set aside.
    """
    own = uploads.c.repository_id == repository_id, uploads.c.status != "receiving", *conditions
    order = uploads.c.at.desc(), uploads.c.id.desc()
    rows = connection.execute(select(uploads).where(*own).order_by(*order).limit(limit).offset(offset))
    found = {row["id"]: dict(row) for row in rows.mappings()}
    set_aside = tasks.find(connection, tasks.c.kind.in_((IMPORT, TAKE_BACK)), tasks.c.is_set_aside)
    stuck = {int(task.key) for task in set_aside}
    reached = defaultdict(list)
    names = select(repository_sources.c.upload_id, repositories.c.name).join(repositories).distinct()
    for upload_id, name in connection.execute(names.where(repository_sources.c.upload_id.in_(found))):
        reached[upload_id].append(name)
    for upload_id, upload in found.items():
        upload |= {"is_stuck": upload_id in stuck, "repositories": sorted(reached[upload_id])}
        upload["problems"] = [_for_the_page(line) for line in upload["problems"]]
        if upload["is_stuck"] and upload["status"] not in WITHDRAWN:
            upload |= {"status": "failed", "problems": [_BROKE_OFF]}
    return list(found.values())


def one(connection: Connection, repository_id: int | None, upload_id: int) -> dict[str, Any] | None:
    """An upload as `latest` gives it."""
    return next(iter(latest(connection, repository_id, uploads.c.id == upload_id)), None)


def _for_the_page(problem: str) -> str:
    for pattern, words in _FOR_THE_PAGE.items():
        problem = re.sub(pattern, words, problem)
    return problem
