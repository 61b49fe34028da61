"""No report passes unless it was understood, whichever way it comes in."""

import io

import pytest
from fastapi.testclient import TestClient

from app.analysis import analyze, analyze_file
from app.flakes.rules.runs import Run
from app.imports.file_import import import_paths
from app.sources import artifacts, uploads
from app.sources.reports import ReportError, kinds, read_report, read_text
from app.web.application import create_app
from tests.examples import NAME
from tests.fake_github.workflows import zipped

GOOD = '<testsuite><testcase classname="a.ATest" name="b"/></testsuite>'
EMPTY = '<testsuite name="a.IdleTest" tests="0"><properties/></testsuite>'
TRX = '<TestRun><Results><UnitTestResult testName="A.BTests.C" outcome="Failed"/></Results></TestRun>'
TESTNG = '<testng-results failed="1"><suite name="s"/></testng-results>'
UNREAD = {
    '<TestLog><TestSuite name="a"><TestCase name="b"><Error/></TestCase></TestSuite></TestLog>': "Boost.Test",
    '<Catch2TestRun name="a"><TestCase name="b"/></Catch2TestRun>': "Catch2",
    '<robot generator="Robot 7"><suite/></robot>': "Robot Framework",
    '<Site Name="a">\n<Testing><Test Status="failed"/></Testing></Site>': "CTest",
    "<TestRun>\n<FailedTests/></TestRun>": "root <TestRun>",
    '<?xml version="1.0"?><harness><testPoint id="1" verdict="bad"/></harness>': "root <harness>",
    '<testsuite tests="6" failures="1"/>': "declares 6 tests",
    '<testsuite><test name="a"/></testsuite>': "<test> is not understood",
    '<testsuite><testcase name="a" status="wobbly"/></testsuite>': 'unknown outcome "wobbly"',
}


def imported(box, folder, files, *, one_by_one=False):
    for name, text in files.items():
        (folder / name).write_text(text)
    paths, failures = [folder / name for name in files] if one_by_one else [folder], []
    tally = import_paths(box.context, paths, repo=NAME, run=Run("abc1234"), on_failure=failures.append)
    return tally.events, tally.skipped, [failure.reason for failure in failures]


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "reports").mkdir()
    return path


@pytest.mark.parametrize(("xml", "cause"), UNREAD.items())
def test_a_report_that_is_not_understood_is_an_error_even_beside_a_good_one(quick_box, folder, xml, cause):
    events, _, [reason] = imported(quick_box, folder, {"good.xml": GOOD, "odd.xml": xml})
    assert events == 1
    (packed := folder / "all.zip").write_bytes(zipped({"good.xml": GOOD, "odd.xml": xml}))
    [uploaded] = uploads.reports(packed, "all.zip")[1]
    [problem] = artifacts.read(io.BytesIO(packed.read_bytes())).problems
    for said in (reason, uploaded.reason, problem, analyze_file(folder / "odd.xml").error.reason):
        assert cause in said


@pytest.mark.parametrize(
    "xml", [TESTNG, '<e:events xmlns:e="https://schemas.opentest4j.org/reporting/events/0.2.0"/>']
)
def test_a_runners_second_copy_is_an_error_only_alone(quick_box, folder, xml):
    assert "is not read" in imported(quick_box, folder, {"own.xml": xml})[2][0]
    assert "is not read" in analyze_file(folder / "own.xml").error.reason
    assert "is not read" in uploads.reports(folder / "own.xml", "own.xml")[1][0].reason
    assert "is not read" in artifacts.read(io.BytesIO(zipped({"own.xml": xml}))).problems[0]
    assert imported(quick_box, folder, {"good.xml": GOOD}) == (1, 1, [])


@pytest.mark.parametrize("one_by_one", [False, True])
def test_a_report_of_no_tests_is_an_error_only_if_all_are(quick_box, folder, one_by_one):
    cause = "the report says that no test ran"
    assert imported(quick_box, folder, {"idle.xml": EMPTY}) == (0, 0, [cause])
    assert analyze_file(folder / "idle.xml").error.reason == cause
    assert imported(quick_box, folder, {"idle.xml": EMPTY, "good.xml": GOOD}, one_by_one=one_by_one) == (
        1,
        1,
        [],
    )


@pytest.mark.parametrize(
    "text",
    [
        '<?xml version="1.0"?><project><testResources/></project>',
        '<?xml version="1.0"?><assembly xmlns="http://maven.apache.org/ASSEMBLY/2.1.0"><id>bin</id></assembly>',
        '<?xml version="1.0"?><suite name="all"><test name="unit"/></suite>',
        '<?xml version="1.0"?><robot name="arm"><link name="base"/></robot>',
        '<?xml version="1.0"?><failsafe-summary result="255"><failures>1</failures></failsafe-summary>',
        '<details>It fails:\n<testcase name="a" status="failed"/></details>',
    ],
)
def test_other_xml_is_no_report(text):
    assert not kinds.is_report(text)


def test_analyze_finds_no_pass_in_other_xml():
    with pytest.raises(ReportError, match="root <suites> is no report"):
        analyze("<suites><case/></suites>", "results.xml")


def test_an_upload_is_green_only_if_tests_ran_and_all_reports_were_read(quick_box):
    headers = {"Authorization": f"Bearer {quick_box.context.api_token()}"}
    client, base = TestClient(create_app(quick_box.context), headers=headers), f"/api/v1/repos/{NAME}"

    def sent(commit, *reports):
        files = [("file", (f"{number}.xml", xml.encode("utf-16"))) for number, xml in enumerate(reports)]
        answer = client.post(f"{base}/test-runs", params={"commit": commit}, files=files)
        return answer.status_code, client.get(f"{base}/commits/{commit}/failures").json().get("green")

    assert sent("aaaaaaa", GOOD, EMPTY) == (201, True)
    assert sent("bbbbbbb", GOOD, TRX) == sent("ccccccc", GOOD, next(iter(UNREAD))) == (201, False)
    assert sent("ddddddd", EMPTY) == (400, False)


def test_an_artifact_with_a_trx_is_read():
    [report] = artifacts.read(io.BytesIO(zipped({"TestResults/host_2024-05-01.TRX": TRX}))).reports
    assert report.counts["failed"] == 1


@pytest.mark.parametrize("escape", ["\x1b", "&#27;", "&#x1B;", "&#x001b;"])
def test_control_characters_are_accepted_wherever_a_chunk_ends(escape):
    text = f"IOError: {escape}[1;31mdoor{escape}[0m stuck\n\x08&#0;&#xD83D;\uffff"
    name = f"{escape}[2mopens{escape}[0m"
    xml = f'<testsuite><testcase name="{name}"><failure>{text}</failure></testcase></testsuite>'
    report = read_report(io.BytesIO(xml.encode()))
    assert read_text(iter([xml[:11] + " " * kinds.HEAD_SIZE, *xml[11:]])) == report
    assert analyze(xml).failed_tests == {"opens": "IOError: door stuck"}
