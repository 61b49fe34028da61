"""CPU time of an upload and of the register's pages, in a made-up project with thousands of flaky tests."""

import io
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable

from app import settings
from app.context import Context
from app.evaluation.report import Table
from app.flakes import ci_results
from app.flakes import queries as flakes
from app.flakes.rules.runs import Run
from app.sources.reports import Report, read_report

TESTS, COMMITS = 5000, 10
FLAKES_AT_ONCE = 8
"""More would be an outage."""


def report(tests: Iterable[int], result: str = "") -> Report:
    cases = (
        f'<testcase classname="org.example.Widget{n // 20}Test" name="testCase{n}" time="1">'
        f"{result}</testcase>"
        for n in tests
    )
    return read_report(io.BytesIO(f"<testsuite>{''.join(cases)}</testsuite>".encode()))


def milliseconds(work: Callable[[], object]) -> int:
    start = time.process_time()
    work()
    return round(1000 * (time.process_time() - start))


def measure(context: Context) -> dict[str, int]:
    repository = ci_results.repository_named(context, "example-org/widgets")
    flake = '<flakyFailure message="the example broker did not answer"/>'
    for first in range(0, TESTS, FLAKES_AT_ONCE):
        flakes_of_a_pull = report(range(first, first + FLAKES_AT_ONCE), flake)
        ci_results.record_run(context, repository, [flakes_of_a_pull], Run(f"p{first}", pull=first + 1))
    whole = report(range(TESTS))
    for commit in range(COMMITS - 1):
        ci_results.record_run(context, repository, [whole], Run(f"c{commit}", "main"))
    spent = {
        "Parse one report (baseline)": milliseconds(lambda: report(range(TESTS))),
        "Store it": milliseconds(
            lambda: ci_results.record_run(context, repository, [whole], Run("last", "main"))
        ),
    }
    with context.store.read() as connection:
        where = connection, repository
        now = context.now()
        return spent | {
            "First page of 50 after a change": milliseconds(lambda: flakes.page(*where, now)),
            "Any further page": statistics.median_low(
                milliseconds(lambda: flakes.page(*where, now, offset=2000)) for _ in range(5)
            ),
            "One test's history": milliseconds(lambda: flakes.history(*where, "testCase7", now)),
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        found = measure(Context.open(settings.load(database_url=f"sqlite:///{folder}/store.db")))
    print(
        Table(f"{TESTS:,} flaky tests, {COMMITS} commits", ("work", "CPU ms"), list(found.items())).markdown()
    )
