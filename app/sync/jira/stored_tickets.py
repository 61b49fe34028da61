"""What the store has of a project's tickets, and the events that bring one in line with Jira."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, Table, select

from app import times
from app.context import Context
from app.events import Commented, CommentRemoved, Event, Trust, Vanished
from app.pipeline import erasing, intake
from app.sources.jira.tickets import Where, where
from app.store import ticket_moves
from app.store.database import rows_in
from app.store.repositories import Repository
from app.store.tables.core import events, threads, ticket_names
from app.store.tables.decisions import summaries
from app.sync.jira.client import Object
from app.times import Time


@dataclass
class Seen:
    """What Jira's API has said of one ticket."""

    updated: Time | None = None
    is_hidden: bool = False
    last_word: Time = ""

    def change(self, place: Where, now: Time, *, hides: bool) -> list[Event]:
        """The event that hides the ticket or shows it again. It is the latest, whatever Jira's clock says."""
        if hides == self.is_hidden:
            return []
        at = max(now, times.shifted(self.last_word, timedelta(seconds=1))) if self.last_word else now
        return [Vanished(**place, at=at, is_back=not hides)]


def seen(
    connection: Connection, repository_id: int, project: str, numbers: Collection[int]
) -> dict[int, Seen]:
    query = (
        select(threads.c.number, *events.c["type", "at", "data"])
        .join(threads, threads.c.id == events.c.thread_id)
        .where(threads.c.repository_id == repository_id, threads.c.tracker == project)
        .where(
            events.c.trust == Trust.GITHUB,
            events.c.type.in_(("Snapshot", "Vanished")),
            events.c.at.is_not(None),
        )
        .order_by(events.c.at, events.c.id)
    )
    found = {number: Seen() for number in numbers}
    for number, kind, at, data in rows_in(connection, query, threads.c.number, numbers):
        own = found[number]
        own.updated = at if kind == "Snapshot" else own.updated
        own.is_hidden, own.last_word = kind == "Vanished" and not data.get("is_back"), at
    return found


def held(
    connection: Connection,
    repository_id: int,
    project: str,
    read: Collection[str],
    above: int = 0,
    up_to: int | None = None,
) -> set[int]:
    """The numbers of the project's tickets that are shown here, from whichever source.

    With them come those that tickets had before they went to a project that is not `read`.
    """

    def within(table: Table) -> list[ColumnElement[bool]]:
        row = table.c
        own = [row.repository_id == repository_id, row.tracker == project, row.number > above]
        return own if up_to is None else [*own, row.number <= up_to]

    shown = set(connection.scalars(select(summaries.c.number).where(*within(summaries))))
    left = (
        select(*threads.c["id", "number"])
        .join(ticket_names)
        .where(*within(threads), ticket_names.c.is_former)
    )
    numbers = {row.id: row.number for row in connection.execute(left)}
    moves = ticket_moves.of(connection, numbers)
    return shown | {
        n for i, n in numbers.items() if (to := moves.get(i)) and to.keys[to.current].tracker not in read
    }


def hide_all(context: Context, repository: Repository, project: str, read: Collection[str]) -> None:
    """What was synced from a project goes out of sight, until it is read again."""
    with context.store.read() as connection:
        found = seen(connection, repository.id, project, held(connection, repository.id, project, read))
    hiding = (
        own.change(place(repository, f"{project}-{number}"), context.now(), hides=True)
        for number, own in found.items()
        if own.updated
    )
    intake.take(context.store, [event for each in hiding for event in each])


def place(repository: Repository, key: str) -> Where:
    return where(key, repository.as_repo, "api", Trust.GITHUB, f"Jira's API, {key}")


def gone_comments(
    connection: Connection, repository: Repository, place: Where, ticket: Object
) -> Iterator[Event]:
    """A tombstone for each stored comment that Jira has stopped showing."""
    part = ticket["fields"].get("comment") or {}
    shown = {str(each.get("id")) for each in part.get("comments", ())}
    name = threads.c.tracker == place["tracker"], threads.c.number == place["number"]
    thread_id = connection.scalar(select(threads.c.id).where(threads.c.repository_id == repository.id, *name))
    if thread_id is None or len(shown) != part.get("total"):
        return
    updated = times.parse(ticket["fields"]["updated"])
    for event in erasing.load(connection, repository, [thread_id])[thread_id]:
        if not (isinstance(event, Commented) and event.comment_id and event.at):
            continue
        # Mail may have told of one that is newer than this answer.
        if event.at <= updated and str(event.comment_id) not in shown:
            yield CommentRemoved(**place, at=event.at, comment_id=event.comment_id)
