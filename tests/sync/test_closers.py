import pytest

from app import tasks
from tests.fake_github import FakeGitHub
from tests.fake_github.driving import installed, reconcile
from tests.harness import Box, Clock


def test_a_pull_request_linked_by_hand_is_confirmed_with_one_query(github, hub):
    repo = installed(github, hub)
    issue, pull = github.open_issue(repo), github.open_pull(repo)
    github.merge(pull, closes=[issue])
    hub.work()
    reconcile(hub)
    assert (
        hub.show(issue.name)["closed_via"].items()
        >= {
            "repo": repo.name,
            "number": pull.number,
            "commit": pull.pull.merge_commit,
            "certainty": "confirmed",
        }.items()
    )
    assert [entry["kind"] for entry in hub.show(issue.name)["timeline"]] == ["opened", "closed"]
    assert len(github.requests("/graphql")) == 1


def test_a_commit_is_confirmed_and_a_close_by_hand_has_no_closer(github, quick_hub):
    repo = installed(github, quick_hub)
    fixed, dropped, unplanned = (github.open_issue(repo) for _ in range(3))
    github.close(fixed, closer="a" * 40)
    github.close(dropped)
    github.close(unplanned, reason="not_planned")
    quick_hub.work()
    assert quick_hub.show(fixed.name)["closed_via"]["commit"] == "a" * 40
    assert quick_hub.show(dropped.name)["closed_via"] is None
    assert len(github.requests("/graphql")) == 2


def test_a_duplicate_gets_its_original(github, quick_hub):
    repo = installed(github, quick_hub)
    original, copy = github.open_issue(repo, "One thing"), github.open_issue(repo, "Quite another")
    github.close(copy, duplicate_of=original)
    quick_hub.work()
    shown = quick_hub.show(copy.name)
    assert (shown["outcome"], shown["closed_via"]) == ("duplicate", None)
    assert [(link["type"], link["number"]) for link in shown["links"]] == [("duplicate", original.number)]


def test_the_close_that_stands_is_the_one_confirmed(github, quick_hub):
    repo = installed(github, quick_hub)
    issue = github.open_issue(repo)
    github.merge(github.open_pull(repo), closes=[issue])
    github.clock.advance(hours=1)
    github.reopen(issue)
    github.clock.advance(hours=1)
    github.merge(second := github.open_pull(repo), closes=[issue])
    quick_hub.work()
    assert quick_hub.show(issue.name)["closed_via"]["number"] == second.number


def test_another_repositorys_pull_request_is_named_unless_it_is_private(github, quick_hub):
    repo = installed(github, quick_hub)
    shown = []
    for name, private in (("example-org/open", False), ("example-org/secret", True)):
        issue = github.open_issue(repo)
        github.merge(github.open_pull(installed(github, quick_hub, name, private=private)), closes=[issue])
        quick_hub.work()
        shown.append(quick_hub.show(issue.name)["closed_via"])
    assert (shown[0]["repo"], shown[1]) == ("example-org/open", None)


def test_a_failed_query_is_tried_again_and_a_deleted_issue_is_not(github, quick_hub):
    repo = installed(github, quick_hub)
    issue, deleted = github.open_issue(repo), github.open_issue(repo)
    github.fail("POST", "/graphql", 502)
    github.close(issue, closer="a" * 40)
    github.close(deleted)
    github.delete_issue(deleted)
    for _ in range(3):
        quick_hub.work()
        github.clock.advance(minutes=5)
    assert quick_hub.show(issue.name)["closed_via"]["certainty"] == "confirmed"
    assert len(github.requests("/graphql")) == 3


def test_it_works_on_an_enterprise_server_that_knows_no_duplicates(tmp_path):
    with (
        FakeGitHub(Clock(), enterprise=True) as github,
        Box(f"sqlite:///{tmp_path}/store.db", github.clock, **github.settings()) as box,
    ):
        github.hooks.target = box.receive
        repo = github.add_repository()
        issue = github.open_issue(repo)
        github.merge(github.open_pull(repo), closes=[issue])
        github.close(github.open_issue(repo), duplicate_of=issue)
        github.install(repo)
        box.work()
        assert not box.tasks(tasks.c.error.is_not(None))
        assert box.show(issue.name)["closed_via"]["certainty"] == "confirmed"


WENT_WRONG = "Something went wrong while executing your query. This may be the result of a timeout."
HALF = {
    "node": {
        "repository": {"nameWithOwner": "example-org/widgets", "isPrivate": False},
        "timelineItems": None,
    }
}
PASSING = {
    "went wrong": ([{"message": WENT_WRONG}], None),
    "went wrong at a place": ([{"message": WENT_WRONG, "locations": [{"line": 1, "column": 1}]}], None),
    "timed out": ([{"message": "timedout"}], None),
    "unavailable": (
        [{"type": "SERVICE_UNAVAILABLE", "path": ["node", "timelineItems"], "message": "Busy"}],
        HALF,
    ),
    "an unknown type": ([{"type": "RESOURCE_LIMITS_EXCEEDED", "message": "Resource limits exceeded"}], None),
    "behind a lasting one": (
        [{"type": "FORBIDDEN", "path": ["node", "x"], "message": "No"}, {"message": "Hm"}],
        HALF,
    ),
    "rate limit": ([{"type": "RATE_LIMIT", "message": "API rate limit already exceeded"}], None),
    "rate limit without a type": ([{"message": "You have exceeded a secondary rate limit"}], None),
    "not found yet": (
        [{"type": "NOT_FOUND", "path": ["node"], "message": "Could not resolve"}],
        {"node": None},
    ),
    "a permission": ([{"type": "FORBIDDEN", "path": ["node"], "message": "Not accessible"}], {"node": None}),
    "no data": ([], None),
    "no node": ([], {"node": None}),
    "half a node": ([], HALF),
}


@pytest.mark.parametrize("fault", PASSING)
def test_an_answer_that_is_missing_behind_a_200_is_asked_for_again(github, quick_hub, fault):
    repo = github.add_repository()
    github.close(issue := github.open_issue(repo), closer="a" * 40)
    reported, data = PASSING[fault]
    github.fail_graphql(*reported, data=data, times=3)
    github.install(repo)
    for _ in range(3):
        quick_hub.work()
        assert quick_hub.show(issue.name)["closed_via"] is None
        github.clock.advance(minutes=5)
    quick_hub.work()
    assert quick_hub.show(issue.name)["closed_via"]["certainty"] == "confirmed"


@pytest.mark.parametrize(
    "error",
    [
        {
            "type": "FORBIDDEN",
            "path": ["node", "timelineItems", "nodes", 0, "closer"],
            "message": "Not accessible",
        },
        {"message": "Field 'x' doesn't exist on type 'Issue'", "locations": [{"line": 1, "column": 1}]},
    ],
)
def test_a_lasting_error_is_not_asked_about_again(github, quick_hub, error):
    repo = installed(github, quick_hub)
    github.fail_graphql(error, times=9)
    github.close(github.open_issue(repo), closer="a" * 40)
    for _ in range(3):
        github.clock.advance(hours=7)
        reconcile(quick_hub)
    assert len(github.requests("/graphql")) == 1


def test_a_question_that_has_used_up_its_tries_gets_new_ones(github, quick_hub):
    repo = installed(github, quick_hub)
    github.fail_graphql({"message": WENT_WRONG}, times=tasks.USUAL.tries)
    github.close(issue := github.open_issue(repo), closer="a" * 40)
    for _ in range(tasks.USUAL.tries):
        quick_hub.work()
        github.clock.advance(hours=1)
    assert len(quick_hub.tasks(tasks.c.is_set_aside)) == 1
    github.clock.advance(hours=6)
    reconcile(quick_hub)
    assert quick_hub.show(issue.name)["closed_via"]["certainty"] == "confirmed"
