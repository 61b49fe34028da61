"""The model uses what the readers of tests, logs and timings find."""

import json

import pytest

from app.clones.rules.entries import Entry
from app.labels.rules import findings
from app.labels.rules.model import Subject, shipped
from app.labels.rules.reading import read
from tests.examples import opened
from tests.flakes.example_runs import declare
from tests.labels.example_project import labels_of
from tests.shared_data import DATA, needs_data

BEFORE_AND_AFTER = "| case | before | after |\n|---|---|---|\n| parse | 120 ms | {} ms |"


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("FAILED tests/test_cart.py::test_total - AssertionError: 3 != 4", ["test-failure"]),
        ("src/cart.c:3:10: fatal error: uv.h: No such file or directory", ["build-failure"]),
        ("  Failed Yard.Tests.CraneTests.Lifts [2 s]\n  Error Message:\n   Values differ", ["test-failure"]),
        ("CMake Error at CMakeLists.txt:3 (find_package):\n  Could not find uv", ["build-failure"]),
        (BEFORE_AND_AFTER.format(480), ["timings", "timings-compared", "timings-far-apart"]),
        (BEFORE_AND_AFTER.format(121), ["timings", "timings-compared"]),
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
