import subprocess
import sys
from typing import get_args

import pytest

from app.evidence.names import parse
from app.flakes.rules import quarantine

EXAMPLE_TESTS = """
import pytest
@pytest.mark.parametrize("n", [1, 2])
def test_sum(n): pass
def test_norm(): pass
def test_norm_large(): pass
class TestIO:
    def test_read(self): pass
"""


def collected(folder, *options):
    (folder / "tests").mkdir()
    (folder / "tests" / "test_ops.py").write_text(EXAMPLE_TESTS)
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q", *options]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    return [line.rpartition("::")[2] for line in output.splitlines() if "::" in line]


@pytest.mark.slow
def test_pytest_takes_the_arguments_and_loses_no_healthy_test(tmp_path):
    names = [
        parse(f"tests/test_ops.py::{name}") for name in ("test_sum[1]", "TestIO::test_read", "test_norm")
    ]
    written = quarantine.write(names, "pytest", known=[*names, parse("tests.test_ops.test_norm_large")])
    (tmp_path / "list.txt").write_text(written.text)
    assert collected(tmp_path, "@list.txt") == ["test_norm", "test_norm_large"]
    [(test, reason)] = written.left_out
    assert test == names[2]
    assert "test_norm_large" in reason


@pytest.mark.slow
def test_pytest_takes_the_plugin_which_matches_whole_names_in_any_folder(tmp_path):
    names = map(parse, ["test_ops.test_norm", "test_ops.py::test_sum", "tests/test_ops.py::TestIO"])
    (tmp_path / "quarantine.py").write_text(quarantine.write(names, "pytest-plugin").text)
    assert collected(tmp_path, "-p", "quarantine") == ["test_norm_large"]


def test_maven_and_gradle():
    names = [parse("org.example.CartTest#adds"), parse("SlowTest"), parse("tests/test_ops.py::test_sum")]
    maven, gradle = quarantine.write(names, "maven"), quarantine.write(names, "gradle")
    assert maven.text.splitlines()[1:] == [
        "**/SlowTest",
        "**/org/example/CartTest#adds",
        "**/org/example/CartTest#adds[*]",
    ]
    assert "filter.excludeTestsMatching('org.example.CartTest.adds')\n" in gradle.text
    assert "filter.excludeTestsMatching('org.example.CartTest.adds[*')\n" in gradle.text
    assert [test for test, _ in maven.left_out] == [test for test, _ in gradle.left_out] == names[2:]


@pytest.mark.parametrize("form", get_args(quarantine.Format))
@pytest.mark.parametrize(
    "name",
    [
        "-pevil.py::test_a",
        'a.py::test_a"+evil+"',
        "a.py::test_a\n-p evil",
        "a.B.c');evil;'",
        "*",
        "%regex[.*]",
        "@a.py",
    ],
)
def test_a_name_cannot_add_options_wildcards_or_code(form, name):
    written = quarantine.write([parse(name)], form)
    assert written.text == quarantine.write([], form).text
    assert len(written.left_out) == 1
