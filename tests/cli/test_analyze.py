import gzip
import json

import pytest
from typer.testing import CliRunner

from app import analysis
from app.cli.main import cli
from tests.shared_data import DATA, needs_data

LOG = "collecting\r50%\rdone\nFAILED test_cart.py::test_total - ValueError: the café is closed\n"
REPORT = """<?xml version="1.0" encoding="{}"?>
<testsuite>
  <testcase classname="test_cart" name="test_total">
    <failure message="ValueError: the café is closed"/>
  </testcase>
  <testcase classname="test_cart" name="test_tax"><flakyFailure message="slow"/></testcase>
</testsuite>"""
SIGNATURE = "ValueError: the café is closed"


@pytest.fixture
def run(tmp_path):
    def run(*contents, flags=("--json",)):
        paths = [tmp_path / f"file{number}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            if content is not None:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        return CliRunner().invoke(cli, ["analyze", *map(str, paths), *flags])

    return run


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("content", [LOG, LOG.encode("utf-16"), gzip.compress(LOG.encode(), mtime=0)])
def test_a_log(run, content):
    expected = {
        "failed_tests": ["test_cart.py::test_total"],
        "excerpt": {"first_line": 1, "last_line": 2},
        "signature": SIGNATURE,
        "labels": [],
        "timings": [],
        "counts": {},
    }
    (found,) = lines(run(content))
    assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_a_report(run, encoding):
    (found,) = lines(run(REPORT.format(encoding).encode(encoding)))
    assert (found["failed_tests"], found["flaky_tests"]) == (["test_cart.test_total"], ["test_cart.test_tax"])
    assert (found["signature"], found["labels"]) == (SIGNATURE, ["flaky-test"])
    assert found["counts"] == {"tests": 2, "passed": 0, "failed": 1, "errors": 0, "skipped": 0, "flaky": 1}


def test_the_kind_of_failure_labels_a_log(run):
    broken, full = lines(run("a.c:1:2: error: unknown type name 'tax'", "write: No space left on device"))
    assert (broken["labels"], full["labels"]) == (["build-failure"], [])


def test_a_written_text(run):
    (found,) = lines(
        run("Flaky test CartTest#testSum\n\nIt fails intermittently on CI, and passes on a retry.")
    )
    assert (found["failed_tests"], found["labels"]) == (["CartTest.testSum"], ["flaky-test"])


def test_unreadable_files_are_named_and_the_rest_is_read(run):
    result = run(None, "<testsuite>\n<testcase></testsuite>", gzip.compress(LOG.encode())[:-6], LOG)
    assert result.exit_code == 1
    assert "file0: cannot open it" in result.stderr
    assert "file1, line 2" in result.stderr
    assert "file2: the compressed data is cut short" in result.stderr
    assert [found["signature"] for found in lines(result)] == [None, None, SIGNATURE, SIGNATURE]


def test_a_file_past_the_limit_is_refused(run, monkeypatch):
    monkeypatch.setattr(analysis, "MAX_BYTES", 10)
    assert "larger than the limit" in run(LOG).stderr


def test_readable_output_holds_no_control_characters(run):
    output = run(LOG + "\x1b]0;title\x07\n", "ok", flags=()).stdout
    assert f"test_cart.py::test_total: {SIGNATURE}" in output
    assert "No failure and no timings found." in output
    assert "\x1b" not in output


@needs_data
def test_a_benchmark_log_has_timings_and_no_failure(run):
    (found,) = lines(run((DATA / "pages" / "gist-knet-benchmark.txt").read_bytes()))
    assert (found["failed_tests"], found["labels"], found["excerpt"]) == ([], [], None)
    assert [timing["ratio"] for timing in found["timings"]] == [1.15]
