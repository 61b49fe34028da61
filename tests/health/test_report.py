"""Can we release? The answer, its gaps and its totals."""

from datetime import UTC, datetime

import pytest

from app.clones.rules.releases import Apart, Release
from app.events import Milestoned
from app.evidence.diagnosis import diagnose
from app.flakes import ci_results, ci_roll_up
from app.flakes.rules.runs import Run
from app.health import report, wording
from tests.digest import project
from tests.digest.scenes import BUILD, SLOWER
from tests.examples import DAY, NAME, REPO, at, closed, comment, commit, merged, opened, pull
from tests.flakes.example_runs import TEST, TIMEOUT, flaked, history, on_pulls, ran, repository, scanned, view
from tests.harness import json_lines, run

FLAKY = opened(1, 0, "WidgetTest.testSpin is flaky")
FIX = (
    pull(2, DAY, "Wait for the example broker", "Fixes #1"),
    merged(2, 5 * DAY, commit="f1f1f1f1f1f1"),
    closed(1, 5 * DAY),
)


def health(box, day=10, branch="", milestone=""):
    return view(box, report.of, at(day * DAY)[:10], branch, milestone)


def reasons(found):
    return " ".join(gap["reason"] for gap in found["gaps"])


def all_well(box, **run):
    box.take(opened(50, 0, "Document the gears"))
    history(box, "...", start=8 * DAY, **run)


def test_only_fresh_runs_and_issues_let_it_say_that_no_problem_is_known(box):
    assert (health(box)["verdict"], {gap["source"] for gap in health(box)["gaps"]}) == (
        "too-little-data",
        {"ci", "issues"},
    )
    all_well(box)
    assert (health(box)["verdict"], health(box)["gaps"], health(box)["branch"]) == ("none-known", [], "main")
    for asked, words in (
        ({"day": 7}, "No CI run"),
        ({"day": 25}, "CI last ran on this branch on 2024-03-09"),
        ({"day": 45}, "Nothing is on record of any issue since 2024-03-01"),
        ({"branch": "7.x"}, "No CI run"),
        ({"milestone": "9.9"}, "No issue on record is in the milestone"),
    ):
        found = health(box, **asked)
        assert found["verdict"] == "too-little-data" and words in reasons(found), asked


@pytest.mark.parametrize(
    ("outcomes", "run", "words"),
    [
        ("..", {}, "reports of 2 commits"),
        ("...", {"partial": True}, "incomplete"),
        ("...", {"pull": 4}, "No CI run"),
    ],
)
def test_few_or_unfinished_runs_are_too_little(quick_box, outcomes, run, words):
    history(quick_box, outcomes, start=8 * DAY, **run)
    assert words in reasons(health(quick_box))


def test_a_red_build_counts_before_any_test_is_called_broken(box):
    all_well(box)
    ran(box, "aaaaaaa", 9 * DAY, TIMEOUT)
    failure = diagnose("src/a.c:1:2: error: no b\nmake: *** [a.o] Error 1")
    ci_results.record_job(
        box.context, repository(box), failure, Run("aaaaaaa", "main", "native", at=at(9 * DAY))
    )
    found = health(box)
    assert (found["verdict"], found["broken"]) == ("problems", [])
    assert [(job["job"], job["tests"]) for job in found["failing_jobs"]] == [("", [TEST]), ("native", [])]
    assert health(box, 8)["verdict"] == "none-known"


def test_each_branch_has_its_own_broken_and_flaky_tests(box):
    history(box, "...")
    for n in range(3):
        ran(box, f"aaaaaa{n}", DAY + n, TIMEOUT, branch="7.x")
    flaked(box, "bbbbbbb", DAY, branch="8.x")
    counts = [health(box, branch=branch)["counts"] for branch in ("main", "7.x", "8.x")]
    assert [(each["broken"], each["flaky"]) for each in counts] == [(0, 0), (1, 0), (0, 1)]


def test_issues_are_those_that_stood_open_that_day(box):
    box.take(
        opened(1, DAY, *SLOWER),
        closed(1, 5 * DAY),
        opened(2, 3 * DAY, *BUILD),
        opened(3, 3 * DAY, f"[7.x] {BUILD[0].replace(' on main', '')}", BUILD[1]),
        opened(4, 3 * DAY, "GearTest.testTurn is flaky"),
        opened(5, 3 * DAY, "WidgetTest.testSpin is flaky"),
        *(Milestoned(repo=REPO, source="export", number=n, at=at(3 * DAY), milestone="2.0") for n in (1, 5)),
    )

    def numbers(**asked):
        found = health(box, **asked)
        own = [sorted(each["number"] for each in found[kind]) for kind in ("slowdowns", "build_failures")]
        return *own, sorted(number for test in found["flaky"] for number in test["issues"])

    assert [numbers(day=day) for day in (0, 2, 4, 6)] == [
        ([], [], []),
        ([1], [], []),
        ([1], [2], [4, 5]),
        ([], [2], [4, 5]),
    ]
    assert numbers(day=4, milestone="2.0") == ([1], [], [5])
    assert numbers(day=6, branch="7.x") == numbers(day=6, branch="release/7.x") == ([], [2, 3], [])
    assert numbers(day=6, branch="8.x") == ([], [2], [])


@pytest.mark.parametrize(
    ("outcomes", "worse"),
    [("." * 28 + "..f.f..f.f.f..", True), ("..f.f..f.f.f.." * 3, False), ("..f.f..f.f.f..", False)],
)
def test_getting_worse_takes_a_quieter_past_on_record(quick_box, outcomes, worse):
    history(quick_box, outcomes, every=DAY)
    [test] = health(quick_box, len(outcomes) - 1)["flaky"]
    assert (test["trend"]["lately"], test["trend"]["worse"]) == (5, worse)


def missing(box, **asked):
    return [
        (each["number"], each["certainty"], each["seen_there"])
        for each in health(box, branch="7.x", **asked)["missing_fixes"]
    ]


BACKPORTS = {
    "its number": [pull(3, 6 * DAY, "Backport", "Of #2."), merged(3, 7 * DAY, base_branch="7.x")],
    "its title": [pull(3, 6 * DAY, "[7.x] Wait for the example broker"), merged(3, 7 * DAY)],
    "a push": [commit(7 * DAY, "Wait\n\n(cherry picked from commit f1f1f1f1f1f1)", branch="7.x")],
}


@pytest.mark.parametrize("backport", BACKPORTS)
def test_without_a_clone_a_fix_is_missing_until_a_backport_is_heard_of(box, backport):
    box.take(FLAKY, *FIX)
    assert missing(box) == [], "the branch may have been cut after it"
    flaked(box, "bbbbbbb", 2 * DAY, branch="7.x")
    assert (missing(box), missing(box, day=4)) == ([(2, "inferred", True)], [])
    box.take(*BACKPORTS[backport])
    assert (missing(box), len(missing(box, day=6))) == ([], 1)


@pytest.mark.parametrize(
    ("until", "apart", "named", "found"),
    [
        (9, [Apart("f1f1f1f", None, [])], {}, [(2, "confirmed", False)]),
        (9, [Apart("f1f1f1f", at(6 * DAY), [])], {}, []),
        (30, [Apart("f1f1f1f", at(20 * DAY), [])], {}, [(2, "confirmed", False)]),
        (9, [Apart("f1f1f1f", None, [])], {"#2": at(6 * DAY)}, []),
        (9, [], {}, []),
        (3, [], {}, [(2, "inferred", False)]),
    ],
)
def test_a_clone_says_which_fixes_a_branch_lacked_as_far_as_it_goes(quick_box, until, apart, named, found):
    quick_box.take(
        opened(1, 0, *BUILD), *FIX, pull(3, 0, "[7.x] Tidy", "It does not include #2."), merged(3, 9)
    )
    scanned(quick_box, releases={"7.x": Release(at(DAY), at(until * DAY), apart, named)})
    assert missing(quick_box) == found
    assert ("The scanned clone ends" in reasons(health(quick_box, branch="7.x"))) == (until == 3)


def test_a_fix_by_no_known_change_is_found_in_the_clone_or_is_a_gap(quick_box):
    quick_box.take(opened(1, 0, *BUILD), closed(1, 5 * DAY))
    project.correct(quick_box, 1, "outcome", "", "fixed")
    for apart, found in (([], []), ([Apart("abcdef1", None, ["#1"])], ["abcdef1"])):
        scanned(quick_box, releases={"7.x": Release(at(DAY), at(9 * DAY), apart, {})})
        answer = health(quick_box, branch="7.x")
        assert [each["commit"] for each in answer["missing_fixes"]] == found
        assert ("No commit is known of 1 fix" in reasons(answer)) == (not found)


@pytest.mark.parametrize(
    ("scene", "kind"),
    [
        ("never rerun", "flaky"),
        ("no past", "worse"),
        ("did not compile", "broken"),
        ("no such milestone", "flaky"),
    ],
)
def test_a_count_of_nought_is_not_trusted_across_a_gap(quick_box, scene, kind):
    history(quick_box, {"never rerun": "..x.x.x.", "no past": ".fffff"}.get(scene, "..."), every=DAY)
    if scene == "did not compile":
        run = Run("aaaaaaa", "main", "unit", at=at(9 * DAY))
        ci_results.record_job(quick_box.context, repository(quick_box), diagnose(BUILD[1]), run)
    found = health(quick_box, milestone="9.9" * (scene == "no such milestone"))
    assert found["counts"][kind] == 0 and wording.is_unknown(found, kind)
    assert wording.is_unknown(found, "broken") == (kind == "broken")


def test_neither_an_old_commits_pass_nor_another_branchs_runs_clear_a_branch(quick_box):
    history(quick_box, "...x", every=DAY, run="1")
    ran(quick_box, "c0ffee01", 5 * DAY, run="2")
    assert health(quick_box)["counts"]["failing_jobs"] == 1
    assert "No CI run" in reasons(health(quick_box, branch="develop"))


def test_a_pull_requests_flake_counts_for_its_base(quick_box):
    quick_box.take(pull(5, 0, "[7.x] Tidy"))
    flaked(quick_box, "aaaaaaa", 9 * DAY, pull=5)
    assert [health(quick_box, branch=each)["counts"]["flaky"] for each in ("", "7.x")] == [0, 1]


def test_totals_count_first_attempts_reruns_and_fixes(box, monkeypatch):
    history(box, ".ffx....", every=DAY, seconds=30)
    flaked(box, "aaaaaaa", DAY, pull=9, seconds=60)
    again = (
        opened(3, DAY, "GearTest.testTurn is flaky"),
        pull(4, DAY, "Oil it", "Fixes #3"),
        merged(4, 2 * DAY),
    )
    relapse = (
        closed(3, 2 * DAY),
        comment(3, 6 * DAY, "GearTest.testTurn failed again on f2f2f2f2", comment_id=9),
    )
    box.take(FLAKY, *FIX, *again, *relapse)
    expected = {"runs": 8, "passed_first": 5, "passed_first_share": 0.625, "reruns": 3, "minutes_lost": 2.0}
    expected |= {"opened": 3, "fixed": 2, "median_days_to_fix": 3.0, "fixes_held": 1, "fixes_failed": 0}
    totals = health(box)["totals"]
    assert {name: totals[name] for name in expected} == expected
    assert [(week["until"], week["runs"]) for week in totals["weeks"][-2:]] == [
        ("2024-03-04", 4),
        ("2024-03-11", 4),
    ]

    monkeypatch.setattr(ci_roll_up, "MAINLINE_COMMITS", 0)
    box.clock.now = datetime(2025, 1, 1, tzinfo=UTC)
    assert ci_results.roll_up(box.context) == 9
    assert health(box)["totals"] == totals and "kept only as counts" in reasons(health(box))


def test_failures_alone_give_no_share(quick_box):
    on_pulls(quick_box, 0, DAY, 2 * DAY)
    history(quick_box, "xx", seconds=0)
    totals = health(quick_box)["totals"]
    assert (totals["runs"], totals["passed_first_share"], totals["minutes_lost"]) == (2, None, None)


def test_a_release_script_is_stopped_by_a_count_or_by_ignorance(quick_box, monkeypatch):
    monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", quick_box.url)
    history(quick_box, "...xxx", every=DAY)

    def status(day, *options):
        return run("health", "--repo", NAME, "--as-of", f"2024-03-0{day}", *options).exit_code

    assert [
        status(6),
        status(6, "--max", "broken=0"),
        status(6, "--max", "broken=1"),
        status(3, "--max", "broken=0"),
    ] == [0, 3, 0, 0]
    assert [status(1, "--max", "broken=0"), status(1, "--max", "broken=0", "--despite-gaps")] == [3, 0]
    assert [status(6, "--max", each) for each in ("broken", "nothing=1", "broken=-1")] == [2, 2, 2]
    assert status("x") == run("health", "--repo", "example-org/other").exit_code == 2
    [found] = json_lines(run("health", "--repo", NAME, "--as-of", "2024-03-06", "--json"))
    assert {"flaky", "slowdowns", "build_failures", "totals"} <= found.keys() and found["broken"][0][
        "test"
    ] == TEST
    assert "There is too little data to tell." in run("health", "--repo", NAME, "--branch", "7.x").stdout
