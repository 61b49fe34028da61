"""CPU time of an upload and of the register's pages, in a made-up project with thousands of flaky tests."""

import io
import tempfile
import time
from collections.abc import Callable

from app import settings
from app.context import Context
from app.evaluation.report import Table
from app.flakes import ci_results
from app.flakes import queries as flakes
from app.flakes.rules.runs import Run
from app.sources import junit

TESTS, COMMITS = 5000, 10


def report(commit: int) -> bytes:
    """A run in which a tenth of the tests pass on a retry, so that each has flaked once in the end."""
    flake = '<flakyFailure message="the example broker did not answer"/>'
    cases = (
        f'<testcase classname="org.example.Widget{n // 20}Test" name="testCase{n}" time="1">'
        f"{flake * (n % COMMITS == commit)}</testcase>"
        for n in range(TESTS)
    )
    return f"<testsuite>{''.join(cases)}</testsuite>".encode()


def milliseconds(work: Callable[[], object]) -> int:
    start = time.process_time()
    work()
    return round(1000 * (time.process_time() - start))


def measure(context: Context) -> dict[str, int]:
    repository = ci_results.repository_named(context, "example-org/widgets")
    reports = [junit.read(io.BytesIO(report(commit))) for commit in range(COMMITS)]
    for commit, each in enumerate(reports[:-1]):
        ci_results.record_run(context, repository, [each], Run(f"c{commit}", "main"))
    spent = {
        "Parse one report (baseline)": milliseconds(lambda: junit.read(io.BytesIO(report(0)))),
        "Store it": milliseconds(
            lambda: ci_results.record_run(context, repository, reports[-1:], Run("last", "main"))
        ),
    }
    with context.store.read() as connection:
        where = connection, repository
        now = context.now()
        return spent | {
            "First page of 50 after a change": milliseconds(lambda: flakes.page(*where, now)),
            "Any further page": milliseconds(lambda: flakes.page(*where, now, offset=2000)),
            "One test's history": milliseconds(lambda: flakes.history(*where, "testCase7", now)),
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        found = measure(Context.open(settings.load(database_url=f"sqlite:///{folder}/store.db")))
    print(
        Table(f"{TESTS:,} flaky tests, {COMMITS} commits", ("work", "CPU ms"), list(found.items())).markdown()
    )
