"""Open a store, and bring its schema up to this release's."""

import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, Connection, inspect
from sqlalchemy.exc import DBAPIError

from app.redaction import redact
from app.store import queue
from app.store.database import Store, StoreError, advisory_lock

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the migrations inside the package; a checkout has them beside it.
MIGRATIONS = next(path for path in (_PACKAGE / "migrations", _PACKAGE.parent / "migrations") if path.is_dir())


def revisions() -> list[str]:
    """This release's schema revisions, oldest first. Read from file names, since Alembic is slow to load."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def open_store(url: URL, *, create: bool = True) -> Store:
    """The store at `url`, migrated as needed. Raises `StoreError`."""
    store, path = Store(url), Path(url.database or "")
    try:
        if store.is_sqlite and create:
            _create_private_file(path)
        revision = None
        if not store.is_sqlite or path.exists():
            with store.read() as connection:
                revision = _revision(connection)
        if revision is None and not create:
            store.close()
            raise StoreError(
                f"there is no store at {place(url)}. Check TRIAGEBOX_DATA_DIR and TRIAGEBOX_DATABASE_URL; "
                "`.env` is read only from the current folder"
            )
        if revision != revisions()[-1]:
            _migrate(store)
    except (DBAPIError, OSError, sqlite3.Error) as error:
        store.close()
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        if store.is_sqlite:
            cause = _missing_right(path) or cause
        raise StoreError(redact(f"cannot open the store at {url.render_as_string()}: {cause}")) from error
    return store


def place(url: URL) -> str:
    """Where a store is, without any credential."""
    return f"{url.database}" if url.drivername == "sqlite" else f"{url.host or 'local'}/{url.database}"


def is_read_only(path: Path) -> bool:
    """Whether an SQLite file or its folder may not be written to. Even a reader writes beside the file."""
    return not all(os.access(each, os.W_OK) for each in (path, path.parent))


def _missing_right(path: Path) -> str | None:
    """SQLite says only that it is unable to open the file."""
    if not os.access(path, os.F_OK):
        return None
    if not os.access(path, os.R_OK):
        return "this user may not read it"
    if is_read_only(path):
        return "it or its folder is read-only, and only `triagebox export` works without writing there"
    return None


def is_current(connection: Connection) -> bool:
    """Whether the store has this release's schema. Raises `StoreError` if it has a later one's."""
    return _revision(connection) == revisions()[-1]


def _create_private_file(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    if not path.exists():
        path.touch(mode=0o600)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision and revision not in revisions():
        raise StoreError(f"the store was written by a newer release (schema {revision}): upgrade Triagebox")
    return revision


def _migrate(store: Store) -> None:
    from alembic import command
    from alembic.config import Config

    if store.is_sqlite:
        _use_write_ahead_log(store)
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with store.migration() as connection:
        advisory_lock(connection, "migration")
        config.attributes["connection"] = connection
        queue.create_tables(store.url)
        command.upgrade(config, "head")


def _use_write_ahead_log(store: Store) -> None:
    # SQLite does not wait for this lock, and several processes may start on a new store at once.
    with closing(sqlite3.connect(store.url.database or "")) as connection:
        for tries_left in reversed(range(200)):
            try:
                connection.execute("PRAGMA journal_mode=WAL")
                return
            except sqlite3.OperationalError:
                if not tries_left:
                    raise
                time.sleep(0.05)
