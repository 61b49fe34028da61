"""Store what a scan found, and have the threads that may name it resolved again."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from app.clones.rules.entries import Entry, Scan, key_of
from app.store import candidates, register_stamps, stored_settings
from app.store.database import chunks
from app.store.tables.clones import file_entries, former_keys

_BY_ID = update(file_entries).where(file_entries.c.id == bindparam("row"))


def write(connection: Connection, repository_id: int, old: Mapping[int, Entry], new: Sequence[Entry]) -> None:
    """Replace the rows `old` by `new`. The caller holds the repository's lock."""
    for chunk in chunks(old):
        connection.execute(delete(file_entries).where(file_entries.c.id.in_(chunk)))
    rows = [_row(repository_id, entry) for entry in new]
    if plain := [row for row in rows if not row["former_names"]]:
        connection.execute(insert(file_entries), plain)
    if renamed := [row for row in rows if row["former_names"]]:
        adding = insert(file_entries).returning(file_entries.c.id, *file_entries.c["key", "former_names"])
        _add_former_keys(connection, repository_id, connection.execute(adding, renamed).tuples().all())
    changed = {_shown(entry) for entry in old.values()} ^ {_shown(entry) for entry in new}
    if changed:
        keys = {row["name"]: row["key"] for row in rows}
        names = {name for entry in changed for name in (entry.name, entry.file, *entry.former_names)}
        candidates.mark_threads(connection, repository_id, {keys.get(name) or key_of(name) for name in names})
        register_stamps.restamp(connection, repository_id)


def _shown(entry: Entry) -> Entry:
    return entry._replace(digest=None)


def _row(repository_id: int, entry: Entry) -> dict[str, Any]:
    derived = {"key": key_of(entry.name), "former_names": entry.former_names or None}
    return {**entry._asdict(), **derived, "repository_id": repository_id}


def _add_former_keys(
    connection: Connection, repository_id: int, entries: Iterable[tuple[int, str, Sequence[str]]]
) -> None:
    rows = [
        {"repository_id": repository_id, "entry_id": entry_id, "key": key}
        for entry_id, own, former_names in entries
        for key in sorted({*map(key_of, former_names)} - {own})
    ]
    if rows:
        connection.execute(insert(former_keys), rows)


def note_scan(connection: Connection, repository_id: int, scan: Scan) -> None:
    stored_settings.put(connection, f"scan-{scan.source}", asdict(scan), repository_id)


def rekey(connection: Connection, repository_id: int) -> None:
    """Derive every key again, as after a change to how names are parsed."""
    query = select(*file_entries.c["id", "key", "name", "former_names"])
    changed, renamed = [], []
    for row in connection.execute(query.where(file_entries.c.repository_id == repository_id)).all():
        if (key := key_of(row.name)) != row.key:
            changed.append({"row": row.id, "key": key})
        if row.former_names:
            renamed.append((row.id, key, row.former_names))
    if changed:
        connection.execute(_BY_ID, changed)
    connection.execute(delete(former_keys).where(former_keys.c.repository_id == repository_id))
    _add_former_keys(connection, repository_id, renamed)
