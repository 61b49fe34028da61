"""A test that fails every time on the mainline."""

import pytest

from app.evidence import branches
from app.flakes import ci_results
from app.flakes import queries as flakes
from app.flakes.rules.runs import Run
from tests.examples import DAY, at, comment, merged, opened, pull
from tests.flakes.example_runs import TEST, TIMEOUT, flaked, only, ran, register, report, repository, view

ISSUE = opened(1, 0, "WidgetTest.testSpin is flaky")
FIX = [ISSUE, pull(2, 5, "Fix flaky WidgetTest.testSpin"), merged(2, 10)]


def breaks(box, start=100, branch="main", **run):
    for step in range(3):
        ran(box, f"bad{start + step}", start + step, TIMEOUT, branch=branch, **run)


def ran_without_it(box, commit, minute, **run):
    run = Run(commit, "main", at=at(minute), **run)
    ci_results.record_run(box.context, repository(box), [report(testOther=None)], run)


def test_it_is_listed_though_it_never_flaked_and_only_while_it_lasts(box):
    ran(box, "good", 0, branch="main")
    breaks(box)
    entry = only(box)
    assert (entry["status"], entry["since"], entry["last_seen"]) == ("broken", at(100), at(102))
    assert (entry["flaky"], entry["broken_since"], entry["breakage"]["commits"]) == (False, "bad100", 3)
    assert entry["signatures"][0]["count"] == entry["ci_failures"] == 3
    ran(box, "mended", 200, branch="main")
    assert register(box) == register(box, at(101)) == {}
    assert only(box, at(150))["status"] == "broken"


@pytest.mark.parametrize(
    "past",
    [
        FIX,
        [ISSUE, *(comment(1, day * DAY, "Failed again.") for day in range(1, 4))],
        [ISSUE, pull(2, 5, "Disable WidgetTest.testSpin"), merged(2, 100 * DAY - 10)],
    ],
)
def test_it_outranks_every_other_status(quick_box, past):
    quick_box.take(*past)
    breaks(quick_box, 100 * DAY - 5)
    assert (only(quick_box)["status"], only(quick_box)["disabled_by"]) == ("broken", None)


def test_it_comes_before_a_more_harmful_test_and_is_not_quarantined(quick_box):
    asides = [e for n in range(1, 9) for e in (pull(n), comment(n, 200 + n, "OtherTest.testRoll is flaky"))]
    quick_box.take(*asides, opened(20, 0, "WidgetTest.testSpin is flaky"))
    breaks(quick_box)
    assert list(register(quick_box)) == [TEST, "OtherTest.testRoll"]
    assert "testSpin" not in view(quick_box, flakes.quarantine_list, at(DAY), "maven").text
    asked = view(quick_box, flakes.quarantine_list, at(DAY), "maven", ["broken"])
    assert ("testSpin" in asked.text, asked.left_out[0][1]) == (False, "it is broken, not flaky")


def test_disabling_it_afterwards_ends_it(quick_box):
    breaks(quick_box)
    quick_box.take(pull(2, 110, "Disable WidgetTest.testSpin"), merged(2, 120))
    entry = only(quick_box)
    assert (entry["status"], entry["health"], entry["broken_since"]) == ("disabled", "failing", None)


def test_a_test_that_has_left_its_job_is_not_broken(quick_box):
    breaks(quick_box)
    ran_without_it(quick_box, "later1", 200)
    assert only(quick_box)["status"] == "broken"
    ran_without_it(quick_box, "later2", 201)
    assert register(quick_box) == {}


def test_a_retired_job_breaks_nothing(quick_box):
    breaks(quick_box, job="old")
    ran(quick_box, "later1", DAY, job="new", branch="main")
    assert only(quick_box)["breakage"]["job"] == "old"
    ran(quick_box, "later2", 20 * DAY, job="new", branch="main")
    assert register(quick_box) == {}


def test_a_green_job_without_a_report_ends_the_row(quick_box):
    for step in range(3):
        ran(quick_box, f"bad{step}", 10 * step, TIMEOUT, branch="main")
        green = Run(f"good{step}", "main", at=at(10 * step - 5))
        ci_results.record_job(quick_box.context, repository(quick_box), None, green)
    assert register(quick_box) == {}


def test_a_release_branch_is_broken_by_itself(box):
    box.take(*FIX)
    breaks(box, branch="release/1.2")
    entry = only(box)
    assert (entry["status"], entry["breakage"]) == ("fixed", None)
    assert [(each["branch"], each["breakage"]["commits"]) for each in entry["release_branches"]] == [
        ("release/1.2", 3)
    ]


def test_a_working_branch_breaks_nothing(quick_box):
    quick_box.take(*FIX)
    breaks(quick_box, branch="try-a-faster-motor")
    entry = only(quick_box)
    assert (entry["status"], entry["release_branches"], entry["ci_failures"]) == ("fixed", [], 0)


def test_one_failure_on_the_mainline_after_a_fix_is_not_silence(quick_box):
    quick_box.take(*FIX)
    ran(quick_box, "bad", 100, TIMEOUT, branch="main")
    assert only(quick_box)["status"] == "returned"


def test_a_rate_comes_with_the_runs_that_it_is_a_share_of(quick_box):
    flaked(quick_box, "first", 0, branch="main")
    for number in range(5):
        ran(quick_box, f"own{number}", 10 + number, TIMEOUT, pull=7)
    entry = only(quick_box)
    assert (entry["flake_rate"], entry["rate_runs"], entry["runs"]) == (0.5, 2, 7)


@pytest.mark.parametrize(
    "name",
    [
        "7.x",
        "0.21",
        "v1.9.x",
        "release/1.2",
        "release-3.5",
        "releases/gcc-13",
        "branch-3.2",
        "branch-2",
        "stable/zed",
        "6-1-stable",
        "v18.x-staging",
        "release-branch.go1.21",
        "REL_14_STABLE",
        "maint",
        "beta",
        "1.2-maintenance",
    ],
)
def test_names_of_release_branches(name):
    assert branches.is_release(name)


@pytest.mark.parametrize(
    "name",
    [None, "main", "fix-1234", "1234", "bump-1.2", "release-notes", "mira:7.x", "dependabot/pip/a-1.2"],
)
def test_names_of_other_branches(name):
    assert not branches.is_release(name)
