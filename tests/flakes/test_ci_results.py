"""CI results in the store."""

from itertools import permutations

import pytest
from sqlalchemy import func, select

from app.evidence.diagnosis import diagnose
from app.flakes import ci, ci_results, ci_roll_up
from app.flakes import queries as flakes
from app.flakes.rules.runs import BadRun, Run
from app.pipeline import backlog
from app.store.tables import flakes as tables
from tests.examples import DAY, at, comment, merged, opened, pull
from tests.flakes.example_runs import (
    OTHER_ERROR,
    TEST,
    TIMEOUT,
    flaked,
    only,
    ran,
    register,
    report,
    repository,
    view,
)
from tests.harness import Box

FIX = [
    opened(1, 0, "WidgetTest.testSpin is flaky"),
    pull(2, 50, "Fix flaky WidgetTest.testSpin"),
    merged(2, 100),
]


def record(box, *reports, commit="c1", **run):
    return ci_results.record_run(box.context, repository(box), reports, Run(commit, **run))


def log(error=TIMEOUT):
    return diagnose(f"org.example.WidgetTest > testSpin FAILED\n    {error}\n")


def test_a_failure_and_a_pass_in_a_later_attempt_are_a_flake(box):
    ran(box, "c1", 0, TIMEOUT, seconds=30)
    ran(box, "c1", 1, job="other")
    ran(box, "c2", 2)
    assert register(box) == {}
    ran(box, "c1", 3, attempt=2)
    entry = only(box)
    assert (entry["test"], entry["status"], entry["health"]) == (TEST, "untracked", "flaky")
    assert (entry["runs"], entry["flake_rate"], entry["seconds_lost"], entry["sightings"]) == (4, 0.25, 30, 0)
    assert entry["flake_rate_interval"][0] < 0.25 < entry["flake_rate_interval"][1]
    backlog.rebuild(box.context)
    assert only(box) == entry


def test_a_repeated_upload_counts_once(box):
    failing, passing = report(testSpin=TIMEOUT), report(testSpin=None)
    assert [record(box, *each).new for each in ([failing, failing], [failing, passing], [passing])] == [
        1,
        1,
        0,
    ]
    assert view(box, flakes.history, TEST, box.context.now())["runs"] == 2
    assert [record(box, passing, attempt=2).new for _ in range(2)] == [1, 0]
    assert only(box)["runs"] == 3


def test_reports_without_a_commit_are_never_compared(quick_box):
    record(quick_box, report(testSpin=TIMEOUT), report(testSpin=None), commit=None)
    assert register(quick_box) == {}


def test_a_shard_with_other_parameters_is_no_pass(quick_box):
    record(quick_box, report(**{"testSpin[1]": TIMEOUT}), report(**{"testSpin[2]": None}))
    assert register(quick_box) == {}
    record(quick_box, report(**{"testSpin[1]": None}), attempt=2)
    assert only(quick_box)["test"] == TEST


def test_an_outage_is_ignored_but_is_not_green(quick_box):
    names = [f"testCase{n}" for n in range(10)]
    assert record(quick_box, report(**dict.fromkeys(names, TIMEOUT))).outage
    assert not view(quick_box, ci.commit_failures, "c1", at(0))["green"]
    record(quick_box, report(**dict.fromkeys(names)), attempt=2)
    assert register(quick_box) == {}
    assert view(quick_box, ci.commit_failures, "c1", at(0))["green"]


MISSING = "java.io.FileNotFoundException: /ci/target/spill-{}.dat (No such file or directory)"


def test_a_flake_is_known_whichever_file_it_names(quick_box):
    flaked(quick_box, "c0", 0, MISSING.format("Qx"))
    record(quick_box, report(testSpin=MISSING.format("Zk")), pull=5)
    [failure] = view(quick_box, ci.commit_failures, "c1", quick_box.context.now())["failures"]
    assert failure["verdict"] == "known-flake"
    flaked(quick_box, "c2", 9, MISSING.format("Bw"))
    [error] = only(quick_box)["signatures"]
    assert error["signature"] == "FileNotFoundException: <path> (No such file or directory)"


def test_an_outage_is_one_whichever_files_its_tests_miss(quick_box):
    failed = {f"testCase{letter}": MISSING.format(letter) for letter in "ABCDEFGHIJ"}
    passed = dict.fromkeys(f"testOther{n}" for n in range(40))
    record(quick_box, report(**failed, **passed))
    record(quick_box, report(**dict.fromkeys(failed), **passed), attempt=2)
    assert register(quick_box) == {}


def test_a_broken_test_is_not_flaky(box):
    for n in range(5):
        ran(box, f"c{n}", n, TIMEOUT if n >= 2 else None)
    assert (only(box)["status"], only(box)["flaky"], only(box)["broken_since"]) == ("broken", False, "c2")


def test_the_order_of_uploads_does_not_matter(tmp_path):
    uploads = [("c1", 0, TIMEOUT, 1), ("c1", 5, None, 2), ("c2", 9, OTHER_ERROR, 1)]
    found = []
    for n, order in enumerate(permutations(uploads)):
        with Box(f"sqlite:///{tmp_path / str(n)}.db") as box:
            for commit, minute, error, attempt in order:
                ran(box, commit, minute, error, attempt=attempt)
            found.append(view(box, flakes.history, TEST, at(DAY)))
    assert found[0]["ci_flakes"] == 1
    assert all(each == found[0] for each in found)


@pytest.mark.parametrize(
    ("run", "status"),
    [({}, "returned"), ({"pull": 9}, "possibly-returned"), ({"branch": "old"}, "possibly-returned")],
)
def test_a_flake_after_the_fix(quick_box, run, status):
    quick_box.take(*FIX)
    flaked(quick_box, "c2", 200, **run)
    assert (only(quick_box)["status"], only(quick_box)["since"]) == (status, at(200))


def test_clean_runs_since_a_fix_are_counted_and_an_old_commit_is_no_return(quick_box):
    quick_box.take(*FIX)
    flaked(quick_box, "c1", 10)
    ran(quick_box, "c1", 300, TIMEOUT, attempt=3)
    for n in range(2, 5):
        ran(quick_box, f"c{n}", 200 + n)
    entry = only(quick_box)
    assert (entry["status"], entry["since_fix"]["clean_runs"], entry["since_fix"]["flaked_again"]) == (
        "fixed",
        3,
        0,
    )
    assert entry["since_fix"]["needed"] >= 3


def test_a_disabled_test_that_runs_again_is_not_disabled(quick_box):
    quick_box.take(FIX[0], pull(2, 50, "Disable WidgetTest.testSpin"), merged(2, 100))
    ran(quick_box, "c1", 110)
    assert only(quick_box)["status"] == "disabled"
    ran(quick_box, "c2", 3 * DAY)
    assert only(quick_box)["status"] == "active"


def test_a_step_in_duration_is_found(box):
    for n in range(20):
        ran(box, f"c{n}", n, seconds=1 if n < 10 else 4)
    [step] = view(box, ci.slowdowns, at(DAY))
    assert (step["test"], step["last_fast"], step["first_slow"], step["ratio"]) == (TEST, "c9", "c10", 4)
    assert view(box, ci.slowdowns, at(12)) == []


def test_rolling_up_keeps_the_figures_and_the_newest_commits(box, monkeypatch):
    monkeypatch.setattr(ci_roll_up, "MAINLINE_COMMITS", 2)
    flaked(box, "c0", 0, pull=7)
    for n in range(1, 6):
        ran(box, f"c{n}", n)
    before = only(box, at(DAY))
    assert ci_results.roll_up(box.context) == 0
    box.clock.advance(days=31)
    assert [ci_results.roll_up(box.context) for _ in range(2)] == [4, 0]
    assert only(box, at(DAY)) == before
    with box.store.read() as connection:
        assert connection.scalar(select(func.count()).select_from(tables.ci_results)) == 2


@pytest.mark.parametrize("order", [1, -1])
def test_a_job_that_passes_later_makes_its_logged_failures_flakes(box, order):
    for attempt, failure in [(1, log()), (2, None)][::order]:
        assert register(box) == {}
        assert ci_results.record_job(
            box.context, repository(box), failure, Run("c1", attempt=attempt, pull=5)
        )
    assert not ci_results.record_job(box.context, repository(box), log(), Run("c1", pull=5))
    entry = only(box)
    assert (entry["ci_flakes"], entry["pulls_hit"], entry["flake_rate"]) == (1, [5], None)


def test_a_failure_in_both_a_log_and_a_report_counts_once(quick_box):
    ci_results.record_job(quick_box.context, repository(quick_box), log(), Run("c1"))
    flaked(quick_box, "c1", 0)
    assert only(quick_box)["ci_flakes"] == 1


def test_the_failures_of_a_commit_are_judged(box):
    box.take(opened(1, 0, "WidgetTest.testSpin is flaky", f"```\n{TIMEOUT}\n```"))
    record(box, report(testSpin=TIMEOUT, testStop=TIMEOUT), job="a", pull=5)
    record(box, report(testSpin=OTHER_ERROR), job="b", pull=5)
    record(box, report(testSpin=None, testStop=None), job="a", pull=5, attempt=2)
    found = view(box, ci.commit_failures, "c1", box.context.now())
    assert [(f["test"][-8:], f["job"], f["verdict"], f["passed_since"]) for f in found["failures"]] == [
        ("testStop", "a", "new", True),
        ("testSpin", "b", "new-error", False),
        ("testSpin", "a", "known-flake", True),
    ]
    assert [issue["number"] for issue in found["failures"][2]["issues"]] == [1]
    assert (found["pulls"], found["green"]) == ([5], False)


def test_a_pull_request_cannot_vouch_for_its_own_failure(quick_box):
    quick_box.take(pull(5), comment(5, 1, f"WidgetTest.testSpin is just flaky\n```\n{TIMEOUT}\n```"))
    ran(quick_box, "c1", 2, TIMEOUT, pull=5)
    assert view(quick_box, ci.commit_failures, "c1", at(DAY))["failures"][0]["verdict"] == "new"


@pytest.mark.parametrize(
    "field",
    [
        {"attempt": 0},
        {"pull": -1},
        {"url": "javascript:x"},
        {"job": "a\nb"},
        {"commit": "c" * 101},
        {"at": "x"},
    ],
)
def test_a_bad_description_names_its_field(field):
    with pytest.raises(BadRun, match=f"^{next(iter(field))} must"):
        Run(**field).checked()


def test_a_description_is_tidied():
    run = Run("ABCDEF12 ", "origin/main", url="https://user:example@ci.example.org/7").checked()
    assert (run.commit, run.branch, run.url) == ("abcdef12", "main", "https://ci.example.org/7")
