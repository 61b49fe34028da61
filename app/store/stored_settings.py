"""Settings kept in the store, for the whole of it or for one repository."""

import secrets
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, delete, select

from app.store import database
from app.store.database import Store, upsert
from app.store.tables.operations import repository_settings, store_settings


def get(connection: Connection, name: str, repository_id: int | None = None) -> Any:
    """The value of `name`, or None."""
    if repository_id is None:
        return connection.scalar(select(store_settings.c.value).where(store_settings.c.name == name))
    own = repository_settings.c
    return connection.scalar(select(own.value).where(own.repository_id == repository_id, own.name == name))


def put(connection: Connection, name: str, value: Any, repository_id: int | None = None) -> None:
    """Set `name` to a value that JSON can hold."""
    if repository_id is None:
        database.put(connection, store_settings, name=name, value=value)
    else:
        database.put(connection, repository_settings, repository_id=repository_id, name=name, value=value)


def remove(connection: Connection, names: Iterable[str], repository_id: int) -> None:
    own = repository_settings.c
    connection.execute(
        delete(repository_settings).where(own.repository_id == repository_id, own.name.in_(names))
    )


def generated_secret(store: Store, name: str, repository_id: int | None = None) -> str:
    """A random secret that is made on first use, and is then the same for every process."""
    with store.read() as connection:
        if secret := get(connection, name, repository_id):
            return str(secret)
    with store.write() as connection:
        if repository_id is None:
            made = upsert(connection, store_settings)
        else:
            made = upsert(connection, repository_settings).values(repository_id=repository_id)
        connection.execute(made.values(name=name, value=secrets.token_urlsafe(32)).on_conflict_do_nothing())
        return str(get(connection, name, repository_id))
