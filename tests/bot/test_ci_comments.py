import pytest

from app.bot import ci_comments, flake_issues
from app.bot import undo as bot_undo
from tests import example_jira
from tests.bot.project import ERROR, LIVE, TEST, flaky
from tests.examples import MAINTAINER

CHANGED, BROKEN = "tests/test_cache.py::test_cache_expires", "tests/test_crop.py::test_crop_square"
OTHER_ERROR = "KeyError: the palette has no entry for magenta"


@pytest.fixture
def pull(live, github):
    live.open()
    pull = github.open_pull(live.repo, "Crop to squares")
    live.settle()
    return pull


def finish(project, pull, results, sha=None, **run):
    sha = sha or pull.pull.sha
    project.record(results, sha, pull=pull.number, **run)
    ci_comments.runs_finished(project.context, project.repository, pull.number, sha)
    project.settle()


def test_failures_are_sorted_and_the_comment_follows_the_run_to_green(live_on_each, github):
    live = live_on_each
    live.open()
    live.open(*flaky(CHANGED, "ConnectionError: the cache server refused the connection"))
    pull = github.open_pull(live.repo, "Crop to squares")
    live.settle()
    finish(live, pull, {TEST: ERROR, CHANGED: OTHER_ERROR, BROKEN: OTHER_ERROR})

    heading, _, new, _, changed, _, known = live.said(pull).split("\n\n")[1:-1]
    assert heading == f"**CI on `{pull.pull.sha[:7]}`: 3 tests failed**"
    assert new == f"- `{BROKEN}`\n  `{OTHER_ERROR}`"
    assert changed == f"- `{CHANGED}`, tracked in #2 (open)\n  `{OTHER_ERROR}`"
    assert known == f"- `{TEST}`, tracked in #1 (open)"
    assert live.log(pull)[0]["reason"].endswith("has 1 known flake, 1 new error and 1 new failure")

    github.push_to_pull(pull)
    finish(live, pull, {TEST: ERROR, CHANGED: None, BROKEN: None})
    assert "1 test failed, a known flake" in live.said(pull)
    finish(live, pull, {TEST: None}, attempt=2)
    assert "the tests pass" in live.said(pull)
    assert f"passed on a rerun**\n\n- `{TEST}`" in live.said(pull)


def test_green_runs_and_repeats_write_nothing(live, pull, github):
    finish(live, pull, {TEST: None})
    assert live.log(pull) == []
    for results in ({TEST: ERROR}, {TEST: None}, {TEST: None}):
        github.push_to_pull(pull)
        finish(live, pull, results)
        finish(live, pull, results)
    assert [write.verb for write in github.writes if "comments" in write.path] == ["POST", "PATCH"]


def test_a_late_run_of_an_older_commit_does_not_take_over(live, pull, github):
    old = pull.pull.sha
    github.push_to_pull(pull)
    finish(live, pull, {TEST: ERROR})
    finish(live, pull, {BROKEN: OTHER_ERROR}, old)
    assert pull.pull.sha[:7] in live.said(pull)
    assert live.log(pull)[-1]["note"] == "a later commit has results"


def test_results_seen_in_shadow_are_not_told_later(shadow, github):
    pull = github.open_pull(shadow.repo)
    shadow.settle()
    finish(shadow, pull, {BROKEN: OTHER_ERROR})
    shadow.configure(LIVE)
    finish(shadow, pull, {BROKEN: OTHER_ERROR})
    assert ([entry["status"] for entry in shadow.log()], github.writes) == (["shadow"], [])

    github.push_to_pull(pull)
    finish(shadow, pull, {BROKEN: OTHER_ERROR})
    assert BROKEN in shadow.said(pull)


def test_uploads_feed_the_comment_and_imports_do_not(live, pull):
    live.record({TEST: ERROR}, "a" * 40, pull=pull.number, job="linux")
    live.settle()
    assert pull.comments == []

    # Jenkins tests a merge commit, which is not the pull request's head.
    live.record({TEST: ERROR}, "b" * 40, live=True, pull=pull.number, job="linux")
    live.record({TEST: None}, "c" * 40, live=True, pull=pull.number, job="windows")
    assert "`bbbbbbb`: 1 test failed" in live.said(pull)
    live.record({TEST: None}, "c" * 40, live=True, pull=pull.number, job="linux")
    assert "`ccccccc`: the tests pass" in live.said(pull)


def flake(project, tests, commit, **run):
    run = run or {"branch": "main"}
    project.record(dict.fromkeys(tests, ERROR), commit * 40, live=True, **run)
    project.record(dict.fromkeys(tests), commit * 40, live=True, attempt=2, **run)
    project.settle(seconds=flake_issues.DELAY.total_seconds())


def opened_by_bot(project):
    return [issue for issue in project.repo.present() if issue.author == project.github.bot]


def test_issues_for_untracked_tests_are_opt_in_capped_and_opened_once(live_on_each, github):
    live = live_on_each
    live.open()
    for commit in "ab":
        flake(live, [TEST, CHANGED, BROKEN], commit)
    assert opened_by_bot(live) == []

    live.configure(LIVE + "writes: {new_issues_per_day: 1}")
    github.fail("POST", "/issues$", after=True)
    for commit in "cd":
        flake(live, [TEST, CHANGED, BROKEN], commit)
    [first] = opened_by_bot(live)
    assert (first.labels, first.comments) == (["flaky-test"], [])
    assert "flaked in 3 of 6 runs" in first.body

    bot_undo.undo(live.context, live.repository, live.log(first)[0]["id"], MAINTAINER)
    for commit in "ef":
        live.settle(seconds=86_400)
        flake(live, [TEST, CHANGED, BROKEN], commit)
    assert (first.state, first.state_reason) == ("closed", "not_planned")
    assert sorted(issue.title for issue in opened_by_bot(live)) == [
        f"Flaky test: `{t}`" for t in (CHANGED, BROKEN)
    ]


def test_one_pull_requests_flakes_earn_no_issue(live, pull):
    live.configure(LIVE + "writes: {new_issues_per_day: 5}")
    for commit in "abc":
        flake(live, [BROKEN], commit, pull=pull.number)
    assert opened_by_bot(live) == []


def test_an_issue_does_not_bring_back_a_deleted_label(live, github):
    live.configure(LIVE + "writes: {new_issues_per_day: 1}")
    assert live.open().labels == ["flaky-test"]
    github.delete_label(live.repo, "flaky-test")
    for commit in "ab":
        flake(live, [BROKEN], commit)
    assert [issue.labels for issue in opened_by_bot(live)] == [[]]


def test_a_known_flakes_ticket_is_named_and_linked(live, github, tmp_path):
    title, body = flaky(TEST, ERROR)
    tickets = example_jira.as_json(example_jira.ticket("SHOP-1", summary=title, description=body))
    example_jira.take(live.box, tmp_path, tickets, repo=live.repository.name)
    pull = github.open_pull(live.repo, "Crop to squares")
    live.settle()
    finish(live, pull, {TEST: ERROR})
    assert f"- `{TEST}`, tracked in [SHOP-1]({example_jira.SITE}/browse/SHOP-1) (open)" in live.said(pull)
    assert [write.verb for write in github.writes if "comments" in write.path] == ["POST"]
