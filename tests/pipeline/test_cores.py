"""Several processes that share a backlog end where one does."""

import json
import os
import random
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from app.pipeline import backlog, cores, intake, refresh
from app.store import dirty
from tests.examples import DAY, NAME, closed, comment, merged, opened, pull
from tests.harness import Box, eventually, start

WORDS = ["export", "crashes", "header", "row", "empty", "login", "page", "slow", "upgrade", "config", "stops"]


def project(size):
    """Threads that bear on others in other batches: as duplicates, fixes, and by teaching a test's name."""
    dice = random.Random(0)
    for n in range(1, size, 3):
        title, name, later = " ".join(dice.sample(WORDS, 5)), f"check_{n % 7}_out", n * DAY
        log = f"```\nFAILED tests/a.py::{name} - OSError: no room\n```" if n > size - 20 else ""
        yield opened(n, later, title, log)
        yield opened(n + 1, later + 1, f"{name} is flaky", title)
        yield pull(n + 2, later + 2, body=f"Fixes #{dice.randrange(1, size, 3)}")
        yield merged(n + 2, size * DAY)
        yield comment(n + 1, later + 5, f"Duplicate of #{dice.randrange(2, size, 3)}")
        yield closed(n, size * DAY)


@pytest.fixture
def shared(monkeypatch):
    """The number of threads that other processes did, at each stage."""
    done, share = [], cores.share

    def counting(context, processes, work, batches, progress):
        done.append(0)
        share(context, processes, work, batches, lambda count: done.append(done.pop() + count))

    monkeypatch.setattr(cores, "share", counting)
    monkeypatch.setattr(cores, "_THREADS_EACH", 20)
    monkeypatch.setattr(refresh, "BATCH", 10)
    monkeypatch.setattr("app.duplicates.update.BATCH", 10)
    return done


def test_two_processes_conclude_what_one_does(new_database, shared):
    with Box(new_database(), cores=1) as one, Box(new_database(), cores=2) as two:
        one.take(*project(90))
        assert shared == []
        two.take(*project(90))
        assert shared == [90, 60]
        assert two.everything() == one.everything()


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def test_what_a_dead_process_leaves_is_done_all_the_same(tmp_path, shared, monkeypatch, caplog):
    share = cores.share
    monkeypatch.setattr(cores, "share", lambda context, count, _, *rest: share(context, count, die, *rest))
    with Box(f"sqlite:///{tmp_path}/store.db", cores=2) as box:
        intake.take(box.store, list(project(60)))
        backlog.catch_up(box.context)
        with box.store.read() as connection:
            assert (dirty.count(connection), len(box.list()), shared) == (0, 60, [0, 0])
    assert "going on with one" in caplog.text


def test_no_module_of_the_current_folder_is_run(tmp_path, shared, monkeypatch):
    (checkout := tmp_path / "checkout").mkdir()
    (checkout / "signal.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(checkout)
    monkeypatch.setattr("sys.path", list(filter(None, sys.path)))  # As the installed command has it.
    with Box(f"sqlite:///{tmp_path}/store.db", cores=2) as box:
        box.take(*project(60))
    assert (shared, (checkout / "ran").exists()) == ([60, 40], False)


def test_a_few_threads_start_no_process(quick_box):
    assert cores.worth_using(quick_box.context, 999) == 1


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_no_process_outlives_the_command(tmp_path, how):
    rows = ({"repo": NAME, "number": n, "title": " ".join(WORDS[n % 9 :])} for n in range(1, 5000))
    (tmp_path / "issues.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def lives(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    with start("import", "issues.jsonl", cwd=tmp_path, stderr=subprocess.PIPE, cores=2) as command:
        parent = psutil.Process(command.pid)
        eventually(lambda: sum("spawn_main" in str(each.cmdline()) for each in parent.children()) == 2)
        children = parent.children()
        # A terminal sends Ctrl-C to every process.
        for process in [parent, *(children if how == signal.SIGINT else [])]:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(how)
        assert command.wait(60) != 0
        assert "Traceback" not in command.stderr.read()
    assert eventually(lambda: not any(map(lives, children)))
