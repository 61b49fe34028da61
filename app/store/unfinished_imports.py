"""Imports that have begun and not ended. Only reading their files again can finish them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache

from sqlalchemy import Connection

from app.store import stored_settings
from app.store.database import Store, advisory_lock
from app.times import Time

_SETTING = "unfinished_imports"


def every(connection: Connection) -> dict[str, Time]:
    """What was being read, and since when."""
    return stored_settings.get(connection, _SETTING) or {}


def clear(connection: Connection) -> None:
    if every(connection):
        stored_settings.put(connection, _SETTING, {})


@contextmanager
def reading(store: Store, names: Iterable[str], now: Time) -> Iterator[Callable[[], None]]:
    """Gives a function to call before a part is stored. `names` are then unfinished till the block ends.

    An import that is stored in one transaction is never unfinished, and need not call it.
    """
    begun = dict.fromkeys(names, now)

    @cache
    def begin() -> None:
        with store.write() as connection:
            advisory_lock(connection, _SETTING)
            stored_settings.put(connection, _SETTING, every(connection) | begun)

    yield begin
    with store.read() as connection:
        if begun.keys().isdisjoint(every(connection)):
            return
    with store.write() as connection:
        advisory_lock(connection, _SETTING)
        left = {name: since for name, since in every(connection).items() if name not in begun}
        stored_settings.put(connection, _SETTING, left)


def described(connection: Connection) -> str | None:
    """One sentence on them, if there are any."""
    if not (found := every(connection)):
        return None
    name, since = min(found.items(), key=lambda item: item[::-1])
    more = f" and {len(found) - 1:,} more" if len(found) > 1 else ""
    return f"the import of {name}{more}, begun at {since}, has not ended, so the store may lack part of it"
