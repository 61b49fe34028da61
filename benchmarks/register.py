"""The pages of the register and of release health, in a made-up project of 20,000 tests.

Usage: python -m benchmarks.register [FOLDER]

They are timed with one test in twenty flaky, and then with all. The store is kept in FOLDER, if one is given.
A process keeps the ranking until the register changes, so the first request after that is timed apart.
"""

import gc
import io
import statistics
import sys
import tempfile
import time
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

from fastapi.testclient import TestClient

from app import times
from app.cli.main import GC_THRESHOLD
from app.clones import update
from app.clones.rules import codeowners
from app.clones.rules.commits import Commit
from app.clones.rules.entries import Entry, Scan
from app.context import Context
from app.evaluation.report import Table
from app.flakes import ci_results
from app.flakes.rules.runs import Run
from app.sources.reports import Report, read_report
from app.store import register_stamps
from app.store.repositories import Repository
from app.web.application import create_app
from benchmarks import databases
from benchmarks.processes import TOKEN

REPO = "example-org/widgets"
TESTS, PER_FILE, COMMITS, REQUESTS = 20_000, 20, 30, 20
FLAKES_AT_ONCE = 8
"""More would be an outage."""
PAGES = (
    "/actions",
    "/tests",
    "/tests?page=2",
    "/tests?owned_by=@example-org/team7",
    "/tests/owners",
    "/test?name=test_case40",
    "/health",
    "/health?branch=2.x",
)
"""The first is the baseline: the frame around an empty list."""


def file_of(number: int) -> str:
    return f"tests/area{number // PER_FILE % 200}/test_widget{number // PER_FILE}.py"


def report(tests: Iterable[int], *, flaked: bool = False) -> Report:
    error = '<flakyFailure message="OSError: the example broker_{} did not answer"/>'
    cases = (
        f'<testcase classname="{file_of(n)[:-3].replace("/", ".")}" file="{file_of(n)}" name="test_case{n}" '
        f'time="1">{error.format("abcdefg"[n % 7] * (1 + n % 43)) * flaked}</testcase>'
        for n in tests
    )
    return read_report(io.BytesIO(f"<testsuite>{''.join(cases)}</testsuite>".encode()))


def fill(context: Context, repository: Repository) -> None:
    """Whole runs of the mainline, and a clone with owners."""
    whole, now = report(range(TESTS)), context.now()
    for n in range(COMMITS):
        run = Run(f"{n:07x}", "main", at=times.shifted(now, timedelta(days=n - COMMITS)))
        ci_results.record_run(context, repository, [whole], run)
    files = [file_of(n) for n in range(0, TESTS, PER_FILE)]
    turn = update.Turn(context, repository.id)
    turn.save_owners(
        codeowners.rules("".join(f"/tests/area{n}/ @example-org/team{n % 50}\n" for n in range(200)))
    )
    commits = [
        Commit(f"{n:07x}", None, now, f"@example{n % 300}", None, [files[n % len(files)]])
        for n in range(5000)
    ]
    turn.save_commits(commits, {}, is_all=True)
    turn.save([Entry(file, file, True) for file in files], Scan("clone", None, now, len(files), TESTS, 200))


def flake(context: Context, repository: Repository, tests: list[int]) -> None:
    for first in range(0, len(tests), FLAKES_AT_ONCE):
        some = tests[first : first + FLAKES_AT_ONCE]
        ci_results.record_run(
            context, repository, [report(some, flaked=True)], Run(f"p{some[0]}", pull=some[0] + 1)
        )


def measure(context: Context, repository: Repository) -> list[tuple[int, int]]:
    """Milliseconds for each page: its first request after a change, and the 95th percentile of the next."""
    found = []
    databases.settle(context)
    with TestClient(create_app(context), headers={"Authorization": f"Bearer {TOKEN}"}) as client:
        for page in PAGES:
            with context.store.write() as connection:
                register_stamps.restamp(connection, repository.id)
            spent = []
            for _ in range(REQUESTS + 1):
                start = time.perf_counter()
                client.get(f"/repos/{REPO}{page}").raise_for_status()
                spent.append(1000 * (time.perf_counter() - start))
            found.append(
                (round(spent[0]), round(statistics.quantiles(spent[1:], n=20, method="inclusive")[-1]))
            )
    return found


def main(folder: Path) -> None:
    gc.set_threshold(GC_THRESHOLD)  # As `serve` runs.
    context = databases.context(folder, api_token=TOKEN)
    repository = ci_results.repository_named(context, REPO)
    fill(context, repository)
    flake(context, repository, list(range(0, TESTS, 20)))
    some = measure(context, repository)
    flake(context, repository, [n for n in range(TESTS) if n % 20])
    rows = [
        (f"`{page}`", *one, *other)
        for page, one, other in zip(PAGES, some, measure(context, repository), strict=True)
    ]
    columns = ("Page", "1,000 flaky: first", "then, p95", "All flaky: first", "then, p95")
    print(Table(f"{TESTS:,} tests, {COMMITS} commits, in ms", columns, rows).markdown())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
