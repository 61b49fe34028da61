"""Store what a scan found, and have the threads that may name it resolved again."""

import hashlib
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, astuple
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from app import tasks
from app.clones import queries
from app.clones.commits import MAX_COMMITS
from app.clones.rules.codeowners import Rule
from app.clones.rules.commits import Commit
from app.clones.rules.entries import Entry, Scan, key_of
from app.clones.rules.releases import Release
from app.config import Tests
from app.context import Context
from app.store import candidates, forgotten, register_stamps, repositories, stored_settings
from app.store.database import StoreError, chunks, upsert
from app.store.tables.clones import clone_commits, file_entries, former_keys
from app.times import Time

TREE_TASK = "tree"

_TURN = "scan-turn"
_POLLS, _POLL_SECONDS = 600, 0.2
_ROWS_AT_ONCE = 2000
_BY_ID = update(file_entries).where(file_entries.c.id == bindparam("row"))


class Overtaken(Exception):
    """Another scan of the repository has begun to store its result, or the repository is gone."""


@cache
def _code_version() -> bytes:
    return b"".join(map(Path.read_bytes, sorted(Path(__file__).with_name("rules").glob("*.py"))))


def rules_version(configured: Tests) -> str:
    """While this stays the same, the same files give the same entries."""
    return hashlib.sha256(_code_version() + repr(configured).encode()).hexdigest()[:16]


class Turn:
    """One scan's hold on a repository's entries, which it stores in many short transactions.

    A later turn ends an earlier one. It goes on from what that had stored.
    """

    def __init__(self, context: Context, repository_id: int) -> None:
        self._context, self._repository_id, self._token = context, repository_id, uuid.uuid4().hex
        with context.store.write() as connection:
            if not repositories.lock(connection, repository_id):
                raise StoreError("the repository was merged into another or forgotten meanwhile")
            stored_settings.put(connection, _TURN, self._token, repository_id)
        with context.store.read() as connection:
            self.stored = queries.every(connection, repository_id)

    def save(self, entries: Iterable[Entry], scan: Scan) -> None:
        """Make `entries` all that is stored. Raises `Overtaken`."""
        rows: dict[tuple[str, str], dict[int, Entry]] = defaultdict(dict)
        for row_id, entry in self.stored.items():
            rows[entry.file, entry.name][row_id] = entry
        ordered = sorted(entries, key=lambda entry: (entry.file, not entry.is_file))
        paired = [(rows.pop((entry.file, entry.name), {}), [entry]) for entry in ordered]
        # Rows go last, so that an interruption loses no name that a renamed test is about to take over.
        steps = [
            *((old, new) for old, new in paired if list(old.values()) != new),
            *((old, []) for old in rows.values()),
        ]
        for chunk in chunks(steps, _ROWS_AT_ONCE):
            old = {row_id: entry for own, _ in chunk for row_id, entry in own.items()}
            batch = _Batch(self._repository_id, old, [entry for _, new in chunk for entry in new])
            with self._writing() as connection:
                batch.write(connection)
        with self._writing() as connection:
            stored_settings.put(connection, f"scan-{scan.source}", asdict(scan), self._repository_id)
            stored_settings.remove(connection, [_TURN], self._repository_id)

    def save_owners(self, rules: Sequence[Rule]) -> None:
        """Keep the rules of CODEOWNERS. Like the next, it must come before `save`, which ends the turn."""
        with self._writing() as connection:
            if list(rules) != queries.owner_rules(connection, self._repository_id):
                stored_settings.put(
                    connection, queries.OWNERS, list(map(astuple, rules)), self._repository_id
                )
                register_stamps.restamp(connection, self._repository_id)

    def save_commits(self, found: Sequence[Commit], releases: Mapping[str, Release], *, is_all: bool) -> None:
        """Unless `is_all`, as from a shallow clone, they are added to what earlier scans found."""
        row, repository_id = clone_commits.c, self._repository_id
        own = row.repository_id == repository_id
        with self._writing() as connection:
            before = self._shown(connection)
            if is_all:
                connection.execute(delete(clone_commits).where(own))
            if found:
                rows: list[dict[str, Any]] = [
                    {"repository_id": repository_id, **each._asdict()} for each in found
                ]
                marks = forgotten.everyone(connection)
                for each in rows if marks else ():
                    if forgotten.mark((each["author"] or "").removeprefix("@")) in marks:
                        each["author"] = None
                connection.execute(upsert(connection, clone_commits).on_conflict_do_nothing(), rows)
            old = select(row.id).where(own).order_by(row.at.desc()).offset(MAX_COMMITS).correlate(None)
            connection.execute(delete(clone_commits).where(own, row.id.in_(old)))
            # Others stay, since a clone may have been made of one branch only.
            for name, release in releases.items():
                plain = asdict(release) | {"apart": [list(commit) for commit in release.apart]}
                stored_settings.put(connection, queries.RELEASE + name, plain, repository_id)
            if self._shown(connection) != before:
                register_stamps.restamp(connection, repository_id)

    def _shown(self, connection: Connection) -> object:
        """What the register's caches hold of commits and branches."""
        changes = [
            each for each in queries.commits(connection, self._repository_id) if each.files or each.pull
        ]
        return changes, queries.release_names(connection, self._repository_id)

    def wait_for_other(self) -> None:
        """Give the turn that ended this one some time, so that two scans do not end each other for ever."""
        for _ in range(_POLLS):
            with self._context.store.read() as connection:
                if stored_settings.get(connection, _TURN, self._repository_id) in (None, self._token):
                    return
            time.sleep(_POLL_SECONDS)

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self._context.store.write() as connection:
            repositories.lock(connection, self._repository_id)
            if stored_settings.get(connection, _TURN, self._repository_id) != self._token:
                raise Overtaken
            yield connection


class _Batch:
    """Names are parsed when it is made, so that no lock is held meanwhile."""

    def __init__(self, repository_id: int, old: Mapping[int, Entry], new: Sequence[Entry]) -> None:
        self._repository_id, self._old = repository_id, list(old)
        self._rows = [_row(repository_id, entry) for entry in new]
        changed = {_shown(entry) for entry in old.values()} ^ {_shown(entry) for entry in new}
        known = {row["name"]: row["key"] for row in self._rows}
        names = {name for entry in changed for name in (entry.name, entry.file, *entry.former_names)}
        self._keys = {known.get(name) or key_of(name) for name in names}

    def write(self, connection: Connection) -> None:
        for chunk in chunks(self._old):
            connection.execute(delete(file_entries).where(file_entries.c.id.in_(chunk)))
        if plain := [row for row in self._rows if not row["former_names"]]:
            connection.execute(insert(file_entries), plain)
        if renamed := [row for row in self._rows if row["former_names"]]:
            adding = insert(file_entries).returning(*file_entries.c["id", "key", "former_names"])
            _add_former_keys(connection, self._repository_id, connection.execute(adding, renamed).all())
        if self._keys:
            candidates.mark_threads(connection, self._repository_id, self._keys)
            register_stamps.restamp(connection, self._repository_id)


def _shown(entry: Entry) -> Entry:
    return entry._replace(digest=None)


def _row(repository_id: int, entry: Entry) -> dict[str, Any]:
    derived = {"key": key_of(entry.name), "former_names": entry.former_names or None}
    return {**entry._asdict(), **derived, "repository_id": repository_id}


def _add_former_keys(connection: Connection, repository_id: int, entries: Iterable[Sequence[Any]]) -> None:
    rows = [
        {"repository_id": repository_id, "entry_id": entry_id, "key": key}
        for entry_id, own, former_names in entries
        for key in sorted({*map(key_of, former_names)} - {own})
    ]
    if rows:
        connection.execute(insert(former_keys), rows)


def want_tree_again(connection: Connection, repository_id: int, now: Time, *, forget: bool) -> None:
    """If the tree is read at all, have it read even though it is as it was: its task loses its state."""
    if forget:
        stored_settings.remove(connection, ["scan-tree"], repository_id)
    if tasks.count(connection, reading := tasks.named(TREE_TASK, repository_id)):
        tasks.drop(connection, reading)
        tasks.add(connection, now, TREE_TASK, repository_id)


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
