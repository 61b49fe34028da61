"""What became of each week's digest. It holds people's addresses, so show it only to maintainers."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlalchemy import Connection, Row, select

from app import tasks
from app.digest import subscriptions
from app.digest.stored_digests import MAIL, Status
from app.store import confirmed_recipients
from app.store.tables.mail import digest_mails, digests
from app.times import Time


@dataclass(frozen=True)
class Mail:
    address: str
    is_list: bool
    status: Status | Literal["held"]
    attempts: int
    sent_at: Time | None
    retry_at: Time | None
    error: str | None


@dataclass(frozen=True)
class Sent:
    """One week. A quiet one has no mails, unless the settings ask for them."""

    week: str
    since: Time
    until: Time
    quiet: bool
    mails: list[Mail]


def history(connection: Connection, repository_id: int, limit: int = 26) -> list[Sent]:
    """The weeks that were sent or found quiet, the latest first."""
    own = select(digests).where(digests.c.repository_id == repository_id).order_by(digests.c.week.desc())
    return [
        Sent(row.week, row.since, row.until, row.quiet, mails(connection, repository_id, row.week))
        for row in connection.execute(own.limit(limit)).all()
    ]


def mails(connection: Connection, repository_id: int, week: str) -> list[Mail]:
    own = select(digest_mails).filter_by(repository_id=repository_id, week=week)
    rows = connection.execute(own.order_by(digest_mails.c.address)).all()
    its_tasks = tasks.c.kind == MAIL, tasks.c.repository_id == repository_id, tasks.c.key.startswith(week)
    due = {task.key: task.due_at for task in tasks.find(connection, *its_tasks)}
    current = subscriptions.recipients(connection, repository_id)
    waiting = [row.address for row in rows if row.status == "pending"]
    held = confirmed_recipients.unconfirmed(connection, repository_id, waiting)

    def mail(row: Row[Any]) -> Mail:
        found = Mail(row.address, row.is_list, row.status, row.attempts, row.sent_at, None, row.error)
        if row.status != "pending":
            return found
        if row.address not in current:
            return replace(found, status="cancelled", error=None)
        if row.address in held:
            return replace(found, status="held", error=None)
        return replace(found, retry_at=due.get(f"{week} {row.address}") if row.error else None)

    return list(map(mail, rows))
