import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.store import schema
from app.store.database import StoreError, database_url
from app.store.tables import metadata
from tests.harness import Box

pytestmark = pytest.mark.migrates


def test_the_migrations_give_exactly_the_tables(new_database):
    with Box(new_database(migrated=False)) as box, box.store.read() as connection:
        ours = {"include_name": lambda name, kind, _: kind != "table" or name in metadata.tables}
        assert compare_metadata(MigrationContext.configure(connection, opts=ours), metadata) == []


def test_a_store_of_a_newer_release_is_refused_untouched(box):
    with box.store.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreError, match="newer release"):
        Box(box.url)
    with box.store.read() as connection:
        assert connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == "9999"


def test_many_may_open_a_new_store_at_once(new_database):
    url = new_database(migrated=False)

    def open_it(_):
        with Box(url) as box:
            return box.context.api_token()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(open_it, range(4)))) == 1


def test_an_sqlite_store_is_private_to_its_owner(tmp_path):
    store = schema.open_store(database_url(None, tmp_path / "new"))
    store.close()
    assert stat.S_IMODE(Path(store.url.database).stat().st_mode) == 0o600


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "triagebox.db").write_text("my notes " * 100)
    with pytest.raises(StoreError, match=r"triagebox\.db: file is not a database"):
        schema.open_store(database_url(None, tmp_path))


@pytest.mark.parametrize("url", ["mysql://host/name", "nonsense", "sqlite://"])
def test_other_databases_are_refused(url):
    with pytest.raises(StoreError, match="TRIAGEBOX_DATABASE_URL"):
        database_url(url, Path())
