"""The followed lists and the mailbox: how far each has been read, and how fresh it is."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, TypeAlias

from sqlalchemy import ColumnElement, Connection, Row, delete, select, update

from app import mail_servers, tasks, times
from app.settings import Settings
from app.store.database import upsert
from app.store.tables.mail import mail_sources

Kind: TypeAlias = Literal["list", "imap"]
State: TypeAlias = Literal["waiting", "ok", "stale", "failing"]
INTERVALS: dict[Kind, timedelta] = {"list": timedelta(minutes=30), "imap": timedelta(minutes=5)}
"""The pause between polls. The archive asks its clients not to poll tightly."""
_MISSED_POLLS = 4


@dataclass(frozen=True, slots=True)
class Source:
    """A followed list, by its address, or a mailbox."""

    kind: Kind
    name: str


def _is(source: Source) -> ColumnElement[bool]:
    return (mail_sources.c.kind == source.kind) & (mail_sources.c.name == source.name)


def add(connection: Connection, source: Source, now: times.Time) -> None:
    """Start polling `source`, unless it is polled already."""
    adding = upsert(connection, mail_sources).values(kind=source.kind, name=source.name)
    if source.kind == "list":
        tasks.add(connection, now, "poll-list", key=source.name, once=True)
    connection.execute(adding.on_conflict_do_nothing())


def repo_of(connection: Connection, source: Source) -> str | None:
    """The repository for its mail that names none."""
    repo: str | None = connection.scalar(select(mail_sources.c.repo).where(_is(source)))
    return repo


def file_under(connection: Connection, source: Source, repo: str) -> None:
    """From now on, and for the last month again, since that mail was skipped."""
    if repo_of(connection, source) != repo:
        note(connection, source, repo=repo, position=None)


def remove(connection: Connection, source: Source) -> bool:
    """Stop polling `source`. False if it was not polled."""
    tasks.drop(connection, tasks.named("poll-list", key=source.name))
    return connection.execute(delete(mail_sources).where(_is(source))).rowcount > 0


def lists(connection: Connection) -> list[Source]:
    followed = select(mail_sources.c.name).where(mail_sources.c.kind == "list").order_by(mail_sources.c.name)
    return [Source("list", name) for name in connection.scalars(followed)]


def position(connection: Connection, source: Source) -> Any:
    """How far `source` has been read, or None."""
    return connection.scalar(select(mail_sources.c.position).where(_is(source)))


def note(connection: Connection, source: Source, **columns: Any) -> None:
    connection.execute(update(mail_sources).where(_is(source)).values(columns))


@dataclass(frozen=True)
class SourceStatus:
    """One source. They belong to the whole store, so show them only to its operator."""

    kind: Kind
    name: str
    state: State
    """`waiting` for its first poll; `stale` if polls have stopped, as when no worker runs."""
    succeeded_at: times.Time | None = None
    news_at: times.Time | None = None
    """When it last gave something new."""
    failed_at: times.Time | None = None
    error: str | None = None
    unreadable: str | None = None
    """The last mail that could not be read, and why."""
    repo: str | None = None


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
    followed = sorted((source for source in rows if source.kind == "list"), key=lambda source: source.name)
    return [_status(each, rows.get(each), now) for each in filter(None, [*followed, mailbox(settings)])]


def _status(source: Source, row: Row[*tuple[Any, ...]] | None, now: times.Time) -> SourceStatus:
    if row is None or not (row.error or row.succeeded_at):
        return SourceStatus(source.kind, source.name, "waiting", repo=row.repo if row else None)
    allowed = _MISSED_POLLS * INTERVALS[source.kind]
    is_fresh = row.succeeded_at and times.shifted(row.succeeded_at, allowed) >= now
    state: State = "failing" if row.error else "ok" if is_fresh else "stale"
    details = row.succeeded_at, row.news_at, row.failed_at, row.error, row.unreadable, row.repo
    return SourceStatus(source.kind, source.name, state, *details)
