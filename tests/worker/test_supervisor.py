"""`serve` replaces a worker that is killed, and its worker ends when `serve` is killed."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from pathlib import Path

import pytest

from app.worker.queues import LANES
from tests.examples import NAME, issue_json, payload
from tests.harness import ROOT, eventually, serving
from tests.survival.fleet import PATIENCE, kill

pytestmark = pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="follows processes as Linux does")


def children(parent):
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if f"\nPPid:\t{parent.pid}\n" in status.read_text():
                yield int(status.parent.name)


@contextmanager
def working_children(server, number):
    """Handles on the server's lanes, once one has processed a delivery. They are killed at the end."""
    assert server.send("issues", payload("opened", issue=issue_json(number))).status_code == 202
    eventually(lambda: server.client.get(f"/api/v1/repos/{NAME}/issues/{number}").is_success, PATIENCE)
    pids = eventually(lambda: len(found := list(children(server.process))) == len(LANES) and found, PATIENCE)
    # Unlike an id, a handle can never come to mean another process.
    handles = [os.pidfd_open(pid) for pid in pids]
    try:
        yield handles
    finally:
        for handle in handles:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(handle, signal.SIGKILL)
            os.close(handle)


@pytest.mark.slow
def test_a_killed_lane_is_replaced_and_none_outlives_a_killed_server(new_database, tmp_path):
    with serving(tmp_path, database_url=new_database()) as server:
        with working_children(server, 1):
            pass
        with working_children(server, 2) as handles:
            kill(server.process)
            assert all(wait([handle], PATIENCE) for handle in handles)


def test_a_signal_that_another_handler_took_while_the_lane_started_still_stops_it():
    script = (
        "import signal; from app.worker.supervisor import until_signal\n"
        "with until_signal():\n"
        "    signal.signal(signal.SIGTERM, lambda *_: print('taken'))\n"
        "    signal.raise_signal(signal.SIGTERM)"
    )
    ended = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, timeout=60
    )
    assert (ended.returncode, ended.stdout) == (0, "taken\n")
