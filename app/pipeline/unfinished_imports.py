"""Imports that have begun and not ended. Only reading their files again can finish them."""

from collections.abc import Iterable
from typing import TypedDict

from sqlalchemy import Connection

from app.events import Event
from app.store import stored_settings
from app.store.database import Store, advisory_lock
from app.store.repositories import RepositoryIndex
from app.times import Time

_SETTING = "unfinished_imports"


class _Import(TypedDict):
    since: Time
    repos: list[str]


def _every(connection: Connection) -> dict[str, _Import]:
    return stored_settings.get(connection, _SETTING) or {}


class Marker:
    """Marks the import of `names` as unfinished. One that is stored in a single batch needs no mark."""

    def __init__(self, store: Store, names: Iterable[str], now: Time) -> None:
        self._store, self._names, self._now = store, set(names), now
        self._repos: set[str] = set()

    def begin(self, batch: Iterable[Event]) -> None:
        """Call this before storing a part."""
        if new := {event.repo.name for event in batch} - self._repos:
            self._repos |= new
            mark = _Import(since=self._now, repos=sorted(self._repos))
            with self._store.write() as connection:
                advisory_lock(connection, _SETTING)
                marks = _every(connection) | dict.fromkeys(self._names, mark)
                stored_settings.put(connection, _SETTING, marks)

    def end(self) -> None:
        """Take off this import's mark, and that of an earlier try."""
        with self._store.write() as connection:
            advisory_lock(connection, _SETTING)
            if not self._names.isdisjoint(marks := _every(connection)):
                stored_settings.put(connection, _SETTING, {n: marks[n] for n in marks.keys() - self._names})


def clear(connection: Connection) -> None:
    if _every(connection):
        stored_settings.put(connection, _SETTING, {})


def affects(connection: Connection, repository_id: int) -> bool:
    """Whether one has stored a part of this repository."""
    names = {name for mark in _every(connection).values() for name in mark["repos"]}
    found = map(RepositoryIndex(connection).find, names) if names else ()
    return any(each and each.id == repository_id for each in found)


def described(connection: Connection) -> str | None:
    """One sentence on them, if there are any."""
    if not (found := _every(connection)):
        return None
    since, name = min((mark["since"], name) for name, mark in found.items())
    more = f" and {len(found) - 1:,} more" if len(found) > 1 else ""
    return f"the import of {name}{more}, begun at {since}, has not ended, so the store may lack part of it"
