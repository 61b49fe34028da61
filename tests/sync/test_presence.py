"""A thread that GitHub will not show is not open, and is again once GitHub shows it."""

import pytest

from app.events import Repo, Trust
from app.sources import exports
from tests import examples
from tests.bot.project import LIVE, Project, flaky
from tests.fake_github import FakeGitHub
from tests.fake_github.driving import installed, reconcile
from tests.harness import json_lines, run

NOT_FOUND, BLOCKED = (404, "Not Found"), (451, "Repository access blocked")
SWITCHED_OFF = 410, "Issues are disabled for this repo"


def a_day_later(github, box):
    github.clock.advance(days=1)
    reconcile(box)


def open_numbers(box):
    return [thread["number"] for thread in box.list(state="open")]


def with_two(github, box):
    repo = installed(github, box)
    issues = github.open_issue(repo), github.open_issue(repo)
    box.work()
    github.hooks.target = lambda *_: None
    return repo, *issues


@pytest.mark.parametrize("answer", [NOT_FOUND, BLOCKED, SWITCHED_OFF])
def test_an_issue_goes_and_comes_back_any_number_of_times(github, hub, answer):
    _, issue, _ = with_two(github, hub)
    for _ in range(2):
        issue.withheld = answer
        a_day_later(github, hub)
        assert (open_numbers(hub), hub.show(issue.name)["state"]) == ([2], "unknown")
        assert hub.show(issue.name)["unseen_since"] == github.now()
        assert len(hub.list()) == (2 if answer == SWITCHED_OFF else 1)
        issue.withheld = None
        a_day_later(github, hub)
        assert (open_numbers(hub), hub.show(issue.name)["unseen_since"]) == ([1, 2], None)


def test_an_issue_that_only_an_import_knows_keeps_its_text_but_is_not_open(github, quick_hub):
    repo = github.add_repository()
    issue = github.open_issue(repo, "Only in the export")
    quick_hub.take(*exports.read_thread(github.shapes.issue(issue), origin="a file"))
    issue.withheld = NOT_FOUND
    github.install(repo)
    quick_hub.work()
    for _ in range(2):
        a_day_later(github, quick_hub)
    assert [(thread["title"], thread["state"]) for thread in quick_hub.list()] == [(issue.title, "unknown")]
    assert len(github.requests("/issues/1$")) == 1
    issue.withheld = None
    a_day_later(github, quick_hub)
    assert open_numbers(quick_hub) == [1]


@pytest.mark.parametrize("answer", [NOT_FOUND, BLOCKED, (410, "This issue was deleted")])
def test_an_issue_that_leads_somewhere_that_does_not_answer_is_not_open(github, quick_hub, answer):
    _, issue, _ = with_two(github, quick_hub)
    github.transfer_issue(issue, github.add_repository("example-org/gadgets")).withheld = answer
    a_day_later(github, quick_hub)
    assert open_numbers(quick_hub) == [2]


def test_an_issue_that_has_moved_twice_is_followed(github, quick_hub):
    _, issue, _ = with_two(github, quick_hub)
    moved = github.transfer_issue(issue, github.add_repository("example-org/gadgets"))
    github.transfer_issue(moved, github.add_repository("example-org/gizmos"))
    a_day_later(github, quick_hub)
    assert quick_hub.show(issue.name)["transferred_to"] == {"repo": "example-org/gizmos", "number": 1}


def test_a_server_error_is_no_absence_and_the_question_is_asked_again(github, quick_hub):
    _, issue, _ = with_two(github, quick_hub)
    issue.withheld = 502, "Server Error"
    for _ in range(10):
        a_day_later(github, quick_hub)
        assert open_numbers(quick_hub) == [1, 2]
    issue.withheld = NOT_FOUND
    a_day_later(github, quick_hub)
    assert open_numbers(quick_hub) == [2]


@pytest.mark.parametrize("answer", [NOT_FOUND, BLOCKED])
def test_a_repository_that_answers_so_has_no_open_issue_until_it_is_back(github, hub, answer):
    repo, first, second = with_two(github, hub)
    third = github.open_issue(repo)
    github.close(second)
    reconcile(hub)
    repo.withheld = answer
    reconcile(hub)
    assert [thread["state"] for thread in hub.list()] == ["unknown", "closed", "unknown"]
    repo.withheld, third.deleted = None, True
    reconcile(hub)
    assert [(thread["number"], thread["state"]) for thread in hub.list()] == [(1, "open"), (2, "closed")]
    assert not github.requests(f"/issues/{first.number}$")


def test_a_deleted_repository_has_no_open_issue(github, quick_hub):
    repo = installed(github, quick_hub)
    github.open_issue(repo)
    quick_hub.work()
    with github.busy():
        github.announce("repository", "deleted", repo)
    github.repositories.remove(repo)
    quick_hub.work()
    assert [thread["state"] for thread in quick_hub.list()] == ["unknown"]


def test_issues_are_not_open_while_their_list_is_switched_off(github, quick_hub):
    repo, _, _ = with_two(github, quick_hub)
    github.open_pull(repo)
    github.fail("GET", "/issues$", 410, message=SWITCHED_OFF[1], times=2)
    a_day_later(github, quick_hub)
    assert open_numbers(quick_hub) == [3]
    reconcile(quick_hub)
    assert open_numbers(quick_hub) == [1, 2, 3]


@pytest.mark.parametrize("answer", [NOT_FOUND, BLOCKED, (410, "This issue was deleted"), SWITCHED_OFF, None])
def test_a_write_that_finds_no_issue_has_it_checked_at_once(github, quick_hub, answer):
    project = Project(github, quick_hub)
    project.configure(LIVE)
    issue = github.open_issue(project.repo, *flaky())
    github.hooks.target = lambda *_: None
    issue.withheld = answer
    if answer is None:
        github.transfer_issue(issue, github.add_repository("example-org/gadgets"))
    project.settle()
    [action] = project.log()
    assert (action["status"], open_numbers(quick_hub)) == ("skipped", [])
    assert ("deleted" in action["note"]) == ("deleted" in str(answer))


def test_the_command_finds_out_at_once_both_ways(tmp_path):
    with FakeGitHub() as github:
        repo = github.add_repository()
        issue, _ = github.open_issue(repo), github.open_issue(repo)
        chosen = github.settings(app=False, token=True) | {"database_url": f"sqlite:///{tmp_path}/store.db"}
        env = {f"TRIAGEBOX_{name.upper()}": value for name, value in chosen.items()}
        seen = []
        for issue.withheld, repo.withheld in (
            (None, None),
            (BLOCKED, None),
            (None, None),
            (None, BLOCKED),
            (None, None),
        ):
            run("sync", repo.name, env=env)
            seen.append(
                [each["number"] for each in json_lines(run("list", "--state", "open", "--json", env=env))]
            )
        assert seen == [[1, 2], [2], [1, 2], [], [1, 2]]


def test_forged_mail_alone_makes_no_thread_of_a_repository_that_has_gone(github, quick_hub):
    repo = installed(github, quick_hub)
    there = Repo(repo.name, github.url.removeprefix("http://"))
    quick_hub.take(examples.opened(9, repo=there, trust=Trust.POLLED))
    assert open_numbers(quick_hub) == [9]
    repo.withheld = BLOCKED
    reconcile(quick_hub)
    assert quick_hub.list() == []
