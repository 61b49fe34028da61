import io
import zipfile

import pytest

from app.sources import artifacts, workflows
from app.sources.workflows import Artifact, Job, Run
from tests.examples import at
from tests.fake_github.workflows import zipped

REPORT = '<testsuite><testcase classname="a" name="b"/></testsuite>'


def read(content):
    return artifacts.read(io.BytesIO(content))


def test_reports_are_found_among_other_files_and_beside_a_broken_one():
    found = read(
        zipped({"a/ONE.XML": REPORT, "pom.xml": "<project/>", "cut.xml": REPORT[:30], "a.log": REPORT})
    )
    assert len(found.reports) == 1
    assert [problem.split(": ")[:2] for problem in found.problems] == [["cut.xml", "line 1"]]


def test_a_report_that_was_uploaded_unzipped_is_read():
    assert len(read(REPORT.encode()).reports) == 1


def test_a_report_is_decoded_as_in_an_import():
    report = '<?xml version="1.0" encoding="Shift_JIS"?>' + REPORT.replace('"b"', '"テスト"')
    [found] = read(report.encode("shift_jis")).reports
    assert found.cases[0].name == "テスト"


def test_what_unpacks_past_the_limit_is_refused_unread(monkeypatch):
    monkeypatch.setattr(artifacts, "MAX_UNZIPPED_BYTES", 1000)
    found = read(zipped({"a.xml": REPORT + " " * 5000}))
    assert (found.reports, len(found.problems)) == ([], 1)


def test_a_method_without_a_bound_is_refused():
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.xml", REPORT)
    assert read(content.getvalue()).problems == ["a.xml is neither stored nor deflated"]


def test_damage_anywhere_is_a_problem_and_never_an_exception():
    whole = zipped({"a.xml": REPORT})
    results = [read(whole[:place] + b"\xff" + whole[place + 1 :]) for place in range(len(whole))]
    assert any(result.problems for result in results)


def job(name, start=0, end=10, conclusion="success"):
    return Job(id=1, name=name, started_at=at(start), completed_at=at(end), conclusion=conclusion)


@pytest.mark.parametrize(
    ("name", "jobs", "expected"),
    [
        ("results", [job("lint", end=2), job("test")], "test"),
        (
            "junit-ubuntu-3.11",
            [job("test (ubuntu, 3.12)"), job("test (ubuntu, 3.11)")],
            "test (ubuntu, 3.11)",
        ),
        ("results", [job("one"), job("two", conclusion="failure")], "two"),
        ("results", [job("one", conclusion="failure"), job("two", conclusion="failure")], None),
        ("results", [], None),
    ],
)
def test_an_artifact_belongs_to_a_job_only_if_one_is_left(name, jobs, expected):
    makers = workflows.makers_of(Artifact(id=1, name=name, created_at=at(9)), jobs, shows_failures=True)
    assert (makers[0].name if len(makers) == 1 else None) == expected


def test_a_forks_main_is_only_a_proposal():
    run = {"id": 1, "head_sha": "abc", "head_branch": "main", "event": "push", "repository": {"id": 1}}
    assert not Run.model_validate(run | {"head_repository": {"id": 1}}).is_proposal
    assert Run.model_validate(run | {"head_repository": {"id": 2}}).is_proposal


def test_an_empty_report_and_a_cut_zip_are_problems():
    whole = zipped({"a.xml": REPORT, "b.xml": "", "__MACOSX/._a.xml": "junk"})
    assert read(whole).problems == ["b.xml: the report is empty"]
    assert read(whole[:-30]).problems == ["the archive is damaged or cut short: File is not a zip file"]
