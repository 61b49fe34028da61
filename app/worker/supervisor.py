"""Keep a worker process running beside the server. As a thread, a busy worker would starve the intake."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_RESTART_SECONDS = 1.0
_GRACE_SECONDS = 15.0

log = logging.getLogger(__name__)


@contextmanager
def supervised_worker() -> Iterator[None]:
    """Run a worker for as long as the block does. It is restarted if it dies."""
    stopping = threading.Event()
    watcher = threading.Thread(target=_supervise, args=(stopping,), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()


def _supervise(stopping: threading.Event) -> None:
    # -P keeps a folder called `app` in the current directory from standing in for this package.
    command = [sys.executable, "-P", "-m", "app", "worker", "--until-stdin-closes"]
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
                log.warning("the worker ended with status %s; starting another", worker.returncode)
        stopping.wait(_RESTART_SECONDS)


def stop_when_stdin_closes() -> None:
    """End this process with its parent, even one that is killed: the pipe between them closes either way."""

    def watch() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
