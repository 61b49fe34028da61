"""Lists of failures: reading them, and what follows from failures alone."""

import csv
import json

import pytest

from app.evaluation import symptoms
from app.evidence.diagnosis import diagnose
from app.flakes import ci_results
from app.flakes import queries as flakes
from app.flakes.rules.runs import Run
from app.imports import file_import
from tests.examples import DAY, NAME, at, merged, pull
from tests.flakes.example_runs import (
    TEST,
    TIMEOUT,
    flaked,
    listed,
    on_pulls,
    only,
    ran,
    register,
    repository,
    view,
)
from tests.shared_data import DATA, needs_data

LOG = f'{TIMEOUT}, "password=hunter2"\n\tat org.example.Broker.ask(Broker.java:7)'
ROWS = [{"test": TEST, "time": at(n * DAY), "run": f"r{n}", "pull": 101 + n, "log": LOG} for n in (0, 1, 3)]
MERGE = pull(7), merged(7, 2 * DAY)


def as_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def as_csv(path, rows, headings=("test", "time", "run", "pull", "log"), encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows([headings, *(row.values() for row in rows)])
    return path


FORMS = {
    "jsonl": as_jsonl,
    "csv": as_csv,
    "a spreadsheet's": lambda path, rows: as_csv(
        path,
        [row | {"pull": f"#{row['pull']}"} for row in rows],
        ("Test name", "Timestamp", "Run ID", "Pull request", "Log"),
        "utf-16",
        delimiter=";",
    ),
    "nested": lambda path, rows: as_jsonl(
        path,
        [
            {
                "test": TEST,
                "variants": [
                    {"trace": LOG, "examples": [{k: r[k] for k in ("time", "run", "pull")} for r in rows]}
                ],
            }
        ],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_list_gives_counts_and_no_rate(box, tmp_path, form):
    box.take(*MERGE)
    tally = box.import_(FORMS[form](tmp_path / "failures", ROWS), repo=NAME)
    test = only(box)
    assert (tally.events, tally.new, tally.failed) == (3, 3, 0)
    assert (test["test"], test["status"], test["symptom"], test["pulls_hit"]) == (
        TEST,
        "untracked",
        "timeout",
        [101, 102, 104],
    )
    assert (test["flake_rate"], test["runs"], test["onset"], test["flaky"], test["ci_failures"]) == (
        None,
        0,
        None,
        False,
        3,
    )
    counts = {"runs": 3, "pulls": 3, "days": 3, "merged": 1, "other_runs": 0}
    assert test["likely_flaky"] == counts | {"since": at(0), "until": at(3 * DAY)}
    assert box.tables_that_hold("hunter2") == set()

    assert box.import_(as_jsonl(tmp_path / "again", ROWS[::-1] * 2), repo=NAME).new == 0
    ci_results.roll_up(box.context)
    assert only(box) == test


def test_what_pandas_makes_of_gaps_is_the_same_list(quick_box, tmp_path):
    row = {"test": TEST, "time": at(0), "run": 811, "pull": None}
    rows = [row, row | {"run": "811.0", "pull": float("nan")}, row | {"pull": "N/A"}]
    tally = quick_box.import_(as_jsonl(tmp_path / "list", rows), repo=NAME)
    assert (tally.events, tally.new, tally.failed) == (3, 1, 0)


def test_a_bad_row_is_named_and_the_rest_is_kept(quick_box, tmp_path):
    bad = [
        {"time": "1.5"},
        {"time": ""},
        {"pull": "many"},
        {"time": "2999-01-01"},
        {"test": " "},
        {"url": "javascript:a"},
        {"status": "purple"},
    ]
    skipped = [
        {"status": "succeeded"},
        {"status": "xfail"},
        {"log": "org.testng.SkipException: an earlier test failed"},
    ]
    path, faults = as_jsonl(tmp_path / "list", [*(ROWS[0] | each for each in (*bad, *skipped)), *ROWS]), []
    tally = file_import.import_paths(quick_box.context, [path], repo=NAME, on_failure=faults.append)
    assert (tally.new, tally.skipped, tally.failed) == (3, 3, 7)
    for line, (fault, row) in enumerate(zip(faults, bad, strict=True), 1):
        assert fault.origin.endswith(f"line {line}") and next(iter(row)) in fault.reason
    file_import.import_paths(quick_box.context, [as_csv(path, ROWS)], on_failure=faults.append)
    assert "--repo" in faults[-1].reason


@pytest.mark.parametrize(
    ("scene", "is_listed", "is_likely"),
    [
        ("one pull request, often", False, False),
        ("nothing shows that others got by", True, False),
        ("other runs did not name it", True, True),
        ("all within a day", True, False),
        ("one author's", True, False),
        ("months apart", True, False),
        ("no pull requests, five days", True, True),
        ("no pull requests, three days", True, False),
        ("the mainline failed too", True, False),
    ],
)
def test_what_makes_it_likely_flaky(quick_box, scene, is_listed, is_likely):
    box, days = (
        quick_box,
        {"all within a day": (1.6, 1.9, 2.2), "months apart": (0, 40, 80)}.get(scene, (0, 1, 3)),
    )
    if scene == "other runs did not name it":
        listed(
            box,
            *({"test": "GearTest.testTurn", "at": at(n * DAY), "pull": 7, "run": str(n)} for n in (0.5, 2)),
        )
    elif scene != "nothing shows that others got by":
        box.take(*MERGE, *(pull(n) for n in (101, 102, 103) if scene == "one author's"))
    if scene == "the mainline failed too":
        ran(box, "aaaaaaa", 10, TIMEOUT)
    if scene.startswith("no pull"):
        listed(box, *({"at": at(n * DAY)} for n in range(1, 6 if "five" in scene else 4)))
    else:
        on_pulls(box, *(n * DAY for n in days), **({"pull": 101} if scene.startswith("one pull") else {}))
    found = register(box).get(TEST)
    assert (found is not None, bool(found and found["likely_flaky"])) == (is_listed, is_likely)


def test_rows_are_not_taken_for_runs_that_they_are_not_known_to_be(quick_box):
    for second, test in enumerate((TEST, "GearTest.testTurn")):
        listed(quick_box, *({"test": test, "at": at(n * DAY + second), "pull": n} for n in range(1, 6)))
    for test in ("ATest.testA", "BTest.testB"):
        listed(quick_box, *({"test": test, "at": at(n * DAY)[:10], "log": "assert 1 == 2"} for n in range(5)))
    assert [(each["likely_flaky"], each["cause"]) for each in register(quick_box).values()] == [
        (None, None)
    ] * 4


def test_class_branch_and_pull_request_tell_rows_apart(quick_box, tmp_path):
    quick_box.take(*MERGE)
    rows = [{"test": "testInit", "classname": f"{name}Test", "pull": n} for n, name in enumerate("ABC", 1)]
    rows += [{"test": "NightTest.testA", "branch": "main", "run": n} for n in range(6)]
    rows += [{"test": "PullTest.testA", "run": 1, "pull": n} for n in range(1, 4)]
    dated = [{"time": 0.5, "timestamp": at(n % 7 * DAY), **row} for n, row in enumerate(rows, -3)]
    assert quick_box.import_(as_jsonl(tmp_path / "list", dated), repo=NAME).new == 12
    found = {name: bool(each["likely_flaky"]) for name, each in register(quick_box).items()}
    assert found == {"NightTest.testA": False, "PullTest.testA": True}


def test_a_failure_that_ci_has_sent_too_counts_once(quick_box):
    for n in range(3):
        flaked(quick_box, f"aaaaaa{n}", n * DAY, pull=101 + n, run=str(n))
        listed(quick_box, {"at": at(n * DAY + 5), "pull": 101 + n, "run": str(n)})
    assert (only(quick_box)["ci_flakes"], only(quick_box)["ci_failures"]) == (3, 0)


def test_a_merge_that_is_heard_of_later_counts_but_no_build_skips_the_test_for_it(quick_box):
    on_pulls(quick_box, 0, DAY, 3 * DAY)
    assert only(quick_box)["likely_flaky"] is None
    quick_box.take(*MERGE)
    assert only(quick_box, only_flaky=True)["likely_flaky"]["merged"] == 1
    assert register(quick_box, at(2 * DAY)) == {}
    assert "testSpin" not in view(quick_box, flakes.quarantine_list, quick_box.context.now(), "maven").text


def test_logs_of_pull_requests_count_until_the_mainline_sends_results(quick_box):
    quick_box.take(*MERGE)
    failure = diagnose(f"[ERROR] {TEST} -- Time elapsed: 1 s <<< ERROR!\n{TIMEOUT}\n")
    for n in (0, 1, 3):
        run = Run(f"aaaaaa{n}", pull=101 + n, at=at(n * DAY))
        ci_results.record_job(quick_box.context, repository(quick_box), failure, run)
    assert only(quick_box)["likely_flaky"]["pulls"] == 3
    ran(quick_box, "bbbbbbb", 10)
    assert register(quick_box) == {}


@pytest.mark.slow
@needs_data
@pytest.mark.parametrize("project", symptoms.PROJECTS)
def test_real_lists_are_read_whole(quick_box, project):
    path = DATA / "failures" / f"{project}.jsonl.gz"
    quick_box.clock.advance(days=1000)
    tally = quick_box.import_(path, repo=NAME)
    assert (tally.failed, tally.new) == (0, {"node": 9766, "pulsar": 3478}[project])
    assert {each["flake_rate"] for each in register(quick_box).values()} == {None}
    given = [ours == label for ours, label in symptoms.judged(path) if ours]
    assert len(given) >= 50 and sum(given) >= 0.9 * len(given)
