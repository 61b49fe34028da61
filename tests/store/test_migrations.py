"""No migration loses or alters what a release stored, unless it is listed here with its reason."""

import gzip
import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, insert, select

from app.store import schema
from app.store.database import Store, StoreError, database_url
from app.store.tables import metadata
from tests.operations.make_release_store import RELEASES

MAY_CHANGE = {
    # Only marks of work to do.
    "0010": {"dirty_threads", "threads.awaits_purge", "threads.has_tombstone"},
    # What was owed moves to `tasks`: see tests/worker/test_released_work.py.
    "0011": {"errands", "github_tasks", "job_runs", "mail_sources.due_at", "digest_mails.due_at"}
    | {"uploads.attempts", "uploads.leased_until"}
    | {"replays.requested_at", "replays.leased_until", "replays.progress", "replays.error"},
    # One row for each attempt, judged again: see tests/flakes/test_released_results.py.
    "0013": {
        "ci_results",
        "ci_uploads.outage",
        "ci_failures.flaked",
        "ci_builds.commit",
        "ci_builds.mainline",
    },
}
"""For a revision, the tables and the `table.column`s whose values it is meant to change."""

DROPPED = ("errands", "github_tasks", "job_runs")

each_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda path: path.name)

REBUILD_EVERY_TABLE = """
    for name in sorted(metadata.tables):
        with op.batch_alter_table(name, recreate="always") as batch:
            batch.add_column(sa.Column("example", sa.Text()))
"""


def connect(url):
    return closing(Store(database_url(url, None)))


def unpacked(release, folder):
    (folder / "released.db").write_bytes(gzip.decompress((release / "store.db.gz").read_bytes()))
    return f"sqlite:///{folder}/released.db"


def tables_of(connection):
    found = MetaData()
    found.reflect(connection, only=lambda name, _: name in (*metadata.tables, *DROPPED))
    return found.sorted_tables


def rows(store):
    with store.read() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).mappings().all()
            for table in tables_of(connection)
        }


def upgrade(connection, revision):
    config = Config()
    config.set_main_option("script_location", str(schema.MIGRATIONS))
    config.attributes["connection"] = connection
    command.upgrade(config, revision)


def fill(store, released):
    """Make `store` a copy of a released one. Returns its revision."""
    with released.read() as source, store.migration() as target:
        revision = source.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if store.is_sqlite:
            return revision
        upgrade(target, revision)
        held = rows(released)
        for table in tables_of(target):
            for column in table.c:
                column.type.none_as_null = True
            if held[table.name]:
                target.execute(insert(table), [dict(row) for row in held[table.name]])
    return revision


def changes(before, after):
    """The tables that gained or lost rows, and the columns that went or differ in some row."""
    found = {name for name in before if len(after.get(name, ())) != len(before[name])}
    return found | {
        f"{name}.{column}"
        for name in before.keys() - found
        for old, new in zip(before[name], after.get(name, ()), strict=True)
        for column in old
        if column not in new or new[column] != old[column]
    }


@pytest.fixture
def next_migration(tmp_path, monkeypatch):
    """A function that adds a migration with the given body."""
    folder = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    monkeypatch.setattr(schema, "MIGRATIONS", folder)

    def add(body):
        (folder / "versions" / "9000_example.py").write_text(
            "import sqlalchemy as sa\nfrom alembic import op\nfrom app.store.tables import metadata\n"
            f"revision, down_revision = '9000', {schema.revisions()[-1]!r}\ndef upgrade():{body}"
        )

    return add


@each_release
def test_each_migration_keeps_a_released_store_row_for_row(release, new_database, tmp_path):
    released_url, url = unpacked(release, tmp_path), new_database(migrated=False)
    with (
        connect(released_url) as released,
        connect(released_url if url.startswith("sqlite") else url) as store,
    ):
        start = fill(store, released)
        assert len(rows(store)["texts"]) > 100
        for revision in schema.revisions()[schema.revisions().index(start) + 1 :]:
            before = rows(store)
            with store.migration() as connection:
                upgrade(connection, revision)
            assert changes(before, rows(store)) <= MAY_CHANGE.get(revision, set()), revision


@each_release
def test_migrating_keeps_what_autogenerate_does_not_see(release, tmp_path):
    """Rebuilding a table drops its triggers and its AUTOINCREMENT, unless the migration puts them back."""

    def unseen():
        with closing(sqlite3.connect(tmp_path / "released.db")) as connection:
            kept = "type = 'trigger' OR sql LIKE '%AUTOINCREMENT%' OR sql LIKE 'CREATE INDEX % WHERE %'"
            return set(connection.execute(f"SELECT name FROM sqlite_master WHERE {kept}"))

    url = unpacked(release, tmp_path)
    before = unseen()
    schema.open_store(database_url(url, None)).close()
    assert {("search_added",), ("dirty_threads",), ("ix_summaries_ready",)} <= before <= unseen()


@each_release
def test_a_migration_that_rebuilds_every_table_loses_no_row(release, next_migration, tmp_path):
    url = database_url(unpacked(release, tmp_path), None)
    with closing(schema.open_store(url)) as store:
        before = rows(store)
    next_migration(REBUILD_EVERY_TABLE)
    with closing(schema.open_store(url)) as store:
        after = rows(store)
        with store.read() as connection:
            assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1
    assert "example" in after["events"][0]
    assert changes(before, after) == set()


@each_release
def test_a_migration_that_orphans_rows_is_not_made(release, next_migration, tmp_path):
    url = unpacked(release, tmp_path)
    with connect(url) as store:
        before = rows(store)
        next_migration(" op.execute('DELETE FROM events')")
        with pytest.raises(StoreError, match="off from events"):
            schema.open_store(store.url)
        assert rows(store) == before


def test_no_migration_runs_with_foreign_keys_on(tmp_path):
    refused = pytest.raises(RuntimeError, match="foreign keys")
    with connect(f"sqlite:///{tmp_path}/new.db") as store, store.write() as connection, refused:
        upgrade(connection, "head")
