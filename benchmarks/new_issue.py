"""Time a new issue from its webhook to its labels and candidates, on a running `triagebox serve`.

Usage: python -m benchmarks.new_issue DATA [ISSUES]

The store is filled with copies of real issues, in one repository and then in 2,000. It is timed when idle,
and while the older half is ranked again. The baseline is the same run on 1,000 issues.
"""

import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from sqlalchemy import select, update

from app.context import Context
from app.duplicates.update import waiting
from app.evaluation.report import Table
from app.sources.webhooks import sign
from app.store.tables.core import threads
from app.store.tables.decisions import documents
from benchmarks import databases, filling, processes

SEEDS, TRIALS, FOUNDATION = 300, 40, 2000


def is_ranked(context: Context, home: int, number: int) -> bool:
    own = threads.c.repository_id == home, threads.c.tracker == "", threads.c.number == number
    with context.store.read() as connection:
        return bool(connection.scalar(select(documents.c.ranked).join(threads).where(*own)))


def left(context: Context) -> int:
    with context.store.read() as connection:
        return waiting(connection)


def measure(
    context: Context, server: processes.Server, rows: list[dict[str, Any]], first: int, homes: int
) -> list[int]:
    """The median and the 95th percentile in milliseconds, and the most memory of server and lanes."""
    spent, megabytes = [], 0
    with httpx.Client(base_url=f"http://127.0.0.1:{server.port}", trust_env=False, timeout=120) as client:
        for number, row in enumerate(rows, first):
            time.sleep(0.2 + number % 7 / 50)  # Out of step with a worker's looks at its queue.
            body = filling.opened(home := 1 + number * 37 % homes, number, row).body
            headers = {"X-GitHub-Event": "issues", "X-Hub-Signature-256": sign(processes.SECRET, body)}
            start = time.perf_counter()
            client.post("/webhooks/github", content=body, headers=headers).raise_for_status()
            while not is_ranked(context, home, number):
                if time.perf_counter() - start > 120:
                    raise TimeoutError(f"issue {number} was not ranked")
                time.sleep(0.01)
            spent.append(1000 * (time.perf_counter() - start))
            megabytes = max(megabytes, processes.megabytes(server.pid))
    p95 = statistics.quantiles(spent, n=20, method="inclusive")[-1]
    return [round(statistics.median(spent)), round(p95), megabytes]


def run(rows: list[dict[str, Any]], size: int, homes: int) -> list[list[Any]]:
    with TemporaryDirectory() as name:
        context = databases.context(Path(name), embeddings="auto")
        filling.fill(context, rows[:SEEDS], size, homes)
        databases.settle(context)
        with processes.server([*processes.TRIAGEBOX, "serve"], Path(name)) as server:
            warming = processes.until_idle(server.pid)
            idle = measure(context, server, rows[SEEDS:][:TRIALS], 3 * size, homes)
            with context.store.write() as connection:
                middle = select(documents.c.opened_at).order_by(documents.c.opened_at).offset(size // 2)
                older = documents.c.opened_at < connection.scalar(middle.limit(1))
                connection.execute(update(documents).where(older).values(ranked=False))
            while left(context) > size // 2 - 100:  # Until that lane has loaded its own index.
                time.sleep(0.5)
            busy = measure(context, server, rows[-TRIALS:], 4 * size, homes)
            unranked = left(context)
        context.store.close()
    own = f"{size:,} in {homes:,}"
    return [
        [own, "idle", *idle, round(warming)],
        [own, f"a backlog, {unranked:,} left at the end", *busy, ""],
    ]


def main(data: Path, size: int) -> None:
    rows = filling.issues(data, SEEDS + 2 * TRIALS)
    columns = ["Issues in repositories", "Worker", "Median ms", "p95 ms", "All processes, MB", "Start, s"]
    found = [*run(rows, 1000, 1), *run(rows, size, 1), *run(rows, size, FOUNDATION)]
    print(Table("A new issue", columns, found).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 100_000)
