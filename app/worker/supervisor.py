"""Keep a process running for each lane. As threads, busy lanes would starve each other and the server."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from app.worker.queues import LANES

_RESTART_SECONDS = 1.0
_GRACE_SECONDS = 15.0

log = logging.getLogger(__name__)


@contextmanager
def supervised_worker() -> Iterator[None]:
    """Run the lanes for as long as the block does. One that dies is started again."""
    stopping = threading.Event()
    watchers = [threading.Thread(target=_supervise, args=(lane, stopping), daemon=True) for lane in LANES]
    for watcher in watchers:
        watcher.start()
    try:
        yield
    finally:
        stopping.set()
        for watcher in watchers:
            watcher.join()


def _supervise(lane: str, stopping: threading.Event) -> None:
    # -P keeps a folder called `app` in the current directory from standing in for this package.
    command = [sys.executable, "-P", "-m", "app", "worker", "--lane", lane, "--until-stdin-closes"]
    while not stopping.is_set():
        # In a session of its own, Ctrl-C reaches only the server, which then stops the worker in good order.
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as worker:
            while worker.poll() is None and not stopping.wait(0.2):
                pass
            if worker.poll() is None:
                worker.terminate()
                try:
                    worker.wait(_GRACE_SECONDS)
                except subprocess.TimeoutExpired:
                    worker.kill()
            else:
                log.warning("the %s lane ended with status %s; starting it again", lane, worker.returncode)
        stopping.wait(_RESTART_SECONDS)


def wait_for_signal() -> None:
    """Return at SIGINT or SIGTERM."""
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda which, _: received.append(which))
    while not received:
        time.sleep(0.1)


def stop_when_stdin_closes() -> None:
    """End this process with its parent, even one that is killed: the pipe between them closes either way."""

    def watch() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
