"""Fixtures that all tests share: clean settings, and a store on each of the two databases."""

import os
import shutil
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from sqlalchemy import make_url

from app.settings import Settings
from app.store import schema
from tests import postgres
from tests.harness import Box, Clock

pytest_plugins = ["tests.no_skips", "tests.shortcuts"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark each test by the fixtures that it uses, before `-m` selects."""
    for item in items:
        for fixture, mark in (("postgres_server", "postgresql"), ("chromium", "browser")):
            if fixture in item.fixturenames:
                item.add_marker(mark)
        if hasattr(item, "callspec") and item.callspec.params.get("new_database") == "postgresql":
            item.add_marker("postgresql")


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path):
    """No test sees the developer's settings or store."""
    for name in [name for name in os.environ if name.startswith("TRIAGEBOX_")]:
        monkeypatch.delenv(name)
    monkeypatch.setitem(Settings.model_config, "env_file", None)
    monkeypatch.setenv("TRIAGEBOX_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("TRIAGEBOX_EMBEDDINGS", "off")
    # A test that forgets its fake must not reach the real archive.
    monkeypatch.setenv("TRIAGEBOX_ARCHIVE_URL", "http://127.0.0.1:9")


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    """The file of a store that has just been migrated."""
    path = tmp_path_factory.mktemp("template") / "migrated.db"
    Box(f"sqlite:///{path}").close()
    return path


@pytest.fixture(autouse=True)
def _copied_template(request, monkeypatch, sqlite_template):
    """A new SQLite store is a copy of the template, unless the test is marked `migrates`."""
    migrate = schema._migrate

    def copy_or_migrate(store):
        if not store.is_sqlite or Path(store.url.database).stat().st_size:
            migrate(store)
        else:
            store.close()
            Path(store.url.database).write_bytes(sqlite_template.read_bytes())

    if not request.node.get_closest_marker("migrates"):
        monkeypatch.setattr(schema, "_migrate", copy_or_migrate)


@pytest.fixture(scope="session")
def chromium():
    """The path of the system's browser."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    return program


@pytest.fixture(scope="session")
def postgres_server():
    """A PostgreSQL server of our own, with a migrated template database."""
    if postgres.programs() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with postgres.Server() as server:
        server.execute("CREATE DATABASE migrated")
        Box(make_url(server.url).set(database="migrated").render_as_string()).close()
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def new_database(request, tmp_path):
    """A function that makes a database and returns its URL. A test that uses it runs on both databases."""
    if request.param == "sqlite":
        yield lambda migrated=True: f"sqlite:///{tmp_path}/test_{uuid.uuid4().hex}.db"
        return
    server, names = request.getfixturevalue("postgres_server"), []

    def make(migrated=True):
        name = f"test_{uuid.uuid4().hex}"
        server.execute(f"CREATE DATABASE {name} TEMPLATE {'migrated' if migrated else 'template0'}")
        names.append(name)
        return make_url(server.url).set(database=name).render_as_string()

    yield make
    # Files that have not reached the disk yet are much quicker to delete.
    for name in names:
        server.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


@pytest.fixture
def box(new_database):
    """An empty Triagebox, once on each database."""
    with Box(new_database(), Clock()) as made:
        yield made


@pytest.fixture
def quick_box(tmp_path):
    """An empty Triagebox on SQLite alone, for tests in which the database plays no part."""
    with Box(f"sqlite:///{tmp_path / 'quick.db'}", Clock()) as made:
        yield made
