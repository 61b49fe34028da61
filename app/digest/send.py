"""Send digests: settle each week once, queue a mail for each recipient, and work that queue off."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from email.headerregistry import Address
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Row

from app import times
from app.context import Context
from app.digest import building, message, smtp, stored_digests, weeks, wording
from app.digest.content import Digest
from app.digest.subscriptions import hold, recipients, unsubscribe_link
from app.digest.weeks import Week
from app.pipeline import backlog
from app.settings import Settings
from app.store import configs, confirmed_recipients, stored_settings
from app.store.repositories import Repository, RepositoryIndex

MAX_ATTEMPTS = 24
"""With the pauses below, a refused mail is tried for about four days."""
_FIRST_PAUSE, _LONGEST_PAUSE = timedelta(minutes=5), timedelta(hours=6)
_LONGEST_CATCH_UP = timedelta(weeks=8)
_WARM_UP = timedelta(minutes=10)
_ON_TIME = timedelta(hours=1)
_FIRST_DIGEST_GRACE = timedelta(days=1)

log = logging.getLogger(__name__)


def account(settings: Settings) -> tuple[str, Address]:
    """The SMTP server's URL and the sender. Raises `smtp.ServerError` if one is missing or malformed."""
    if not settings.smtp_url or not settings.mail_from:
        raise smtp.ServerError("to send mail, set TRIAGEBOX_SMTP_URL and TRIAGEBOX_MAIL_FROM")
    return settings.smtp_url.get_secret_value(), message.sender(settings.mail_from)


def run(context: Context) -> int:
    """Queue the digests whose hour has come, and send what is due. Returns how many mails were sent."""
    if not context.settings.smtp_url:
        return 0
    with context.store.read() as connection:
        repositories = list(RepositoryIndex(connection).by_id.values())
    for repository in repositories:
        try:
            if (week := _due_week(context, repository)) and _has_readers(context, repository, week):
                backlog.catch_up(context)
                with context.store.read() as connection:
                    digest = building.build(connection, repository, week, context.settings.base_url)
                queue(context, repository, digest)
        except Exception:
            # One repository must not cost the others their digest.
            log.exception("could not make the digest of %s", repository.name)
    return deliver(context)


def _started(context: Context) -> datetime:
    return context.clock()


def _holds_logged(_: Context) -> set[tuple[int, str]]:
    return set()


def _log_hold(context: Context, connection: Connection, repository: Repository, week: str) -> None:
    """Say so once for each week, not at every look. Addresses stay out of the log."""
    logged = context.shared(_holds_logged)
    if (repository.id, week) not in logged and (held := hold(connection, repository)):
        logged.add((repository.id, week))
        log.warning(
            "the digest of %s for %s is held: the repository is private or no longer watched, and %d of its "
            "recipients are not confirmed. %s",
            *(repository.name, week, len(held.addresses), held.remedy),
        )


def _has_readers(context: Context, repository: Repository, week: Week) -> bool:
    """False while every recipient is held. The week then stays open, and one mail catches up later."""
    with context.store.read() as connection:
        held = hold(connection, repository)
        if held is None or len(held.addresses) < len(recipients(connection, repository.id)):
            return True
        _log_hold(context, connection, repository, week.name)
    return False


def _due_week(context: Context, repository: Repository) -> Week | None:
    """The week to settle now, stretched back to the end of the last one so that no day is left out."""
    now, started = context.clock(), context.shared(_started)
    with context.store.read() as connection:
        schedule = configs.load(connection, repository.id).digest
        wanted_since = stored_settings.get(connection, "digest_wanted_since", repository.id)
        last = stored_digests.latest(connection, repository.id)
    if bool(wanted_since) != bool(schedule.people or schedule.lists):
        wanted_since = "" if wanted_since else context.now()
        with context.store.write() as connection:
            stored_settings.put(connection, "digest_wanted_since", wanted_since, repository.id)
    if not wanted_since:
        return None
    week = weeks.last_due(context.now(), schedule)
    send_at = times.to_datetime(week.send_at)
    if last and (last.week >= week.name or last.until >= week.until):
        return None
    # Adding recipients on a Thursday does not send them Monday's mail.
    if send_at + _FIRST_DIGEST_GRACE < times.to_datetime(wanted_since):
        return None
    # After downtime, the sources first get time to catch up. Otherwise the week would look quiet.
    if now - send_at > _ON_TIME and now - started < _WARM_UP:
        return None
    first_wanted = min(week.since, weeks.holding(wanted_since, schedule).since)
    earliest = times.from_datetime(times.to_datetime(week.until) - _LONGEST_CATCH_UP)
    return replace(week, since=max(last.until if last else "", first_wanted, earliest))


def queue(context: Context, repository: Repository, digest: Digest, *, by_hand: bool = False) -> list[str]:
    """Settle a week and, unless it is quiet, queue its mails. Returns their addresses.

    A week that is already settled is left alone, except `by_hand`: then whoever has not had it gets it.
    """
    week = digest.week
    verdict = {"quiet": digest.quiet, "subject": wording.subject(digest)}
    with context.store.write() as connection:
        is_first = stored_digests.settle(
            connection, repository.id, week.name, since=week.since, until=week.until, **verdict
        )
        if digest.quiet or not (is_first or by_hand):
            return []
        stored_digests.revise(connection, repository.id, week.name, **verdict)
        return stored_digests.queue(
            connection, repository.id, week.name, recipients(connection, repository.id), context.now()
        )


def deliver(context: Context) -> int:
    """Send the queued mails that are due and that no other worker has. Returns how many were sent."""
    with context.store.read() as connection:
        due = []
        for mail in stored_digests.due(connection, context.now()):
            if _is_held(connection, mail):
                _log_hold(
                    context, connection, RepositoryIndex(connection).by_id[mail.repository_id], mail.week
                )
            else:
                due.append(mail)
    sent = 0
    for (repository_id, week), group in groupby(due, key=lambda mail: (mail.repository_id, mail.week)):
        mails = list(group)
        try:
            sent += _deliver_week(context, repository_id, week, mails)
        except Exception as error:
            is_ours = not isinstance(error, smtp.ServerError)
            log.warning("could not send the digest of %s: %s", week, error, exc_info=is_ours)
            for mail in mails:
                with context.store.write() as connection:
                    if stored_digests.claim(connection, mail, context.clock()):
                        _put_off(context, connection, mail, str(error))
    return sent


def _is_held(connection: Connection, mail: Row[Any]) -> bool:
    """A held mail stays queued, and uses up no attempt. One to a former recipient goes on to be cancelled."""
    is_unconfirmed = confirmed_recipients.unconfirmed(connection, mail.repository_id, [mail.address])
    return bool(is_unconfirmed) and mail.address in recipients(connection, mail.repository_id)


def _deliver_week(context: Context, repository_id: int, week: str, mails: Sequence[Row[Any]]) -> int:
    url, sender = account(context.settings)
    with context.store.read() as connection:
        repository = RepositoryIndex(connection).by_id[repository_id]
        covered = building.week_of(connection, repository, week)
        digest = building.build(connection, repository, covered, context.settings.base_url)
    sent = 0
    for mail in mails:
        # A connection for each mail, so that whatever one address provokes is over before the next.
        with smtp.connected(url) as session:
            sent += _deliver_mail(context, session, sender, digest, mail)
    return sent


def _deliver_mail(
    context: Context, session: smtp.Session, sender: Address, digest: Digest, mail: Row[Any]
) -> bool:
    with context.store.write() as connection:
        # The repository may have turned private since this round of mails began.
        if _is_held(connection, mail) or not stored_digests.claim(connection, mail, context.clock()):
            return False
        is_list = recipients(connection, mail.repository_id).get(mail.address)
        if is_list is None:
            stored_digests.note(connection, mail, "cancelled")
            return False
        stored_digests.note(connection, mail, "pending", is_list=is_list)
    link = None if is_list else unsubscribe_link(context, mail.repository_id, mail.address, sender.addr_spec)
    problem = None
    try:
        session.send(
            message.compose(digest, sender, mail.address, context.clock(), link),
            sender.addr_spec,
            mail.address,
        )
    except (smtp.Refused, smtp.Uncertain, smtp.ServerError) as error:
        log.warning("the digest of %s was not sent to one recipient: %s", digest.repo, error)
        problem = error
    with context.store.write() as connection:
        if problem is None:
            stored_digests.note(connection, mail, "sent", sent_at=context.now())
        elif isinstance(problem, smtp.Uncertain):
            stored_digests.note(connection, mail, "unconfirmed", sent_at=context.now(), error=str(problem))
        elif isinstance(problem, smtp.Refused) and problem.for_good:
            stored_digests.note(connection, mail, "failed", error=str(problem))
        else:
            _put_off(context, connection, mail, str(problem))
    return problem is None


def _put_off(context: Context, connection: Connection, mail: Row[Any], error: str) -> None:
    due = context.clock() + min(_FIRST_PAUSE * 2 ** min(mail.attempts, 10), _LONGEST_PAUSE)
    status: stored_digests.Status = "failed" if mail.attempts + 1 >= MAX_ATTEMPTS else "pending"
    stored_digests.note(connection, mail, status, due_at=times.from_datetime(due), error=error)


def send_copy(context: Context, digest: Digest, address: str) -> None:
    """Mail `digest` to one address, off the record. Raises what `smtp.Session.send` does."""
    url, sender = account(context.settings)
    with smtp.connected(url) as session:
        session.send(message.compose(digest, sender, address, context.clock()), sender.addr_spec, address)
