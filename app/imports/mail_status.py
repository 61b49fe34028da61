"""How fresh each followed list and the mailbox are."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sqlalchemy import Connection, select

from app import mail_servers, times
from app.imports.mail_sources import Kind, Source
from app.settings import Settings
from app.store.tables.mail import mail_sources

INTERVALS: dict[Kind, timedelta] = {"list": timedelta(minutes=30), "imap": timedelta(minutes=5)}
"""The pause between polls. The archive asks its clients not to poll tightly."""
_MISSED_POLLS = 4


@dataclass(frozen=True)
class SourceStatus:
    """One source. They belong to the whole store, so show them only to its operator."""

    kind: Kind
    name: str
    state: Literal["waiting", "ok", "stale", "failing"]
    """`waiting` for its first poll; `stale` if polls have stopped, as when no worker runs."""
    succeeded_at: times.Time | None = None
    news_at: times.Time | None = None
    """When it last gave something new."""
    failed_at: times.Time | None = None
    error: str | None = None
    unreadable: str | None = None
    """The last mail that could not be read, and why."""


def mailbox(settings: Settings) -> Source | None:
    """The mailbox of the settings, under a name that leaves out the password."""
    if settings.imap_url is None:
        return None
    try:
        server = mail_servers.parse(settings.imap_url.get_secret_value(), "imap")
    except mail_servers.ServerError:
        # It is polled all the same, so that the reason shows where the others' errors do.
        return Source("imap", "TRIAGEBOX_IMAP_URL")
    return Source("imap", f"{server.folder} of {server.user} on {server}")


def statuses(connection: Connection, settings: Settings, now: times.Time) -> list[SourceStatus]:
    """The followed lists by name, then the mailbox."""
    rows = {Source(row.kind, row.name): row for row in connection.execute(select(mail_sources))}
    sources = sorted((source for source in rows if source.kind == "list"), key=lambda source: source.name)
    found = []
    for source in [*sources, *filter(None, [mailbox(settings)])]:
        row = rows.get(source)
        if row is None or not (row.error or row.succeeded_at):
            found.append(SourceStatus(source.kind, source.name, "waiting"))
            continue
        allowed = (_MISSED_POLLS * INTERVALS[source.kind]).total_seconds()
        is_fresh = row.succeeded_at and times.seconds_between(row.succeeded_at, now) <= allowed
        found.append(
            SourceStatus(
                source.kind,
                source.name,
                "failing" if row.error else "ok" if is_fresh else "stale",
                *(row.succeeded_at, row.news_at, row.failed_at, row.error, row.unreadable),
            )
        )
    return found
