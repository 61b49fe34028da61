"""A burst of new issues, worked off by two workers, beside one.

Usage: python -m benchmarks.workers DATA

Only the lane that takes deliveries runs. How busy the workers and the machine were shows what limits them.
"""

import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from sqlalchemy import select

from app.context import Context
from app.deliveries import inbox
from app.evaluation.report import Table
from app.store.tables.operations import deliveries
from benchmarks import databases, filling, processes

FIRST, BURST = 200, 600


def work_off(context: Context, rows: list[dict[str, Any]], first: int, homes: int) -> float:
    with context.store.write() as connection:
        made = [filling.opened(1 + n % homes, n, row) for n, row in enumerate(rows, first)]
        inbox.add(connection, made, context.clock())
    start, pending = time.perf_counter(), select(deliveries.c.id).where(deliveries.c.status == "pending")
    while time.perf_counter() - start < 600:
        with context.store.read() as connection:
            if not connection.scalar(pending.limit(1)):
                return time.perf_counter() - start
        time.sleep(0.1)
    raise TimeoutError("the deliveries were not worked off")


def measure(rows: list[dict[str, Any]], workers: int, homes: int) -> tuple[float, float, float]:
    """Issues a second, and the percentages of the time in which a worker, and the machine, computed."""
    with TemporaryDirectory() as name, ExitStack() as running:
        context = databases.context(Path(name), embeddings="auto")
        running.callback(context.store.close)
        filling.fill(context, rows[:20], 1000, homes)
        databases.settle(context)
        command, pids = [*processes.TRIAGEBOX, "worker", "--lane", "live"], []
        for _ in range(workers):
            lane = running.enter_context(subprocess.Popen(command, env=processes.environment(Path(name))))
            running.callback(lane.terminate)
            pids.append(lane.pid)
        processes.until_idle(pids[-1])
        work_off(context, rows[:FIRST], 10_000, homes)  # Each loads its models.
        before, _ = sum(map(processes.cpu_seconds, pids)), psutil.cpu_percent()
        seconds = work_off(context, rows[FIRST:], 20_000, homes)
        busy = (sum(map(processes.cpu_seconds, pids)) - before) / workers / seconds
        return BURST / seconds, 100 * busy, psutil.cpu_percent()


def main(data: Path) -> None:
    rows, table = filling.issues(data, FIRST + BURST), []
    for homes in (1, 20):
        one, two = (measure(rows, workers, homes) for workers in (1, 2))
        table += [
            [homes, workers, f"{rate:.1f}", f"{rate / one[0]:.2f}", round(busy), round(machine)]
            for workers, (rate, busy, machine) in enumerate((one, two), 1)
        ]
    columns = ["Repositories", "Workers", "Issues a second", "Times one", "A worker busy, %", "Machine, %"]
    print(Table(f"{BURST} new issues at once", columns, table).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
