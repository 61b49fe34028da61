"""Remove the last traces of words that were taken back, from events, raw deliveries and the disk."""

import sqlite3
import time
from contextlib import closing, suppress
from datetime import timedelta
from itertools import chain, repeat

from sqlalchemy import ColumnElement, Update, delete, exists, func, or_, select, update

from app import tasks, times
from app.context import Context
from app.flakes import ci_traces
from app.lifecycle import erasure
from app.operations import unfinished_deliveries
from app.pipeline import erasing, refresh
from app.store import repositories
from app.store.database import Store, StoreError, chunks
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables import operations
from app.store.tables.core import events, threads

_THREADS_AT_ONCE = 500
_KEEP_TASKS = timedelta(days=31)
"""A workflow run can be started again for 30 days, and its task remembers what was read of it."""
_LASTING_TASKS = ("sync", "redelivery", "command")
"""These remember how far they have read, or that a comment's commands were carried out."""
_raw = operations.deliveries.c
_KEPT = _raw.status == "done", _raw.body.is_not(None)
_MERGE_PAGES = 500
_CHECKPOINT_TRIES = 5
_CHECKPOINT_SECONDS = 1.0
"""A checkpoint that waits for a reader keeps writers out, so it waits only briefly each time."""


def purge(context: Context) -> int:
    """Purge, and drop old deliveries, tasks and stack traces.

    Returns how many deliveries went or were emptied. Raises `Busy`.
    """
    before = context.clock() - timedelta(days=context.settings.delivery_retention_days)
    # Failed ones wait for a person.
    old = select(_raw.id).where(_raw.status == "done", _raw.received_at < times.from_datetime(before))
    dropped, dropping = 0, delete(operations.deliveries).where(_raw.id.in_(old.limit(1000)))
    while True:
        with context.store.write() as connection:
            if not (count := connection.execute(dropping).rowcount):
                break
        dropped += count
    with context.store.write() as connection:
        long_ago = times.shifted(context.now(), -_KEEP_TASKS)
        ended = tasks.c.due_at.is_(None), ~tasks.c.is_set_aside, tasks.c.ran_at < long_ago
        tasks.drop(connection, tasks.c.kind.not_in(_LASTING_TASKS), *ended)
    ci_traces.expire(context)
    emptied = erase_rows(context.store)
    # The search index and the conclusions hold words too.
    with suppress(refresh.SetAside):
        refresh.refresh_all(context)
    drop_spare_copies(context.store)
    return dropped + emptied


def erase_rows(store: Store) -> int:
    """Erase what was taken back from events and raw deliveries. Returns the deliveries that lost text."""
    unfinished_deliveries.take_withdrawals(store)
    has_raw = exists().where(_raw.thread_id == threads.c.id, *_KEPT)
    with store.read() as connection:
        known = list(RepositoryIndex(connection).by_id.values())
    emptied = 0
    for repository in known:
        own = threads.c.repository_id == repository.id, or_(threads.c.awaits_purge, has_raw)
        with store.read() as connection:
            waiting = connection.scalars(select(threads.c.id).where(*own).order_by(threads.c.id)).all()
        emptied += sum(_erase_threads(store, repository, some) for some in chunks(waiting, _THREADS_AT_ONCE))
    with store.write() as connection:
        # Kinds that say nothing to us, such as `sub_issues`, hold words of threads that nothing ties them to.
        unread = _raw.thread_id.is_(None), _raw.name.contains("issue") | _raw.name.startswith("pull")
        emptied += connection.execute(_emptying(*unread)).rowcount
    return emptied + unfinished_deliveries.blank_erased_words(store)


def _erase_threads(store: Store, repository: Repository, thread_ids: list[int]) -> int:
    # Reading takes far longer than erasing, so the few threads with work are found without the lock.
    with store.read() as connection:
        seen = connection.scalar(select(func.max(events.c.id)).where(events.c.thread_id.in_(thread_ids))) or 0
        loaded = erasing.load(connection, repository, thread_ids)
    owing = [thread_id for thread_id, own in loaded.items() if any(erasure.owed(own))]
    outdated = [thread_id for thread_id, own in loaded.items() if erasure.has_lost_words(own)]
    with store.write() as connection:
        if not repositories.lock(connection, repository.id):
            return 0
        # These are read again, since an upload with the edit may have been taken back.
        erasing.erase(connection, repository, owing)
        erasing.erase_left_behind(connection, thread_ids)
        has_news = exists().where(events.c.thread_id == threads.c.id, events.c.id > seen)
        connection.execute(
            update(threads).where(threads.c.id.in_(thread_ids), ~has_news).values(awaits_purge=False)
        )
        # A transfer's delivery holds the issue at both its places.
        buried = select(threads.c.id).where(threads.c.id.in_(thread_ids), threads.c.has_tombstone)
        return connection.execute(
            _emptying(_raw.thread_id.in_(outdated) | _raw.thread_id.in_(buried))
        ).rowcount


def _emptying(*conditions: ColumnElement[bool]) -> Update:
    return update(operations.deliveries).where(*_KEPT, *conditions).values(body=None)


class Busy(StoreError):
    """A reader still needs the old pages."""


def drop_spare_copies(store: Store) -> None:
    """Make the database let go of rows that have been deleted or overwritten. Raises `Busy`."""
    if store.is_sqlite:
        _merge_search_indexes(store)
        # `secure_delete` has zeroed the file's free space; the log still holds old pages.
        _empty_log(store.url.database or "")
    else:
        with store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM")


def _empty_log(path: str) -> None:
    with closing(sqlite3.connect(path, timeout=_CHECKPOINT_SECONDS)) as connection:
        for _ in range(_CHECKPOINT_TRIES):
            is_busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not is_busy:
                return
            time.sleep(_CHECKPOINT_SECONDS / 2)
    raise Busy(
        f"erased text is still in the files of {path}, because another process is busy with it, "
        "such as an export or a backup. Run `triagebox purge` when that has ended"
    )


def _merge_search_indexes(store: Store) -> None:
    """FTS5 only marks a deleted word, until it merges its segments. That is done in short transactions."""
    with store.read() as connection:
        found = connection.exec_driver_sql(
            "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL % fts5%'"
        )
        indexes = found.scalars().all()
    for index in indexes:
        # A negative count starts a merge of everything, and a positive one carries it on.
        for pages in chain([-_MERGE_PAGES], repeat(_MERGE_PAGES)):
            with store.write() as connection:
                before = connection.scalar(select(func.total_changes()))
                connection.exec_driver_sql(f"INSERT INTO {index}({index}, rank) VALUES ('merge', {pages})")
                if connection.execute(select(func.total_changes() - before)).scalar_one() < 2:
                    break
