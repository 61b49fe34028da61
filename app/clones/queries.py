"""What is known of a repository's tests from its files and commits."""

from collections.abc import Iterable
from typing import Any, get_args

from sqlalchemy import Connection, Row, select

from app.clones.rules.codeowners import Rule
from app.clones.rules.commits import Commit
from app.clones.rules.entries import Entry, FileEntry, Scan, Source
from app.clones.rules.releases import Apart, Release
from app.store import configs, stored_settings
from app.store.database import rows_in
from app.store.tables.clones import clone_commits, file_entries, former_keys
from app.store.tables.operations import repository_settings

OWNERS, RELEASE = "code-owners", "release-branch "
"""The names of stored settings. A branch's name follows the second."""

_ROWS = select(file_entries.c.id, *file_entries.c[Entry._fields])


def with_keys(connection: Connection, repository_id: int, keys: Iterable[str]) -> list[FileEntry]:
    """The entries, removed ones too, whose name or one of whose former names has one of `keys`."""
    keys = sorted(set(keys))
    own = _ROWS.where(file_entries.c.repository_id == repository_id)
    former = _ROWS.join(former_keys).where(former_keys.c.repository_id == repository_id)
    rows = [
        *rows_in(connection, own, file_entries.c.key, keys),
        *rows_in(connection, former, former_keys.c.key, keys),
    ]
    if not rows:
        return []
    configured = configs.load(connection, repository_id).tests
    # Two repositories that became one may both have had an entry.
    found = {(row.file, row.name): _entry(row) for row in sorted(rows, key=lambda row: row.id)}
    return [
        FileEntry(e.name, e.file, e.source, is_test, e.removed_at, e.removed_in, e.former_names)
        for _, e in sorted(found.items())
        if (is_test := e.counts_as_test(configured)) is not None
    ]


def every(connection: Connection, repository_id: int) -> dict[int, Entry]:
    """All of a repository's entries by their ids, the oldest first."""
    query = _ROWS.where(file_entries.c.repository_id == repository_id).order_by(file_entries.c.id)
    return {row.id: _entry(row) for row in connection.execute(query)}


def names_in(connection: Connection, repository_id: int, extension: str) -> list[str]:
    """The tests that stand in files of one kind now."""
    row = file_entries.c
    own = (
        row.repository_id == repository_id,
        row.removed_at.is_(None),
        row.is_test,
        row.file.endswith(extension),
    )
    return list(connection.scalars(select(row.name).where(*own)))


def _entry(row: Row[*tuple[Any, ...]]) -> Entry:
    return Entry._make((*row[1:-1], tuple(row[-1] or ())))


def last_scan(connection: Connection, repository_id: int, source: Source | None = None) -> Scan | None:
    """The latest scan that was finished, of one source or of either."""
    sources = [source] if source else get_args(Source)
    stored = (stored_settings.get(connection, f"scan-{each}", repository_id) for each in sources)
    return max((Scan(**each) for each in stored if each), key=lambda scan: scan.at, default=None)


def owner_rules(connection: Connection, repository_id: int) -> list[Rule]:
    stored = stored_settings.get(connection, OWNERS, repository_id) or ()
    return [Rule(line, pattern, tuple(owners)) for line, pattern, owners in stored]


def commits(connection: Connection, repository_id: int) -> list[Commit]:
    """The default branch's recent commits, the newest first."""
    row = clone_commits.c
    query = select(*row[Commit._fields]).where(row.repository_id == repository_id)
    return list(map(Commit._make, connection.execute(query.order_by(row.at.desc(), row.id))))


def release_names(connection: Connection, repository_id: int) -> set[str]:
    """The release branches that a clone has shown."""
    row = repository_settings.c
    query = select(row.name).where(row.repository_id == repository_id, row.name.startswith(RELEASE))
    return {name.removeprefix(RELEASE) for name in connection.scalars(query)}


def release(connection: Connection, repository_id: int, branch: str) -> Release | None:
    stored = stored_settings.get(connection, RELEASE + branch, repository_id)
    return Release(**stored | {"apart": list(map(Apart._make, stored["apart"]))}) if stored else None
