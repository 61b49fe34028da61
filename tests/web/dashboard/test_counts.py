"""Each count leads to exactly what was counted, and a test's page shows how it failed."""

import io
import re

import pytest
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import select

from app.events import CommentRemoved
from app.evidence import stack_traces
from app.evidence.diagnosis import diagnose
from app.flakes import ci_results, ci_roll_up, ci_traces
from app.flakes import queries as flakes
from app.flakes.rules.runs import Run
from app.pipeline import backlog
from app.sources.reports import read_report
from app.store.tables.flakes import ci_failures
from tests.examples import DAY, NAME, REPO, at, closed, comment, merged, opened, pull
from tests.flakes.example_runs import OTHER_ERROR, TEST, TIMEOUT, flaked, only, ran, report, repository, view

OWN = f"/test?name={TEST}"
LINKER = "```\n/usr/bin/ld: gears.o: undefined reference to `example_motor_start'\n```"


def log(error, name="testSpin"):
    frame = f"at org.example.WidgetTest.{name}(WidgetTest.java:7)"
    return f"WidgetTest > {name}() FAILED\n    {error}\n        {frame}\n"


def pasted(*logs):
    return f"```\n{''.join(logs)}```"


def page(client, path):
    answer = client.get(f"http://testserver{path}" if path.startswith("/repos") else path)
    assert answer.status_code == 200, path
    return LexborHTMLParser(answer.text)


def follow_counts(client, *paths):
    """Hold each count on these pages to the lines behind its link. Returns the kinds of list."""
    links = {
        (link.attributes["href"], link.text(separator=" "))
        for path in paths
        for link in page(client, path).css("a.count, a.tile[href*='/test?']")
    }
    lists = {href: page(client, href) for href in {href for href, _ in links}}
    for href, words in links:
        lines = [each.text() for each in lists[href].css(".timeline .what, section .list > li")]
        sums = (re.match(r"(\d+) runs? .* Only their count is kept", line) for line in lines)
        listed = sum(int(found[1]) if found else 1 for found in sums)
        if not re.fullmatch(r"[\d.]+%|.* time lost", words.strip()):
            assert int(re.search(r"(?<![\d.])(\d+)(?![\d.%])", words)[1]) == listed, (href, words)
    return {
        kind
        for href in lists
        for kind in re.findall(r"show=([\w-]+)", href) + re.findall(r"(error|week|state)=", href)
    }


@pytest.fixture
def busy(quick_box):
    quick_box.take(
        opened(1, 0, "WidgetTest.testSpin is flaky", pasted(log(TIMEOUT))),
        opened(2, 1, "WidgetTest.testSpin is flaky again", actor="example-ci[bot]"),
        comment(1, 2, "Failed again on 7.x."),
        pull(5, 3),
        comment(5, 4, pasted(log(OTHER_ERROR)), actor=None),
        comment(5, 9 * DAY, pasted(log(TIMEOUT))),
    )
    flaked(quick_box, "aaaaaa1", 10)
    flaked(quick_box, "aaaaaa2", 20, OTHER_ERROR, branch="7.x")
    flaked(quick_box, "aaaaaa3", 30, branch="7.x", pull=8)
    flaked(quick_box, "aaaaaa4", 40, branch="faster-gears")
    ran(quick_box, "aaaaaa5", 50, TIMEOUT, pull=9, branch="slower-gears")
    for minute in range(60, 63):
        ran(quick_box, f"bbbbb{minute}", minute)
    return quick_box


def test_each_count_of_a_flaky_test_is_what_its_link_lists(busy, visit):
    paths = "/tests", OWN, f"{OWN}&show=pulls", f"{OWN}&branch=7.x", f"{OWN}&branch=:pulls"
    assert follow_counts(visit(busy), *paths) == {
        *(
            "failures",
            "reports",
            "people",
            "bots",
            "unsigned",
            "flakes",
            "pulls",
            "issues",
            "runs",
            "rate-runs",
        ),
        *("error", "week"),
    }


def test_each_count_in_a_queue_is_what_its_link_lists(quick_box, visit):
    flaked(quick_box, "aaaaaa1", 10, pull=8)
    ran(quick_box, "aaaaaa2", 20, TIMEOUT)
    assert follow_counts(visit(quick_box), "/queues/untracked") == {"failures", "rate-runs", "pulls"}


def test_runs_that_are_only_counted_are_listed_as_such(quick_box, visit, monkeypatch):
    quick_box.take(
        opened(1, 0, "WidgetTest.testSpin is flaky"),
        pull(2, 5, "Wait", "Fixes #1"),
        merged(2, 20),
        closed(1, 20),
    )
    flaked(quick_box, "aaaaaa1", 1)
    for day in (1, 1, 2, 3):
        ran(quick_box, f"bbbbbb{day}", day * DAY)
    monkeypatch.setattr(ci_roll_up, "MAINLINE_COMMITS", 1)
    quick_box.clock.advance(days=40)
    assert ci_results.roll_up(quick_box.context) == 3
    client = visit(quick_box)
    assert follow_counts(client, OWN) >= {"runs", "rate-runs", "since-fix"}
    assert "2 runs passed on 2 Mar 2024. Only their count is kept" in page(client, f"{OWN}&show=runs").text()
    assert "Older runs are left out" in page(client, f"{OWN}&branch=main").text()


def test_each_count_of_a_broken_test_or_build_is_what_its_link_lists(quick_box, visit):
    quick_box.take(*(opened(n, n, "Cannot build", LINKER) for n in range(1, 8)), closed(1, 9))
    for minute in (1, 2, 2, 3):
        ran(quick_box, f"c0ffee{minute}", minute, TIMEOUT, job="linux")
    assert follow_counts(visit(quick_box), OWN, "/builds") >= {"row", "ci-failures", "error", "state"}


def test_a_page_that_shows_only_some_broken_tests_leads_to_all(quick_box, visit):
    outcomes = {f"testPart{n}": TIMEOUT if n < 12 else None for n in range(300)}
    for minute in range(3):
        run = Run(f"c0ffee{minute}", "main", at=at(minute))
        ci_results.record_run(quick_box.context, repository(quick_box), [report(**outcomes)], run)
    client = visit(quick_box)
    for path, shown in (("/", 3), ("/builds", 10)):
        link = page(client, f"/repos/{NAME}{path}".rstrip("/")).css_first("a[href$=broken]")
        assert link.parent.text() == f"These are {shown} of 12 tests that fail every time."
    assert page(client, link.attributes["href"]).text().count("fails every time") == 12


def test_the_figures_follow_the_branch(busy, visit):
    client = visit(busy)
    choices = [each.attributes["value"] for each in page(client, OWN).css("[name=branch] option")]
    assert choices == ["", "main", "7.x", ":pulls", "faster-gears"]
    titles = {
        branch: [
            page(client, f"{OWN}&branch={branch}&show={show}").css_first("#history h2").text().split()[0]
            for show in ("reports", "flakes", "runs")
        ]
        for branch in choices[1:]
    }
    assert titles == {
        "main": ["2", "1", "5"],
        "7.x": ["1", "1", "2"],
        ":pulls": ["2", "1", "3"],
        "faster-gears": ["0", "1", "2"],
    }
    tiles = [each.text() for each in page(client, f"{OWN}&branch=main").css(".tile")]
    assert tiles[0].startswith("20% of 5 runs")


def test_the_terms_that_are_shown_make_up_the_harm(busy, visit):
    words = page(visit(busy), "/tests").css_first(".ranking").text()
    harm, *terms = map(float, re.findall(r"\d+\.\d+", words))
    assert (harm, len(terms)) == (pytest.approx(only(busy)["harm"], abs=0.05), 4)
    assert sum(terms) == pytest.approx(harm, abs=0.1)
    assert "Rank 1 of 1" in page(visit(busy), OWN).text()


def traces(client):
    return [each.text() for each in page(client, OWN).css(".trace pre")]


def failed(box, minute, text):
    failure = f'<flakyFailure message="no"><stackTrace>{text}</stackTrace></flakyFailure>'
    case = f'<testcase classname="org.example.WidgetTest" name="testSpin">{failure}</testcase>'
    report = read_report(io.BytesIO(f"<testsuite>{case}</testsuite>".encode()))
    ci_results.record_run(
        box.context, repository(box), [report], Run(f"c0ffee{minute}", "main", at=at(minute))
    )


def test_only_the_newest_traces_from_ci_are_kept_short_and_without_credentials(box, visit, monkeypatch):
    monkeypatch.setattr(ci_traces, "PER_TEST", 2)
    frames = "\n".join(f"\tat org.example.Gear.turn{n}(Gear.java:{n})" for n in range(150))
    for minute in (3, 1, 2):
        failed(box, minute, f"&lt;b&gt;try {minute}: password=hunter2\n{frames}\nCaused by: rust")
    backlog.rebuild(box.context)
    shown = traces(visit(box))
    assert [re.search(r"<b>try (\d)", each)[1] for each in shown] == ["3", "2"]
    assert all(
        each.endswith("Caused by: rust") and len(each) <= stack_traces.MAX_CHARACTERS for each in shown
    )
    with box.store.read() as connection:
        assert "hunter2" not in repr(connection.execute(select(ci_failures)).all())


def test_a_jobs_log_gives_a_trace(quick_box):
    run = Run("c0ffee1", "main", at=at(1))
    ci_results.record_job(quick_box.context, repository(quick_box), diagnose(log(TIMEOUT)), run)
    [failure] = view(quick_box, flakes.history, "WidgetTest.testSpin", at(DAY), with_traces=True)[
        "failure_details"
    ]
    assert "WidgetTest.java:7" in failure["trace"]


def test_a_pasted_trace_is_the_tests_own_and_goes_with_its_comment(quick_box, visit):
    said = comment(
        5,
        4,
        pasted(log(OTHER_ERROR, "testRoll"), log(f"{TIMEOUT} password=hunter2"), log("Error: x", "testTurn")),
    )
    quick_box.take(opened(1, 0, f"{TEST} is flaky"), pull(5), said)
    client = visit(quick_box)
    [trace] = traces(client)
    assert [word in trace for word in ("WidgetTest.java:7", "testRoll", "testTurn", "hunter2")] == [
        True,
        False,
        False,
        False,
    ]
    quick_box.take(CommentRemoved(repo=REPO, number=5, source="webhook", comment_id=said.comment_id))
    assert traces(client) == []
