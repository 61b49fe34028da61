"""An export is whole or it is absent, and what stops it or a restore is named."""

import gzip
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial

import pytest

from tests.examples import NAME, opened
from tests.harness import ROOT, Box, json_lines, run
from tests.operations.make_release_store import RELEASES


@pytest.fixture
def data(tmp_path):
    """The default store's folder, with one issue in it."""
    with Box(f"sqlite:///{tmp_path}/data/triagebox.db") as box:
        box.take(opened(1))
    return tmp_path / "data"


def process(folder, *arguments, max_file_bytes=resource.RLIM_INFINITY, input=None, **variables):
    """Run a command for which permissions hold, even as root, and whose temporary folder is `folder/tmp`."""
    (folder / "tmp").mkdir(exist_ok=True)
    bound = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    done = subprocess.run(
        [*bound, sys.executable, "-B", "-m", "app", *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": str(ROOT), "TMPDIR": str(folder / "tmp"), **variables},
        preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes)),
        cwd=folder,
        input=input,
        capture_output=True,
    )
    done.stderr = done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    assert list((folder / "tmp").iterdir()) == []
    return done


def restored_numbers(export):
    target = {"TRIAGEBOX_DATABASE_URL": f"sqlite:///{export}.db"}
    assert run("import", export, env=target).exit_code == 0
    return [thread["number"] for thread in json_lines(run("list", "--json", env=target))]


@pytest.mark.parametrize(
    "command", [["export", "-"], ["purge"], ["rebuild"], ["forget", "--person", "a", "--yes"]]
)
def test_looking_after_a_store_that_is_not_there_makes_none(new_database, tmp_path, command):
    absent = {"TRIAGEBOX_DATABASE_URL": new_database(migrated=False)}
    for _ in range(2):
        failed = run(*command, env=absent)
        assert (failed.exit_code, failed.stdout, "there is no store at" in failed.stderr) == (2, "", True)
    assert list(tmp_path.iterdir()) == []


def test_a_mistyped_data_folder_is_named_and_gives_no_file(tmp_path):
    failed = run("export", tmp_path / "export", env={"TRIAGEBOX_DATA_DIR": str(tmp_path / "dtaa")})
    assert (failed.exit_code, f"no store at {tmp_path}/dtaa/triagebox.db" in failed.stderr) == (2, True)
    assert list(tmp_path.iterdir()) == []


def test_an_export_that_breaks_off_leaves_no_file(data, tmp_path, monkeypatch):
    def cut_short(source, target):
        target.write(source.read(20_000))
        raise OSError(28, "No space left on device")

    (tmp_path / "backups").mkdir()
    monkeypatch.setattr(shutil, "copyfileobj", cut_short)
    failed = run("export", tmp_path / "backups" / "export")
    assert (failed.exit_code, "backups/export: No space left" in failed.stderr) == (2, True)
    assert list((tmp_path / "backups").iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize("room", [40_000, 400_000])
def test_a_full_temporary_folder_is_named(data, tmp_path, room):
    run("export", tmp_path / "good")
    empty = str(tmp_path / "empty")
    run("migrate", env={"TRIAGEBOX_DATA_DIR": empty})
    for failed in (
        process(tmp_path, "export", "export", max_file_bytes=room),
        process(tmp_path, "import", "good", max_file_bytes=room, TRIAGEBOX_DATA_DIR=empty),
    ):
        assert failed.returncode != 0
        assert (
            f"the temporary folder {tmp_path}/tmp" in failed.stderr and "database failed" not in failed.stderr
        )
    assert not (tmp_path / "export").exists()


def make_read_only(folder):
    for path in (*folder.iterdir(), folder):
        path.chmod(0o500 if path.is_dir() else 0o400)


@pytest.mark.slow
@pytest.mark.parametrize("left", ["closed", "in use", "with its log", "with its log and the log's index"])
def test_a_read_only_folder_is_exported_whole(data, tmp_path, left):
    folder = data
    with Box(f"sqlite:///{data}/triagebox.db") as box:
        box.take(opened(2))
        if left == "closed":
            box.close()
        elif left != "in use":
            ignored = shutil.ignore_patterns("*-shm") if left == "with its log" else None
            folder = shutil.copytree(data, tmp_path / "crashed", ignore=ignored)
        make_read_only(folder)
        done = process(tmp_path, "export", "export", TRIAGEBOX_DATA_DIR=str(folder))
    assert done.returncode == 0, done.stderr
    assert restored_numbers(tmp_path / "export") == [1, 2]


@pytest.mark.slow
def test_a_read_only_store_of_an_earlier_release_is_exported_and_left_as_it_is(tmp_path):
    released = gzip.decompress((RELEASES / "0.1.0" / "store.db.gz").read_bytes())
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "triagebox.db").write_bytes(released)
    make_read_only(tmp_path / "data")
    assert process(tmp_path, "export", "export").returncode == 0
    assert (tmp_path / "data" / "triagebox.db").read_bytes() == released
    with closing(sqlite3.connect(tmp_path / "export")) as exported:
        assert exported.execute("SELECT count(*) FROM texts").fetchone()[0] > 100


@pytest.mark.slow
def test_other_commands_say_that_the_folder_is_read_only(data, tmp_path):
    make_read_only(data)
    failed = process(tmp_path, "list")
    assert (failed.returncode, "its folder is read-only" in failed.stderr) == (2, True)


@pytest.mark.slow
def test_a_gzipped_export_is_restored_from_a_file_and_from_a_pipe(data, tmp_path):
    packed = gzip.compress(process(tmp_path, "export").stdout)
    (tmp_path / "export.gz").write_bytes(packed)
    assert restored_numbers(tmp_path / "export.gz") == [1]
    piped = {"TRIAGEBOX_DATA_DIR": str(tmp_path / "piped")}
    assert process(tmp_path, "import", "-", input=packed, **piped).returncode == 0
    assert run("show", f"{NAME}#1", env=piped).exit_code == 0


def test_a_gzipped_export_that_is_cut_short_restores_nothing(data, tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(run("export").stdout_bytes)[:-100])
    empty = {"TRIAGEBOX_DATA_DIR": str(tmp_path / "empty")}
    failed = run("import", tmp_path / "cut.gz", env=empty)
    assert (failed.exit_code, "nothing was restored" in failed.stderr) == (1, True)
    assert run("list", "--json", env=empty).stdout == ""


def test_a_store_that_another_command_made_by_a_typo_is_not_exported(tmp_path):
    assert run("token").exit_code == 0
    result = run("export", tmp_path / "export")
    assert (result.exit_code, "is empty" in result.stderr, (tmp_path / "export").exists()) == (2, True, False)
