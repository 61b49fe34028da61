"""Note what shows that a ticket has moved to another key."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from app.events import Ref, Trust
from app.store import event_log, ticket_moves
from app.store.database import rows_in
from app.store.tables.core import events, ticket_names
from app.store.tables.decisions import corrections

# A forged mail must not make two tickets one.
_TELLING = events.c.type.in_(("Rekeyed", "TicketShown")), events.c.trust > Trust.POLLED


def note(connection: Connection, repository_id: int, event_ids: Iterable[int]) -> None:
    """Take in these events of the repository. People's decisions follow a ticket to its present key."""
    rows: list[dict[str, Any]] = []
    query = select(*events.c["id", "thread_id", "at", "data"]).where(*_TELLING)
    for event_id, thread_id, at, data in list(rows_in(connection, query, events.c.id, event_ids)):
        if name := data.get("former_key") or data.get("identity"):
            row = {"event_id": event_id, "repository_id": repository_id, "name": name, "at": at or ""}
            rows.append(row | {"thread_id": thread_id, "is_former": False})
            if "former_key" in data:
                former = (ref := Ref.of_key(name)).tracker, ref.number or 0
                left = event_log.thread_ids(connection, repository_id, [former])[former]
                rows += [row | {"thread_id": left, "is_former": True}] if left != thread_id else []
    if not rows:
        return
    connection.execute(insert(ticket_names), rows)
    for thread_id, moved in ticket_moves.of(connection, {row["thread_id"] for row in rows}).items():
        if thread_id != moved.current:
            own = corrections.c.thread_id == thread_id
            connection.execute(update(corrections).where(own).values(thread_id=moved.current))


def note_afresh(connection: Connection, repository_id: int) -> None:
    connection.execute(delete(ticket_names).where(ticket_names.c.repository_id == repository_id))
    own = select(events.c.id).where(events.c.repository_id == repository_id, *_TELLING)
    note(connection, repository_id, connection.scalars(own).all())
