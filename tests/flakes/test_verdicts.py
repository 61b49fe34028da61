"""Which failures in CI are flakes, which have passed since, and which are outages."""

import io
from itertools import permutations, product

import pytest
from sqlalchemy import select

from app.analysis import analyze
from app.evidence.diagnosis import diagnose
from app.flakes import ci, ci_results, ci_roll_up
from app.flakes import queries as flakes
from app.flakes.rules.runs import Run
from app.sources.reports import read_report
from app.store.tables.flakes import ci_builds, ci_failures
from tests.examples import DAY, at
from tests.flakes.example_runs import (
    OTHER_ERROR,
    TEST,
    TIMEOUT,
    flaked,
    only,
    ran,
    register,
    report,
    repository,
    view,
)

NAMES = [f"test{letter}{other}" for letter in "ABCDEFGHIJ" for other in "abcdefghijklmnopqrst"]
LOG = f"org.example.WidgetTest > testSpin FAILED\n    {TIMEOUT}\n"


def record(box, *reports, commit="c1", minute=0, **run):
    described = Run(commit, **{"branch": "main", "at": at(minute), **run})
    return ci_results.record_run(box.context, repository(box), reports, described)


def job(box, log, commit="c1", minute=0, **run):
    described = Run(commit, "main", at=at(minute), **run)
    ci_results.record_job(box.context, repository(box), log and diagnose(log), described)


def verdicts(box, commit="c1"):
    """The different verdicts on the commit's failures, as words."""
    flags = ci_failures.c["passed", "flaked", "outage"]
    with box.store.read() as connection:
        rows = connection.execute(select(*flags).join(ci_builds).where(ci_builds.c.commit == commit))
        return {
            " ".join(name for name, is_set in row._asdict().items() if is_set) or "failed" for row in rows
        }


def in_suite(suite, error=None):
    failure = f'<failure message="{error}"/>' if error else ""
    case = f'<testcase classname="org.example.WidgetTest" name="testSpin">{failure}</testcase>'
    return read_report(io.BytesIO(f'<testsuite name="{suite}">{case}</testsuite>'.encode()))


def suite_with(failing, size=200, error=lambda _: TIMEOUT):
    return report(**{name: error(name) if name in failing else None for name in NAMES[:size]})


def own_error(name):
    return f"java.lang.IllegalStateException: {name} went its own way"


def rerun_marks(names):
    mark = f'<flakyFailure message="{TIMEOUT}"/>'
    return f"<testsuite>{''.join(f'<testcase name={name!r}>{mark}</testcase>' for name in names)}</testsuite>"


@pytest.mark.parametrize("name", ["", "tox"])
@pytest.mark.parametrize("errors", [(None, TIMEOUT), (TIMEOUT, None)])
def test_a_test_that_passes_in_one_place_and_fails_in_another_is_no_flake(quick_box, name, errors):
    for commit in range(3):
        for error in errors:
            ran(quick_box, f"c{commit}", commit, error, job=name)
    entry = only(quick_box)
    assert (entry["status"], entry["flaky"], entry["runs"], entry["flake_rate"]) == ("broken", False, 6, 0)
    assert "testSpin" not in view(quick_box, flakes.quarantine_list, at(DAY), "maven").text


def test_rerunning_both_places_shows_no_flake_in_any_order(quick_box):
    uploads = [(1, None), (1, TIMEOUT), (2, None), (2, TIMEOUT)]
    for number, order in enumerate(permutations(uploads)):
        for attempt, error in order:
            ran(quick_box, f"c{number}", attempt, error, attempt=attempt, pull=5)
        assert verdicts(quick_box, f"c{number}") == {"failed"}
    assert register(quick_box) == {}


def test_only_the_module_that_failed_can_pass_on_a_rerun(quick_box):
    record(quick_box, in_suite("core"), in_suite("client", TIMEOUT), job="maven")
    record(quick_box, in_suite("core"), job="maven", attempt=2)
    assert verdicts(quick_box) == {"failed"}
    record(quick_box, in_suite("client"), job="maven", attempt=3)
    assert verdicts(quick_box) == {"passed flaked"}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("source", "rate"), [("report", 0.5), ("log", None), ("failures only", None)])
def test_a_failure_in_a_later_attempt_is_a_flake_that_has_not_passed_since(quick_box, order, source, rate):
    for attempt, error in [(1, None), (2, TIMEOUT)][::order]:
        if source == "report" or (error and source == "failures only"):
            ran(quick_box, "c1", attempt, error, attempt=attempt)
        else:
            job(quick_box, error and LOG, minute=attempt, attempt=attempt)
    assert (verdicts(quick_box), only(quick_box)["flake_rate"]) == ({"flaked"}, rate)
    assert not view(quick_box, ci.commit_failures, "c1", at(DAY))["green"]
    job(quick_box, None, minute=3, attempt=3)
    assert verdicts(quick_box) == {"passed flaked"}


def test_an_earlier_pass_of_a_namesake_or_a_partial_report_shows_no_flake(quick_box):
    record(quick_box, in_suite("core"), job="maven")
    record(quick_box, in_suite("client"), job="maven", attempt=2, partial=True)
    record(quick_box, in_suite("core"), in_suite("client", TIMEOUT), job="maven", attempt=3)
    assert verdicts(quick_box) == {"failed"}


def test_an_outage_in_the_rerun_of_a_green_job_makes_no_test_flaky(quick_box):
    record(quick_box, suite_with(()))
    record(quick_box, suite_with(NAMES[:31], error=own_error), attempt=2)
    assert (verdicts(quick_box), register(quick_box)) == ({"outage"}, {})


@pytest.mark.parametrize(
    ("name", "page", "verdict"),
    [
        ("linux", "job/widgets/18/", "passed flaked"),
        ("linux", "job/widgets/17/", "failed"),
        ("linux", "job/widgets/16/", "failed"),
        ("linux", "job/gadgets/18/", "failed"),
        ("", "job/widgets/18/", "failed"),
    ],
)
def test_a_later_jenkins_build_of_a_named_job_is_a_later_attempt(box, name, page, verdict):
    ran(box, "c1", 0, TIMEOUT, job=name, url="https://ci.example.org/job/widgets/17/")
    passing, rebuild = report(testSpin=None), {"job": name, "url": f"https://ci.example.org/{page}"}
    assert [record(box, passing, minute=1, **rebuild).new for _ in range(2)] == [1, 0]
    assert verdicts(box) == {verdict}


@pytest.mark.parametrize(
    ("later", "verdict"),
    [
        ({"attempt": 2}, "passed flaked"),
        ({"attempt": 2, "partial": True}, "failed"),
        ({"run": "10"}, "passed"),
        ({"run": "10", "partial": True}, "failed"),
        ({"run": "8", "minute": 1, "attempt": 2}, "failed"),
        ({"run": "10", "trigger": "pull_request", "attempt": 2}, "failed"),
        ({"attempt": 2, "job": "other"}, "failed"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("source", ["report", "log"])
def test_what_a_pass_means_for_a_failure(quick_box, later, verdict, order, source):
    first = {"trigger": "push", "run": "9", "job": "test", "minute": 5}
    for error, run in [(TIMEOUT, first), (None, first | {"minute": 9} | later)][::order]:
        if source == "log":
            job(quick_box, error and LOG, **run)
        else:
            record(quick_box, report(testSpin=error), **run)
    assert verdicts(quick_box) == {verdict}
    assert bool(register(quick_box)) == ("flaked" in verdict)


def test_a_pull_requests_upload_is_not_rerun_by_a_branchs(quick_box):
    ran(quick_box, "c1", 0, TIMEOUT, branch="spin", pull=5)
    ran(quick_box, "c1", 1, branch="spin", attempt=2)
    assert verdicts(quick_box) == {"failed"}


def test_a_cancelled_rerun_does_not_mend_a_job(quick_box):
    job(quick_box, "error: the example compiler gave up")
    record(quick_box, report(testSpin=None), attempt=2, partial=True)
    assert verdicts(quick_box) == {"failed"}
    record(quick_box, report(testSpin=None), attempt=3)
    assert verdicts(quick_box) == {"passed"}


def test_reports_that_come_only_with_failures_give_no_rate(quick_box):
    ran(quick_box, "c1", 0, TIMEOUT)
    job(quick_box, None, attempt=2)
    assert (only(quick_box)["ci_flakes"], only(quick_box)["flake_rate"]) == (1, None)


@pytest.mark.parametrize(
    ("failing", "size", "error"),
    [(31, 200, lambda _: TIMEOUT), (31, 200, own_error), (10, 200, lambda _: TIMEOUT), (8, 10, own_error)],
)
def test_an_outage_makes_no_test_flaky(box, failing, size, error):
    record(box, suite_with(NAMES[:failing], size, error))
    assert register(box) == {}
    record(box, suite_with((), size), attempt=2)
    assert (verdicts(box), register(box)) == ({"passed outage"}, {})
    entry = view(box, flakes.history, f"WidgetTest.{NAMES[0]}", at(DAY))
    assert (entry["flake_rate"], entry["seconds_lost"], entry["ci_failures"]) == (0, 0, 0)


@pytest.mark.parametrize("shard", [lambda _: "", str])
def test_an_outage_is_seen_across_uploads_and_shards(quick_box, shard):
    for number in range(4):
        for attempt, error in enumerate((TIMEOUT, None), 1):
            own = dict.fromkeys(NAMES[3 * number : 3 * number + 3], error)
            record(quick_box, report(**own), job=shard(number), attempt=attempt)
    assert (verdicts(quick_box), register(quick_box)) == ({"passed outage"}, {})


@pytest.mark.parametrize("source", ["report", "log"])
def test_an_outage_with_differing_errors_is_seen_across_shards(quick_box, source):
    for attempt, number in product((1, 2), range(4)):
        own = {name: own_error(name) if attempt == 1 else None for name in NAMES[number:32:4]}
        log = "".join(f"org.example.WidgetTest > {name} FAILED\n    {own[name]}\n" for name in own)
        if source == "log":
            job(quick_box, log if attempt == 1 else None, job=str(number), attempt=attempt)
        else:
            record(quick_box, report(**own), job=str(number), attempt=attempt)
    assert (verdicts(quick_box), register(quick_box)) == ({"passed outage"}, {})


@pytest.mark.parametrize("commit", ["c1", None])
def test_an_outage_that_retries_outlast_makes_no_test_flaky(quick_box, commit):
    reports = [read_report(io.BytesIO(rerun_marks([name]).encode())) for name in NAMES[:12]]
    assert record(quick_box, *reports, suite_with(()), commit=commit).outage
    assert register(quick_box) == {}


def test_analyze_does_not_call_an_outage_flaky():
    assert [analyze(rerun_marks(NAMES[:count])).labels for count in (2, 31)] == [("flaky-test",), ()]


def test_a_flake_is_found_beside_tests_that_always_fail(quick_box):
    for attempt, error in enumerate((OTHER_ERROR, None), 1):
        record(quick_box, suite_with(NAMES[:31]), report(testSpin=error), attempt=attempt)
    assert only(quick_box)["test"] == TEST


def test_a_few_flakes_in_one_run_are_no_outage(quick_box):
    assert not record(quick_box, suite_with(NAMES[:5])).outage
    record(quick_box, suite_with(()), attempt=2)
    assert len(register(quick_box)) == 5


def test_an_outage_that_is_rerun_in_vain_breaks_nothing(quick_box):
    for attempt in (1, 2, 3):
        record(quick_box, suite_with(NAMES[:31]), attempt=attempt)
    assert register(quick_box) == {}


def test_most_tests_failing_commit_after_commit_are_broken(box):
    record(box, suite_with((), 10), commit="good")
    for number in range(1, 5):
        record(box, suite_with(NAMES[:8], 10), commit=f"c{number}", minute=number)
    found = [(each["status"], each["broken_since"], each["flaky"]) for each in register(box).values()]
    assert found == [("broken", "c1", False)] * 8
    assert register(box, at(2)) == {}


def test_a_test_that_once_flaked_can_break(quick_box):
    flaked(quick_box, "c0", 0)
    for number in range(1, 4):
        ran(quick_box, f"c{number}", 10 + number, TIMEOUT)
    assert only(quick_box)["status"] == "broken"


def test_nightly_runs_of_one_commit_can_break(quick_box):
    for night in range(4):
        ran(quick_box, "c1", night * DAY, TIMEOUT if night else None, trigger="schedule", run=str(night))
    assert (only(quick_box)["status"], only(quick_box)["since"]) == ("broken", at(DAY))


@pytest.mark.parametrize(
    ("between", "statuses"), [(LOG, ["broken"]), (LOG.replace("Spin", "Stop"), []), (None, [])]
)
def test_logs_alone_show_a_test_broken_if_each_names_it(quick_box, between, statuses):
    for number, log in enumerate((LOG, LOG, between, LOG)):
        job(quick_box, log, f"c{number}", number, run=str(number))
    assert [entry["status"] for entry in register(quick_box).values()] == statuses


def test_a_rerun_counts_from_when_it_ran(quick_box):
    ran(quick_box, "c1", 0, TIMEOUT)
    ran(quick_box, "c1", DAY, attempt=2)
    assert [only(quick_box, at(minute))["runs"] for minute in (1, DAY)] == [1, 2]


def test_rolling_up_keeps_when_a_test_broke_until_it_passes(box, monkeypatch):
    monkeypatch.setattr(ci_roll_up, "MAINLINE_COMMITS", 3)
    for number, error in enumerate([TIMEOUT, None, *[TIMEOUT] * 5]):
        record(box, report(testSpin=error, testStop=None), commit=f"c{number}", minute=number)
    box.clock.advance(days=31)
    for _ in range(2):
        ci_results.roll_up(box.context)
        assert (only(box)["broken_since"], only(box)["breakage"]["commits"], only(box)["runs"]) == (
            "c2",
            5,
            7,
        )
    ran(box, "mended", 10)
    assert [ci_results.roll_up(box.context) for _ in range(2)] == [3, 0]
    assert view(box, flakes.history, TEST, at(DAY))["runs"] == 8


def test_a_late_upload_leaves_a_rolled_up_flake_alone(quick_box):
    flaked(quick_box, "c1", 0, pull=5)
    quick_box.clock.advance(days=31)
    assert ci_results.roll_up(quick_box.context) == 1
    record(quick_box, report(testStop=TIMEOUT), pull=5)
    assert only(quick_box)["ci_flakes"] == 1


def test_the_outage_share_is_of_the_tests_that_ran(quick_box):
    def outage(failed, passed, skipped=0):
        endings = ["<error/>"] * failed + [""] * passed + ["<skipped/>"] * skipped
        cases = "".join(f'<testcase name="{NAMES[n]}">{each}</testcase>' for n, each in enumerate(endings))
        return record(quick_box, read_report(io.BytesIO(f"<testsuite>{cases}</testsuite>".encode()))).outage

    assert [outage(9, 1, 50), outage(5, 5), outage(2, 0)] == [True, False, False]


def test_only_the_same_commit_and_job_make_a_flake_in_any_order(quick_box):
    runs = [("a", "linux", 1, TIMEOUT), ("a", "linux", 2, None), ("a", "windows", 1, TIMEOUT)]
    for number, order in enumerate(permutations([*runs, ("b", "windows", 2, None)])):
        for commit, name, attempt, error in order:
            ran(quick_box, f"{commit}-{number}", attempt, error, job=name, attempt=attempt, pull=5)
        found = view(quick_box, ci.commit_failures, f"a-{number}", at(DAY))["failures"]
        assert [(each["job"], each["flaked"]) for each in found] == [("linux", True), ("windows", False)]
