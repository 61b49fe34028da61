"""Work out from the stored events what deliveries would have told: who has lately done what, and where."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, select

from app import times
from app.events import Commented, CommentRemoved, Event, Labeled, Planned, Snapshot, Trust
from app.flakes.rules.mentions import OWN_MARKER
from app.lifecycle.people import is_bot, same_person
from app.run.recall import is_own_comment, written_at
from app.store import event_log
from app.store.database import chunks
from app.store.repositories import Repository
from app.store.tables.core import events
from app.times import Time

_SAME_MOMENT = 2
"""Seconds between a write and the time of update that it gives its thread."""
_BATCH = 100


@dataclass(frozen=True, slots=True)
class Stir:
    """A thread on which someone other than the bot has done something."""

    thread_id: int
    number: int
    is_own: bool
    """The bot has opened it."""
    opened_at: Time
    at: Time
    """The last time."""
    changed_text: bool
    comments: Sequence[Commented]
    """All that people have said there, each in the earliest version known, the oldest first."""


def since(connection: Connection, repository: Repository, start: Time, login: str | None) -> list[Stir]:
    """The earliest first."""
    lately = events.c.repository_id == repository.id, events.c.trust == Trust.GITHUB, events.c.at >= start
    thread_ids = connection.scalars(select(events.c.thread_id).where(*lately).distinct())
    found = (
        _stir(thread_id, [event for event in stored if event.trust == Trust.GITHUB], start, login)
        for chunk in chunks(sorted(filter(None, thread_ids)), _BATCH)
        for thread_id, stored in event_log.load(connection, repository, chunk).items()
    )
    return sorted(filter(None, found), key=lambda stir: stir.at)


def _stir(thread_id: int, stored: Sequence[Event], start: Time, login: str | None) -> Stir | None:
    shots = sorted((e for e in stored if isinstance(e, Snapshot) and not e.tracker), key=lambda e: e.at or "")
    if not shots:
        return None
    own = [
        e
        for e in stored
        if is_own_comment(e, login) or (isinstance(e, Labeled) and same_person(e.actor, login))
    ]
    written = [_time(event) for event in own]
    others = [event for event in stored if event not in own]
    if (at := max(_moments(others, written), default="")) < start:
        return None
    removed = {event.comment_id for event in others if isinstance(event, CommentRemoved)}
    said = sorted((e for e in others if isinstance(e, Commented)), key=written_at, reverse=True)
    comments = {e.comment_id: e for e in said if e.comment_kind == "comment" and not is_bot(e.actor)}
    return Stir(
        thread_id,
        shots[-1].number,
        same_person(shots[-1].actor, login) and (shots[-1].body or "").startswith(OWN_MARKER),
        shots[-1].created_at or "",
        at,
        bool(removed)
        or any(e.edited and written_at(e) >= start for e in said)
        or any(e.edited and (e.at or "") >= start for e in shots)
        or len({e.body for e in shots[-2:]}) > 1,
        sorted(
            (e for i, e in comments.items() if i not in removed),
            key=lambda e: (e.at or "", e.comment_id or 0),
        ),
    )


def _time(event: Event) -> Time:
    return written_at(event) if isinstance(event, Commented) else event.at or ""


def _moments(others: Sequence[Event], written: Sequence[Time]) -> Iterator[Time]:
    """An edit of the title or the text shows only in a thread's time of update, which the bot moves too."""
    for event in others:
        at = _time(event)
        if isinstance(event, Snapshot):
            yield event.created_at or ""
            if not event.edited and any(
                at and each and abs(times.seconds_between(each, at)) <= _SAME_MOMENT for each in written
            ):
                continue
        if not isinstance(event, Planned):
            yield at
