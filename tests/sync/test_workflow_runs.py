from dataclasses import replace

import pytest

from app.bot import ci_comments
from app.flakes import ci
from app.flakes import queries as flakes
from app.sync import run_results
from app.sync import status as sync_status
from tests.fake_github.driving import installed, reconcile, repository_of
from tests.fake_github.routes.actions import MAX_FOUND

TEST = "tests/test_resize.py::test_shrink"
LOG = (
    f"collected 2 items\nFAILED {TEST} - AssertionError: 3 != 4\n##[error]Process completed with exit code 1."
)


def report(failing, seconds=1):
    failure = '<failure message="AssertionError: 3 != 4"/>' if failing else ""
    return {
        "build/junit.xml": f"""<testsuite name="pytest">
          <testcase classname="tests.test_resize" name="test_shrink" time="{seconds}">{failure}</testcase>
          <testcase classname="tests.test_resize" name="test_grow" time="1"/></testsuite>""",
        "build/coverage.xml": "<coverage/>",
    }


@pytest.fixture
def told(monkeypatch):
    """The pull requests and commits of which the writing side has heard."""
    calls, real = [], ci_comments.runs_finished

    def listen(context, repository, number, sha, ended_at):
        calls.append((number, sha))
        real(context, repository, number, sha, ended_at)

    monkeypatch.setattr(ci_comments, "runs_finished", listen)
    return calls


def failures(box, run):
    with box.store.read() as connection:
        return ci.commit_failures(connection, repository_of(box, run.repo), run.sha, box.context.now())


def register(box, repo):
    with box.store.read() as connection:
        return list(flakes.every(connection, repository_of(box, repo), box.context.now()))


@pytest.mark.parametrize("read_between", [True, False])
def test_a_pass_on_rerun_makes_a_flake_of_what_the_log_shows(github, hub, read_between):
    repo = installed(github, hub)
    run = github.finish_run(github.start_run(repo), failed={"test": LOG}, passed=["lint"])
    if read_between:
        hub.work()
        assert register(hub, repo) == []
    github.finish_run(github.rerun(run))
    hub.work()
    assert [entry["test"] for entry in register(hub, repo)] == [TEST]
    assert len(github.requests("/logs$")) == 1


def test_reports_give_runs_and_a_failure_in_both_log_and_report_counts_once(github, hub):
    repo = installed(github, hub)
    run = github.start_run(repo)
    github.finish_run(
        run, {"test (3.11)": LOG}, ["test (3.12)"], {"junit-3.11": report(True), "junit-3.12": report(False)}
    )
    hub.work()
    assert [(failure["job"], failure["attempts"]) for failure in failures(hub, run)["failures"]] == [
        ("ci / test (3.11)", [1])
    ]
    assert register(hub, repo) == []
    github.finish_run(github.rerun(run), passed=["test (3.11)"], artifacts={"junit-3.11": report(False, 2)})
    hub.work()
    [entry] = register(hub, repo)
    assert entry["runs"] == 3
    assert len(github.requests("/zip$")) == 3


def test_a_job_that_was_not_run_again_is_not_counted_again(github, quick_hub):
    run = github.finish_run(github.start_run(installed(github, quick_hub)), failed={"one": LOG, "two": LOG})
    github.finish_run(github.rerun(run), passed=["one"], conclusion="failure")
    run.jobs.append(replace(run.jobs[1], id=github.new_id(), attempt=2))
    quick_hub.work()
    assert [failure["attempts"] for failure in failures(quick_hub, run)["failures"]] == [[1], [1]]


@pytest.mark.parametrize("fork", [False, True])
def test_a_pull_request_hears_when_its_last_run_has_finished_and_when_it_turns_green(
    github, quick_hub, told, fork
):
    pull = github.open_pull(installed(github, quick_hub), fork=fork)
    tests, docs = github.start_run(pull), github.start_run(pull, "Docs")
    github.finish_run(tests, failed={"test": LOG})
    quick_hub.work()
    assert told == []
    github.finish_run(docs)
    quick_hub.work()
    assert told == [(pull.number, pull.pull.sha)]
    github.finish_run(github.rerun(tests))
    quick_hub.work()
    assert told == [(pull.number, pull.pull.sha)] * 2


def test_a_run_whose_delivery_was_lost_is_read_before_the_pull_request_hears(github, quick_hub, told):
    pull = github.open_pull(installed(github, quick_hub))
    tests, docs = github.start_run(pull), github.start_run(pull, "Docs")
    github.hooks.down = True
    github.finish_run(tests, failed={"test": LOG})
    github.hooks.down = False
    github.finish_run(docs)
    quick_hub.work()
    assert len(told) == len(failures(quick_hub, tests)["failures"]) == 1


def test_a_pull_request_hears_nothing_of_a_commit_that_it_has_left_behind(github, quick_hub, told):
    pull = github.open_pull(installed(github, quick_hub))
    run = github.start_run(pull)
    github.push_to_pull(pull)
    github.finish_run(run, failed={"test": LOG})
    quick_hub.work()
    assert failures(quick_hub, run)["failures"]
    assert told == []


def test_a_sync_reads_recent_runs_once_and_tells_no_one(github, quick_hub, told):
    repo = github.add_repository()
    github.finish_run(github.start_run(repo), failed={"too old": LOG})
    github.clock.advance(days=5)
    run = github.finish_run(github.start_run(github.open_pull(repo)), failed={"test": LOG})
    github.install(repo)
    quick_hub.work()
    github.finish_run(github.start_run(repo))
    reconcile(quick_hub)
    assert failures(quick_hub, run)["failures"]
    assert (len(github.requests("/logs$")), len(github.requests("/jobs$")), told) == (1, 2, [])


def test_what_cannot_be_read_is_reported_and_holds_up_nothing(github, quick_hub, told, monkeypatch):
    monkeypatch.setattr(run_results, "MAX_LOG_BYTES", 1000)
    repo = installed(github, quick_hub)
    broken = {
        "cut-results": {"a.xml": "<testsuite><testcase"},
        "reports": b"PK no zip",
        "old-results": report(True),
    }
    logs = {"expired": LOG, "huge": "x" * 2000, "test": LOG}
    run = github.finish_run(github.start_run(github.open_pull(repo)), logs, artifacts=broken)
    run.jobs[0].log, run.artifacts[2].expired = None, True
    quick_hub.work()
    assert [failure["job"] for failure in failures(quick_hub, run)["failures"]] == ["ci / test"]
    assert len(told) == 1
    with quick_hub.store.read() as connection:
        [source] = sync_status.every(connection, github.clock())
    assert "cut-results was not read" in source["errors"][0]


def test_a_builds_product_is_not_downloaded(github, quick_hub):
    run = github.start_run(installed(github, quick_hub))
    github.finish_run(run, artifacts={"wheels": bytes(run_results.MAX_UNLIKELY_BYTES + 1)})
    quick_hub.work()
    assert github.requests("/artifacts$")
    assert not github.requests("/zip$")


@pytest.mark.parametrize(("path", "status"), [("/storage", 503), ("/logs$", 404), ("/logs$", 429)])
def test_a_download_that_fails_for_now_is_tried_again(github, quick_hub, path, status):
    run = github.start_run(installed(github, quick_hub))
    github.fail("GET", path, status)
    github.finish_run(run, failed={"test": LOG})
    quick_hub.work()
    assert failures(quick_hub, run)["failures"] == []
    github.clock.advance(minutes=1)
    quick_hub.work()
    assert len(failures(quick_hub, run)["failures"]) == 1


@pytest.mark.parametrize("a_second", [1, 7, 2000])
def test_a_sync_finds_the_runs_beyond_the_end_of_githubs_list(github, quick_hub, a_second):
    repo = installed(github, quick_hub)
    github.hooks.down = True
    oldest = [github.finish_run(github.start_run(repo), failed={"test": LOG}) for _ in range(2)]
    github.clock.advance(seconds=1)
    for number in range(MAX_FOUND + 3):
        github.clock.advance(seconds=number % a_second == 0)
        run = replace(oldest[0], id=github.new_id(), conclusion="skipped", created_at=github.now())
        repo.runs[run.id] = run
    reconcile(quick_hub)
    assert all(failures(quick_hub, run)["failures"] for run in oldest)
    assert len(github.requests("/actions/runs$")) < 30
