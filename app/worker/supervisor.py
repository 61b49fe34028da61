"""Keep a process running for each lane. As threads, busy lanes would starve each other and the server."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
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


@contextmanager
def until_signal() -> Iterator[None]:
    """End the block only after SIGINT or SIGTERM, even one that came while another's handler was in place."""
    received, sent = socket.socketpair()
    with received, sent:
        sent.setblocking(False)
        signal.set_wakeup_fd(sent.fileno())
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        try:
            yield
            received.recv(1)
        finally:
            signal.set_wakeup_fd(-1)


def stop_when_stdin_closes() -> None:
    """End this process with its parent, even one that is killed: the pipe between them closes either way."""

    def watch() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
