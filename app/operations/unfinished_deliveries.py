"""Purge the deliveries that wait or have failed. They lose only the erased words, and can still be tried."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, Row, select, update

from app.bot.rules.comment_text import MARKER
from app.events import Commented, CommentRemoved, Event, Trust
from app.lifecycle import details, erasure
from app.pipeline import erasing, intake
from app.sources import github_objects, webhooks
from app.store.database import Store, chunks
from app.store.repositories import RepositoryIndex
from app.store.tables.operations import deliveries
from app.text import clean

_WITHDRAWALS = ("deleted", "edited", "transferred")
_ERASED_ERROR = "the cause was erased with text that it may have quoted; try again to see it"

Payload = dict[str, Any]


def take_withdrawals(store: Store) -> None:
    """Store the deletions and edits that no worker has got through, so that they hold too."""
    for row, payload in _unfinished(store):
        if payload.get("action") in _WITHDRAWALS:
            with suppress(ValueError):
                intake.take(store, webhooks.read(row.name, payload, origin=f"delivery {row.guid}"))


def blank_erased_words(store: Store) -> int:
    """Returns the number of deliveries that held any."""
    count = 0
    with store.read() as connection:
        repo_index = RepositoryIndex(connection)
    for row, payload in _unfinished(store):
        with store.read() as connection:
            events = _events_of_its_thread(connection, repo_index, payload)
        if _blank(payload, events):
            count += 1
            values = {"body": _packed(payload), "error": row.error and _ERASED_ERROR}
            with store.write() as connection:
                connection.execute(update(deliveries).where(deliveries.c.id == row.id).values(values))
    return count


def _unfinished(store: Store) -> Iterator[tuple[Row[Any], Payload]]:
    unfinished = deliveries.c.status.in_(["pending", "failed"]), deliveries.c.body.is_not(None)
    with store.read() as connection:
        ids = connection.scalars(select(deliveries.c.id).where(*unfinished).order_by(deliveries.c.id)).all()
    for some in chunks(ids, 20):
        with store.read() as connection:
            rows = connection.execute(select(deliveries).where(deliveries.c.id.in_(some), *unfinished)).all()
        for row in rows:
            try:
                payload = webhooks.decode(row.body)
            except ValueError:
                continue
            yield row, payload


def _packed(payload: Payload) -> bytes:
    return json.dumps(payload).encode()


def _part(payload: Payload, *names: str) -> Payload:
    """The first of these fields that is an object. The payload may be of any shape: it has failed."""
    return next((part for name in names if isinstance(part := payload.get(name), dict)), {})


def _events_of_its_thread(
    connection: Connection, repo_index: RepositoryIndex, payload: Payload
) -> list[Event]:
    try:
        repository = repo_index.identify(
            github_objects.Repository.model_validate(payload.get("repository")).to_repo()
        )
        named = {"number": _part(payload, "issue", "pull_request").get("number")}
        number = github_objects.Thread.model_validate(named).number
    except ValueError:
        return []
    return erasing.load_by_number(connection, repository, number) if repository else []


def _blank(payload: Payload, stored: list[Event]) -> bool:
    """Take the erased words out of `payload`. Returns whether there were any."""
    thread, comment = _part(payload, "issue", "pull_request"), _part(payload, "comment", "review")
    events = [event for event in stored if event.trust == Trust.GITHUB]
    is_deletion = payload.get("action") == "deleted"
    gone = [(_part(payload, "changes"), "body")]
    if (is_deletion and not comment) or erasure.deletion_trust(events):
        gone += [(thread, "title"), (thread, "body"), (_part(payload, "changes"), "title"), (comment, "body")]
    elif standing := details.description(events):
        is_earlier = str(thread.get("updated_at")) <= (standing.at or "")
        gone += [(thread, "body")] * (is_earlier and _words(thread) != standing.body)
    if is_deletion or _is_outdated(comment, events):
        gone.append((comment, "body"))
    # The bot must still see that a deleted comment was its own.
    is_marked = _words(comment).startswith(MARKER)
    before = _packed(payload)
    for part, name in gone:
        if part.get(name):
            del part[name]
    if is_marked:
        comment.setdefault("body", MARKER)
    return _packed(payload) != before


def _is_outdated(comment: Payload, events: list[Event]) -> bool:
    """Whether the comment has been removed or edited since."""
    own = [
        e for e in events if isinstance(e, Commented | CommentRemoved) and e.comment_id == comment.get("id")
    ]
    edits = [e for e in own if isinstance(e, Commented) and e.edited and e.body]
    return any(isinstance(event, CommentRemoved) for event in own) or any(
        str(comment.get("updated_at")) <= (edit.edited_at or "") and _words(comment) != edit.body
        for edit in edits
    )


def _words(part: Payload) -> str:
    return clean(str(part.get("body") or "")).strip()
