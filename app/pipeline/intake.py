"""Put events into the store, once each, and erase the text of what was deleted."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection, insert, select, update

from app.event_keys import event_key
from app.events import (
    CommentRemoved,
    Committed,
    Deleted,
    Event,
    Ref,
    Repo,
    ThreadEvent,
    Transferred,
    Vanished,
)
from app.evidence import references
from app.lifecycle import ticket_keys
from app.lifecycle.comments import fingerprint
from app.pipeline import erasing, moves
from app.store import dirty, event_log, forgotten, provenance, repositories, ticket_moves, transfers
from app.store.database import Store, chunks
from app.store.repositories import RepositoryIndex
from app.store.tables.core import commit_mentions, threads

TOMBSTONES = (CommentRemoved, Deleted, Transferred, Vanished)


@dataclass
class Taken:
    """What became of some events."""

    new: int = 0
    """How many had not been stored before."""
    places: dict[int, tuple[int, int | None]] = field(default_factory=dict)
    """The repository's and the thread's id for each event, by its index."""


def take(store: Store, events: Sequence[Event], upload_id: int | None = None) -> Taken:
    """Store `events` and mark their threads dirty, in one transaction for each repository.

    Those of an upload can be taken back. Raises `provenance.Withdrawn` if it is no longer being read.
    """
    taken = Taken()
    waiting = dict(enumerate(_with_hosts(store, events)))
    while waiting:
        with store.write() as connection:
            ids = repositories.register(connection, waiting.values(), upload_id)
        by_repository: dict[int, dict[int, Event]] = defaultdict(dict)
        for index, event in waiting.items():
            by_repository[ids[event.repo]][index] = event
        waiting = {}
        for repository_id, own in by_repository.items():
            with store.write() as connection:
                if repositories.lock(connection, repository_id):
                    _append(connection, repository_id, own, taken, upload_id)
                else:
                    # It was merged into another in the meantime.
                    waiting |= own
    return taken


def _with_hosts(store: Store, events: Sequence[Event]) -> Sequence[Event]:
    """Tickets and lists are filed under a bare name, which may be that of a repository on another host."""
    filed = {event.repo for event in events if isinstance(event, ThreadEvent) and event.tracker}
    if not filed:
        return events
    with store.read() as connection:
        index = RepositoryIndex(connection)
    elsewhere = {
        repo: replace(repo, host=known.host)
        for repo in filed
        if repo == Repo(repo.name) and not index.identify(repo) and (known := index.find(repo.name))
    }
    return [
        replace(event, repo=elsewhere[event.repo])
        if isinstance(event, ThreadEvent) and event.tracker and event.repo in elsewhere
        else event
        for event in events
    ]


def _append(
    connection: Connection,
    repository_id: int,
    events: Mapping[int, Event],
    taken: Taken,
    upload_id: int | None,
) -> None:
    provenance.hold_upload(connection, upload_id)
    names = {(event.tracker, event.number) for event in events.values() if isinstance(event, ThreadEvent)}
    ids = event_log.thread_ids(connection, repository_id, names)
    keyed: dict[str, Event] = {}
    left_out = forgotten.everyone(connection)
    for index, event in events.items():
        taken.places[index] = (
            repository_id,
            ids[event.tracker, event.number] if isinstance(event, ThreadEvent) else None,
        )
        if isinstance(event, CommentRemoved):
            event = replace(event, body="", fingerprint=fingerprint(event))
        event = forgotten.without(event, left_out) if left_out else event
        key = event_key(event)
        if key not in keyed or (event.at or "") < (keyed[key].at or ""):
            keyed[key] = event
    added, corrected = event_log.append(connection, repository_id, keyed, ids, upload_id)
    taken.new += len(added)

    changed = [event for event in (*added.values(), *corrected) if isinstance(event, ThreadEvent)]
    touched = {ids[event.tracker, event.number] for event in changed}
    if any(event.tracker for event in changed):
        moves.note(connection, repository_id, added)
        touched = ticket_moves.with_other_keys(connection, touched)
    dirty.mark(connection, sorted(touched))
    commits = {event_id: event for event_id, event in added.items() if isinstance(event, Committed)}
    note_commits(connection, repository_id, commits)
    buried = {(event.tracker, event.number) for event in changed if isinstance(event, TOMBSTONES)}
    for chunk in chunks(ids[name] for name in buried):
        connection.execute(update(threads).where(threads.c.id.in_(chunk)).values(has_tombstone=True))
    if buried:
        transfers.mark_left_behind(connection, lambda to: ("", to.number) in buried)
    for chunk in chunks(touched):
        own = threads.c.id.in_(chunk)
        connection.execute(update(threads).where(own, ~threads.c.awaits_purge).values(awaits_purge=True))
        if with_tombstones := connection.scalars(
            select(threads.c.id).where(own, threads.c.has_tombstone)
        ).all():
            erasing.erase(connection, RepositoryIndex(connection).by_id[repository_id], with_tombstones)


def note_commits(connection: Connection, repository_id: int, commits: Mapping[int, Committed]) -> None:
    """Tie each commit event to the threads that its message names, and mark those threads dirty."""
    named = {
        (event_id, ref.number, ref.tracker)
        for event_id, commit in commits.items()
        for ref in (
            *(found.ref for found in references.find(commit.body, commit.repo.host)),
            *ticket_keys.roles(commit.body.partition("\n")[0]),
        )
        if ref.number
    }
    rows = [
        {"event_id": i, "repository_id": repository_id, "number": n, "tracker": t}
        for i, n, t in sorted(named)
    ]
    if rows:
        connection.execute(insert(commit_mentions), rows)
    for chunk in chunks({number for _, number, _ in named}):
        dirty.mark_where(connection, threads.c.repository_id == repository_id, threads.c.number.in_(chunk))
    tickets = {Ref(number, tracker=tracker) for _, number, tracker in named if tracker}
    dirty.mark(connection, ticket_moves.destinations(connection, repository_id, tickets).values())
