"""The model uses what the readers of tests, logs and timings find."""

import json
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from app.bot import trusted
from app.clones.rules.entries import Entry
from app.events import Trust
from app.labels.rules import findings
from app.labels.rules.model import Subject, shipped
from app.labels.rules.reading import read
from app.store.tables.core import threads
from tests.examples import comment, opened
from tests.flakes.example_runs import declare
from tests.labels.example_project import labels_of, repository
from tests.shared_data import DATA, needs_data

HYPERFINE = "".join(
    f"Benchmark 1: ./sift-{name}\n  Time (mean ± σ):  {ms} ms ±  0.4 ms  [User: 16.1 ms, System: 2.2 ms]\n\n"
    for name, ms in (("1.4", 210.0), ("1.5", 880.0))
)
BEFORE_AND_AFTER = "| case | before | after |\n|---|---|---|\n| parse | 120 ms | {} ms |"


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("FAILED tests/test_cart.py::test_total - AssertionError: 3 != 4", ["test-failure"]),
        ("src/cart.c:3:10: fatal error: uv.h: No such file or directory", ["build-failure"]),
        ("  Failed Yard.Tests.CraneTests.Lifts [2 s]\n  Error Message:\n   Values differ", ["test-failure"]),
        ("CMake Error at CMakeLists.txt:3 (find_package):\n  Could not find uv", ["build-failure"]),
        ("Measured:\n\n" + BEFORE_AND_AFTER.format(480), ["timings", "timings-apart"]),
        ("The new delays:\n\n" + BEFORE_AND_AFTER.format(480), []),
        (BEFORE_AND_AFTER.format(121), ["timings-level"]),
        (HYPERFINE, ["timings", "timings-apart"]),
        ("The button should be blue.", []),
    ],
)
def test_each_finding_comes_with_its_passage(text, kinds):
    found = dict(findings.in_body(read(text)))
    assert list(found) == kinds
    assert all(passage and passage in text for passage in found.values())


def test_a_test_that_only_the_catalogue_knows_makes_a_report_a_flaky_test(quick_box):
    quick_box.take(opened(1, 0, "Sporadic hang in fee_filter"), opened(2, 1, "Sporadic hang in fee_meter"))
    assert labels_of(quick_box, 1) == labels_of(quick_box, 2) != {"flaky-test": "model"}
    declare(quick_box, Entry("qa/fee_filter.py", "qa/fee_filter.py", True))
    assert labels_of(quick_box, 1) == {"flaky-test": "model"} != labels_of(quick_box, 2)


def test_timings_are_quoted_by_the_row_that_moved_most():
    text = "Measured on 3 servers, with a time-out of 30 s.\n\n" + BEFORE_AND_AFTER.format(121)
    text += "\n| render | 900 ms | 100 ms |"
    assert dict(findings.in_body(read(text)))["timings"] == "| render | 900 ms | 100 ms |"


def test_polled_mail_does_not_hide_the_catalogue_from_the_bot(quick_box):
    quick_box.take(opened(1, 0, "Sporadic hang in fee_filter"), comment(1, 5, "Thanks", trust=Trust.POLLED))
    declare(quick_box, Entry("qa/fee_filter.py", "qa/fee_filter.py", True))
    with quick_box.store.read() as connection:
        thread_id = connection.scalar(select(threads.c.id))
        target = SimpleNamespace(repository=repository(quick_box), thread_id=thread_id)
        assert trusted.labels(connection, target)["flaky-test"]["applied"]


def test_a_title_is_labelled_again_when_its_test_becomes_known(quick_box):
    quick_box.take(opened(1, 0, "restores the saved cart sometimes timed  out"))
    assert labels_of(quick_box, 1) == {}
    declare(quick_box, Entry("cart.test.js › restores the saved cart", "cart.test.js", True))
    assert labels_of(quick_box, 1) == {"flaky-test": "model"}


@needs_data
def test_the_reports_that_were_missed_get_their_labels():
    folder, model = DATA.parent / "cases", shipped()
    listed = map(json.loads, (folder / "cases.jsonl").read_text(encoding="utf-8").splitlines())
    expected = {
        case["file"]: case["expect"]["labels"] for case in listed if case["file"].startswith("label-")
    }
    rows = [json.loads((folder / name).read_text(encoding="utf-8")) for name in expected]
    judged = model.judge([Subject(row["title"], row["body"]) for row in rows])
    given = [[v.name for v in verdicts if v.score >= model.cutoffs[v.name].apply] for verdicts in judged]
    assert expected
    assert given == list(expected.values())
