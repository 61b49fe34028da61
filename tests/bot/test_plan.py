"""What new activity leads to."""

from dataclasses import replace

import pytest

from app.bot import backlog_labels
from app.events import Trust
from tests import examples
from tests.bot.project import LIVE, SLOW, Project, flaky

SECOND = "example-second-reporter"


def polled(event, project):
    return replace(event, trust=Trust.POLLED, repo=replace(event.repo, host=project.repository.host))


def test_labels_have_the_repositorys_own_names(live, github):
    github.create_label(live.repo, "Flaky")
    live.settle()
    unused = live.open(*flaky("tests/test_a.py::test_a"))
    assert unused.labels == ["Flaky"]
    live.open("An old flake", "", labels=["kind/flake"])
    assert live.open().labels == ["kind/flake"]

    live.configure(LIVE + "labels: {performance: {name: 'speed/too slow?'}}")
    issue = live.open(*SLOW)
    assert live.log(issue)[0]["what"] == "added the label speed/too slow?"
    live.say(issue, '/triage unlabel "Speed/too slow?"')
    assert issue.labels == []


def test_pull_requests_are_labelled_only_if_switched_on(live, github):
    before = github.open_pull(live.repo, *flaky())
    live.configure(LIVE + "writes: {pull_labels: true}")
    after = github.open_pull(live.repo, *flaky())
    github.edit(before, body=before.body + " ")
    live.settle()
    assert (before.labels, after.labels, after.comments) == ([], ["flaky-test"], [])


@pytest.mark.parametrize(
    ("switch", "kept", "dropped"),
    [
        ("duplicate_comments", "History of", "reported before"),
        ("history_comments", "reported before", "History of"),
    ],
)
def test_each_section_has_its_switch(live, switch, kept, dropped):
    live.configure(LIVE + f"writes: {{{switch}: false}}")
    live.open()
    live.open(by="example-third-reporter")
    text = live.said(live.open(by=SECOND))
    assert kept in text
    assert dropped not in text


def test_ignored_authors_and_plain_issues_are_left_alone(live, github):
    live.configure(LIVE + "ignore: {authors: [example-robot]}")
    live.open(by="example-robot[bot]")
    live.open("Add a dark theme", "It would be easier on the eyes.")
    assert (github.writes, live.log()) == ([], [])


def test_a_fault_that_returns_is_not_called_a_duplicate(live, github):
    first = live.open()
    github.merge(github.open_pull(live.repo, "Wait for the worker", f"Fixes #{first.number}"))
    live.settle(seconds=86_400)
    text = live.said(live.open(by=SECOND))
    assert "has come back" in text
    assert "#1 (closed via #2)" in text


@pytest.mark.parametrize("is_delivered", [True, False])
def test_a_deleted_comment_stays_away(live, github, is_delivered):
    issue = live.open(*SLOW)
    github.hooks.down = not is_delivered
    github.delete_comment(live.comments(issue)[0])
    github.hooks.down = False
    github.edit(issue, body=issue.body.replace("14.40", "28.80"))
    live.settle()
    assert live.comments(issue) == []

    live.say(issue, "/triage explain")
    assert "Timings" not in live.said(issue)


def test_deleted_words_leave_the_comment_even_after_the_close(live, github):
    issue = live.open(SLOW[0], "Resizing got very slow.")
    measured = live.say(issue, SLOW[1], by=issue.author)
    assert "12.0× slower" in live.said(issue)
    assert len(live.show(issue)["timings"]) == 1

    github.close(issue)
    github.delete_comment(measured)
    live.settle()
    assert issue.comments == []


def test_replies_and_switched_off_sections_cause_no_edit(live, github):
    issue = live.open(*SLOW)
    live.say(issue, "/triage explain")
    written = len(github.writes)
    live.say(issue, "It is slow here too, and uses far more memory.")
    other = live.open(*SLOW[:1], SLOW[1].replace("big", "small"))
    assert len(github.writes) == written + 2

    live.configure(LIVE + "writes: {history_comments: false, duplicate_comments: false}")
    github.edit(other, body=other.body.replace("14.40", "28.80"))
    live.settle()
    assert len(github.writes) == written + 2


def test_a_shadow_decision_stays_unsent_even_if_githubs_clock_is_ahead(shadow, github):
    github.hooks.down = True
    issue = github.open_issue(shadow.repo, *SLOW)
    issue.created_at = "2024-06-01T12:30:00Z"
    github.hooks.down = False
    shadow.say(issue, "Same here.")
    shadow.configure(LIVE)
    shadow.say(issue, "Any news?")
    assert ([entry["status"] for entry in shadow.log()], github.writes) == (["shadow"] * 2, [])


def test_a_delivery_under_a_new_guid_makes_no_write(live, github):
    first, _ = live.open(), live.open(by=SECOND)
    # The comment on the second issue is now out of date, which only new activity there may mend.
    github.close(first)
    live.settle()
    written = len(github.writes)
    for attempt in list(github.hooks.attempts):
        live.box.receive(attempt.name, attempt.payload)
    live.settle()
    assert len(github.writes) == written


def test_polled_mail_enters_no_write(live, github):
    live.box.take(polled(examples.opened(70, 0, *flaky()), live))
    assert live.box.show(f"{live.repo.name}#70")
    real = live.open()
    assert (real.labels, real.comments) == (["flaky-test"], [])

    plain = live.open("Something is off", "See below.")
    for minute, text in enumerate([*flaky(), *SLOW] * 3):
        live.box.take(polled(examples.comment(plain.number, minute, text), live))
    live.say(plain, "Any news?")
    live.box.take(polled(examples.opened(71, 0, *SLOW), live))
    assert (plain.labels, live.comments(plain)) == ([], [])
    assert {70, 71}.isdisjoint(item.number for item in live.view(backlog_labels.preview).items)


def test_a_private_repository_never_shows_on_anothers_thread(live, github):
    secret = Project(github, live.box, "example-org/secret", private=True)
    secret.configure(LIVE)
    secret.open()
    first = live.open()
    assert first.comments == []

    github.merge(github.open_pull(secret.repo, "Wait for the worker", "Fixes example-org/widgets#1"))
    live.say(first, "Fixed by example-org/secret#2")
    github.close(first)
    second = live.open(by=SECOND)
    live.decide(second, "duplicate", "example-org/secret#1", True)
    live.say(second, "/triage explain")
    assert "#1 (closed)" in live.said(second)
    assert "secret" not in live.said(second)
    assert "via" not in live.said(second)
