"""Every declared runner, by its own samples. `-k NAME` runs those of one."""

from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.evidence import failures
from app.evidence.diagnosis import diagnose, may_hold_failure
from app.evidence.log import Log, Patterns
from app.evidence.reading import read
from app.evidence.runners import reports
from app.evidence.runners.declarations import FOLDER, load, shipped
from app.evidence.runners.surroundings import Surroundings
from tests.harness import ROOT

RUNNERS = [pytest.param(runner, id=runner.name) for runner in shipped()]
SAMPLES = [
    pytest.param(sample, id=f"{runner.name}-{number}")
    for runner in shipped()
    for number, sample in enumerate(runner.samples, 1)
]
FAILING = [each for each in SAMPLES if each.values[0].failed]
DECORATIONS = {
    "plain": "{}\n",
    "indented": "    {}\n",
    "padded": "{}  \n",
    "windows": "{}\r\n",
    "actions": "2024-03-01T10:00:00.1234567Z {}\n",
    "jenkins": "[2024-03-01T10:00:00.123Z] {}\n",
    "jenkins page": "10:00:00  {}\n",
    "jenkins file": "\x1b[8mha:////4Example+/AAAA==\x1b[0m{}\n",
    "gitlab": "2024-03-01T10:00:00.123456Z 01O {}\n",
    "compose": "tests-1  | {}\n",
    "turborepo": "@example/shop:test: {}\n",
    "azure": "2024-03-01T10:00:00.1234567Z Mar 01 10:00:00 {}\n",
    "gh": "test (3.11)\tRun tests\t2024-03-01T10:00:00.1234567Z {}\n",
    "colour": "\x1b[1;31m{}\x1b[0m\n",
    "pasted colour": "[31m{}[0m\n",
    "jira": "{{{{{}}}}}\n",
}


def found(text):
    return {str(failure.name): failure.signature or "" for failure in failures.find(Log(text))}


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_sample_gives_its_tests_and_their_errors_and_no_others(sample):
    assert found(sample.log) == sample.failed


@pytest.mark.parametrize("runner", RUNNERS)
def test_the_samples_use_every_rule_and_show_passing_output_too(runner):
    read_by = [report.rule for each in runner.samples for report in reports.find(Surroundings(Log(each.log)))]
    assert [rule.row for rule in runner.rules if rule not in read_by] == []
    assert any(not sample.failed for sample in runner.samples)


@pytest.mark.parametrize("sample", SAMPLES)
def test_decoration_changes_nothing(sample):
    for name, form in DECORATIONS.items():
        assert found("".join(form.format(row) for row in sample.log.splitlines())) == sample.failed, name


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_prefix_that_the_log_announces(sample):
    announced = {"[Pipeline] { (Branch: linux (3.11))": "[linux (3.11)] ", "7: Test command: /bin/run": "7: "}
    for heading, prefix in announced.items():
        assert (
            found("\n".join([heading, *(prefix + row for row in sample.log.splitlines())])) == sample.failed
        )


@pytest.mark.parametrize("sample", FAILING)
def test_a_pasted_log_gives_the_same_tests(sample):
    named = {failure.name for failure in failures.find(Log(sample.log))}
    for text in (f"Seen today:\n```\n{sample.log}```", f"{{code:java}}{sample.log}{{code}}"):
        assert may_hold_failure(text)
        failed = read(text).failed  # A trace may add the folders to a name.
        assert {name for test in failed for name in test.spellings & named} == named
        assert all(test.spellings & named for test in failed)
        assert len(failed) == len({name.label for name in named})


@pytest.mark.parametrize("sample", FAILING)
def test_the_run_failed_by_a_test_and_with_a_tests_error(sample):
    diagnosis = diagnose(sample.log)
    assert diagnosis.kind == "test"
    if errors := set(filter(None, sample.failed.values())):
        assert diagnosis.signature in errors


def test_a_row_after_overwritten_progress_is_read():
    assert list(found("50%\rFAILED a.py::test_b\n")) == ["a.py::test_b"]


def test_each_parameter_is_a_failure_of_its_own():
    text = "FAILED a.py::test_b[1]\nFAILED a.py::test_b[2]\nFAILED a.py::test_b[2]"
    assert list(found(text)) == ["a.py::test_b[1]", "a.py::test_b[2]"]


def test_a_row_that_merely_starts_with_e_is_no_part_of_pytests_explanation():
    assert found("___ test_a ___\nERROR in setup\nE   OSError: door stuck") == {
        "test_a": "OSError: door stuck"
    }


def test_a_compilers_error_after_a_failed_test_is_still_one():
    log = "not ok 1 parallel/test-a\n  ---\n  ...\n" + "copying\n" * 900 + "a.c:1:1: error: no such header"
    assert diagnose(log).kind == "compiler"


def test_the_excerpt_follows_an_error_far_into_a_tests_output():
    error = "==7==ERROR: AddressSanitizer: heap-use-after-free"
    diagnosis = diagnose("1/1 - p2p_ping.py failed, Duration: 1 s\n" + "node0 ping\n" * 900 + error)
    assert error in diagnosis.excerpt.text


@pytest.mark.parametrize(
    ("declaration", "fault"),
    [
        ("ends = 'x'", "'failure' is missing"),
        ("[[failure]]\nrow = '%{test}'", "'test' is missing"),
        ("[[failure]]\nrow = 'x'\nplace = 'y'", "'place'"),
        ("[[failure]]\nrow = 'x'\noutput = 'up'", "`output` is one of below"),
        ("[[failure]]\nrow = 'x'\nneeds = [{ within = 1 }]", "exactly one of"),
        ("[[failure]]\nrow = '(?<!x)y'", "no RE2 pattern"),
    ],
)
def test_a_faulty_declaration_is_named_with_its_fault(tmp_path, declaration, fault):
    (path := tmp_path / "mine.toml").write_text(declaration)
    with pytest.raises(ValueError, match=f"^mine.toml: .*{fault}"):
        load(path, check_patterns=True)


@pytest.mark.parametrize("runner", RUNNERS)
def test_every_pattern_compiles(runner):
    assert load(FOLDER / f"{runner.name}.toml", check_patterns=True) == runner


def test_the_example_in_the_docs_works(tmp_path, monkeypatch):
    page = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    (path := tmp_path / "example.toml").write_text(dedent(page.split("```toml")[1].split("```")[0]), "utf-8")
    runner = load(path)
    monkeypatch.setattr(reports, "rules", lambda: [(runner, rule) for rule in runner.rules])
    monkeypatch.setattr(reports, "_patterns", lambda: Patterns([rule.row for rule in runner.rules]))
    assert [found(sample.log) for sample in runner.samples] == [sample.failed for sample in runner.samples]


ROWS = sorted({row for runner in shipped() for sample in runner.samples for row in sample.log.splitlines()})


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(ROWS), st.integers(0, 200)), max_size=15))
def test_cut_and_interleaved_output_is_read(pieces):
    text = "\n".join(row[:length] for row, length in pieces)
    assert all(test.name.label for test in read(text).tests)
