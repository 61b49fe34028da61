"""Who, since when and why, as the register gives them."""

import pytest
from sqlalchemy import update

from app.clones.rules.commits import Commit
from app.clones.rules.entries import Entry
from app.evaluation import onsets
from app.flakes import ci_results
from app.flakes import queries as flakes
from app.flakes.rules.owners import NOBODY
from app.flakes.rules.runs import Run
from app.store import register_stamps
from app.store.tables.flakes import ci_failures
from tests.examples import DAY, NAME, at, closed, issue_json, merged, opened, payload, pull
from tests.flakes.example_runs import (
    OTHER_ERROR,
    TEST,
    TIMEOUT,
    declare,
    flaked,
    history,
    only,
    ran,
    register,
    report,
    repository,
    scanned,
    view,
)
from tests.harness import json_lines, run

FILE = "src/test/WidgetTest.java"
PORT = "java.net.BindException: Address already in use"


def whole(box):
    return view(box, flakes.history, TEST, box.context.now())


def together(box, commit, minute, *, retried=True, **errors):
    for attempt, outcomes in enumerate((errors, dict.fromkeys(errors)) if retried else (errors,), 1):
        where = Run(commit, "main", attempt=attempt, at=at(minute))
        ci_results.record_run(box.context, repository(box), [report(**outcomes)], where)


def assign(box, minute, *logins, **fields):
    people = [{"login": login} for login in logins]
    issue = issue_json(
        3, "WidgetTest.testSpin is flaky again", created=50, updated=minute, assignees=people, **fields
    )
    box.deliver("issues", payload("edited", issue=issue))


def test_owners_come_best_first_each_once_and_follow_the_issue(box):
    fix = pull(2, 10, "Wait for it", "Fixes #1", actor="example-fixer")
    box.take(opened(1, 0, "WidgetTest.testSpin is flaky"), fix, merged(2, 20), closed(1, 20))
    declare(box, Entry(TEST, FILE, True, "testSpin"))
    changes = [
        ("Example Fixer", 2, 20),
        ("Example Fixer", None, 25),
        ("Example Cy", None, 30),
        ("Old", None, -400 * DAY),
    ]
    commits = [
        Commit(f"{n:07}", None, at(minute), who, number, [FILE])
        for n, (who, number, minute) in enumerate(changes)
    ]
    scanned(box, "# Tests\n/src/test/ @example/qa\n", commits)
    assign(box, 60, "example-ann", "Copilot")
    assert [tuple(each.values()) for each in only(box)["owners"]] == [
        ("@example/qa", "CODEOWNERS line 2"),
        ("@example-ann", "assigned to #3"),
        ("@example-fixer", "fixed it in #2"),
        ("Example Cy", "changed its file in 1 commit, on 2024-03-01"),
    ]
    assign(box, 70, "example-ben")
    assert only(box)["owners"][1]["name"] == "@example-ben"
    assign(box, 80, "example-ben", closed=80, state_reason="not_planned")
    assert "@example-ben" not in str(only(box)["owners"])


def test_the_register_filters_and_totals_by_owner(box, monkeypatch):
    flaked(box, "aaaaaaa", 0)
    box.take(opened(1, 0, "GearTest.testTurn is flaky"))
    declare(box, Entry(TEST, FILE, True, "testSpin"))
    scanned(box, "*.java @Example/QA @example-ann")
    assert [list(register(box, owner=each)) for each in ("example/qa", NOBODY, "@other")] == [
        [TEST],
        ["GearTest.testTurn"],
        [],
    ]
    monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", box.url)
    totals = json_lines(run("flakes", "--by-owner", "--json"))
    assert [(each["owner"], each["tests"]) for each in totals] == [
        ("@Example/QA", 1),
        ("@example-ann", 1),
        (None, 1),
    ]
    assert "timeout; ask @Example/QA" in run("flakes", "--owner", "@example-ann").stdout


def test_a_broken_tests_onset_is_exact_and_lists_the_merges_between(box):
    history(box, "...xxx")
    for number, minute in ((10, 110), (11, 130), (12, 150), (13, 190)):
        box.take(pull(number), merged(number, minute, commit=f"dead0{number}"))
    box.take(pull(14), merged(14, 140, base_branch="7.x"))
    assert whole(box)["onset"] == {
        "last_good": "c0ffee02",
        "first_bad": "c0ffee03",
        "at": "2024-03-01",
        "last_good_at": "2024-03-01",
        "compare_url": f"https://github.com/{NAME}/compare/c0ffee02...c0ffee03",
        "before": None,
        "after": None,
    }
    assert [(each["number"], each["touched_file"]) for each in whole(box)["onset_pulls"]] == [
        (12, False),
        (11, False),
    ]


def test_a_clone_orders_the_range_and_puts_what_touched_the_file_first(quick_box):
    """CI ran late, so #10 was merged before the good commit's run, and still after that commit."""
    good, bad = "aaaaaaa1", "bbbbbbb1"
    ran(quick_box, good, 120)
    for n, commit in enumerate((bad, "ccccccc1", "ddddddd1")):
        ran(quick_box, commit, 180 + n, TIMEOUT)
    declare(quick_box, Entry(TEST, FILE, True, "testSpin"))
    quick_box.take(pull(10), merged(10, 110, commit="1010101"), pull(13), merged(13, 170, commit="ccccccc1"))
    line = [
        Commit("1010101", good, at(110), None, None, [FILE]),
        Commit(bad, "1010101", at(150), None, 12, []),
    ]
    scanned(quick_box, commits=line)
    found = [
        (each["number"], each["touched_file"], each["title"]) for each in whole(quick_box)["onset_pulls"]
    ]
    assert found == [(10, True, "An example change"), (12, False, None)]


def test_a_flaky_tests_onset_is_a_range_that_ends_at_a_failure(quick_box):
    history(quick_box, "." * 30 + "f.ff..f.f")
    onset = only(quick_box)["onset"]
    assert onset["first_bad"] == "c0ffee30" and "c0ffee15" < onset["last_good"] < "c0ffee29"
    assert (onset["before"]["failed"], onset["after"]) == (0, {"failed": 5, "runs": 9})
    assert only(quick_box, at(31 * 60))["onset"] is None


@pytest.mark.parametrize("scene", ["a new job", "mended", "pull requests", "reports"])
def test_no_onset_is_given_without_a_change_on_the_mainline(quick_box, scene):
    if scene == "reports":
        quick_box.take(opened(1, 5, "WidgetTest.testSpin is flaky"))
        assert only(quick_box)["first_reported"] == at(5)
    elif scene == "mended":
        history(quick_box, "f" + "." * 30 + "xxxxx.")
    else:
        history(quick_box, "." * 10 + "f" + "." * 25, job="old")
        for n in range(30, 36):
            flaked(
                quick_box,
                f"c0ffee{n}",
                60 * n,
                **({"job": "new"} if scene == "a new job" else {"job": "old", "pull": n}),
            )
    assert only(quick_box)["onset"] is None


def test_simulated_onsets_hold_the_true_commit_and_are_seldom_claimed_in_vain():
    for before, after in onsets.CHANGED:
        claimed, hits, *_ = onsets.simulate(before, after, 300)
        assert claimed >= 75 and hits >= 0.9 * claimed
    assert max(onsets.simulate(rate, rate, 500)[0] for rate in onsets.UNCHANGED) <= 25


def test_the_symptom_is_that_of_most_failures_and_outlasts_their_traces(box):
    for n, error in enumerate((TIMEOUT, PORT, PORT)):
        flaked(box, f"aaaaaa{n}", n * 10, error)
    assert (only(box)["symptom"], only(box)["symptoms"]) == ("port-in-use", {"port-in-use": 2, "timeout": 1})
    home = repository(box)
    with box.store.write() as connection:
        # As a store from before symptoms were kept has them.
        connection.execute(update(ci_failures).values(trace=None, symptom=None, origin=None))
        register_stamps.restamp(connection, home.id)
    assert only(box)["symptom"] == "port-in-use"
    for n in range(3):
        flaked(box, f"bbbbbb{n}", 100 + n * 10, OTHER_ERROR)
    assert only(box)["symptom"] is None


def test_a_report_gives_a_symptom_only_by_what_it_pastes(quick_box):
    pasted = "```\nFAILED tests/test_a.py::test_b - AssertionError: the ledger kept a tombstone\n```"
    quick_box.take(
        opened(1, 0, "test_b is flaky", pasted), opened(2, 0, "test_c is flaky", "Some race, I guess.")
    )
    assert sorted(str(each["symptom"]) for each in register(quick_box).values()) == ["None", "assertion"]


@pytest.mark.parametrize(
    ("runs", "found"),
    [
        (
            {"win-a": "fff.f", "win-b": ".ff.f", "ubuntu": ".....", "macos": "....."},
            [("platform", "Windows")],
        ),
        ({"jdk8": "ffffff", "jdk21": "......"}, [("job", "jdk8")]),
        ({"jdk8": ".xxx", "jdk21": "...."}, [("job", "jdk8")]),
        ({"jdk8": "f.f.f.", "jdk21": "......"}, []),
        ({"jdk8": "ffffff"}, []),
    ],
)
def test_it_fails_only_in_one_place_if_it_passes_enough_elsewhere(quick_box, runs, found):
    for job, outcomes in runs.items():
        history(quick_box, outcomes, job=job)
    assert [(each["kind"], each["name"]) for each in only(quick_box)["only_on"]] == found


@pytest.mark.parametrize("scene", ["it fails on pull requests elsewhere", "no other job ran a bad commit"])
def test_only_runs_that_could_have_failed_show_that_it_passes_elsewhere(quick_box, scene):
    history(quick_box, "......xxxx", job="linux")
    history(quick_box, "." * (6 if scene.startswith("no") else 10), job="macos")
    if not scene.startswith("no"):
        ran(quick_box, "aaaaaaa", 500, TIMEOUT, job="windows", pull=5)
    assert only(quick_box)["only_on"] == []


def test_a_follow_up_does_not_make_its_author_that_of_the_pull_request(quick_box):
    flaked(quick_box, "aaaaaaa", 0)
    quick_box.take(pull(5, actor="example-bob"), merged(5, 9, commit="b0bb0bb"))
    declare(quick_box, Entry(TEST, FILE, True, "testSpin"))
    scanned(quick_box, commits=[Commit("a11ce00", None, at(10), "Example Alice", 5, [FILE])])
    assert [each["name"] for each in only(quick_box)["owners"]] == ["Example Alice"]


def test_it_fails_only_on_one_branch(quick_box):
    history(quick_box, "." * 12)
    for n in range(4):
        flaked(quick_box, f"eeeeee{n}", n, branch="7.x")
    assert [(each["name"], each["passes_elsewhere"]) for each in only(quick_box)["only_on"]] == [("7.x", 12)]


def test_one_broken_fixture_is_one_item(box):
    names = [f"test{n}" for n in range(30)]
    together(box, "aaaaaaa", 0, retried=False, **dict.fromkeys([*names, "testOwn"]))
    for n in range(3):
        failing = dict.fromkeys(names, "expected: 1 but was: 2")
        together(box, f"bbbbbb{n}", 10 + n, retried=False, **failing, testOwn=OTHER_ERROR)
    now = box.context.now()
    [group] = view(box, flakes.groups, now)
    assert (group["size"], group["in_same_runs"], len(register(box, cause=group["id"]))) == (30, True, 30)
    rows = view(box, flakes.one_for_each_cause, view(box, flakes.matching, now, flakes.EVERY), now)
    assert sorted(count for _, count in rows) == [1, 30]


def test_tests_share_a_cause_by_a_telling_error_but_fail_together_only_in_the_same_runs(quick_box):
    history(quick_box, "." * 20)
    for n in range(3):
        together(quick_box, f"aaaaaa{n}", 2000 + n, testSpin=PORT, testStop=PORT)
        together(quick_box, f"bbbbbb{n}", 3000 + n, testApart=PORT, testPlain="expected: 1 but was: 2")
        together(quick_box, f"cccccc{n}", 4000 + n, testAlone="expected: 1 but was: 2")
    found = {name.rpartition(".")[2]: each for name, each in register(quick_box).items()}
    assert {name for name, each in found.items() if each["cause"]} == {"testSpin", "testStop", "testApart"}
    assert (found["testSpin"]["fails_with"], found["testAlone"]["fails_with"]) == (
        ["org.example.WidgetTest.testStop"],
        [],
    )


def test_a_test_leaves_its_group_when_it_fails_in_another_way(quick_box):
    for n in range(2):
        together(quick_box, f"aaaaaa{n}", n, testSpin=PORT, testStop=PORT)
    assert register(quick_box)[TEST]["cause"]["size"] == 2
    flaked(quick_box, "bbbbbbb", 100, "Segmentation fault")
    assert register(quick_box)[TEST]["cause"] is None
