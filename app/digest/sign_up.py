"""A reader of a public repository asks for a part of its digest, and confirms that by a mailed link."""

import hmac
import re
from datetime import timedelta
from email import policy
from email.message import EmailMessage
from email.utils import format_datetime, make_msgid
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select, update

from app import tasks, times
from app.config import ADDRESS
from app.config.parts import Part
from app.context import Context
from app.digest import send, smtp, subscriptions
from app.digest.rows import inert
from app.store import confirmed_recipients, repositories
from app.store.repositories import Repository
from app.store.tables.mail import digest_subscriptions, digest_unsubscribed
from app.text import counted

TASK = "digest-sign-up"
VALID_FOR = timedelta(days=7)
MAX_WAITING = 5
"""Requests that are not confirmed, by one person or for one address. Each is a mail to someone's inbox."""
MAX_PARTS = 20

_row = digest_subscriptions.c
_WAITING = _row.confirmed_at.is_(None)


def why_not(context: Context, connection: Connection, repository: Repository) -> str | None:
    """What keeps readers from subscribing by themselves."""
    if confirmed_recipients.is_private(connection, repository.id):
        return "a private repository's recipients are chosen by its maintainers, under `digest.parts`"
    if not (context.settings.smtp_url and context.settings.mail_from and context.public_address()):
        return "the operator has not set this server up to send mail with links"
    return None


def ask(context: Context, repository: Repository, address: str, part: Part, login: str) -> None:
    """Have the address asked whether it wants this. A repeat sends no second mail. Raises ValueError."""
    if not re.fullmatch(ADDRESS, address := address.strip().lower()):
        raise ValueError("that is not a mail address")
    secret, now = subscriptions.link_secret(context), context.now()
    own = {"repository_id": repository.id, "address": address}
    with context.store.write() as connection:
        repositories.lock(connection, repository.id)
        if reason := why_not(context, connection, repository):
            raise ValueError(reason)
        rows = connection.execute(select(digest_subscriptions).filter_by(**own)).all()
        same = next((row for row in rows if (row.kind, row.value) == part), None)
        if same and same.confirmed_at is None:
            return
        counts = (
            select(func.count()).where(_WAITING, who)
            for who in (_row.login == login, _row.address == address)
        )
        if max(connection.scalar(each) or 0 for each in counts) >= MAX_WAITING:
            raise ValueError(
                "too many requests are waiting to be confirmed; follow the links in those mails first"
            )
        if len(rows) >= MAX_PARTS:
            raise ValueError(f"one address can ask for at most {counted(MAX_PARTS, 'part')} of a digest")
        if same and address in subscriptions.recipients(connection, repository.id):
            return
        connection.execute(delete(digest_subscriptions).filter_by(**own, **part._asdict()))
        adding = insert(digest_subscriptions).values(**own, **part._asdict(), login=login, asked_at=now)
        row = connection.execute(adding.returning(digest_subscriptions)).one()
        tasks.add(connection, now, TASK, repository.id, _token(secret, row)[-8:], once=True)


def send_request(context: Context, task: tasks.Task) -> timedelta | None:
    """Mail the link. When that has run out, forget a request that was not confirmed."""
    repository, secret = tasks.repository_of(context, task), subscriptions.link_secret(context)
    with context.store.write() as connection:
        rows = connection.execute(
            select(digest_subscriptions).where(_WAITING, _row.repository_id == repository.id)
        )
        row = next((each for each in rows.all() if _token(secret, each).endswith(task.key)), None)
        if row is None:
            return None
        if _has_run_out(context, row):
            connection.execute(delete(digest_subscriptions).where(*_same(row)))
            return None
        if task.state.get("is_sent") or why_not(context, connection, repository):
            return VALID_FOR
    try:
        _mail(context, repository, row, f"{context.public_address()}/subscribe/{_token(secret, row)}")
    except smtp.Uncertain:
        pass
    except (smtp.Refused, smtp.ServerError) as error:
        is_final = isinstance(error, smtp.Refused) and error.for_good
        if not is_final and task.attempts < tasks.USUAL.tries:
            raise tasks.Failed(str(error)) from None
    task.state["is_sent"] = True
    return VALID_FOR


def _mail(context: Context, repository: Repository, row: Row[Any], link: str) -> None:
    """It holds none of the asker's words, so it is of no use for writing to strangers."""
    url, sender = send.account(context.settings)
    mail = EmailMessage(policy.SMTP)
    mail.set_content(
        f"{inert(row.login)} asked to have a part of the weekly digest of {inert(repository.name)}\n"
        f"sent to this address. To see which part, and to confirm it:\n\n{link}\n\n"
        "If you do not want it, do nothing. The request is forgotten after a week.\n"
    )
    headers = {
        "Subject": f"[{inert(repository.name)}] Confirm your subscription",
        "From": sender,
        "To": row.address,
        "Date": format_datetime(context.clock()),
        "Message-ID": make_msgid(domain=sender.domain),
        "Auto-Submitted": "auto-generated",
    }
    for name, value in headers.items():
        mail[name] = value
    with smtp.connected(url) as session:
        session.send(mail, sender.addr_spec, row.address)


def find(context: Context, token: str, *, confirm: bool) -> tuple[Repository, Row[Any]] | None:
    """The request that a link stands for. None if we did not sign it, or it has run out."""
    secret = subscriptions.link_secret(context)
    if (repository := subscriptions.repository_named_in(context, token)) is None:
        return None
    with context.store.write() if confirm else context.store.read() as connection:
        rows = connection.execute(select(digest_subscriptions).filter_by(repository_id=repository.id)).all()
        row = next((each for each in rows if hmac.compare_digest(token, _token(secret, each))), None)
        if (
            row is None
            or confirmed_recipients.is_private(connection, repository.id)
            or _has_run_out(context, row)
        ):
            return None
        if confirm and row.confirmed_at is None:
            own = {"repository_id": repository.id, "address": row.address}
            # Someone who had left gets only what they ask for now.
            if connection.execute(delete(digest_unsubscribed).filter_by(**own)).rowcount:
                connection.execute(delete(digest_subscriptions).filter_by(**own).where(~_WAITING))
            confirming = update(digest_subscriptions).where(*_same(row)).values(confirmed_at=context.now())
            row = connection.execute(confirming.returning(digest_subscriptions)).one()
    return repository, row


def _has_run_out(context: Context, row: Row[Any]) -> bool:
    return row.confirmed_at is None and times.shifted(row.asked_at, VALID_FOR) <= context.now()


def _same(row: Row[Any]) -> list[ColumnElement[bool]]:
    return [column == getattr(row, column.name) for column in digest_subscriptions.primary_key]


def _token(secret: str, row: Row[Any]) -> str:
    claim = f"subscribe {row.repository_id} {row.address} {row.asked_at} {row.kind}:{row.value}"
    return f"{row.repository_id}-{subscriptions.signature(secret, claim)}"
