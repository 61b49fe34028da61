"""Run the product, or a baseline, as a process, and measure it from outside."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import databases

SECRET, TOKEN = "example-secret", "example-token"
TRIAGEBOX = (sys.executable, "-m", "app")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: int


class Server(NamedTuple):
    port: int
    pid: int


def environment(data_dir: Path) -> dict[str, str]:
    """Ours, with a store of its own in place of the operator's settings."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("TRIAGEBOX_")}
    own = {"DATA_DIR": str(data_dir), "WEBHOOK_SECRET": SECRET, "API_TOKEN": TOKEN}
    own["DATABASE_URL"] = databases.url(data_dir)
    return clean | {f"TRIAGEBOX_{name}": value for name, value in own.items()}


def megabytes(pid: int) -> int:
    """The resident memory of a process and all below it. What they share counts for each."""
    total = 0
    with suppress(psutil.Error):
        for process in (parent := psutil.Process(pid), *parent.children(recursive=True)):
            total += process.memory_info().rss
    return total // 2**20


def cpu_seconds(pid: int) -> float:
    parent = psutil.Process(pid)
    return sum(sum(process.cpu_times()[:2]) for process in (parent, *parent.children(recursive=True)))


def until_idle(pid: int) -> float:
    """Wait until a process and those below it use little of a core, and return the seconds until then."""
    start, used = time.perf_counter(), cpu_seconds(pid)
    while (waited := time.perf_counter() - start) < 600:
        time.sleep(2)
        if -used + (used := cpu_seconds(pid)) < 0.4:
            return waited
    raise TimeoutError("it never came to rest")


def cost(command: Sequence[str | Path], data_dir: Path) -> Cost:
    """The time on the clock and the peak memory of a command, with the processes that it starts."""
    own, quiet, sampled = environment(data_dir), subprocess.DEVNULL, 0
    start = time.perf_counter()
    with (
        subprocess.Popen(command, env=own, stdout=quiet, stderr=quiet) as process,
        ThreadPoolExecutor() as pool,
    ):
        ending = pool.submit(os.wait4, process.pid, 0)
        while wait([ending], timeout=0.25).not_done:
            sampled = max(sampled, megabytes(process.pid))
    _, status, usage = ending.result()
    if status:
        raise RuntimeError(f"{command} failed")
    largest = usage.ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - start, max(sampled, largest))


@contextmanager
def server(command: Sequence[str | Path], data_dir: Path) -> Iterator[Server]:
    """Run a server that takes `--port`, from when it answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    started = [*command, "--port", str(port)]
    with subprocess.Popen(started, env=environment(data_dir), stdout=subprocess.DEVNULL) as process:
        try:
            while not _answers(port):
                if process.poll() is not None:
                    raise RuntimeError(f"{command} failed")
                time.sleep(0.1)
            yield Server(port, process.pid)
        finally:
            process.terminate()


def _answers(port: int) -> bool:
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
            connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
            return bool(connection.recv(1))
    except OSError:
        return False
