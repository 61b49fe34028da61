"""The reverse of intake: take an upload's events out of the store again."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, exists, select, update

from app.lifecycle import erasure
from app.pipeline import erasing, intake
from app.store import dirty, provenance
from app.store.database import chunks, rows_in
from app.store.repositories import Repository
from app.store.tables.core import commit_mentions, events, threads
from app.store.tables.operations import event_sources

_BATCH = 500


def withdraw_some(connection: Connection, repository: Repository, upload_id: int) -> int:
    """Take the upload off some events, and delete those with no other source. Hold the repository's lock.

    Returns how many stay all the same, because another source's text was erased for them.
    """
    brought = select(events.c.id, events.c.thread_id, events.c.key).join(event_sources)
    own = event_sources.c.upload_id == upload_id
    batch = connection.execute(
        brought.where(own, events.c.repository_id == repository.id).limit(_BATCH)
    ).all()
    # Whole threads, so that none is left with an edit and without its original.
    thread_ids = {row.thread_id for row in batch if row.thread_id}
    found = {
        row.id: row
        for row in (*batch, *rows_in(connection, brought.where(own), events.c.thread_id, thread_ids))
    }

    going = set[int]()
    for event_id, sources in provenance.of_events(connection, found).items():
        if others := [row for row in sources if row.upload_id != upload_id]:
            provenance.leave_to(connection, event_id, others)
        else:
            going.add(event_id)
    needed = _irreplaceable(connection, repository, thread_ids, {found[i].key for i in going})
    kept = {event_id for event_id in going if found[event_id].key in needed}
    for chunk in chunks(kept):
        connection.execute(delete(event_sources).where(event_sources.c.event_id.in_(chunk)))

    dirty.mark(connection, sorted(thread_ids))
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
    keys = rows_in(connection, select(events.c.thread_id, events.c.key), events.c.thread_id, thread_ids)
    shared = {thread_id for thread_id, key in keys if key not in going}
    return {
        event.key
        for own in erasing.load(connection, repository, shared).values()
        for event in erasure.irreplaceable(
            [each for each in own if each.key in going], [each for each in own if each.key not in going]
        )
    }
