"""The record of digests: which weeks are settled, and each recipient's mail."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from sqlalchemy import ColumnElement, Connection, Row, select, update

from app import tasks, times
from app.store.database import upsert
from app.store.tables.mail import digest_mails, digests

Status: TypeAlias = Literal["pending", "sent", "unconfirmed", "failed", "cancelled"]
"""`unconfirmed`: the server got the whole mail and did not answer. `cancelled`: no longer a recipient, or
all its news was dismissed while it waited."""

MAIL = "digest-mail"
"""The kind of task that sends one. Its key is the week and the address."""


def find(connection: Connection, repository_id: int, week: str) -> Row[Any] | None:
    own = select(digests).where(digests.c.repository_id == repository_id, digests.c.week == week)
    return connection.execute(own).first()


def latest(connection: Connection, repository_id: int) -> Row[Any] | None:
    own = select(digests).where(digests.c.repository_id == repository_id)
    return connection.execute(own.order_by(digests.c.until.desc()).limit(1)).first()


def settle(connection: Connection, repository_id: int, week: str, **columns: Any) -> bool:
    """Record a week's digest. False if that is already done, perhaps just now by another worker."""
    row = upsert(connection, digests).values(repository_id=repository_id, week=week, **columns)
    return connection.scalar(row.on_conflict_do_nothing().returning(digests.c.week)) is not None


def revise(connection: Connection, repository_id: int, week: str, **columns: Any) -> None:
    own = update(digests).where(digests.c.repository_id == repository_id, digests.c.week == week)
    connection.execute(own.values(columns))


def queue(
    connection: Connection, repository_id: int, week: str, recipients: Mapping[str, bool], now: times.Time
) -> list[str]:
    """Queue a mail to each address, given with whether it is a list, that has not had it. Returns those."""
    queued: list[str] = []
    fresh = {"status": "pending", "attempts": 0, "error": None}
    # A pending mail without an error may be in another worker's hands.
    was_refused = (digest_mails.c.status == "pending") & digest_mails.c.error.is_not(None)
    again = was_refused | digest_mails.c.status.in_(["failed", "cancelled"])
    for address, is_list in sorted(recipients.items()):
        mail = {"repository_id": repository_id, "week": week, "address": address, "is_list": is_list}
        row = upsert(connection, digest_mails).values(mail | fresh)
        row = row.on_conflict_do_update(index_elements=digest_mails.primary_key, set_=fresh, where=again)
        if connection.scalar(row.returning(digest_mails.c.address)):
            queued.append(address)
            tasks.add(connection, now, MAIL, repository_id, f"{week} {address}")
        tasks.retry(connection, now, tasks.named(MAIL, repository_id, f"{week} {address}"))
    return queued


def give_up(connection: Connection, repository_id: int, why: str) -> None:
    """Try none of the waiting mails again."""
    waiting = update(digest_mails).filter_by(repository_id=repository_id, status="pending")
    connection.execute(waiting.values(status="unconfirmed", error=why))


def _of(task: tasks.Task) -> ColumnElement[bool]:
    week, _, address = task.key.partition(" ")
    own = digest_mails.c
    return (own.repository_id == task.repository_id) & (own.week == week) & (own.address == address)


def unsent(connection: Connection, task: tasks.Task) -> Row[Any] | None:
    """The task's mail, unless it has gone out or was cancelled."""
    query = select(digest_mails).where(_of(task), digest_mails.c.status.in_(["pending", "failed"]))
    return connection.execute(query).first()


def note(connection: Connection, task: tasks.Task, status: Status, **columns: Any) -> None:
    connection.execute(update(digest_mails).where(_of(task)).values(status=status, **columns))
