"""The rules of conduct hold in a workflow, whatever becomes of its store."""

import pytest

from app.run import recall
from tests.bot.project import ERROR, LIVE, TEST, Project, failing, flaky, junit_files
from tests.fake_github.model import ACTIONS_BOT, MAINTAINER
from tests.run.actions import backlog

SECOND = "example-second-reporter"
OTHER = "tests/test_crop.py::test_square"


@pytest.fixture(params=["kept", "lost", "stale"])
def mishap(request):
    """What happens to the store before each of two scheduled runs."""

    def befall(actions):
        for _ in range(2):
            if request.param == "lost":
                actions.lose_store()
            elif request.param == "stale":
                del actions.caches[1:]
            actions.on_events()
            actions.on_schedule()

    return befall


def opened(actions, *texts, **options):
    issue = actions.github.open_issue(actions.repo, *(texts or flaky()), **options)
    actions.on_events()
    return issue


def repeated(actions):
    """An issue on which the bot has named an earlier one."""
    opened(actions)
    issue = opened(actions, by=SECOND)
    assert "#1" in actions.said(issue)
    return issue


def flake(actions, times=1):
    github = actions.github
    for _ in range(times):
        run = github.start_run(actions.repo)
        github.finish_run(run, failing(), artifacts={"reports": junit_files({TEST: ERROR})})
        github.finish_run(
            github.rerun(run), passed=["test"], artifacts={"reports": junit_files({TEST: None})}
        )


def test_it_starts_in_shadow_and_says_what_it_would_have_done(github, shadow):
    github.open_issue(shadow.repo, *flaky())
    github.open_issue(shadow.repo, "Flaky test: a | b <img src=x> @all", flaky()[1], by=SECOND)
    ended = shadow.on_schedule()
    assert github.writes == []
    assert (ended.counts["written"], ended.counts["withheld"]) == (0, 3)
    assert "Shadow mode" in ended.summary
    assert ended.summary.count("would have added the label flaky-test") == 2
    assert "would have written its comment" in ended.summary
    assert "`Flaky test: a ¦ b <img src=x> @\u200ball`" in ended.summary


def test_a_new_issue_is_labelled_by_its_own_run_even_with_no_store(github, shadow):
    shadow.configure(LIVE)
    assert opened(shadow).labels == ["flaky-test"]
    assert shadow.caches == []


def test_a_lost_event_is_caught_up_with(github, live, mishap):
    first, second = (github.open_issue(live.repo, *flaky(), by=by) for by in ("example-first", SECOND))
    live.events.clear()
    mishap(live)
    assert first.labels == second.labels == ["flaky-test"]
    assert "#1" in live.said(second)
    assert len(github.writes) == 3


def test_nothing_is_written_twice(github, live, mishap):
    issue = repeated(live)
    writes = list(github.writes)
    github.comment(issue, "Same here.", SECOND)
    mishap(live)
    assert github.writes == writes


@pytest.mark.parametrize("by", [MAINTAINER, ACTIONS_BOT])
def test_a_removed_label_stays_off(github, live, mishap, by):
    issue = opened(live)
    github.unlabel(issue, "flaky-test", by)
    github.clock.advance(days=100)
    github.comment(issue, "It is flaky again, and fails intermittently.", SECOND)
    mishap(live)
    assert issue.labels == []


def test_a_label_that_was_deleted_is_not_made_again(github, live, mishap):
    opened(live)
    github.delete_label(live.repo, "flaky-test")
    github.clock.advance(days=10)
    live.on_schedule()
    github.open_issue(live.repo, *flaky("tests/test_crop.py::test_square"))
    mishap(live)
    assert live.repo.labels == []


def test_a_deleted_comment_stays_away(github, live, mishap):
    issue = repeated(live)
    github.comment(issue, "/triage explain")
    live.on_events()
    assert "How Triagebox reads this" in live.said(issue)
    github.delete_comment(live.comments(issue)[0])
    github.comment(issue, "Same here.", SECOND)
    mishap(live)
    assert live.comments(issue) == []

    github.comment(issue, "/triage explain")
    mishap(live)
    assert "How Triagebox reads this" in live.said(issue)
    assert "reported before" not in live.said(issue)


def test_a_rejected_duplicate_stays_rejected(github, live, mishap):
    issue = repeated(live)
    github.comment(issue, "/triage not-duplicate")
    live.on_events()
    assert live.comments(issue) == []
    github.clock.advance(days=10)
    github.comment(issue, "Same here.", SECOND)
    mishap(live)
    assert live.comments(issue) == []


def test_a_command_is_not_carried_out_again_over_a_person(github, live, mishap):
    issue = opened(live, "The colours look wrong", "They are too dark.")
    github.comment(issue, "/triage label performance")
    github.comment(issue, "/triage label build-failure", "example-stranger")
    live.on_events()
    assert issue.labels == ["performance"]
    github.unlabel(issue, "performance")
    mishap(live)
    assert issue.labels == []


def test_neither_the_backlog_nor_what_came_in_shadow_is_written_to(github, shadow, mishap):
    shadow.on_schedule()
    earlier = [opened(shadow), opened(shadow, by=SECOND)]
    github.comment(earlier[1], "/triage explain\n/triage label performance")
    shadow.on_events()
    shadow.configure(LIVE)
    for issue in earlier:
        github.comment(issue, "It is still flaky.", SECOND)
    mishap(shadow)
    assert github.writes == []


def test_adding_the_workflow_to_a_live_repository_labels_no_backlog(github, shadow):
    shadow.configure(LIVE)
    github.open_issue(shadow.repo, *flaky())
    github.clock.advance(hours=1)
    shadow.repo.workflows["Triagebox"] = github.now()
    shadow.on_schedule()
    assert github.writes == []


def test_a_break_in_live_mode_counts_though_no_store_saw_it(github, live, mishap):
    live.configure("mode: shadow\n")
    issue = opened(live)
    live.configure(LIVE)
    later = github.open_issue(live.repo, *flaky("tests/test_crop.py::test_square"))
    live.configure(LIVE + "limits:\n  storm: 30\n")
    live.events.clear()
    mishap(live)
    assert (issue.labels, later.labels) == ([], ["flaky-test"])


def test_going_live_counts_from_the_merge_and_not_from_the_commit(github, shadow):
    shadow.configure(LIVE)
    pull = github.open_pull(shadow.repo)
    pull.pull.sha = shadow.repo.heads["main"]
    issue = github.open_issue(shadow.repo, *flaky())
    github.merge(pull)
    shadow.on_schedule()
    assert issue.labels == []


def test_its_own_labels_are_not_taken_for_a_maintainers(github, live, mishap):
    own = opened(live)
    theirs = opened(live, *flaky("tests/test_crop.py::test_square"), labels=["flaky-test"])
    github.clock.advance(days=10)
    mishap(live)
    with live.box() as box:
        assert [box.show(each.name)["labels"][0]["source"] for each in (own, theirs)] == [
            "model",
            "maintainer",
        ]


def test_another_workflows_issues_and_comments_are_not_its_own(github, live):
    opened(live)
    issue = github.open_issue(live.repo, *flaky(), by=ACTIONS_BOT)
    theirs = github.comment(issue, "Thanks for the report.", ACTIONS_BOT)
    github.delete_comment(github.comment(issue, "A preview is ready.", ACTIONS_BOT), ACTIONS_BOT)
    live.on_schedule()
    assert (issue.labels, theirs.body) == (["flaky-test"], "Thanks for the report.")
    assert "#1" in live.said(issue)


def test_figures_outlast_the_runs_that_they_came_from(github, live):
    flake(live, 3)
    live.on_schedule()
    issue = opened(live)
    before = live.said(issue)
    assert "In CI it has flaked" in before
    github.clock.advance(days=30)
    live.lose_store()
    github.comment(issue, "/triage explain")
    live.on_events()
    assert live.said(issue).startswith(before.rpartition("<sub>")[0])
    assert "How Triagebox reads this" in live.said(issue)


def test_a_pull_requests_comment_follows_its_runs(github, live, mishap):
    flake(live, 2)
    pull = github.open_pull(live.repo)
    run = github.finish_run(
        github.start_run(pull), failing(), artifacts={"reports": junit_files({TEST: ERROR})}
    )
    mishap(live)
    assert "1 test failed, a known flake" in live.said(pull)
    github.finish_run(github.rerun(run), passed=["test"], artifacts={"reports": junit_files({TEST: None})})
    mishap(live)
    assert "the tests pass" in live.said(pull)
    assert [write.verb for write in github.writes] == ["POST", "PATCH"]


def test_a_run_that_ended_in_shadow_is_not_told_of(github, shadow):
    github.finish_run(github.start_run(github.open_pull(shadow.repo)), failing())
    shadow.configure(LIVE)
    shadow.on_schedule()
    assert github.writes == []


def test_its_own_runs_are_not_read_as_tests(github, live):
    live.on_schedule()
    assert github.requests("/actions/runs/") == []


def test_the_cap_on_new_issues_holds(github, shadow, mishap):
    shadow.configure(LIVE + "writes:\n  new_issues_per_day: 1\n")
    shadow.on_schedule()
    for test in (TEST, "tests/test_crop.py::test_square"):
        for _ in range(2):
            run = github.finish_run(
                github.start_run(shadow.repo),
                artifacts={"r": junit_files({test: ERROR})},
                conclusion="failure",
            )
            github.finish_run(github.rerun(run), artifacts={"r": junit_files({test: None})})
        mishap(shadow)
    [issue] = shadow.repo.issues.values()
    assert (issue.author, issue.comments) == (ACTIONS_BOT, [])


@pytest.mark.slow
def test_a_storm_stops_it_though_each_run_sees_one_issue(github, shadow, mishap):
    shadow.configure(LIVE + "limits:\n  storm: 3\nwrites:\n  duplicate_comments: false\n")
    shadow.on_schedule()
    issues = [opened(shadow, *flaky(f"tests/test_{n}.py::test_{n}")) for n in range(6)]
    mishap(shadow)
    assert [bool(issue.labels) for issue in issues] == [True] * 3 + [False] * 3
    assert "The brake is on" in shadow.on_schedule().summary

    assert "The brake is on" not in shadow.run("workflow_dispatch", {}).summary
    github.clock.advance(hours=1)
    assert opened(shadow, *flaky("tests/test_x.py::test_x")).labels == ["flaky-test"]
    assert len(github.writes) == 4


def test_catching_up_with_a_day_is_no_storm(github, shadow):
    shadow.configure(LIVE + "limits:\n  storm: 3\nwrites:\n  duplicate_comments: false\n")
    github.pace = 3600
    issues = [github.open_issue(shadow.repo, *flaky(f"tests/test_{n}.py::test_{n}")) for n in range(6)]
    shadow.on_schedule()
    assert all(issue.labels for issue in issues)


def test_the_log_has_what_unsaved_runs_wrote_and_the_summary_does_not(github, live):
    repeated(live)
    ended = live.on_schedule()
    assert ended.counts["written"] == 0
    assert "no label or comment to report" in ended.summary
    with live.box() as box:
        assert "actions" in box.tables_that_hold(recall.REASON)


@pytest.mark.parametrize("whose", ["a person's", "another repository's"])
def test_only_the_workflows_own_token_writes(github, live, whose):
    if whose == "a person's":
        live.env["TRIAGEBOX_GITHUB_TOKEN"] = github.token
    else:
        live.env["GITHUB_REPOSITORY"] = "example-org/other"
    github.open_issue(live.repo, *flaky())
    live.lose_store()
    live.on_schedule(arguments=["--repo", live.repo.name])
    assert [each.path for each in github.requests(verb="POST") if each.path != "/graphql"] == []


def test_a_file_that_cannot_be_read_stops_the_bot_and_fails_the_run(github, live):
    live.configure("mode: shadwo\n")
    github.open_issue(live.repo, *flaky())
    ended = live.on_events(status=1)
    assert ".github/triagebox.yml is not in force" in ended.summary
    assert github.writes == []


def test_a_write_whose_answer_is_lost_is_not_repeated(github, live, mishap):
    opened(live)
    github.fail("POST", "/comments", after=True)
    issue = opened(live, by=SECOND)
    mishap(live)
    assert len(live.comments(issue)) == 1


def test_a_missing_permission_is_named(github, live):
    live.permissions["issues"] = "read"
    github.open_issue(live.repo, *flaky())
    assert "Resource not accessible by integration" in live.on_events(status=1).summary


def test_a_failed_role_check_does_not_replay_half_the_commands(github, live):
    issue = opened(live)
    github.comment(issue, "/triage unlabel flaky-test")
    live.on_events()
    github.comment(issue, "/triage label flaky-test")
    live.on_events()
    assert issue.labels == ["flaky-test"]
    seen, answer = [], github.answer

    def second_fails(request):
        if "/permission" in request.path:
            seen.append(1)
            if len(seen) == 2:
                github.fail("GET", "/permission")
        return answer(request)

    github.answer = second_fails
    live.on_schedule(status=1)
    live.on_schedule()
    assert [write.verb for write in github.writes] == ["POST", "DELETE", "POST"]


def test_history_follows_the_issue(github, live):
    flake(live, 3)
    live.on_schedule()
    issue = opened(live)
    assert "test_resize" in live.said(issue)
    live.on_schedule()
    title, body = flaky(OTHER)
    github.edit(issue, title=title, body=body)
    live.on_events()
    live.on_schedule()
    assert not any("test_resize" in c.body for c in live.comments(issue))


def test_commands_count_on_the_bots_own_issue(github, shadow):
    shadow.configure(LIVE + "writes:\n  new_issues_per_day: 1\n")
    shadow.on_schedule()
    for _ in range(2):
        run = github.finish_run(
            github.start_run(shadow.repo), artifacts={"r": junit_files({TEST: ERROR})}, conclusion="failure"
        )
        github.finish_run(github.rerun(run), artifacts={"r": junit_files({TEST: None})})
    shadow.on_schedule()
    [issue] = shadow.repo.issues.values()
    github.comment(issue, "/triage label performance")
    shadow.on_events()
    shadow.on_schedule()
    assert "performance" in issue.labels


def test_catching_up_in_an_unsaved_run_is_no_storm(github, shadow):
    shadow.configure(LIVE + "limits:\n  storm: 3\nwrites:\n  duplicate_comments: false\n")
    shadow.on_schedule()
    for n in range(5):
        github.clock.advance(minutes=30)
        github.open_issue(shadow.repo, *flaky(f"tests/test_{n}.py::test_{n}"))
    del shadow.events[:-1]
    shadow.on_events()
    github.clock.advance(minutes=3)
    issue = opened(shadow, *flaky(OTHER))
    ended = shadow.on_schedule()
    assert "brake" not in ended.summary and issue.labels


def test_a_rejection_in_a_gap_of_the_backfill_stands(github, shadow):
    """The backfill's comments fail for good, so an old `/triage not-duplicate` is not seen."""
    github.max_page_size, github.deepest_page = 5, 1000
    shadow.configure(LIVE)
    shadow.on_schedule()
    issue = repeated(shadow)
    github.comment(issue, "/triage not-duplicate")
    shadow.on_events()
    other = github.open_issue(shadow.repo, "An idea", "Text.")
    for n in range(12):
        github.comment(other, f"Thought {n}", SECOND)
    shadow.on_schedule()
    github.clock.advance(days=10)
    shadow.lose_store()
    github.choke(
        r"/issues/comments",
        lambda request, page: any("not-duplicate" in getattr(c, "body", "") for c in page),
    )
    github.comment(issue, "Same here.", SECOND)
    shadow.on_schedule()
    assert shadow.comments(issue) == []


def test_the_same_hours_commands_are_not_written_again(github, live):
    opened(live, "The colours look wrong", "They are too dark.")
    opened(live, "Dark colours", "Very.")
    late = opened(live, "Another thing", "Else.")
    github.comment(late, "/triage duplicate #1")
    live.on_events()
    github.comment(late, "/triage not-duplicate")
    live.on_events()
    github.comment(late, "/triage duplicate #2")
    live.on_events()
    writes = len(github.writes)
    live.on_schedule()
    live.lose_store()
    live.on_schedule()
    assert len(github.writes) == writes and "#2" in live.said(late)


def test_a_deleted_label_stays_deleted_during_a_backfill(github, shadow):
    backlog(shadow, 300)
    shadow.configure(LIVE)
    assert opened(shadow).labels == ["flaky-test"]
    github.delete_label(shadow.repo, "flaky-test")
    for old in list(shadow.repo.issues.values())[:8]:  # so that the bot's event is not on the first page
        github.label(old, "idea")
    github.clock.advance(days=10)
    shadow.lose_store()
    issue = opened(shadow, *flaky(OTHER))
    assert issue.labels == []


def test_its_own_withdrawal_is_not_a_persons_deletion(github, live):
    issue = repeated(live)
    for command in ("not-duplicate", "duplicate #1"):
        live.on_schedule()
        github.comment(issue, f"/triage {command}")
        live.on_events()
    assert "confirmed by" in live.said(issue)


def test_a_comment_outlasts_a_page_that_github_fails_on(github, shadow):
    github.open_issue(shadow.repo, *flaky())
    backlog(shadow, 12)
    shadow.configure(LIVE)
    shadow.on_schedule()
    issue = opened(shadow, by=SECOND)
    shadow.lose_store()
    github.choke(r"/issues$", lambda _, page: any(each.number == 1 for each in page))
    github.comment(issue, "Same here.", SECOND)
    assert "may be missing" in shadow.on_schedule().summary
    assert "#1" in shadow.said(issue)


def test_a_command_that_is_not_carried_out_is_reported(github, live):
    issue = opened(live)
    github.comment(issue, "/triage label performance", "example-stranger")
    assert "example-stranger does not have the triage role" in live.on_events().summary
    github.fail("GET", "/permission", 403, times=50, message="Resource not accessible by integration")
    assert "not accessible" in live.on_schedule(status=1).summary


def test_a_move_to_the_app_makes_no_second_comment(github, live, quick_hub):
    pull = github.open_pull(live.repo)
    github.finish_run(github.start_run(pull), failing())
    live.on_schedule()
    del github.announce
    github.install(live.repo)
    project = Project(github, quick_hub, installed=live.repo)
    project.run(pull, failed=failing("other"))
    assert [each.author for each in pull.comments] == [ACTIONS_BOT]
    assert ACTIONS_BOT in project.log(pull)[-1]["note"]
