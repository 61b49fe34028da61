"""The reverse of intake: take an upload's events out of the store again."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, Select, delete, exists, select, update

from app.lifecycle import erasure
from app.pipeline import erasing, intake
from app.store import dirty, provenance, ticket_moves
from app.store.database import chunks, rows_in
from app.store.repositories import Repository
from app.store.tables.core import commit_mentions, events, threads
from app.store.tables.operations import event_sources

_BATCH = 500


def next_of(upload_id: int, limit: int) -> Select[int]:
    """The first few events that an upload is still a source of."""
    own = select(event_sources.c.event_id).where(event_sources.c.upload_id == upload_id)
    return own.order_by(event_sources.c.id).limit(limit)


def withdraw_some(connection: Connection, repository: Repository, upload_id: int) -> int:
    """Take the upload off some events, and delete those with no other source. Hold the repository's lock.

    Returns how many stay all the same, because another source's text was erased for them.
    """
    columns = select(*events.c["id", "repository_id", "thread_id", "key"])
    some = connection.execute(columns.where(events.c.id.in_(next_of(upload_id, _BATCH))))
    batch = [row for row in some if row.repository_id == repository.id]
    # Whole threads, so that none is left with an edit and without its original.
    thread_ids = {row.thread_id for row in batch if row.thread_id}
    found = {row.id: row for row in (*batch, *rows_in(connection, columns, events.c.thread_id, thread_ids))}

    going, other_uploads = set[int](), defaultdict[int, set[int]](set)
    for event_id, sources in provenance.of_events(connection, found).items():
        others = [row for row in sources if row.upload_id != upload_id]
        other_uploads[found[event_id].thread_id].update(row.upload_id for row in others if row.upload_id)
        if not others:
            going.add(event_id)
        elif len(others) < len(sources):
            provenance.leave_to(connection, event_id, others)
    shared = {row.thread_id for row in found.values() if row.thread_id and row.id not in going}
    needed = _irreplaceable(connection, repository, shared, {found[i].key for i in going})
    kept = {event_id for event_id in going if found[event_id].key in needed}
    for event_id in kept:
        # The erased text may be another upload's, with which this should go in turn.
        provenance.hand_on(connection, event_id, other_uploads[found[event_id].thread_id])

    dirty.mark(connection, sorted(ticket_moves.with_other_keys(connection, thread_ids)))
    named = select(commit_mentions.c.number).where(commit_mentions.c.event_id.in_([row.id for row in batch]))
    dirty.mark_where(connection, threads.c.repository_id == repository.id, threads.c.number.in_(named))
    for chunk in chunks(going - kept):
        connection.execute(delete(events).where(events.c.id.in_(chunk)))
    is_tombstone = events.c.type.in_([kind.__name__ for kind in intake.TOMBSTONES])
    has_none = ~exists().where(events.c.thread_id == threads.c.id, is_tombstone)
    buried = threads.c.id.in_(thread_ids), threads.c.has_tombstone
    connection.execute(update(threads).where(*buried, has_none).values(has_tombstone=False))
    return len(kept)


def _irreplaceable(
    connection: Connection, repository: Repository, thread_ids: Collection[int], going: set[str]
) -> set[str]:
    return {
        event.key
        for own in erasing.load(connection, repository, thread_ids).values()
        for event in erasure.irreplaceable(
            [each for each in own if each.key in going], [each for each in own if each.key not in going]
        )
    }
