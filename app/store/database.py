"""Connections and transactions, the same on SQLite and PostgreSQL."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import orjson
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Engine,
    Row,
    Select,
    Table,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError

T = TypeVar("T")

SQLITE_FILE = "triagebox.db"
_BUSY_SECONDS = 60
_MAX_PARAMETERS = 2000


class StoreError(Exception):
    """The store cannot be opened or used. The message says why."""


def database_url(configured: str | None, data_dir: Path) -> URL:
    """The URL to connect to. Any spelling of PostgreSQL goes through psycopg 3."""
    if not configured:
        return URL.create("sqlite", database=str(data_dir.expanduser().absolute() / SQLITE_FILE))
    try:
        url = make_url(configured)
    except (ArgumentError, ValueError):
        raise StoreError(
            "TRIAGEBOX_DATABASE_URL is not a URL such as postgresql://user:password@host/name"
        ) from None
    backend = url.drivername.partition("+")[0]
    if backend in ("postgres", "postgresql"):
        if url.password and "@" in f"{url.host}{url.database}":  # The password's end was read as the host.
            raise StoreError("in the password in TRIAGEBOX_DATABASE_URL, write @ as %40")
        return url.set(drivername="postgresql+psycopg")
    if backend != "sqlite" or url.database in (None, "", ":memory:"):
        raise StoreError("TRIAGEBOX_DATABASE_URL must name a PostgreSQL database or an SQLite file")
    return url.set(drivername="sqlite")


class Store:
    """A database. Use `schema.open_store` to get one that is migrated."""

    def __init__(self, url: URL) -> None:
        self.url = url
        self.is_sqlite = url.drivername == "sqlite"
        self.engine = create_engine(
            url,
            connect_args={"timeout": _BUSY_SECONDS} if self.is_sqlite else {"connect_timeout": 10},
            pool_pre_ping=not self.is_sqlite,
            max_overflow=40,
            hide_parameters=True,
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=_from_json,
        )
        if self.is_sqlite:
            _configure_sqlite(self.engine)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that only reads, and so waits for no one."""
        with self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that commits at its end. On SQLite it holds the one write lock from its start."""
        with self.engine.connect() as connection, connection.execution_options(writes=True).begin():
            yield connection

    @contextmanager
    def migration(self) -> Iterator[Connection]:
        """A writing transaction in which tables may be rebuilt. Raises `StoreError` if it orphans a row.

        SQLite alters a table by copying and dropping it, and with foreign keys on, the drop would delete
        every row that refers to it. So they are off, and are checked at the end.
        """
        with self.engine.connect() as connection:
            if self.is_sqlite:
                # Outside the pool, so that no other work gets this connection.
                connection.detach()
                connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
            with connection.execution_options(writes=True).begin():
                yield connection
                orphan = self.is_sqlite and connection.exec_driver_sql("PRAGMA foreign_key_check").first()
                if orphan:
                    raise StoreError(
                        f"the migration would cut rows of {orphan.table} off from {orphan.parent}, "
                        "so it was not made"
                    )

    def close(self) -> None:
        self.engine.dispose()


def _from_json(stored: str | bytes | float) -> Any:
    # SQLite turns the JSON text of a number into a number.
    return stored if isinstance(stored, int | float) else orjson.loads(stored)


def _configure_sqlite(engine: Engine) -> None:
    @event.listens_for(engine, "connect")
    def _connect(connection: Any, _: Any) -> None:
        connection.isolation_level = None
        for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON", "cache_size=-32000"):
            connection.execute(f"PRAGMA {pragma}")
        # Whoever commits at a checkpoint waits for it. This is every 32 MB, and not every 4.
        connection.execute("PRAGMA wal_autocheckpoint=8000")

    @event.listens_for(engine, "begin")
    def _begin(connection: Connection) -> None:
        # A reader that turns writer fails at once if another writer came between; one that starts so waits.
        connection.exec_driver_sql(
            "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
        )


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes an ON CONFLICT clause."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def put(connection: Connection, table: Table, **values: Any) -> None:
    """Insert a row, or set these columns of the row that has the same primary key."""
    changes = {name: value for name, value in values.items() if name not in table.primary_key.columns}
    adding = upsert(connection, table).values(values)
    connection.execute(adding.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes))


def advisory_lock(connection: Connection, name: str) -> None:
    """Let one writing transaction at a time hold `name`, until it ends. SQLite has only one anyway."""
    if connection.dialect.name != "sqlite":
        connection.execute(select(func.pg_advisory_xact_lock(func.hashtext(name))))


def chunks(items: Iterable[T], size: int = _MAX_PARAMETERS) -> Iterator[list[T]]:
    """`items` in lists, by default short enough for an IN clause."""
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def rows_in(
    connection: Connection, query: Select[*tuple[Any, ...]], column: ColumnElement[Any], values: Iterable[Any]
) -> Iterator[Row[*tuple[Any, ...]]]:
    """The rows of `query` whose `column` is one of `values`, however many. An order holds only by chunk."""
    for chunk in chunks(values):
        yield from connection.execute(query.where(column.in_(chunk))).all()
