"""What a pull request is told of its runs on GitHub Actions, whichever way they end."""

import re

import pytest

from app.flakes import ci, ci_results
from app.flakes import queries as flakes
from app.github.client import Client
from app.sync import workflow_runs
from tests.bot.project import ERROR, TEST, failing, junit_files
from tests.fake_github.workflows import CONCLUSIONS, DEFAULT_BRANCH_EVENTS, STATUSES

OTHER = "tests/test_crop.py::test_crop_square"
GREEN_WORDS = re.compile(r"\b(?:pass|passe[sd]|green)\b")


@pytest.fixture
def pull(live):
    return live.open_pull()


@pytest.fixture
def failed(live, pull):
    """The pull request's first run, whose failure the bot has told of."""
    run = live.run(pull, failed=failing())
    assert "1 test failed" in live.said(pull)
    return run


def results(project, sha):
    return project.view(ci.commit_failures, sha, project.context.now())


def register(project):
    return project.view(lambda *place: [test["test"] for test in flakes.every(*place, project.context.now())])


def assert_not_green(project, pull, saying):
    said = project.said(pull)
    assert f"CI on `{pull.pull.sha[:7]}`" in said
    assert saying in said
    assert not GREEN_WORDS.search(said)
    assert not results(project, pull.pull.sha)["green"]
    assert not GREEN_WORDS.search(project.log(pull)[-1]["reason"])


ENDINGS = {
    "failure": "1 job did not succeed",
    "timed_out": "`ci / test` ran out of time",
    "cancelled": "`ci / test` was cancelled, or ran out of time",
    "skipped": "`ci / test` was skipped",
    "neutral": "`ci / test` ended as `neutral`",
    "stale": "`ci` ended as `stale`",
    "action_required": "`ci` waits for approval",
    "startup_failure": "`ci` could not start",
}


@pytest.mark.parametrize("conclusion", [each for each in CONCLUSIONS if each != "success"])
def test_only_success_is_a_pass(live, github, pull, failed, conclusion):
    github.finish_run(github.rerun(failed), conclusion=conclusion)
    live.settle()
    assert_not_green(live, pull, TEST)
    assert register(live) == []

    github.push_to_pull(pull)
    github.finish_run(github.start_run(pull, "Label", event="pull_request_target"), passed=["label"])
    run = live.run(pull, conclusion=conclusion)
    assert_not_green(live, pull, ENDINGS[conclusion])

    github.finish_run(github.rerun(run))
    live.settle()
    assert "the tests pass**\n\nThis covers `ci / test`." in live.said(pull)


def test_a_labeller_is_no_test(live_on_each, github):
    live = live_on_each
    pull = live.open_pull()
    first = live.run(pull, failed=failing())
    github.push_to_pull(pull)
    live.run(pull, "Label", passed=["label"])
    missed = f"`ci / test` has not reported on this commit; on `{first.sha[:7]}` it failed `{TEST}`"
    assert_not_green(live, pull, missed)


def test_a_job_that_failed_must_report_again_and_one_that_passed_may_be_removed(live, github, pull):
    reports = {"junit-old": junit_files({TEST: None})}
    live.run(pull, failed=failing("linux") | failing("windows"), passed=["old"], artifacts=reports)
    github.push_to_pull(pull)
    live.run(pull, passed=["linux"])
    assert_not_green(live, pull, "`ci / windows` has not reported")
    github.push_to_pull(pull)
    live.run(pull, passed=["linux", "windows"])
    assert "the tests pass" in live.said(pull)


@pytest.mark.parametrize(("job", "matters"), [("deploy (ubuntu-latest)", False), ("integration-tests", True)])
def test_a_skipped_job_matters_if_it_tests(live, github, pull, failed, job, matters):
    github.push_to_pull(pull)
    live.run(pull, passed=["test"], ended={job: ("skipped", None)})
    assert ("the tests pass" in live.said(pull)) is not matters
    assert (f"`ci / {job}` was skipped" in live.said(pull)) is matters


def test_what_one_trigger_skips_another_may_run(live, github, pull, failed):
    github.push_to_pull(pull)
    github.finish_run(github.start_run(pull), conclusion="skipped")
    live.run(pull, event="push")
    assert "the tests pass" in live.said(pull)


@pytest.mark.parametrize("own_merge", [False, True])
def test_tests_on_jenkins_are_not_passed_by_actions(live, github, pull, own_merge):
    def upload(error, merge):
        commit = merge * 40 if own_merge else pull.pull.sha
        live.record({TEST: error}, commit, live=True, pull=pull.number, job="jenkins")

    live.run(pull, "Label", passed=["label"])
    upload(ERROR, "a")
    live.run(pull, "Label", passed=["label"])
    assert "1 test failed" in live.said(pull)
    github.push_to_pull(pull)
    live.run(pull, "Label", passed=["label"])
    assert_not_green(live, pull, "`jenkins` has not reported on this commit")
    upload(None, "b")
    assert "the tests pass" in live.said(pull)


def test_a_failure_on_jenkins_own_merge_is_told_beside_a_pass_on_actions(live, pull):
    live.run(pull, artifacts={"junit": junit_files({TEST: None})})
    live.record({TEST: ERROR}, "a" * 40, live=True, pull=pull.number, job="jenkins")
    assert_not_green(live, pull, f"on `aaaaaaa` it failed `{TEST}`")


def test_a_job_that_uploads_to_every_pull_request_is_waited_for(live, github, pull, failed):
    for commit in "abc":
        live.record({TEST: None}, commit * 40, pull=live.open_pull().number, job="jenkins")
    github.push_to_pull(pull)
    live.run(pull)
    assert_not_green(live, pull, "`jenkins` has not reported on this commit")
    live.record({TEST: None}, pull.pull.sha, live=True, pull=pull.number, job="jenkins")
    assert "the tests pass" in live.said(pull)


def test_an_upload_without_the_test_that_failed_is_no_pass(live, github, pull):
    live.record({TEST: ERROR}, pull.pull.sha, live=True, pull=pull.number)
    github.push_to_pull(pull)
    live.record({}, pull.pull.sha, live=True, pull=pull.number)
    assert_not_green(live, pull, "`test` left tests out")


@pytest.mark.parametrize("partial", [{}, {TEST: None}])
@pytest.mark.parametrize("conclusion", ["cancelled", "timed_out"])
def test_a_rerun_that_was_cut_short_clears_nothing(live, github, pull, partial, conclusion):
    logs = failing() | {
        "build": "main.c:1:1: error: expected ';'\n##[error]Process completed with exit code 1."
    }
    run = live.run(pull, failed=logs, artifacts={"junit-test": junit_files({TEST: ERROR})})
    reports = {"junit-test": junit_files(partial), "junit-build": junit_files({})}
    github.finish_run(github.rerun(run), ended=dict.fromkeys(logs, (conclusion, "")), artifacts=reports)
    live.settle()
    assert_not_green(live, pull, "**Jobs that failed**\n\n- `ci / build`")
    assert "1 test failed**" in live.said(pull)
    assert register(live) == []


def test_the_comment_returns_to_what_it_said_before(live, github, pull, failed):
    for conclusion in ("success", "cancelled", "success"):
        github.finish_run(github.rerun(failed), conclusion=conclusion)
        live.settle()
        assert ("the tests pass" in live.said(pull)) is (conclusion == "success")


@pytest.mark.parametrize("conclusion", ["cancelled", "timed_out"])
def test_the_log_of_a_job_that_ran_out_of_time_is_read(live, github, pull, conclusion):
    live.run(pull, ended={"test": (conclusion, failing()["test"]), "queued": ("cancelled", None)})
    assert_not_green(live, pull, f"- `{TEST}`\n  `{ERROR}`")
    assert len(github.requests("/logs$")) == 1


def test_the_test_that_a_cancellation_interrupts_has_not_failed(live, github, pull):
    run = live.run(pull, ended={"test": ("cancelled", failing(error="KeyboardInterrupt")["test"])})
    github.finish_run(github.rerun(run))
    live.settle()
    assert (pull.comments, register(live)) == ([], [])


@pytest.mark.parametrize(
    "event", ["push", "pull_request_target", "workflow_dispatch", "merge_group", *DEFAULT_BRANCH_EVENTS]
)
def test_a_run_of_another_trigger_is_no_rerun(live, github, pull, event):
    live.run(pull, failed=failing(), artifacts={"junit": junit_files({TEST: ERROR})})
    other = live.run(pull, sha=pull.pull.sha, event=event, artifacts={"junit": junit_files({TEST: None})})
    github.finish_run(github.rerun(other), artifacts={"junit": junit_files({TEST: None})})
    live.settle()
    assert_not_green(live, pull, "**New**")
    assert register(live) == []


@pytest.mark.parametrize("event", ["issue_comment", "workflow_run"])
def test_a_run_that_may_test_anything_says_nothing_of_the_default_branch(live, github, pull, event):
    for _ in range(3):
        run = live.run(pull, event=event, failed=failing(), artifacts={"junit": junit_files({TEST: ERROR})})
    live.run(live.repo, sha=run.sha, artifacts={"junit": junit_files({TEST: None})})
    assert (register(live), pull.comments) == ([], [])
    assert results(live, run.sha)["green"]


def test_a_rerun_that_a_comment_began_may_test_a_later_push(live, github, pull):
    github.finish_run(github.rerun(live.run(pull, event="issue_comment", failed=failing())))
    live.settle()
    assert register(live) == []


def test_a_fresh_run_takes_the_place_of_an_earlier_one_and_makes_no_flake(live, github, pull, failed):
    github.finish_run(github.rerun(failed), failed=failing())
    live.run(pull, conclusion="skipped")
    assert_not_green(live, pull, "1 test failed")
    live.run(pull)
    assert "the tests pass" in live.said(pull)
    assert "rerun" not in live.said(pull)
    assert register(live) == []
    live.run(pull, failed=failing())
    assert_not_green(live, pull, "1 test failed")


def test_runs_are_ordered_by_when_they_ran_and_not_by_when_they_were_read(live, github, pull):
    github.hooks.down = True
    github.finish_run(github.start_run(pull))
    github.hooks.down = False
    live.run(pull, failed=failing())
    assert_not_green(live, pull, "1 test failed")


@pytest.mark.parametrize("again", ["rerun", "fresh", "push"])
def test_reports_that_are_uploaded_only_on_failure_are_cleared_by_a_pass(live, github, pull, again):
    logs = dict.fromkeys("ab", "##[error]Process completed with exit code 1.")
    run = live.run(pull, failed=logs, artifacts={"junit": junit_files({TEST: ERROR})})
    assert TEST in live.said(pull)
    if again == "push":
        github.push_to_pull(pull)
    github.finish_run(github.rerun(run) if again == "rerun" else github.start_run(pull), passed=logs)
    live.settle()
    assert "the tests pass" in live.said(pull)


def test_flakes_from_before_the_pull_request_was_opened_do_not_vouch_for_it(live, github, pull):
    for attempt, error in enumerate((ERROR, None), 1):
        live.record({TEST: error}, "a" * 40, branch=pull.pull.branch, attempt=attempt)
    live.run(pull, failed=failing())
    assert "**New**" in live.said(pull)


def second_pull(project, pull, title):
    """Another pull request from the same branch."""
    other = project.github.open_pull(project.repo, title, base="release", fork=bool(pull.pull.fork_owner))
    other.pull.branch, other.pull.sha = pull.pull.branch, pull.pull.sha
    project.settle()
    return other


@pytest.mark.parametrize("fork", [False, True])
@pytest.mark.parametrize("clue", ["title", "log"])
def test_of_two_pull_requests_of_a_branch_the_one_whose_merge_failed_is_told(live, github, clue, fork):
    pull = live.open_pull(fork=fork)
    other = second_pull(live, pull, pull.title if clue == "log" else "The same for the release")
    checkout = f"git checkout --force refs/remotes/pull/{pull.number}/merge\n" if clue == "log" else ""
    run = live.run(pull, failed={"test": checkout + failing()["test"]})
    live.run(other)
    assert other.comments == []
    assert "1 test failed" in live.said(pull)
    assert register(live) == []
    github.finish_run(github.rerun(run))
    live.settle()
    assert "the tests pass" in live.said(pull)


def test_a_push_is_told_to_both_and_a_run_of_either_with_the_doubt(live, github, pull):
    other = second_pull(live, pull, pull.title)
    live.run(pull, event="push", failed=failing())
    assert live.said(pull) == live.said(other)
    live.run(pull, failed=failing(test=OTHER))
    assert f"#{other.number} is from the same branch" in live.said(pull)
    assert f"#{pull.number} is from the same branch" in live.said(other)


def test_the_run_of_a_pull_request_that_was_closed_is_not_told_to_the_other(live, github, pull):
    other = second_pull(live, pull, "The same for the release")
    run = github.start_run(other)
    github.close(other)
    github.finish_run(run, failed=failing())
    live.settle()
    assert pull.comments == other.comments == []


@pytest.mark.parametrize("delivered", [False, True])
def test_the_comment_comes_when_code_scanning_ends_last(live, github, pull, delivered):
    scanning = github.start_run(pull, "CodeQL", event="dynamic")
    github.hooks.down = not delivered
    live.run(pull, failed=failing())
    github.hooks.down = False
    github.finish_run(scanning, passed=["Analyze"])
    live.settle()
    assert "1 test failed" in live.said(pull)


def test_a_run_that_waits_for_approval_holds_up_nothing_and_is_read_so_far(live, github, pull):
    preview = github.hold_run(github.start_run(pull, "Preview"), failed=failing("e2e", OTHER))
    live.run(pull, failed=failing())
    assert_not_green(live, pull, "`preview / deploy` waits for approval")
    assert "2 tests failed" in live.said(pull)
    github.finish_run(preview, passed=["deploy"])
    live.settle()
    assert "waits" not in live.said(pull)


def test_a_run_that_begins_to_wait_is_noticed_without_a_delivery(live, github, pull):
    preview = github.start_run(pull, "Preview")
    live.run(pull, failed=failing())
    assert pull.comments == []
    github.hold_run(preview)
    live.settle(seconds=workflow_runs.LOOK_AGAIN.total_seconds())
    assert_not_green(live, pull, "waits for approval")


@pytest.mark.parametrize("status", [each for each in STATUSES if each != "waiting"])
def test_a_run_that_does_not_end_is_waited_for_only_so_long(live, github, pull, status):
    github.start_run(pull, "Slow", status=status)
    live.run(pull, failed=failing())
    live.settle(seconds=workflow_runs.LOOK_AGAIN.total_seconds())
    assert pull.comments == []
    live.settle(seconds=workflow_runs.PATIENCE.total_seconds())
    assert_not_green(live, pull, "`slow` had not finished")
    asked = len(github.requests("/actions/runs/"))
    live.settle(seconds=workflow_runs.PATIENCE.total_seconds())
    assert len(github.requests("/actions/runs/")) == asked


@pytest.mark.parametrize(
    ("path", "saying"),
    [
        ("/zip$", "the artifact `junit` could not be read"),
        ("/artifacts$", "the results of `ci` could not be read"),
        ("/logs$", "the log of `ci / test` could not be read"),
    ],
)
def test_what_github_fails_to_give_is_named_and_read_later(live, github, pull, path, saying):
    github.fail("GET", path, 500, times=100)
    live.run(pull, failed=failing(), artifacts={"junit": junit_files({OTHER: ERROR})})
    for pause in (30, 60):
        live.settle(seconds=pause)
    assert_not_green(live, pull, saying)
    assert "1 test failed" in live.said(pull)
    github.mend()
    live.settle(seconds=workflow_runs.SECOND_TRIES[0].total_seconds())
    assert "2 tests failed" in live.said(pull)
    assert "could not be read" not in live.said(pull)


def test_failures_that_are_no_longer_kept_have_not_passed(live, github, pull):
    live.record({TEST: ERROR}, pull.pull.sha, live=True, pull=pull.number)
    github.clock.advance(days=31)
    assert ci_results.roll_up(live.context)
    github.edit(pull, body="Still wanted.")
    live.settle()
    assert_not_green(live, pull, "no longer kept")


def test_an_upload_in_which_every_test_was_skipped_is_no_pass(live, github, pull):
    live.record({TEST: ERROR}, pull.pull.sha, live=True, pull=pull.number)
    github.push_to_pull(pull)
    skipped = (
        b'<testsuite><testcase classname="tests.test_crop" name="test_a"><skipped/></testcase></testsuite>'
    )
    live.upload(skipped, commit=pull.pull.sha, pull=pull.number, job="test")
    assert_not_green(live, pull, "`test` left tests out")


@pytest.mark.parametrize("stale", [{"status": "in_progress", "conclusion": None}, {"run_attempt": 1}])
def test_a_list_that_lags_behind_a_run_holds_up_nothing(live, github, pull, failed, monkeypatch, stale):
    real = Client.items

    def items(client, path, *arguments, **options):
        found = real(client, path, *arguments, **options)
        return (run | stale for run in found) if path.endswith("/actions/runs") else found

    monkeypatch.setattr(Client, "items", items)
    github.finish_run(github.rerun(failed))
    live.settle()
    assert "the tests pass" in live.said(pull)


def test_a_test_that_is_broken_on_the_default_branch_is_told_as_that(live, github, pull):
    live.open()
    first, *_ = [live.run(live.repo, failed=failing()) for _ in range(3)]
    live.run(pull, failed=failing())
    assert f"too**\n\n- `{TEST}`, failing there since `{first.sha[:7]}`, tracked in #2" in live.said(pull)
    assert "flake" not in live.said(pull)


def test_a_flaky_test_that_fails_with_a_crowd_is_no_known_flake(live, github, pull):
    live.open()
    crowd = dict.fromkeys([TEST, *(f"{OTHER}_{letter}" for letter in "abcdefghijk")], ERROR)
    run = live.run(pull, failed=failing(), artifacts={"junit": junit_files(crowd)})
    assert "12 tests failed**" in live.said(pull)
    assert f"many others\n\n- `{TEST}`" in live.said(pull)
    github.finish_run(github.rerun(run))
    live.settle()
    assert "the tests pass" in live.said(pull)
    assert "rerun" not in live.said(pull)


def test_the_comment_follows_a_branch_that_is_reset_to_an_earlier_commit(live, github, pull, failed):
    github.push_to_pull(pull)
    live.run(pull)
    assert "the tests pass" in live.said(pull)
    pull.pull.sha = failed.sha
    live.run(pull, failed=failing())
    assert_not_green(live, pull, "1 test failed")


def test_a_successful_job_whose_report_skips_every_test_is_no_pass(live, github, pull, failed):
    github.push_to_pull(pull)
    skipped = b'<testsuite><testcase classname="tests.test_a" name="test_b"><skipped/></testcase></testsuite>'
    live.run(pull, artifacts={"junit": {"report.xml": skipped}})
    assert_not_green(live, pull, "`ci / test` left tests out")


def test_a_rerun_that_fails_what_had_passed_is_a_flake_and_no_pass(live, github, pull):
    github.finish_run(github.rerun(live.run(pull)), failed=failing())
    live.settle()
    assert_not_green(live, pull, TEST)
    assert register(live) == [TEST]


@pytest.mark.parametrize("looks", [0, 2])
def test_a_push_whose_only_run_waits_is_told_as_that(live, github, pull, failed, looks):
    github.push_to_pull(pull)
    run = github.start_run(pull)
    live.settle()
    for _ in range(looks):
        live.settle(seconds=workflow_runs.PATIENCE.total_seconds())
    github.hold_run(run, passed=["lint"])
    live.settle(seconds=workflow_runs.PATIENCE.total_seconds())
    assert_not_green(live, pull, "waits for approval")


def test_a_push_costs_no_request_where_nothing_has_been_said_of_ci(live, github, pull):
    github.push_to_pull(pull)
    live.settle()
    live.settle(seconds=workflow_runs.PATIENCE.total_seconds())
    assert not [each for each in github.requests("/actions/runs$") if "head_sha" in each.query]
