"""Each dashboard page on a large store, beside the same page on a small one.

Usage: python -m benchmarks.pages DATA

Rust's issues and pull requests are imported as mail. The rows are then copied until the store has 100,000
threads and a million events; importing so many would take ten minutes.
"""

import gc
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.testclient import TestClient
from sqlalchemy import MetaData, Table, event, func, insert, select

from app.cli.main import GC_THRESHOLD
from app.context import Context
from app.evaluation import report
from app.store import register_stamps
from app.store.tables import core
from app.web.application import create_app
from app.web.dashboard.templating import QUEUES
from benchmarks import archive, databases, processes

MAILS, THREADS, EVENTS, REQUESTS = 45_000, 100_000, 1_000_000, 20
PAGES = [
    "",
    "/threads",
    "/threads?label=performance&state=closed",
    "/threads?page=200",
    "/threads?author=brson&sort=active",
    "/threads?q=segfault",
    "/threads?q=error",
    "/threads?q=%22borrow+checker%22+-lifetime",
    "/threads/26028",
    "/threads/27745",
    *(f"/queues/{name}" for name in QUEUES),
    "/tests",
    "/slowdowns",
    "/builds",
    "/actions",
    "/actions/backlog",
    "/replay",
    "/deliveries",
    "/settings",
    "/digest",
]


def multiply(context: Context) -> None:
    """Copy every thread, with all its rows, as other threads of the same repository."""
    with context.store.write() as connection:
        stored = MetaData()
        stored.reflect(connection, only=lambda name, _: not name.startswith("search_index"))
        steps = {
            name: connection.scalar(select(func.max(table.c.id))) or 0
            for name, table in stored.tables.items()
            if "id" in table.c
        }
        counts = steps["threads"], steps["events"]
        for copy in range(
            1, max(-(-goal // count) for goal, count in zip((THREADS, EVENTS), counts, strict=True))
        ):
            for table in stored.sorted_tables:
                if table.name in ("threads", "texts") or "thread_id" in table.c:
                    connection.execute(_copying(table, steps, copy))
        register_stamps.restamp(connection, 1)


def _copying(table: Table, steps: dict[str, int], copy: int) -> object:
    shifts = {"id": steps.get(table.name, 0), "thread_id": steps["threads"], "event_id": steps["events"]}
    shifts |= dict.fromkeys(("number", "to_number", "issue_number"), 10**6)
    values = [column + shifts[column.name] * copy if column.name in shifts else column for column in table.c]
    if table.name == "events":
        values = [value + f"-{copy}" if value is table.c.key else value for value in values]
    owner = next(name for name in ("thread_id", "event_id", "id") if name in table.c)
    return insert(table).from_select(list(table.c), select(*values).where(table.c[owner] <= shifts[owner]))


def measure(context: Context) -> dict[str, tuple[int, int]]:
    """The 95th percentile in milliseconds, and the queries, of each page after its first request."""
    queries: list[None] = []
    databases.settle(context)
    event.listen(context.store.engine, "before_cursor_execute", lambda *_: queries.append(None))
    results = {}
    with TestClient(create_app(context), headers={"Authorization": f"Bearer {processes.TOKEN}"}) as client:
        for page in PAGES:
            seconds = []
            for _ in range(REQUESTS + 1):
                queries.clear()
                start = time.perf_counter()
                client.get(f"/repos/{archive.REPO}{page}").raise_for_status()
                seconds.append(time.perf_counter() - start)
            results[page] = (
                round(1000 * statistics.quantiles(seconds[1:], n=20, method="inclusive")[-1]),
                len(queries),
            )
    return results


def _size(context: Context) -> str:
    with context.store.read() as connection:
        threads, events = (
            connection.scalar(select(func.count()).select_from(t)) for t in (core.threads, core.events)
        )
    return f"{threads:,} threads and {events:,} events"


def main(data: Path, folder: Path) -> None:
    gc.set_threshold(GC_THRESHOLD)  # As `serve` runs.
    archive.write(data, mbox := folder / "list.mbox", MAILS, pulls=True)
    processes.cost([*processes.TRIAGEBOX, "import", mbox], folder)
    context = databases.context(folder, api_token=processes.TOKEN)
    small, small_size = measure(context), _size(context)
    multiply(context)
    large = measure(databases.context(folder, api_token=processes.TOKEN))
    rows = [
        [f"`{page or '/'}`", small[page][0], large[page][0], small[page][1], large[page][1]] for page in PAGES
    ]
    title = f"Dashboard pages. Small: {small_size}. Large: {_size(context)}"
    print(
        report.Table(
            title, ["Page", "Small, p95 ms", "Large, p95 ms", "Small, queries", "Large, queries"], rows
        ).markdown()
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
