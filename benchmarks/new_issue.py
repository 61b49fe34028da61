"""Time a new issue from its stored delivery to its labels and candidates, in a large repository.

Usage: python benchmarks/new_issue.py ../shared/data [ISSUES]

The repository is filled with copies of real issues. The bulk lane ranks the backlog beside it.
The baseline is the same run on a repository of 1,000 issues.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from datetime import timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import insert, select, update

from app import settings, times
from app.context import Context
from app.deliveries import inbox, processing
from app.duplicates import embedding, indexes
from app.duplicates.rules.embeddings import DIMENSIONS
from app.duplicates.stored_documents import next_revision
from app.evaluation.report import Table
from app.labels.rules.corpus import read_rows
from app.store.database import chunks
from app.store.tables.core import threads
from app.store.tables.decisions import documents, summaries
from app.worker import lanes
from benchmarks import processes

NAME = "example-org/large"
SEEDS, TRIALS = 1000, 30


def deliver(context: Context, number: int, row: dict[str, Any]) -> list[int]:
    now = context.now()
    issue = {"number": number, "title": row["title"], "body": row["body"], "state": "open", "labels": []}
    issue |= {"user": {"login": row["author"]}, "created_at": now, "updated_at": now}
    issue["html_url"] = f"https://github.com/{NAME}/issues/{number}"
    repository = {"id": 1, "full_name": NAME, "html_url": f"https://github.com/{NAME}", "private": False}
    body = json.dumps({"action": "opened", "issue": issue, "repository": repository}).encode()
    with context.store.write() as connection:
        return inbox.add(connection, [inbox.Delivery(str(uuid.uuid4()), "issues", body)], context.clock())


def fill(context: Context, rows: list[dict[str, Any]], size: int) -> None:
    """Take in `rows`, and copy their summaries and documents until there are `size`, an hour apart."""
    for number, row in enumerate(rows, 1):
        deliver(context, number, row)
    while processing.process(context):
        pass
    embedder, dice = embedding.load(context), random.Random(0)
    with context.store.write() as connection:
        seeds = [connection.execute(select(table)).mappings().all() for table in (summaries, documents)]
        home = seeds[0][0]["repository_id"]
        for table in (summaries, documents):
            connection.execute(table.delete())
        for numbers in chunks(range(1, size + 1), 500):
            if fresh := [{"id": n, "repository_id": home, "number": n} for n in numbers if n > len(rows)]:
                connection.execute(insert(threads), fresh)
            own: dict[str, object] = {"revision": next_revision(connection, home), "ranked": True}
            own["vector_version"] = embedder.version if embedder else None
            opened = {
                n: times.from_datetime(context.clock() - timedelta(hours=size + 100 - n)) for n in numbers
            }
            facts = {n: {"thread_id": n, "opened_at": opened[n]} for n in numbers}
            connection.execute(
                insert(summaries), [{**seeds[0][n % len(rows)], **facts[n], "number": n} for n in numbers]
            )
            connection.execute(
                insert(documents),
                [
                    {**seeds[1][n % len(rows)], **facts[n], **own, "vector": dice.randbytes(DIMENSIONS)}
                    for n in numbers
                ],
            )


def measure(context: Context, rows: list[dict[str, Any]], first: int) -> list[float]:
    """The median and the worst milliseconds on the clock, and the median of this thread's CPU."""
    walls, cpus = [], []
    for number, row in enumerate(rows, first):
        time.sleep(0.3)
        deliver(context, number, row)
        wall, cpu = time.perf_counter(), time.thread_time()
        processing.process(context)
        while _is_unranked(context, number):
            time.sleep(0.005)
        walls.append(time.perf_counter() - wall)
        cpus.append(time.thread_time() - cpu)
    return [
        round(1000 * seconds) for seconds in (statistics.median(walls), max(walls), statistics.median(cpus))
    ]


def _is_unranked(context: Context, number: int) -> bool:
    with context.store.read() as connection:
        ranked = (
            select(documents.c.ranked)
            .join(threads)
            .where(threads.c.repository_id == 1, threads.c.number == number)
        )
        return not connection.scalar(ranked)


def run(rows: list[dict[str, Any]], size: int) -> list[list[Any]]:
    with tempfile.TemporaryDirectory() as folder:
        own = settings.load(data_dir=folder, database_url=None)
        fill(Context.open(own), rows[:SEEDS], size)
        context, started = Context.open(own), time.process_time()
        while indexes.warm(context):
            pass
        warming = round(time.process_time() - started, 1)
        embedding.load(context)
        while lanes.step(context, ["live", "threads"]):
            pass
        results = [[size, "idle", *measure(context, rows[SEEDS:][:TRIALS], size + 1), str(warming)]]

        with context.store.write() as connection:
            connection.execute(
                update(documents).where(documents.c.thread_id <= size // 2).values(ranked=False)
            )
        bulk = [*processes.TRIAGEBOX, "worker", "--lane", "bulk"]
        background = subprocess.Popen(bulk, env={**os.environ, "TRIAGEBOX_DATA_DIR": folder})
        try:
            results.append(
                [size, "ranking the older half", *measure(context, rows[-TRIALS:], size + 1 + TRIALS), ""]
            )
        finally:
            background.terminate()
            background.wait()
        return results


def main(data: Path, size: int) -> None:
    rows = read_rows(data / "duplicates/rust-lang__rust.jsonl.gz")[-SEEDS - 2 * TRIALS :]
    columns = ["Issues", "The worker is", "Median ms", "Worst ms", "Median CPU ms", "Warming, CPU s"]
    print(Table("A new issue", columns, [*run(rows, SEEDS), *run(rows, size)]).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 100_000)
