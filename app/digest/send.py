"""Send digests: settle each week once, queue a mail for each recipient, and send each as a task."""

import logging
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from email.headerregistry import Address
from typing import Any

from sqlalchemy import Connection, Row

from app import tasks, times
from app.context import Context
from app.digest import building, message, smtp, stored_digests, week_links, weeks, wording
from app.digest.content import Digest
from app.digest.subscriptions import hold, parts_for, readers, recipients, unsubscribe_link
from app.digest.weeks import Week
from app.pipeline import refresh
from app.settings import Settings
from app.store import configs, confirmed_recipients, dirty, stored_settings
from app.store.repositories import Repository
from app.tasks import Task

POLICY = tasks.Policy(tries=24, first_pause=timedelta(minutes=5), longest_pause=timedelta(hours=6))
"""A refused mail is tried for about four days."""

_WANTED_SINCE = "digest_wanted_since"
_FEW_THREADS = 500
_WHILE_HELD = timedelta(minutes=1)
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


def queue_due(context: Context) -> None:
    """Queue the mails of the digests whose hour has come."""
    for repository in context.repositories() if context.settings.smtp_url else ():
        try:
            queue_if_due(context, repository)
        except Exception:
            # One repository must not cost the others their digest.
            log.exception("could not make the digest of %s", repository.name)


def queue_if_due(context: Context, repository: Repository) -> None:
    week = _due_week(context, repository) if context.settings.smtp_url else None
    if week and _has_readers(context, repository, week) and is_caught_up(context, repository):
        with context.store.read() as connection:
            digest = building.build(connection, repository, week, None, context.now())
        queue(context, repository, digest)


def forgo(connection: Connection, repository_id: int, until: times.Time) -> Week | None:
    """Send nothing that was due by `until`: a copy of this store that is lost may have.

    Returns the week that this settles, if any.
    """
    stored_digests.give_up(connection, repository_id, "a run whose store is lost may have sent it")
    if not stored_settings.get(connection, _WANTED_SINCE, repository_id):
        stored_settings.put(connection, _WANTED_SINCE, until, repository_id)
    week = weeks.last_due(until, configs.load(connection, repository_id).digest)
    span = {"since": week.since, "until": week.until}
    is_new = stored_digests.settle(connection, repository_id, week.name, **span, quiet=False, subject="")
    return week if is_new else None


def is_caught_up(context: Context, repository: Repository) -> bool:
    """Refresh a few threads here. While more have never been read, as during an import, the digest waits."""
    with context.store.read() as connection:
        behind = dirty.oldest(connection, repository.id, _FEW_THREADS)
    refresh.refresh_or_set_aside(context, repository.id, behind)
    with context.store.read() as connection:
        return not dirty.unread(connection, repository.id, 1)


@dataclass
class _WarmUp:
    ends: datetime


def _warm_up(context: Context) -> _WarmUp:
    return _WarmUp(context.clock() + _WARM_UP)


def end_warm_up(context: Context) -> None:
    """For a process that has brought the sources up to date itself."""
    context.shared(_warm_up).ends = context.clock()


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
    context.shared(_warm_up)
    with context.store.read() as connection:
        schedule = configs.load(connection, repository.id).digest
        wanted_since = stored_settings.get(connection, _WANTED_SINCE, repository.id)
        last, is_wanted = stored_digests.latest(connection, repository.id), readers(connection, repository.id)
    if bool(wanted_since) != bool(is_wanted):
        wanted_since = "" if wanted_since else context.now()
        with context.store.write() as connection:
            stored_settings.put(connection, _WANTED_SINCE, wanted_since, repository.id)
    if not wanted_since:
        return None
    week = weeks.last_due(context.now(), schedule)
    if last and (last.week >= week.name or last.until >= week.until):
        return None
    if not is_time_for(context, week, wanted_since):
        return None
    first_wanted = min(week.since, weeks.holding(wanted_since, schedule).since)
    earliest = times.from_datetime(times.to_datetime(week.until) - _LONGEST_CATCH_UP)
    return replace(week, since=max(last.until if last else "", first_wanted, earliest))


def is_time_for(context: Context, week: Week, wanted_since: times.Time) -> bool:
    """Whether a week whose hour has come is to be sent now."""
    now, send_at = context.clock(), times.to_datetime(week.send_at)
    # After downtime, the sources first get time to catch up. Otherwise the week would look quiet.
    is_warm = now >= context.shared(_warm_up).ends or now - send_at <= _ON_TIME
    # Adding recipients on a Thursday does not send them Monday's mail.
    return is_warm and send_at + _FIRST_DIGEST_GRACE >= times.to_datetime(wanted_since)


def is_worth_sending(connection: Connection, repository: Repository, digest: Digest) -> bool:
    return not digest.quiet or configs.load(connection, repository.id).digest.quiet_weeks


def queue(context: Context, repository: Repository, digest: Digest, *, by_hand: bool = False) -> list[str]:
    """Settle a week and, if it is worth sending, queue its mails. Returns their addresses.

    A week that is already settled is left alone, except `by_hand`: then whoever has not had it gets it.
    """
    week = digest.week
    verdict = {"quiet": digest.quiet, "subject": wording.subject(digest)}
    with context.store.write() as connection:
        is_first = stored_digests.settle(
            connection, repository.id, week.name, since=week.since, until=week.until, **verdict
        )
        if not is_worth_sending(connection, repository, digest) or not (is_first or by_hand):
            return []
        stored_digests.revise(connection, repository.id, week.name, **verdict)
        return stored_digests.queue(
            connection, repository.id, week.name, recipients(connection, repository.id), context.now()
        )


def deliver(context: Context) -> None:
    """Send the queued mails that are due and that no worker has, here and now."""
    while due := tasks.due(context, [stored_digests.MAIL]):
        for each in due:
            tasks.run(context, each, send_mail, POLICY)


def send_mail(context: Context, task: Task) -> None:
    """Send one recipient's mail, and note how that went."""
    if not context.settings.smtp_url:
        raise tasks.Postponed(context.clock() + POLICY.first_pause)
    if (mail := _to_send(context, task)) is None:
        return
    status: stored_digests.Status = "sent"
    problem: Exception | None = None
    try:
        if not _send(context, task, mail.week, mail.address):
            return
    except smtp.Uncertain as error:
        status, problem = "unconfirmed", error
    except (smtp.Refused, smtp.ServerError) as error:
        is_final = isinstance(error, smtp.Refused) and error.for_good
        status, problem = "failed" if is_final or task.attempts >= POLICY.tries else "pending", error
    sent_at = context.now() if status in ("sent", "unconfirmed") else None
    # Even a worker that has lost the task must record a mail that went out.
    with context.store.write() as connection:
        outcome = {"attempts": mail.attempts + 1, "sent_at": sent_at, "error": problem and str(problem)}
        stored_digests.note(connection, task, status, **outcome)
    if not sent_at:
        raise tasks.Failed(str(problem), final=is_final)


def _to_send(context: Context, task: Task) -> Row[Any] | None:
    """The task's mail, if it may go now. One to a former recipient is cancelled, and a held one waits."""
    repository = tasks.repository_of(context, task)
    with context.store.write() as connection:
        tasks.save(connection, task)
        if (mail := stored_digests.unsent(connection, task)) is None:
            return None
        if (is_list := recipients(connection, repository.id).get(mail.address)) is None:
            stored_digests.note(connection, task, "cancelled")
            return None
        if confirmed_recipients.unconfirmed(connection, repository.id, [mail.address]):
            _log_hold(context, connection, repository, mail.week)
            raise tasks.Postponed(context.clock() + _WHILE_HELD)
        stored_digests.note(connection, task, "pending", is_list=is_list, error=None)
        return stored_digests.unsent(connection, task)


def _send(context: Context, task: Task, week: str, address: str) -> bool:
    """The mail is made afresh at each try, so that it leaves out what was dismissed while it waited."""
    (url, sender), repository = account(context.settings), tasks.repository_of(context, task)
    page = week_links.link(context, repository, week, address)
    with context.store.read() as connection:
        covered = building.week_of(connection, repository, week)
        parts = parts_for(connection, repository.id, address)
        digest = building.build(connection, repository, covered, page, context.now(), parts)
        is_wanted = is_worth_sending(connection, repository, digest)
    if not is_wanted:
        with context.store.write() as connection:
            stored_digests.note(
                connection,
                task,
                "cancelled",
                error="its part had no news" if parts else "no news was left to tell",
            )
        return False
    with smtp.connected(url) as session:
        # The repository may have turned private in the meantime.
        if (mail := _to_send(context, task)) is None:
            return False
        link = (
            None if mail.is_list else unsubscribe_link(context, repository.id, mail.address, sender.addr_spec)
        )
        composed = message.compose(digest, sender, mail.address, context.clock(), link)
        session.send(composed, sender.addr_spec, mail.address)
    return True


def send_copy(context: Context, digest: Digest, address: str) -> None:
    """Mail `digest` to one address, off the record. Raises what `smtp.Session.send` does."""
    url, sender = account(context.settings)
    with smtp.connected(url) as session:
        session.send(message.compose(digest, sender, address, context.clock()), sender.addr_spec, address)
