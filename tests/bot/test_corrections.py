"""What the dashboard asks for: decisions, undoing, and labelling the backlog."""

import pytest
from fastapi.testclient import TestClient

from app.bot import action_log, backlog_labels
from app.bot import undo as bot_undo
from app.bot.write_rules import Refused
from app.threads import page_views
from app.web.application import create_app
from tests.bot.project import LIVE, SLOW, Project, flaky
from tests.examples import ADMIN, MAINTAINER


def undo(project, entry):
    reversal = bot_undo.undo(project.context, project.repository, entry["id"], MAINTAINER)
    project.settle()
    return reversal


def test_a_decision_shows_at_once_and_is_then_sent(live_on_each):
    live = live_on_each
    issue = live.open("Something is off", "See below.")
    live.decide(issue, "label", "performance", True)
    assert (live.labels(issue), issue.labels) == (["performance"], [])
    live.settle()
    assert issue.labels == ["performance"]

    live.decide(issue, "label", "performance", None)
    live.settle()
    assert issue.labels == live.labels(issue) == []


def test_a_decision_withdrawn_in_time_is_never_sent(live, github):
    issue = live.open()
    live.decide(issue, "label", "flaky-test", False)
    live.decide(issue, "label", "flaky-test", None)
    live.settle()
    assert (issue.labels, len(github.writes)) == (["flaky-test"], 1)


def test_withdrawing_a_rejection_puts_the_label_back(live):
    issue = live.open()
    for value, expected in ((False, []), (None, ["flaky-test"])):
        live.decide(issue, "label", "flaky-test", value)
        live.settle()
        assert issue.labels == live.labels(issue) == expected


def test_decisions_about_the_ending_write_nothing(live, github):
    issue = live.open("Something is off", "See below.")
    github.close(issue)
    live.settle()
    live.decide(issue, "closed-via", "", {"number": 7})
    live.decide(issue, "outcome", "", "test-disabled")
    shown = live.show(issue)
    assert (shown["closed_via"]["number"], shown["outcome"], live.log()) == (7, "test-disabled", [])


@pytest.mark.parametrize(
    "decision",
    [
        ("label", "bug", True),
        ("label", "performance", "yes"),
        ("duplicate", "12", True),
        ("duplicate", "#1", True),
        ("closed-via", "", {"number": "7"}),
        ("closed-via", "", {"repo": "example-org/gadgets"}),
        ("closed-via", "", {"pull": 7}),
        ("outcome", "", "solved"),
        ("ready", "fix merged", True),
        ("close", "", True),
    ],
)
def test_a_malformed_decision_is_refused(shadow, decision):
    with pytest.raises(Refused):
        shadow.decide(shadow.open("Something is off", ""), *decision)


def test_undoing_is_for_good_and_works_after_switching_off(live_on_each, github):
    live = live_on_each
    issue = live.open(*SLOW)
    live.configure("mode: shadow")
    for entry in live.log(issue):
        assert undo(live, entry)
    assert (issue.labels, issue.comments, live.labels(issue)) == ([], [], [])
    assert [entry["status"] for entry in live.log(issue)] == ["undone", "undone", "done", "done"]

    for entry in live.log(issue):
        with pytest.raises(Refused, match="nothing to undo"):
            undo(live, entry)


def test_an_undone_comment_is_not_posted_again(live, github):
    issue = live.open(*SLOW)
    undo(live, live.log(issue)[1])
    github.edit(issue, body=issue.body.replace("14.40", "28.80"))
    live.settle()
    assert (issue.labels, issue.comments) == (["performance"], [])


def test_undoing_leaves_a_label_that_a_person_has_since_added(live, github):
    issue = live.open()
    github.unlabel(issue, "flaky-test")
    github.clock.advance(hours=1)
    github.label(issue, "flaky-test")
    live.settle()
    undo(live, live.log(issue)[0])
    assert issue.labels == live.labels(issue) == ["flaky-test"]
    assert live.log(issue)[-1]["note"] == "example-maintainer added this label"


def test_one_repository_cannot_undo_anothers_action(live, github):
    [entry] = live.log(live.open())
    with pytest.raises(Refused, match="has no action"):
        undo(Project(github, live.box, "example-org/gadgets"), entry)


def label_backlog(project, limit):
    chosen = [(item.number, item.label) for item in project.view(backlog_labels.preview, limit).items]
    done = backlog_labels.apply(project.context, project.repository, chosen, ADMIN)
    project.settle()
    return done


def test_the_backlog_is_previewed_capped_and_undone_in_bulk(github, hub):
    project = Project(github, hub)
    issues = [project.open(*flaky(f"tests/test_{name}.py::test_{name}")) for name in "abcdef"]
    github.close(issues[0])
    github.label(issues[1], "flaky-test")
    project.settle()
    with pytest.raises(Refused, match="shadow mode"):
        label_backlog(project, 3)

    project.configure(LIVE)
    preview = project.view(backlog_labels.preview, 3)
    assert (len(preview.items), preview.total, preview.withheld, github.writes) == (3, 4, None, [])
    batch, size = label_backlog(project, 3)
    labelled = [issue for issue in issues[2:] if issue.labels]
    assert {issue.number for issue in labelled} == {item.number for item in preview.items}
    assert (size, len(github.writes), project.view(backlog_labels.preview).total) == (3, 3, 1)

    project.say(labelled[0], "/triage label flaky-test")
    assert backlog_labels.undo(project.context, project.repository, batch, ADMIN) == 2
    project.settle()
    assert [issue for issue in issues if issue.labels] == [issues[1], labelled[0]]
    [shown] = project.view(action_log.batches)
    # The label that a maintainer has confirmed is still there, so its action is not called undone.
    assert (shown["counts"]["undone"], shown["counts"]["done"], shown["can_undo"]) == (2, 1, False)
    with pytest.raises(Refused, match="1 to 500"):
        project.view(backlog_labels.preview, 501)


def test_the_backlog_leaves_half_the_budget_for_new_issues(shadow):
    old = [shadow.open(*flaky(f"tests/test_{name}.py::test_{name}")) for name in "abc"]
    shadow.configure(LIVE + "limits: {writes_per_hour: 4}")
    label_backlog(shadow, 10)
    assert sum(bool(issue.labels) for issue in old) == 2
    assert shadow.open(*SLOW).labels == ["performance"]


@pytest.mark.parametrize(
    ("change", "label", "did"), [("unlabel", "flaky-test", "removed"), ("label", "performance", "added")]
)
def test_an_old_page_does_not_reverse_what_a_person_did_on_github(live, github, change, label, did):
    issue, wanted = live.open(), change == "label"
    headers = {"Authorization": f"Bearer {live.context.api_token()}", "Accept": "application/json"}
    client = TestClient(create_app(live.context), headers=headers)

    def load():
        github.clock.advance(seconds=5)
        return live.view(lambda connection, own: page_views.begin(connection, own.id, live.context.now()))

    def contradict(view):
        data = {"kind": "label", "subject": label, "answer": "no" if wanted else "yes", "view": view}
        answer = client.post(f"/repos/{live.repo.name}/threads/1/decide", data=data)
        live.settle()
        return answer

    old = load()
    github.clock.advance(seconds=5)
    getattr(github, change)(issue, label)
    live.settle()
    told = contradict(old)
    assert told.status_code == 409
    assert f"{MAINTAINER} has {did} {label} on GitHub" in told.json()["detail"]
    assert (label in issue.labels, label in live.labels(issue)) == (wanted, wanted)
    assert contradict(load()).status_code == 204
    assert (label in issue.labels, label in live.labels(issue)) == (not wanted, not wanted)


def test_a_program_repeats_a_decision_only_once_github_has_ended_it(live, github):
    issue = live.open("Something is off", "See below.")
    live.decide(issue, "label", "performance", True)
    live.settle(seconds=5)
    assert live.decide(issue, "label", "performance", True) is None
    github.unlabel(issue, "performance")
    live.settle(seconds=5)
    live.decide(issue, "label", "performance", True)
    live.settle()
    assert issue.labels == ["performance"]
