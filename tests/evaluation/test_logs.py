import pytest

from app.evaluation import logs
from app.labels.rules.corpus import read_rows
from tests.shared_data import DATA, needs_data


def test_a_wrong_and_a_missed_test_lower_the_scores():
    def row(log, *expected):
        return {"log": log, "expected": {"list_matches_count": True, "failed_tests": expected}}

    rows = [row("FAILED a.py::test_b\nFAILED a.py::test_c", "a::test_b", "a::test_d"), row("all well")]
    assert logs.failing_tests(rows).rows == [["with failed tests", 1, 0.5, 0.5, 0], ["without", 1, 1, 1, 1]]


@pytest.mark.slow
@needs_data
def test_failing_tests_of_real_logs():
    _, count, precision, recall, _ = logs.failing_tests(read_rows(DATA / "logs" / "bugswarm.jsonl.gz")).rows[
        0
    ]
    assert count == 72
    assert min(precision, recall) >= 0.95


@pytest.mark.slow
@needs_data
def test_flaky_issues_are_filed_under_their_tests():
    trackers = {name: read_rows(DATA / "labels" / f"apache__{name}.jsonl.gz") for name in ("flink", "kafka")}
    for row in logs.named_tests(trackers).rows:
        assert float(row[3].split()[0]) >= 0.9


def test_a_node_log_counts_only_if_it_holds_its_tests_name():
    texts = ["not ok 1 parallel/test-a\n  ---", "not ok 1 parallel/test-ab\n  ---", "no name here"]
    row = {
        "type": "JS_TEST_FAILURE",
        "reason": "parallel/test-a",
        "examples": [{"log": log} for log in texts],
    }
    title, count, named, wrong, _ = logs.node_tests([row]).rows[-1]
    assert (title, count, named.split()[0], wrong) == ("all", 2, "0.500", 1)


@pytest.mark.slow
@needs_data
def test_the_logs_of_node_give_their_tests():
    _, count, named, wrong, _ = logs.node_tests(read_rows(DATA / "failures" / "node.jsonl.gz")).rows[-1]
    assert float(named.split()[0]) >= 0.9
    assert wrong <= count / 100
