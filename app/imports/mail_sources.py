"""Which lists are followed, how far each source has been read, and which months are imported."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from sqlalchemy import ColumnElement, Connection, delete, select, update

from app import tasks, times
from app.redaction import redact_url
from app.store.database import upsert
from app.store.tables.mail import list_months, mail_sources

Kind: TypeAlias = Literal["list", "imap"]


@dataclass(frozen=True, slots=True)
class Source:
    """A followed list, by its address, or a mailbox."""

    kind: Kind
    name: str


def _is(source: Source) -> ColumnElement[bool]:
    return (mail_sources.c.kind == source.kind) & (mail_sources.c.name == source.name)


def add(connection: Connection, source: Source, now: times.Time) -> bool:
    """Start polling `source`. False if it is polled already."""
    adding = upsert(connection, mail_sources).values(kind=source.kind, name=source.name)
    if source.kind == "list":
        tasks.add(connection, now, "poll-list", key=source.name, once=True)
    return connection.scalar(adding.on_conflict_do_nothing().returning(mail_sources.c.name)) is not None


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


def finished_months(connection: Connection, archive: str, address: str) -> dict[str, int]:
    """The size of each month that is stored whole."""
    archive = redact_url(archive)
    own = select(list_months).where(list_months.c.archive == archive, list_months.c.address == address)
    sizes = {row.month: row.size for row in connection.execute(own)}
    # The archive answers for a private or unknown list with empty months. Those prove nothing.
    return sizes if any(sizes.values()) else {}


def finish_month(connection: Connection, archive: str, address: str, month: str, size: int) -> None:
    archive = redact_url(archive)
    row = upsert(connection, list_months).values(archive=archive, address=address, month=month, size=size)
    connection.execute(
        row.on_conflict_do_update(index_elements=list(list_months.primary_key), set_={"size": size})
    )
