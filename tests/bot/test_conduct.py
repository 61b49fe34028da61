"""The rules of conduct in docs/bot.md. The last has `test_sentences.py`."""

from app.bot import brakes
from app.bot import queries as bot
from app.flakes import queries as flakes
from app.labels import demotion
from app.pipeline import backlog
from app.worker import lanes
from tests import examples
from tests.bot.project import ERROR, LIVE, SLOW, TEST, Project, flaky
from tests.examples import ADMIN


def test_1_it_starts_in_shadow(github, hub):
    project = Project(github, hub)
    first, second = project.open(), project.open(by="example-second-reporter")
    project.say(second, "/triage explain\n/triage label performance")
    project.decide(first, "label", "build-failure", True)
    project.settle(seconds=3600)

    assert github.writes == []
    assert project.labels(first) == ["flaky-test", "build-failure"]
    assert {entry["status"] for entry in project.log()} == {"shadow"}
    assert [entry["what"] for entry in project.log(second)][:2] == [
        "would have added the label flaky-test",
        "would have written its comment",
    ]


def test_2_it_never_reverses_a_person(live_on_each, github):
    live = live_on_each
    first, second = live.open(), live.open(by="example-second-reporter")
    github.unlabel(second, "flaky-test")
    live.say(second, "/triage not-duplicate")
    chosen = live.open("Add a dark theme", "Please.", labels=["performance"])

    for issue in (second, chosen):
        github.edit(issue, body=issue.body + "\n\nMore details.")
    live.settle()
    backlog.rebuild(live.context)
    live.say(second, "Any news?")

    assert (first.labels, second.labels, chosen.labels) == (["flaky-test"], [], ["performance"])
    assert live.comments(second) == []


def test_3_it_labels_silently_and_has_one_comment(live, github):
    first = live.open()
    assert (first.labels, first.comments) == (["flaky-test"], [])

    second = live.open(by="example-second-reporter")
    [comment] = live.comments(second)
    live.say(second, "Me too.")
    live.say(second, "/triage explain")

    assert live.comments(second) == [comment]
    assert "How Triagebox reads this" in comment.body
    assert [write.verb for write in github.writes if "comments" in write.path] == ["POST", "PATCH"]


def test_4_it_closes_nothing(live, github):
    first, second = live.open(), live.open(by="example-second-reporter")
    live.say(second, "/triage duplicate #1")
    github.merge(github.open_pull(live.repo, "Wait for the worker", "This addresses #1."))
    live.say(first, "Fixed by #3. This can be closed.", by=first.author)

    assert live.show(first)["ready_to_close"]
    assert (first.state, second.state) == ("open", "open")
    assert "duplicate of" not in live.said(second).lower()


def test_5_history_and_shadow_decisions_are_never_sent(shadow, github):
    early = [shadow.open(), shadow.open(by="example-second-reporter")]
    github.hooks.down = True
    unheard = github.open_issue(shadow.repo, *flaky("tests/test_a.py::test_unheard"))
    github.hooks.down = False
    shadow.configure(LIVE)

    later = 10**6
    shadow.box.take(
        examples.opened(90, later, *flaky()), examples.comment(90, later + 1, "/triage label performance")
    )
    backlog.rebuild(shadow.context)
    lanes.schedule(shadow.context)
    while lanes.step(shadow.context):
        pass
    github.hooks.replay()
    for issue in (*early, unheard):
        shadow.say(issue, "Still flaky.")
    shadow.settle(seconds=3600)

    assert github.writes == []
    assert shadow.view(bot.commands) == []
    assert shadow.open(*SLOW).labels == ["performance"]


def test_6_quotes_code_and_bots_command_nothing(live, github):
    live.configure(LIVE + "writes: {duplicate_comments: false}")
    live.open()
    issue = live.open(by="example-second-reporter")
    sightings = live.view(flakes.history, TEST, live.context.now())["sightings"]
    live.repo.roles["example-helper[bot]"] = "admin"
    command = "/triage label performance"
    for text in (f"> {command}", f"```\n{command}\n```", f"<!--\n{command}\n-->", f"Try `{command}`"):
        live.say(issue, text)
    live.say(issue, command, by="example-helper[bot]")
    live.say(issue, f"> FAILED {TEST} - {ERROR}")
    github.edit_comment(live.say(issue, "Looking."), command)
    live.settle()

    assert live.view(bot.commands) == []
    assert issue.labels == ["flaky-test"]
    # The bot's own comment names the test too.
    assert TEST in live.said(issue)
    assert live.view(flakes.history, TEST, live.context.now())["sightings"] == sightings == 2


def test_7_it_stops_itself_in_a_storm(live_on_each, github):
    live = live_on_each
    live.configure(LIVE + "limits: {storm: 3}\nwrites: {duplicate_comments: false}")
    issues = [live.open(*flaky(f"tests/test_{name}.py::test_{name}")) for name in "abcde"]
    live.settle(seconds=7200)

    assert [bool(issue.labels) for issue in issues] == [True, True, True, False, False]
    brake = live.status()["brake"]
    assert (brake["reason"], brake["held"]) == ("more than 3 actions in ten minutes", 2)
    assert live.log(issues[-1])[0]["note"] == "held by the brake"

    with live.box.store.write() as connection:
        brakes.release(connection, live.repository.id, ADMIN, github.now(), send_held=True)
    live.settle()
    assert all(issue.labels for issue in issues)


def test_7_a_label_that_maintainers_keep_removing_is_only_suggested(live, github):
    for name in "abcde":
        github.unlabel(live.open(*flaky(f"tests/test_{name}.py::test_{name}")), "flaky-test")
    live.settle()
    demotion.review(live.context)

    issue = live.open()
    assert issue.labels == []
    assert [label["name"] for label in live.show(issue)["suggested_labels"]] == ["flaky-test"]


def test_8_without_runs_it_gives_no_rate(live):
    live.configure(LIVE + "writes: {duplicate_comments: false}")
    live.open()
    without = live.said(live.open(by="example-second-reporter"))
    assert "Reported in #1 (open)." in without
    assert not any(word in without for word in ("%", "rate", " runs", "fixed"))

    for commit, attempt, error in (("a", 1, ERROR), ("a", 2, None), ("b", 1, None)):
        live.record({TEST: error}, commit * 40, attempt=attempt)
    assert "flaked in 1 of 3 runs" in live.said(live.open(by="example-third-reporter"))
