"""Poll the followed lists and the IMAP mailbox.

Anyone can send mail to either, so all of it is stored as `Trust.POLLED`, and by the path of an import:
that path makes no action and reads no command.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import asdict
from datetime import date, timedelta
from itertools import islice

from app import mail_servers
from app.context import Context
from app.events import Trust
from app.imports import imap, mail_sources, ponymail
from app.imports.file_import import store_outcomes
from app.imports.mail_sources import INTERVALS, Source, mailbox
from app.redaction import redact
from app.sources import limits
from app.sources.causes import Causes
from app.sources.mail.mbox import read_mbox
from app.sources.mail.raw_mail import read_message
from app.sources.outcomes import Failed, Outcome
from app.tasks import AT_ONCE, Task
from app.text import clean, shorten

_DAYS_PER_POLL = timedelta(days=30)
"""How far back a newly followed list is read, and the step by which one catches up after downtime."""
_OVERLAP = timedelta(days=2)
"""The archive files mail under the sender's date, so a late one turns up among days already read."""
_BATCHES_PER_POLL = 25

log = logging.getLogger(__name__)


def poll_list(context: Context, task: Task) -> timedelta:
    return AT_ONCE if _poll(context, Source("list", task.key)) else INTERVALS["list"]


def poll_mailbox(context: Context, _: Task) -> timedelta:
    source = _mailbox(context)
    return AT_ONCE if source and _poll(context, source) else INTERVALS["imap"]


def poll_now(context: Context) -> None:
    """Poll every source to its end, due or not."""
    with context.store.read() as connection:
        lists = mail_sources.lists(connection)
    for source in filter(None, (*lists, _mailbox(context))):
        while _poll(context, source):
            pass


def _mailbox(context: Context) -> Source | None:
    """The configured mailbox. An earlier one keeps its position, in case it is configured again."""
    if source := mailbox(context.settings):
        with context.store.write() as connection:
            mail_sources.add(connection, source, context.now())
    return source


def _poll(context: Context, source: Source) -> bool:
    """Read from `source`, and note how that went. Returns whether more is waiting."""
    more, problem = False, None
    try:
        more = _read_list(context, source) if source.kind == "list" else _read_mailbox(context, source)
    except (ponymail.ArchiveError, mail_servers.ServerError) as error:
        problem = str(error)
        log.warning("could not poll %s: %s", source.name, problem)
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        log.exception("could not poll %s", source.name)
    outcome = (
        {"failed_at": context.now(), "error": shorten(redact(clean(problem)), 400)}
        if problem
        else {"succeeded_at": context.now(), "failed_at": None, "error": None}
    )
    with context.store.write() as connection:
        mail_sources.note(connection, source, **outcome)
    return more


def _read_list(context: Context, source: Source) -> bool:
    today = context.clock().date()
    with context.store.read() as connection:
        read_until, repo = mail_sources.position(connection, source), mail_sources.repo_of(connection, source)
    start = min(date.fromisoformat(read_until), today) if read_until else today - _DAYS_PER_POLL
    end = min(start + _DAYS_PER_POLL, today)
    period = ponymail.days(start - _OVERLAP, end + timedelta(days=1))
    with ponymail.download(context.settings.archive_url, source.name, period) as download:
        outcomes = read_mbox(download.file, origin=source.name, trust=Trust.POLLED, repo=repo)
        _store(context, source, outcomes, end.isoformat())
    return end < today


def _read_mailbox(context: Context, source: Source) -> bool:
    assert context.settings.imap_url
    server = mail_servers.parse(context.settings.imap_url.get_secret_value(), "imap")
    with context.store.read() as connection:
        since = imap.Position(**mail_sources.position(connection, source) or {})
    taken = 0
    with closing(imap.new_mail(server, since)) as batches:
        for batch in islice(batches, _BATCHES_PER_POLL):
            _store(context, source, _read(batch), asdict(batch.position))
            taken += batch.is_new
            since = batch.position
    if since.owed and taken < _BATCHES_PER_POLL:
        named = ", ".join(map(str, since.owed[:10]))
        raise mail_servers.ServerError(
            f"{server} did not give {len(since.owed):,} of its mails (UID {named}). The rest were read. "
            "Each poll asks again, until they come or are deleted"
        )
    return taken == _BATCHES_PER_POLL


def _read(batch: imap.Batch) -> Iterator[Outcome]:
    for uid, raw in batch.mails.items():
        origin = f"IMAP mailbox, UID {uid}"
        if raw is None:
            yield Failed(origin, str(limits.too_large("mail")))
        else:
            yield from read_message(raw, origin=origin, trust=Trust.POLLED)


def _store(context: Context, source: Source, outcomes: Iterable[Outcome], position: object) -> None:
    """The position moves only after the mail is stored, so a crash repeats work and loses none."""
    causes = Causes()
    tally = store_outcomes(context, outcomes, causes.add)
    news = {"news_at": context.now()} if tally.new else {}
    if lines := causes.lines():
        news["unreadable"] = shorten(redact(clean(lines[-1])), 400)
    with context.store.write() as connection:
        mail_sources.note(connection, source, position=position, **news)
