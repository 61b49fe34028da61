"""CI results that were stored as one sum for a commit and job keep their runs, and are judged again."""

from contextlib import closing

import pytest
from sqlalchemy import insert

from app.flakes import queries as flakes
from app.flakes.rules.mentions import key_of
from app.store.database import Store, database_url
from tests.examples import DAY, NAME, at
from tests.flakes.example_runs import view
from tests.harness import Box
from tests.store.test_migrations import tables_of, upgrade

FULL = "abc1234" + "d" * 33
# For each test, its builds: the commit, the job, and each upload's attempt and result.
HISTORIES = {
    "test_rerun": [("a1", "", "1f 2p")],
    "test_rerun_twice": [("a2", "", "1f 2f 3p")],
    "test_own_marks": [("a3", "", "1r")],
    "test_two_platforms": [("a4", "", "1p 1f")],
    "test_two_platforms_rerun": [("a5", "", "1p 1f 2p 2f")],
    "test_pass_first": [("a6", "", "1p 2f")],
    "test_unnumbered": [("a7", "jenkins", "1f 1p")],
    "test_tox": [(f"b{number}", "tox", "1p 1f") for number in range(3)],
    "test_two_hashes": [(FULL[:7], "", "1f"), (FULL, "", "2p")],
    "test_no_branch": [(f"c{number}", "unsaid", "1f") for number in range(3)],
    "test_of_a_pull": [(f"d{number}", job, "1f") for number in range(3) for job in ("side", "pull")],
}


def rows():
    own = {"repository_id": 1}
    ranks = {"name_rank": "", "facts_rank": "", "revision": 0}
    yield "repositories", {"id": 1, "host": "github.com", "name": NAME, **ranks}
    yield "repository_names", own | {"name": NAME, "slug": NAME}
    build_id = 0
    for test_id, (name, builds) in enumerate(HISTORIES.items(), 1):
        test = {"id": test_id, "name": name, "key": key_of(name), "mainline_at": "", "longest_ms": 0}
        yield "ci_tests", own | test
        for commit, job, uploads in builds:
            build_id += 1
            when, pull = at(build_id), 5 if job == "pull" else None
            build = {"id": build_id, "commit": commit, "job": job, "at": when, "received_at": when}
            yield "ci_builds", own | build | {"mainline": not pull, "passed_attempt": 0, "rolled_up": False}
            sent = [(int(each[0]), each[1]) for each in uploads.split()]
            passed, retried, failed = map(uploads.count, "prf")
            of_build = own | {"build_id": build_id}
            sums = {
                "passed": passed,
                "retried": retried,
                "failed": failed,
                "failed_attempts": failed + retried,
            }
            times = {"failed_ms": 1000 * (failed + retried), "timed": passed, "passed_ms": 1000 * passed}
            yield "ci_results", of_build | sums | times | {"test_id": test_id}
            for number, (attempt, result) in enumerate(sent):
                upload = of_build | {"attempt": attempt, "pull": pull}
                yield "ci_uploads", upload | {"digest": str(number), "outage": False}
                if result != "p":
                    failure = {
                        "test_id": test_id,
                        "at": when,
                        "signatures": [],
                        "kind": "test",
                        "lost_ms": 1000,
                    }
                    yield "ci_failures", upload | failure | {"flaked": bool(retried or passed)}


@pytest.fixture
def upgraded(new_database):
    url = new_database(migrated=False)
    with closing(Store(database_url(url, None))) as store, store.migration() as connection:
        upgrade(connection, "0008")
        tables = {table.name: table for table in tables_of(connection)}
        for name, row in rows():
            connection.execute(insert(tables[name]).values(row))
    with Box(url) as box:
        yield box


def test_each_run_is_kept_and_only_a_retry_is_a_flake(upgraded):
    tests = {name: view(upgraded, flakes.history, name, at(DAY)) for name in HISTORIES}
    assert {name: (t["runs"], t["ci_flakes"], t["flake_rate"], t["health"]) for name, t in tests.items()} == {
        "test_rerun": (2, 1, 0.5, "flaky"),
        "test_rerun_twice": (3, 2, 0.666667, "flaky"),
        "test_own_marks": (1, 1, 1, "flaky"),
        "test_two_platforms": (2, 0, 0, "failing"),
        "test_two_platforms_rerun": (4, 0, 0, "failing"),
        "test_pass_first": (2, 1, 0.5, "flaky"),
        "test_unnumbered": (2, 1, 0.5, "flaky"),
        "test_tox": (6, 0, 0, "broken"),
        "test_two_hashes": (2, 1, 0.5, "flaky"),
        "test_no_branch": (3, 0, None, "broken"),
        "test_of_a_pull": (6, 0, None, "passing"),
    }
    assert tests["test_rerun_twice"]["seconds_lost"] == 2
