"""Move a whole store, between databases of either kind.

An export is an SQLite store with the events and records but no projections. So the migrations that open
an old store open an old export too, and there is no second format to keep alive.
"""

import os
import shutil
import sqlite3
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from sqlalchemy import URL, Connection, delete, event, func, insert, select
from sqlalchemy.engine import ExceptionContext

from app.operations import purge
from app.pipeline import rebuild
from app.store import schema, stored_settings
from app.store.database import Store, StoreError, advisory_lock
from app.store.repositories import RepositoryIndex
from app.store.tables.base import of_kind
from app.store.tables.core import events, repositories
from app.store.tables.operations import deliveries

MAGIC = b"SQLite format 3\x00"

_EXPORT_ID = "export_id"
_ROWS_AT_ONCE = 500


def write(url: URL, output: IO[bytes]) -> int:
    """Write a store as it stands at one moment, while others go on using it. Returns its number of events.

    The copy is purged first. Raises `StoreError`, and `OSError` if `output` cannot be written.
    """
    with _temporary_folder() as folder:
        path = folder / "export.db"
        with _source(url, folder) as store, _temporary_store(path) as copy:
            with store.read() as source, copy.write() as target:
                if not store.is_sqlite:
                    source.execution_options(isolation_level="REPEATABLE READ")
                if _is_unused(source):
                    raise StoreError(
                        f"the store at {schema.place(url)} is empty. "
                        "Check TRIAGEBOX_DATA_DIR and TRIAGEBOX_DATABASE_URL"
                    )
                _copy(source, target)
                stored_settings.put(target, _EXPORT_ID, uuid.uuid4().hex)
            purge.erase_rows(copy)
            with copy.read() as purged:
                count = _count(purged)
        # Written afresh, so that no page holds what was purged, and nothing is left in a log beside it.
        with _naming_the_temporary_folder(), closing(sqlite3.connect(path)) as connection:
            connection.execute("VACUUM INTO ?", [str(folder / "whole.db")])
        with (folder / "whole.db").open("rb") as written:
            shutil.copyfileobj(written, output)
    return count


def load(store: Store, content: Iterable[bytes]) -> tuple[int, bool]:
    """Fill an empty store from an export, all or nothing, and leave its threads dirty. Raises `StoreError`.

    Returns the number of events, and whether they are new: the same export may be loaded again.
    """
    with _temporary_folder() as folder:
        # Migrations run on a copy, so that the export stays as it is.
        path = folder / "export.db"
        with _naming_the_temporary_folder(), path.open("wb") as copied:
            copied.writelines(content)
        _check(path)
        with _temporary_store(path) as copy, copy.read() as source, store.write() as target:
            export_id = stored_settings.get(source, _EXPORT_ID)
            if export_id is None:
                raise StoreError(
                    "this is a live store, which may be half written: use `triagebox export` on it"
                )
            advisory_lock(target, "repositories")
            if stored_settings.get(target, _EXPORT_ID) == export_id:
                return _count(source), False
            if any(target.scalar(select(table.c.id).limit(1)) for table in (repositories, deliveries)):
                raise StoreError("an export goes only into an empty store, and this one holds data")
            _copy(source, target)
            _continue_numbering(target)
            for repository in RepositoryIndex(target).by_id.values():
                rebuild.start_afresh(target, repository)
            return _count(source), True


@contextmanager
def _source(url: URL, folder: Path) -> Iterator[Store]:
    """The store to export. One that may not be written to is opened, and migrated, as a copy."""
    original, path = Path(url.database or ""), folder / "store.db"
    if url.drivername != "sqlite" or not (os.access(original, os.R_OK) and schema.is_read_only(original)):
        with closing(schema.open_store(url, create=False)) as store:
            yield store
        return
    with _naming_the_temporary_folder():
        _copy_files(original, path)
    with _temporary_store(path, create=False) as store:
        yield store


def _copy_files(original: Path, path: Path) -> None:
    if Path(f"{original}-shm").exists():
        # It may be in use, so SQLite must do the copying. Without this file it can open nothing here.
        with (
            closing(sqlite3.connect(f"{original.absolute().as_uri()}?mode=ro", uri=True)) as source,
            closing(sqlite3.connect(path)) as target,
        ):
            source.backup(target)
        return
    shutil.copyfile(original, path)
    if Path(f"{original}-wal").exists():
        shutil.copyfile(f"{original}-wal", f"{path}-wal")


def _no_room(cause: object) -> StoreError:
    return StoreError(
        f"cannot write to the temporary folder {tempfile.gettempdir()}: {cause}. "
        "Set TMPDIR to a folder with room for three times the store"
    )


@contextmanager
def _naming_the_temporary_folder() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        raise _no_room(getattr(error, "strerror", None) or error) from error


@contextmanager
def _temporary_folder() -> Iterator[Path]:
    try:
        made = tempfile.TemporaryDirectory(prefix="triagebox-")
    except OSError as error:
        raise StoreError(f"cannot make a temporary folder: {error.strerror}. Set TMPDIR") from error
    with made as folder:
        yield Path(folder)


@contextmanager
def _temporary_store(path: Path, *, create: bool = True) -> Iterator[Store]:
    """A store whose faults are told apart from those of the real one."""
    try:
        store = schema.open_store(URL.create("sqlite", database=str(path)), create=create)
    except StoreError as error:
        cause = getattr(error.__cause__, "orig", error.__cause__)
        if isinstance(cause, OSError | sqlite3.OperationalError):
            raise _no_room(cause) from error
        raise

    @event.listens_for(store.engine, "handle_error")
    def _name_the_folder(failure: ExceptionContext) -> None:
        if isinstance(failure.original_exception, sqlite3.OperationalError):
            raise _no_room(failure.original_exception)

    with closing(store):
        yield store


def _check(path: Path) -> None:
    # Opened so, SQLite writes nothing beside it, and a full disk cannot look like damage.
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as connection:
        try:
            is_whole = connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        except sqlite3.DatabaseError:
            is_whole = False
    if not is_whole:
        raise StoreError("the export is damaged or cut short")
    if not {"alembic_version", events.name} <= tables:
        raise StoreError("this SQLite file is not an export of Triagebox")


def _is_unused(connection: Connection) -> bool:
    """Any command makes a store where a mistyped setting points, and a worker adds its own rows."""
    used = (table for table in of_kind("record") if table.name not in ("store_settings", "tasks"))
    return all(connection.execute(select(table).limit(1)).first() is None for table in used)


def _count(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(events)) or 0


def _copy(source: Connection, target: Connection) -> None:
    kept = of_kind("events", "record")
    for table in reversed(kept):
        target.execute(delete(table))
    for table in kept:
        query = select(table).order_by(*table.primary_key).execution_options(yield_per=_ROWS_AT_ONCE)
        for rows in source.execute(query).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])


def _continue_numbering(connection: Connection) -> None:
    """PostgreSQL's sequences know nothing of rows that came with their ids."""
    if connection.dialect.name == "sqlite":
        return
    for table in of_kind("events", "record"):
        if (column := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, column.name)
            connection.execute(select(func.setval(sequence, func.coalesce(func.max(column), 0) + 1, False)))
