"""An example project's flaky tests. Days count from Monday 4 March 2024, the first of `WEEK`."""

import io

from sqlalchemy import select

from app.bot import corrections
from app.config import Digest, RepoConfig
from app.digest import building
from app.flakes import ci_results
from app.flakes.rules.runs import Run
from app.sources.reports import read_report
from app.store import configs
from app.store.repositories import RepositoryIndex
from app.store.tables.decisions import summaries
from tests import examples

WEEK = "2024-W10"
ANN, BOB, LIST = "ann@example.org", "bob@example.org", "dev@example.org"


def day(number):
    """Noon of that day, in the examples' minutes; None stays None."""
    return None if number is None else (number + 3.5) * examples.DAY


def failure(test):
    return f"```\nFAILED tests/test_widgets.py::{test} - TimeoutError: no answer from the spindle\n```"


def flaky(number, on, test):
    return examples.opened(
        number, day(on), f"Flaky test: {test}", f"It fails at random in CI.\n\n{failure(test)}"
    )


def report(number, on, test, **fields):
    return examples.comment(number, day(on), f"This flaky test failed again:\n\n{failure(test)}", **fields)


def fix(pull, on, issue, *, closes=True):
    merged = [
        examples.pull(pull, day(on) - 60, "Wait for the spindle", f"Fixes #{issue}"),
        examples.merged(pull, day(on)),
    ]
    return merged + [examples.closed(issue, day(on))] * closes


def disabling(pull, on, test):
    return [examples.pull(pull, day(on) - 60, f"Disable flaky {test}"), examples.merged(pull, day(on))]


def repository(box):
    with box.store.read() as connection:
        return RepositoryIndex(connection).find(examples.NAME)


def configure(box, **digest):
    with box.store.write() as connection:
        configs.save(
            connection,
            repository(box).id,
            RepoConfig(digest=Digest(**digest)),
            box.context.now(),
            examples.ADMIN,
        )


def correct(box, number, kind, subject, value):
    with box.store.read() as connection:
        thread_id = connection.scalar(select(summaries.c.thread_id).filter_by(number=number))
    corrections.decide(box.context, repository(box), thread_id, kind, subject, value, examples.MAINTAINER)


def preview(box, week=WEEK):
    return building.preview(box.context, repository(box), week)


def run_in_ci(box, on, commit, *, fails=False, retried=False, seconds=1, test="testTurn", **run):
    failure = '<failure message="TimeoutError: no answer"/>' * fails + "<flakyFailure/>" * retried
    case = f'<testcase classname="a.GearTest" name="{test}" time="{seconds}">{failure}</testcase>'
    reports = [read_report(io.BytesIO(f"<testsuite>{case}</testsuite>".encode()))]
    where = {"commit": f"{commit:07x}", "branch": "main", "at": examples.at(day(on)), **run}
    ci_results.record_run(
        box.context, ci_results.repository_named(box.context, examples.NAME), reports, Run(**where)
    )


def flakes_in_ci(box, on, commit, **run):
    run_in_ci(box, on, commit, fails=True, **run)
    run_in_ci(box, on, commit, attempt=2, **run)


def breaks(box, *days, **run):
    """The test fails on one commit of each of these days."""
    for on in days:
        run_in_ci(box, on, 1000 + on, fails=True, **run)


def busy_week():
    """Something for every section."""
    return [
        flaky(1, -60, "test_worst"),
        report(1, -3, "test_worst"),
        *(report(1, on, "test_worst") for on in (0, 2, 4)),
        flaky(2, -50, "test_back"),
        *fix(20, -40, 2),
        flaky(3, -30, "test_mended"),
        *fix(21, 2, 3),
        flaky(4, -70, "test_off"),
        *disabling(22, -65, "test_off"),
        examples.closed(4, day(-64)),
        flaky(5, -20, "test_ready"),
        *fix(23, 3, 5, closes=False),
        examples.pull(24, day(-9), "Add a gear"),
        report(24, -8, "test_stray"),
        report(24, 1, "test_stray"),
        flaky(30, 1, "test_fresh"),
        flaky(31, 2, "test_back"),
        examples.opened(
            32, day(3), "Performance regression: sorting is 3x slower since 2.0", "It took 2 s, now 6 s."
        ),
        examples.opened(
            33,
            day(4),
            "Build fails on main with a compile error",
            "```\nsrc/a.c:1:2: error: no b\nmake: *** [a.o] Error 1\n```",
        ),
    ]
