"""Erase from stored events the words that their authors have taken back."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from sqlalchemy import Connection

from app.events import Commented, Event
from app.lifecycle import erasure
from app.lifecycle.comments import fingerprint
from app.lifecycle.erasure import Erasure
from app.store import dirty, event_log, transfers
from app.store.repositories import Repository, RepositoryIndex


def erase(connection: Connection, repository: Repository, thread_ids: Collection[int]) -> None:
    """Erase what is owed in these threads, whenever it arrived."""
    for events in load(connection, repository, thread_ids).values():
        carry_out(connection, repository.id, erasure.owed(events))
    erase_left_behind(connection, thread_ids)


def load(
    connection: Connection, repository: Repository, thread_ids: Iterable[int]
) -> Mapping[int, list[Event]]:
    """Each thread's events, with the polled mail that a private repository otherwise hides."""
    return event_log.load(connection, replace(repository, private=None), thread_ids)


def load_by_number(connection: Connection, repository: Repository, number: int | None) -> list[Event]:
    found = event_log.thread_by_number(connection, repository.id, number)
    return load(connection, repository, [found.id])[found.id] if found else []


def carry_out(connection: Connection, repository_id: int, erasures: Iterable[Erasure]) -> None:
    for owed in erasures:
        event_log.erase(
            connection,
            repository_id,
            owed.event.key,
            fingerprint=fingerprint(owed.event) if isinstance(owed.event, Commented) else None,
            body=owed.body,
            keep_title=owed.keeps_title,
        )


def erase_left_behind(connection: Connection, thread_ids: Collection[int]) -> None:
    """Empty the copies that transferred issues left behind, once anything is taken back at a later place.

    Comments cannot be matched across a transfer, so all go. Only what leads to `thread_ids` is looked at.
    """
    moves = {moved.thread_id: moved for moved in transfers.every(connection)}
    involved, found = set(thread_ids), set(thread_ids)
    while moves and found:
        numbers = event_log.numbers(connection, found)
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
            carry_out(connection, moved.repository_id, owed)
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
