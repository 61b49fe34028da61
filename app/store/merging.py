"""Make two repositories one, when GitHub shows that a name we knew apart was its own."""

from sqlalchemy import Connection, Table, and_, delete, select, update
from sqlalchemy.exc import IntegrityError

from app.store import configs, confirmed_recipients, dirty, provenance, register_stamps, stored_settings
from app.store.tables import metadata
from app.store.tables.core import commit_mentions, events, repositories, threads, ticket_names


def absorb(connection: Connection, repository_id: int, *, into: int) -> None:
    """Move one repository's events and records into another. Where both have a row, that of `into` stays."""
    both = repositories.c.id.in_([repository_id, into])
    connection.execute(
        select(repositories.c.id).where(both).order_by(repositories.c.id).with_for_update(key_share=True)
    )
    provenance.unite(connection, repository_id, into=into)
    kept = events.alias()
    held_twice = events.c.key.in_(select(kept.c.key).where(kept.c.repository_id == into))
    connection.execute(delete(events).where(events.c.repository_id == repository_id, held_twice))

    twin = threads.alias()
    same_thread = and_(
        twin.c.repository_id == into, twin.c.number == threads.c.number, twin.c.tracker == threads.c.tracker
    )
    pairs = select(threads.c.id, twin.c.id, threads.c.has_tombstone).join(twin, same_thread)
    for old, new, has_tombstone in connection.execute(
        pairs.where(threads.c.repository_id == repository_id)
    ).all():
        _move_all(connection, "thread_id", old, new)
        if has_tombstone:
            connection.execute(update(threads).where(threads.c.id == new).values(has_tombstone=True))
        connection.execute(update(threads).where(threads.c.id == new).values(awaits_purge=True))
        connection.execute(delete(threads).where(threads.c.id == old))
    _unite_settings(connection, repository_id, into=into)
    _move_all(connection, "repository_id", repository_id, into)
    # Deleting the repository takes its projections along.
    connection.execute(delete(repositories).where(repositories.c.id == repository_id))
    dirty.mark_where(connection, threads.c.repository_id == into)
    # CI results and corrections have moved in, which no thread's refresh would notice.
    register_stamps.restamp(connection, into)


def _move_all(connection: Connection, column: str, old: int, new: int) -> None:
    for table in metadata.sorted_tables:
        if column in table.c and (
            table.info["kind"] != "projection" or table in (commit_mentions, ticket_names)
        ):
            _move(connection, table, column, old, new)


def _move(connection: Connection, table: Table, column: str, old: int, new: int) -> None:
    moving = update(table).where(table.c[column] == old).values({column: new})
    try:
        with connection.begin_nested():
            connection.execute(moving)
    except IntegrityError:
        for key in connection.execute(select(*table.primary_key).where(table.c[column] == old)).all():
            this_row = [part == value for part, value in zip(table.primary_key, key, strict=True)]
            try:
                with connection.begin_nested():
                    connection.execute(moving.where(*this_row))
            except IntegrityError:
                connection.execute(delete(table).where(*this_row))


def _unite_settings(connection: Connection, repository_id: int, *, into: int) -> None:
    """Give `into` what was chosen for either. Of any setting not named here, its own stays if it has one."""
    configs.unite(connection, repository_id, into=into)
    confirmed_recipients.forget(connection, repository_id)
    for name in ("declined-label-names", "suggest-only", "suggest-only-resets", "label-model", "brake"):
        own, other = (stored_settings.get(connection, name, each) for each in (into, repository_id))
        if own is None or not other:
            continue
        if name == "label-model":
            united = other if other["pinned_by"] and not own["pinned_by"] else own
        else:
            united = sorted({*own, *other}) if isinstance(own, list) else other | own
        stored_settings.put(connection, name, united, into)
