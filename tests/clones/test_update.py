"""How entries are stored, and whom that wakes."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update as sql_update

from app.bot import configuration
from app.cli.session import ACTOR
from app.clones import queries, update
from app.config import Tests
from app.events import Opened, Repo
from app.flakes.ci_results import repository_named
from app.operations import export, forgetting
from app.store import candidates, dirty, merging, register_stamps
from app.store.tables.clones import file_entries, former_keys
from tests.clones.clones import REPO, entries, python_tests, removed, renamed, scanned, under
from tests.harness import Box

A, B = "tests/test_a.py", "tests/test_b.py"


@pytest.fixture
def moved(project):
    project.commit({A: python_tests("bind", "close")})
    project.commit({A: None, B: python_tests("bind", "close")})
    return project


def state(box):
    repository = repository_named(box.context, REPO)
    with box.store.read() as connection:
        return dirty.count(connection), register_stamps.stamp(connection, repository.id)


def test_a_scan_that_finds_nothing_new_wakes_no_one(box, moved):
    scanned(box, moved)
    before = state(box)
    moved.commit({"README.md": "A note\n"})
    scanned(box, moved)
    assert state(box) == before
    # Whoever changes a test's file is among its owners, but no thread need be read again for that.
    moved.commit({B: python_tests("bind", "close") + "# A note\n"})
    scanned(box, moved)
    assert state(box)[0] == 0 and state(box) != before
    moved.commit({B: python_tests("bind")})
    scanned(box, moved)
    assert state(box) != before


def test_only_threads_that_depend_on_a_changed_name_are_read_again(box, moved):
    box.take(*(Opened(repo=Repo(REPO), number=n, source="export", title="A title") for n in (1, 2, 3)))
    scanned(box, moved)
    box.work()
    repository = repository_named(box.context, REPO)
    with box.store.write() as connection:
        candidates.put(connection, repository.id, {1: ["test_bind"], 2: ["test_close"], 3: ["test_listen"]})
    moved.commit({B: python_tests("bind", "listen")})
    scanned(box, moved)
    with box.store.read() as connection:
        assert dirty.oldest(connection, repository.id, 10) == {2, 3}


def test_new_globs_hold_at_once_and_have_every_thread_read_again(box, moved):
    box.take(Opened(repo=Repo(REPO), number=1, source="export", title="A title"))
    scanned(box, moved)
    box.work()
    _, stamp = state(box)
    ignoring = {"tests": Tests(ignore=["test_b.py"])}
    repository = repository_named(box.context, REPO)
    configuration.change_settings(box.context, repository, lambda old: old.model_copy(update=ignoring), ACTOR)
    assert [entry.is_test for entry in under(box, "test_bind")] == [False]
    assert state(box)[0] == 1
    assert state(box)[1] != stamp


def test_keys_can_be_derived_again(box, moved):
    scanned(box, moved)
    repository = repository_named(box.context, REPO)
    with box.store.write() as connection:
        for table in (file_entries, former_keys):
            connection.execute(sql_update(table).values(key="of another release"))
        update.rekey(connection, repository.id)
    assert [entry.name for name in (A, B) for entry in under(box, name)] == [B, B]


def test_entries_are_exported_and_forgotten_with_their_repository(box, moved, new_database):
    scan = scanned(box, moved).scan
    export.write(box.store.url, written := io.BytesIO())
    with Box(new_database()) as other:
        export.load(other.store, [written.getvalue()])
        assert under(other, A) == under(box, A) != []
        with other.store.read() as connection:
            assert queries.last_scan(connection, 1).commit == scan.commit
    forgetting.forget_repository(box.context, repository_named(box.context, REPO))
    assert box.tables_that_hold("test_a") == set()


def test_two_repositories_that_become_one_have_each_entry_once(box, moved):
    scanned(box, moved)
    own, other = (repository_named(box.context, name) for name in (REPO, "example-org/gadgets"))
    before = entries(box)
    with box.store.write() as connection:
        update._Batch(other.id, {}, list(before.values())).write(connection)
        merging.absorb(connection, other.id, into=own.id)
    assert len(under(box, "test_bind")) == 1
    scanned(box, moved)
    assert entries(box) == before


@pytest.mark.parametrize("batches", range(1, 6))
@pytest.mark.parametrize("fault", [KeyboardInterrupt, update.Overtaken])
def test_a_scan_that_is_stopped_or_overtaken_ends_as_if_it_were_not(
    quick_box, project, monkeypatch, batches, fault
):
    project.commit({A: python_tests("bind", "close")})
    scanned(quick_box, project.clone("first", "--depth=1"))
    project.commit({A: None, B: python_tests("bind", "close")})
    second, write, calls = project.clone("second", "--depth=1"), update._Batch.write, []

    def failing(batch, connection):
        calls.append(batch)
        if len(calls) == batches + 1:
            raise fault
        write(batch, connection)

    monkeypatch.setattr(update, "_ROWS_AT_ONCE", 1)
    monkeypatch.setattr(update._Batch, "write", failing)
    if fault is KeyboardInterrupt:
        with pytest.raises(KeyboardInterrupt):
            scanned(quick_box, second)
    scanned(quick_box, second)
    assert renamed(quick_box) == {f"{A}{own}": f"{B}{own}" for own in ("", "::test_bind", "::test_close")}
    assert removed(quick_box) == {}


def test_a_later_turn_ends_an_earlier_one(box, moved):
    scan = scanned(box, moved).scan
    repository = repository_named(box.context, REPO)
    earlier, _ = (update.Turn(box.context, repository.id) for _ in range(2))
    with pytest.raises(update.Overtaken):
        earlier.save([], scan)
    assert B in entries(box)


def test_scans_at_the_same_time_all_end_and_store_each_entry_once(box, moved, monkeypatch):
    monkeypatch.setattr(update, "_ROWS_AT_ONCE", 1)
    repository_named(box.context, REPO)
    with ThreadPoolExecutor(3) as pool:
        assert all(outcome.is_stored for outcome in pool.map(lambda _: scanned(box, moved), range(3)))
    assert sorted(entries(box)) == [B, f"{B}::test_bind", f"{B}::test_close"]
