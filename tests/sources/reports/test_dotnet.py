"""TRX, NUnit and xUnit.net, in the shapes that their runners write."""

import io

import pytest

from app.analysis import analyze
from app.flakes.rules import runs
from app.sources.reports import ReportError, read_report

TEAM_TEST = "http://microsoft.com/schemas/VisualStudio/TeamTest/2010"
TRACE = "   at Yard.CraneTests.Lifts() in /src/Yard/CraneTests.cs:line 27"
JAMMED = "System.InvalidOperationException : the hook is jammed"
FAILURE = f"<failure><message><![CDATA[{JAMMED}]]></message><stack-trace>{TRACE}</stack-trace></failure>"


def read(xml):
    return read_report(io.BytesIO(xml if isinstance(xml, bytes) else xml.encode()))


def seen(xml):
    """Each case's outcome, and the name under which it is stored."""
    names = (
        (case, "" if case.role == "run" else runs.stored_name(runs.at_fault(case)))
        for case in read(xml).cases
    )
    return [f"{case.outcome} {name}".strip() for case, name in names]


def result(outcome, name="Lifts", inner="", message=JAMMED):
    error = f"<ErrorInfo><Message>{message}</Message><StackTrace>{TRACE}</StackTrace></ErrorInfo>"
    stated = f'outcome="{outcome}"' if outcome else ""
    return (
        f'<UnitTestResult testId="A1" testName="{name}" duration="00:01:02.5000000" {stated}>'
        f"<Output><StdOut>lifting</StdOut>{error * (outcome != 'Passed')}</Output>"
        f"{inner and f'<InnerResults>{inner}</InnerResults>'}</UnitTestResult>"
    )


def trx(results, summary="Failed", info="", owner="Yard.CraneTests", method="Lifts", total=0):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<TestRun id="1" xmlns="{TEAM_TEST}">
  <Times start="2024-05-01T12:00:03.3285079+02:00"/>
  <Results>{results}</Results>
  <TestDefinitions><UnitTest id="a1"><TestMethod className="{owner}" name="{method}"/></UnitTest>
  </TestDefinitions>
  <ResultSummary outcome="{summary}"><Counters total="{total}"/>
    <RunInfos>{info and f'<RunInfo outcome="Error"><Text>{info}</Text></RunInfo>'}</RunInfos>
  </ResultSummary>
</TestRun>"""


def nunit3(cases, fixture='result="Passed"', own="", kind="TestFixture"):
    return f"""<test-run id="2" total="1" start-time="2024-05-01 10:00:03Z">
  <test-suite type="Assembly" name="Yard.dll" fullname="/src/Yard.dll">
    <test-suite type="{kind}" name="CraneTests" fullname="Yard.CraneTests" {fixture}>{own}{cases}</test-suite>
  </test-suite></test-run>"""


def case3(attributes, inner="", name="Lifts", owner="Yard.CraneTests"):
    names = f'name="{name}" fullname="{owner}.{name}" methodname="Lifts" classname="Yard.Base"'
    return f'<test-case {names} duration="62.5" {attributes}>{inner}</test-case>'


def nunit2(attributes, inner="", name="Yard.CraneTests.Lifts"):
    return f"""<!--This file represents the results of running a test suite-->
<test-results name="Yard.dll" total="1" date="2024-05-01" time="10:00:03">
  <test-suite type="TestFixture" name="CraneTests"><results>
    <test-case name="{name}" time="62,5" {attributes}>{inner}</test-case>
  </results></test-suite></test-results>"""


def xunit(outcome, inner="", errors="", name="Yard.CraneTests.Lifts"):
    return f"""<assemblies><assembly name="Yard.dll" total="1" run-date="2024-05-01" run-time="10:00:03">
  <errors>{errors}</errors><collection name="Test collection for Yard.CraneTests">
    <test name="{name}" type="Yard.CraneTests" method="Lifts" time="62.5" result="{outcome}">{inner}</test>
  </collection></assembly></assemblies>"""


def xunit1(outcome, inner="", of_class=""):
    return f"""<assembly name="Yard.dll" run-date="2024-05-01" run-time="10:00:03" total="1">
  <class name="Yard.CraneTests">{of_class}
    <test name="Yard.CraneTests.Lifts" type="Yard.CraneTests" method="Lifts" time="62.5" result="{outcome}">
    {inner}</test></class></assembly>"""


FAILING = [
    trx(result("Failed")),
    trx(result("Failed", "Yard.CraneTests.Lifts"), owner="Yard.CraneTests, Yard, Version=1.0.0.0"),
    trx(result("Failed"))
    .replace("</", "<\0")
    .replace("<", "<t:")
    .replace("t:\0", "/t:")
    .replace("<t:?", "<?"),
    nunit3(case3('result="Failed"', FAILURE), 'result="Failed" site="Child"', FAILURE),
    nunit2('executed="True" result="Failure" success="False"', FAILURE),
    nunit2('executed="True" success="False"', FAILURE),
    xunit("Fail", FAILURE),
    xunit1("Fail", FAILURE),
]


@pytest.mark.parametrize("xml", FAILING)
def test_every_format_gives_the_same_test_error_and_times(xml):
    report = read(xml)
    assert analyze(xml).failed_tests == {
        "Yard.CraneTests.Lifts": "InvalidOperationException: the hook is jammed"
    }
    assert (report.timestamp, report.cases[0].duration) == ("2024-05-01T10:00:03Z", 62.5)
    for copy in (
        xml.encode("utf-16"),
        xml.encode("utf-16-le"),
        xml.replace("\n", "\r\n").encode("utf-8-sig"),
    ):
        assert read(copy) == report


@pytest.mark.parametrize(
    ("outcome", "reports"),
    [
        ("passed", [trx(result(word), "Completed") for word in ("Passed", "Warning", "PassedButRunAborted")]),
        (
            "skipped",
            [trx(result(w), "Completed") for w in ("NotExecuted", "Inconclusive", "Pending", "Completed")],
        ),
        ("error", [trx(result(word)) for word in ("Error", "Timeout", "Aborted", "Disconnected", "")]),
        ("error", [trx(result(word)) for word in ("NotRunnable", "InProgress")]),
        ("passed", [nunit3(case3(f'result="{word}"')) for word in ("Passed", "Warning")]),
        (
            "skipped",
            [nunit3(case3(f'result="{word}" label="Ignored"')) for word in ("Skipped", "Inconclusive")],
        ),
        ("error", [nunit3(case3(f'result="Failed" label="{w}"')) for w in ("Error", "Invalid", "Cancelled")]),
        ("passed", [nunit2('result="Success"'), nunit2('executed="True" success="True"')]),
        ("skipped", [nunit2(f'result="{word}"') for word in ("Ignored", "Skipped", "Inconclusive")]),
        ("skipped", [nunit2('executed="False"'), xunit("Skip"), xunit("NotRun"), xunit1("Skip")]),
        ("error", [nunit2(f'result="{word}"') for word in ("Error", "NotRunnable", "Cancelled")]),
        ("passed", [xunit("Pass"), xunit1("Pass")]),
    ],
)
def test_outcomes(outcome, reports):
    assert [seen(xml) for xml in reports] == [[f"{outcome} Yard.CraneTests.Lifts"]] * len(reports)


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        *(
            (xml, 'unknown outcome "Wobbly"')
            for xml in (trx(result("Wobbly")), nunit3(case3('result="Wobbly"')), xunit("Wobbly"))
        ),
        (nunit3(case3("")), "no outcome"),
        (trx("", "Completed", total=3), "declares 3 tests, but shows none"),
        ('<test-run total="3" result="Failed"/>', "declares 3 tests"),
        ('<assemblies><assembly total="3" failed="1"/></assemblies>', "declares 3 tests"),
    ],
)
def test_what_is_not_understood_is_refused(xml, cause):
    with pytest.raises(ReportError, match=cause):
        read(xml)


@pytest.mark.parametrize(
    "xml",
    [
        trx(result("Passed", "Lifts (1,2.5)") + result("Passed", "two crates"), "Completed"),
        trx(result("Passed", "Yard.CraneTests.Lifts(load: &quot;a.b (c&quot;)"), "Completed"),
        trx(result("Passed", "Lifts(3)"), "Completed", method="Lifts(3)"),
        nunit3(case3('result="Passed"', name="Lifts&lt;Double&gt;(9.2d)")),
        nunit3(case3('result="Passed"', name="Lifts(1)", owner="Yard.CraneTests(&quot;a.b&quot;)")),
        nunit3(case3('result="Passed"', name="a heavy load")),
        nunit2('result="Success"', name="Yard.CraneTests&lt;Double&gt;(11.5d).Lifts(0.5d)"),
        xunit("Pass", name="Yard.CraneTests.Lifts(load: Crate { Id = 7 })"),
    ],
)
def test_arguments_and_display_names_are_parameters_of_one_test(xml):
    [(name, found)] = runs.results(read(xml)).items()
    assert (name, bool(found.parameters)) == ("Yard.CraneTests.Lifts", True)


def test_inner_results_are_rows_unless_the_test_passed_in_spite_of_one():
    rows = result("Failed", "Lifts (1)") + result("Passed", "Lifts (2)")
    twice = result("Failed") + result("Passed")

    def outcomes(xml):
        return [case.outcome for case in read(xml).cases]

    assert outcomes(trx(result("Failed", inner=rows))) == ["failed", "passed"]
    assert outcomes(trx(result("Failed", inner=twice))) == outcomes(trx(twice)) == ["failed", "passed"]
    assert outcomes(trx(result("Passed", inner=twice), "Completed")) == ["flaky"]
    assert outcomes(trx(result("Passed") + result("Failed"), "Completed")) == ["flaky"]
    assert outcomes(trx(result("Timeout", inner=result("Passed", "Lifts (1)")))) == ["passed", "error"]


PASSED, CRASH = "passed Yard.CraneTests.Lifts", "The active test run was aborted. Reason: the host crashed"


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        (trx(result("Passed"), info=CRASH), [PASSED, "error"]),
        (trx(result("Failed"), info=CRASH), ["failed Yard.CraneTests.Lifts", "error"]),
        (trx(result("Failed"), info="Lifts [FAIL]"), ["failed Yard.CraneTests.Lifts"]),
        (trx("", info="Could not load the assembly"), ["error"]),
        (trx(result("Failed", message=f"OneTimeSetUp: {JAMMED}")), ["failed Yard.CraneTests"]),
        (trx(result("Failed", message="Class Initialization method A.B threw")), ["failed Yard.CraneTests"]),
        (
            trx(result("Failed", "[Test Class Cleanup Failure (Yard.CraneTests.Lifts)]"), owner=""),
            ["failed Yard.CraneTests"],
        ),
        (
            nunit3(case3('result="Failed" site="Parent"'), 'result="Failed" site="SetUp"'),
            ["failed Yard.CraneTests"],
        ),
        (
            nunit3(case3('result="Passed"'), 'result="Failed" site="TearDown"', FAILURE),
            [PASSED, "error Yard.CraneTests"],
        ),
        (nunit3("", 'result="Failed" label="Invalid"', FAILURE, "Assembly"), ["error"]),
        (xunit("Pass", errors=f'<error type="fatal">{FAILURE}</error>'), ["error", PASSED]),
        (
            xunit(
                "Pass", errors=f'<error type="test-class-cleanup" name="Yard.CraneTests">{FAILURE}</error>'
            ),
            ["error Yard.CraneTests", PASSED],
        ),
        (xunit1("Pass", of_class=FAILURE), [PASSED, "error Yard.CraneTests"]),
    ],
)
def test_failures_of_a_run_or_a_fixture(xml, expected):
    assert seen(xml) == expected


def test_analyze_gives_a_crash_and_names_the_tests_that_a_fixture_kept_from_running():
    assert "aborted" in analyze(trx(result("Passed"), info=CRASH)).signature
    blocked = analyze(nunit3(case3('result="Failed" site="Parent"', FAILURE)))
    assert (list(blocked.failed_tests), blocked.counts["tests"]) == (
        ["Yard.CraneTests", "Yard.CraneTests.Lifts"],
        1,
    )
