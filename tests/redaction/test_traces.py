"""A stack trace from CI may hold what no rule knows for a secret. Few see one, and none stays for ever."""

import io

import pytest

from app.evidence.diagnosis import diagnose
from app.flakes import ci_results, ci_traces
from app.flakes import queries as flakes
from app.flakes.rules.runs import Run
from app.operations.purge import purge
from app.sources.reports import read_report
from tests.examples import DAY, at
from tests.flakes.example_runs import TEST, TIMEOUT, repository, view
from tests.harness import Box, run
from tests.visitors import PUBLIC, Site

PRIVATE = "example-unpublished-customer"
FAILURE = f"{TIMEOUT}\n  at org.example.WidgetTest.testSpin(WidgetTest.java:7)\n  while serving {PRIVATE}"


def failing(name="testSpin", tag="failure"):
    case = f'<testcase classname="org.example.WidgetTest" name="{name}"><{tag}>{FAILURE}</{tag}></testcase>'
    return f"<testsuite>{case}</testsuite>".encode()


def record(box, minute, *reports, **where):
    read = [read_report(io.BytesIO(each)) for each in reports]
    run = Run(f"c0ffee{minute}", **{"branch": "main", **where}, at=at(minute))
    ci_results.record_run(box.context, repository(box), read, run)


def history(box, name=TEST):
    return view(box, flakes.history, name, at(DAY), with_traces=True)


def test_only_those_who_may_decide_read_a_trace(github, quick_hub):
    site = Site(github, quick_hub)
    site.open_to_everyone()
    upload = site.stranger(site.upload_token(PUBLIC))
    fields = {"commit": "abc1234", "branch": "main"}
    answer = upload.post(
        f"/api/v1/repos/{PUBLIC}/test-runs", params=fields, content=failing(tag="flakyFailure")
    )
    assert (answer.status_code, PRIVATE in answer.text) == (201, False)
    visitors = [
        (site.stranger(), False),
        (site.person("example-passer-by"), False),
        (site.person("example-reader", public="read"), False),
        (site.person("example-neighbour", private="admin"), False),
        (site.person("example-triager", public="triage"), True),
        (site.script(), True),
    ]
    for visitor, may_read in visitors:
        pages = [visitor.get(f"/repos/{PUBLIC}/test?name={TEST}&branch={each}") for each in ("", "main")]
        api = visitor.get(f"/api/v1/repos/{PUBLIC}/flakes/history?test={TEST}")
        assert {(each.status_code, PRIVATE in each.text) for each in (*pages, api)} == {(200, may_read)}
        assert ("with the triage role" in pages[0].text) is not may_read
        assert "No stack trace is kept" not in pages[0].text
        commit = visitor.get(f"/api/v1/repos/{PUBLIC}/commits/abc1234/failures").text
        assert TEST in commit and PRIVATE not in commit


def test_a_trace_is_given_only_when_asked_for(box):
    record(box, 1, failing(tag="flakyFailure"))
    assert PRIVATE not in str(view(box, flakes.history, TEST, at(DAY)))
    assert PRIVATE in run("flakes", "--test", TEST, "--json", env={"TRIAGEBOX_DATABASE_URL": box.url}).stdout


def test_a_trace_goes_after_its_retention_and_its_flake_stays(box):
    record(box, 1, failing(tag="flakyFailure"))
    for days, tables in ((89, {"ci_failures"}), (1, set())):
        box.clock.advance(days=days)
        purge(box.context)
        assert box.tables_that_hold(PRIVATE) == tables
    assert history(box)["ci_flakes"] == 1


@pytest.mark.parametrize(("days", "kept"), [(90, 2), (0, 0)])
def test_without_retention_none_is_stored(days, kept):
    with Box(None, trace_retention_days=days) as box:
        record(box, 1, failing())
        log = diagnose(f"WidgetTest > testSpin() FAILED\n    {FAILURE}")
        ci_results.record_job(box.context, repository(box), log, Run("c0ffee2", "main", at=at(2)))
        traces = [each["trace"] for each in history(box)["failure_details"]]
        assert (len(traces), len(list(filter(None, traces)))) == (2, kept)


def test_the_limit_of_an_upload_holds_for_all_its_reports(box, monkeypatch):
    monkeypatch.setattr(ci_traces, "PER_UPLOAD", 2)
    names = [f"testPart{n}" for n in range(3)]
    record(box, 1, *map(failing, names))
    assert sum(PRIVATE in str(history(box, name)) for name in names) == 2


def test_a_pull_requests_failures_push_out_no_trace_of_the_mainline(box, monkeypatch):
    monkeypatch.setattr(ci_traces, "PER_TEST", 1)
    record(box, 1, failing())
    record(box, 2, failing(), branch="slower-gears", pull=8)
    [failure] = history(box)["failure_details"]
    assert PRIVATE in failure["trace"]
