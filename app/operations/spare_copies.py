"""Make the database let go of rows that have been deleted or overwritten."""

import sqlite3
import time
from contextlib import closing
from itertools import chain, repeat

from sqlalchemy import func, select

from app.store.database import Store, StoreError

_MERGE_PAGES = 500
_CHECKPOINT_TRIES = 5
_CHECKPOINT_SECONDS = 1.0
"""A checkpoint that waits for a reader keeps writers out, so it waits only briefly each time."""


class Busy(StoreError):
    """A reader still needs the old pages."""


def drop(store: Store) -> None:
    """Raises `Busy`."""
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
