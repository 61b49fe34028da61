import pytest

from app.bot import queries as bot
from app.pipeline import backlog
from tests.bot.project import LIVE

SECOND = "example-second-reporter"


def link_types(project, issue):
    return {link["type"] for link in project.show(issue)["links"]}


@pytest.mark.parametrize(
    ("role", "obeyed"), [("triage", True), ("admin", True), ("read", False), (None, False)]
)
def test_the_role_is_asked_of_github(live, github, role, obeyed):
    issue = live.open("Something is off", "See below.")
    live.repo.roles |= {"example-person": role} if role else {}
    # Membership of the organisation is a relationship, and no right.
    github.hooks.target = lambda name, payload, guid: live.box.receive(
        name,
        payload
        | {key: payload[key] | {"author_association": "OWNER"} for key in payload.keys() & {"comment"}},
        guid,
    )
    live.say(issue, "Thanks.\r\n/triage label performance\r\n", by="example-person")

    assert issue.labels == live.labels(issue) == (["performance"] if obeyed else [])
    [command] = live.view(bot.commands)
    assert command["note"] == (None if obeyed else "example-person does not have the triage role")
    assert live.comments(issue) == []


def test_a_command_outlasts_a_rebuild_and_counts_once(live_on_each, github):
    live = live_on_each
    issue = live.open()
    live.say(issue, "/triage unlabel flaky-test")
    delivered = next(a for a in github.hooks.attempts if a.name == "issue_comment")
    backlog.rebuild(live.context)
    assert issue.labels == live.labels(issue) == []

    live.say(issue, "/triage label flaky-test")
    live.box.receive(delivered.name, delivered.payload | {"resent": True})
    live.settle()
    assert issue.labels == live.labels(issue) == ["flaky-test"]


def test_the_later_of_a_command_and_a_label_change_stands(live, github):
    issue = live.open()
    github.unlabel(issue, "flaky-test")
    live.settle()
    assert live.labels(issue) == []

    live.say(issue, "/triage label flaky-test")
    assert issue.labels == ["flaky-test"]

    github.comment(issue, "/triage label performance")
    github.label(issue, "performance")
    github.unlabel(issue, "performance")
    live.settle()
    assert issue.labels == live.labels(issue) == ["flaky-test"]


def test_duplicate_and_not_duplicate(live):
    live.configure(LIVE + "writes: {history_comments: false}")
    live.open()
    issue = live.open(by=SECOND)
    live.say(issue, "/triage duplicate #1")
    assert "duplicate" in link_types(live, issue)
    assert "- #1 (open): confirmed by `example-maintainer`" in live.said(issue)

    live.say(issue, "/triage not-duplicate")
    assert link_types(live, issue).isdisjoint({"duplicate", "possible-duplicate"})
    assert live.comments(issue) == []
    assert live.log(issue)[-1]["what"] == "deleted its comment"


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (
            "/triage label bug",
            "the labels that Triagebox looks after are flaky-test, performance, build-failure",
        ),
        ("/triage duplicate #1", "a thread cannot be a duplicate of itself"),
        ("/triage duplicate #99", "#99 is not known in example-org/widgets"),
        ("/triage not-duplicate", "it is not thought to be a duplicate"),
        ("/triage close", "the commands are label X, unlabel X, duplicate #N, not-duplicate and explain"),
    ],
)
def test_a_mistaken_command_is_logged_and_not_answered(live, github, text, note):
    live.say(live.open("Something is off", "See below."), text)
    assert [(each["status"], each["note"]) for each in live.view(bot.commands)] == [("refused", note)]
    assert github.writes == []


def test_a_command_waits_for_github(live, github):
    issue = live.open("Something is off", "See below.")
    github.fail("GET", "/permission$")
    github.fail("GET", "/permission$", 429, headers={"Retry-After": "120"})
    live.say(issue, "/triage label performance")
    live.settle(seconds=60)
    assert live.labels(issue) == []

    live.settle(seconds=120)
    assert issue.labels == ["performance"]
