"""Erase from stored events the words that their authors have taken back."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from sqlalchemy import Connection, select, update

from app.events import Commented, Event
from app.lifecycle import erasure
from app.lifecycle.comments import fingerprint
from app.lifecycle.erasure import Erasure
from app.store import dirty, event_log, transfers
from app.store.database import rows_in
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables import core
from app.store.tables.core import texts, threads


def erase(connection: Connection, repository: Repository, thread_ids: Collection[int]) -> None:
    """Erase the text that was taken back in these threads, whether it arrived before or after that."""
    for events in load(connection, repository, thread_ids).values():
        _carry_out(connection, repository.id, erasure.owed(events))
    erase_left_behind(connection, thread_ids)


def load(
    connection: Connection, repository: Repository, thread_ids: Iterable[int]
) -> Mapping[int, list[Event]]:
    """Each thread's events, with the polled mail that a private repository otherwise hides."""
    return event_log.load(connection, replace(repository, private=None), thread_ids)


def load_by_number(connection: Connection, repository: Repository, number: int | None) -> list[Event]:
    found = event_log.thread_by_number(connection, repository.id, number)
    return load(connection, repository, [found.id])[found.id] if found else []


def _carry_out(connection: Connection, repository_id: int, erasures: Iterable[Erasure]) -> None:
    """Erase each event's text, but for what its erasure keeps. A comment keeps its fingerprint."""
    own = select(core.events).where(core.events.c.repository_id == repository_id)
    for owed in erasures:
        stored = connection.execute(own.where(core.events.c.key == owed.event.key)).one()
        if isinstance(owed.event, Commented) and (mark := fingerprint(owed.event)):
            data = {**stored.data, "fingerprint": mark}
            connection.execute(update(core.events).where(core.events.c.id == stored.id).values(data=data))
        erased = dict.fromkeys(() if owed.keeps_title else event_log.TEXT_FIELDS) | {"body": owed.body}
        connection.execute(update(texts).where(texts.c.event_id == stored.id).values(erased))


def erase_left_behind(connection: Connection, thread_ids: Collection[int]) -> None:
    """Empty the copies that transferred issues left behind, once anything is taken back at a later place.

    Comments cannot be matched across a transfer, so all go. Only what leads to `thread_ids` is looked at.
    """
    moves = {moved.thread_id: moved for moved in transfers.every(connection)}
    involved, found = set(thread_ids), set(thread_ids)
    while moves and found:
        numbers = {row.number for row in rows_in(connection, select(threads.c.number), threads.c.id, found)}
        found = {moved.thread_id for moved in moves.values() if moved.to.number in numbers} - involved
        involved |= found
    for moved in (moves[thread_id] for thread_id in sorted(involved & moves.keys())):
        repo_index = RepositoryIndex(connection)
        later = [
            load(connection, there, [thread_id])[thread_id]
            for there, thread_id in _later_places(connection, repo_index, moves, moved)
        ]
        own = load(connection, repo_index.by_id[moved.repository_id], [moved.thread_id])[moved.thread_id]
        owed = list(erasure.all_of(own, keeps_titles=not any(map(erasure.deletion_trust, later))))
        if owed and any(erasure.outdates(events, own) for events in later):
            _carry_out(connection, moved.repository_id, owed)
            dirty.mark(connection, [moved.thread_id])


def _later_places(
    connection: Connection,
    repo_index: RepositoryIndex,
    moves: Mapping[int, transfers.Transfer],
    first: transfers.Transfer,
) -> Iterator[tuple[Repository, int]]:
    left, moved = dict(moves), first
    while there := repo_index.repository_of(moved.to, repo_index.by_id[moved.repository_id]):
        if (arrived := event_log.thread_by_number(connection, there.id, moved.to.number)) is None:
            return
        yield there, arrived.id
        if arrived.id not in left:
            return
        moved = left.pop(arrived.id)
