"""Where Huey keeps its queue: in PostgreSQL beside the store, or in an SQLite file of its own."""

from pathlib import Path
from typing import Any

from sqlalchemy import URL


def open_queue(url: URL, name: str, *, create_tables: bool = False) -> Any:
    """One queue of the store at `url`."""
    from huey import PostgresHuey, SqliteHuey

    if url.drivername == "sqlite":
        # Tasks carry ids only and a sweep finds lost ones, so the file is disposable and need not be synced.
        path = Path(url.database or "")
        return SqliteHuey(
            f"triagebox-{name}",
            filename=str(path.with_name(f"{path.stem}-queue.db")),
            results=False,
            fsync=False,
        )
    dsn = url.set(drivername="postgresql").render_as_string(hide_password=False)
    return PostgresHuey(f"triagebox-{name}", dsn=dsn, results=False, create_tables=create_tables)


def create_tables(url: URL) -> None:
    """Create Huey's tables, in the migration step: two workers that both tried would collide."""
    if url.drivername != "sqlite":
        open_queue(url, "live", create_tables=True).storage.close()
