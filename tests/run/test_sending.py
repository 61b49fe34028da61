"""The digest from a pass: by mail, in Slack, in the summary and in a pinned issue. Each goes out once."""

from datetime import UTC, datetime

import pytest
from markdown_it import MarkdownIt

from app.digest import pinned_issue
from tests.bot.project import LIVE, Project, flaky
from tests.run.actions import NAME
from tests.slack import fake_slack

LIST = "dev@example.org"
MAILED = f"digest:\n  lists: [{LIST}]\n"
PINNED = LIVE + "digest:\n  issue: true\n"
MONDAY = datetime(2024, 6, 3, 11, tzinfo=UTC)
"""Two hours after the digest is due."""


@pytest.fixture
def mailing(github, shadow, office):
    """It is Monday, and the week had news."""
    shadow.env |= {"TRIAGEBOX_SMTP_URL": office.url, "TRIAGEBOX_MAIL_FROM": "triage@example.org"}
    shadow.configure(MAILED)
    github.open_issue(shadow.repo, *flaky())
    shadow.events.clear()
    shadow.on_schedule()
    github.clock.now = MONDAY
    return shadow


def test_one_pass_sends_the_digest_and_shows_it(mailing, office):
    ended = mailing.on_schedule()
    assert (office.recipients(), ended.counts["mails"]) == ([LIST], 1)
    assert "## New (1)" in ended.summary
    assert LIST not in ended.summary


@pytest.mark.parametrize("before", ["kept", "lost"])
@pytest.mark.parametrize("after", ["kept", "lost", "stale"])
def test_no_digest_is_sent_twice(github, mailing, office, before, after):
    with fake_slack.running() as slack:
        mailing.env["TRIAGEBOX_SLACK_WEBHOOK_URL"] = slack.url
        if before == "lost":
            mailing.lose_store()
        mailing.on_schedule()
        for _ in range(3):
            {"kept": list, "lost": mailing.lose_store, "stale": mailing.roll_back}[after]()
            mailing.on_schedule()
        assert (len(office.received), len(slack.posts)) == (1, 1)

        github.open_issue(mailing.repo, *flaky("tests/test_crop.py::test_square"))
        mailing.on_schedule(minutes=7 * 24 * 60)
        assert (len(office.received), len(slack.posts)) == (2, 2)
    assert (
        "test_resize" not in office.received[1][1].get_body(["plain"]).get_content().partition("Failing")[0]
    )


def test_a_mail_that_waited_in_a_stale_store_is_not_sent_again(mailing, office):
    office.mail_answer = "451 4.3.0 Try again later"
    assert "could not be sent" in mailing.on_schedule(status=1).summary
    office.mail_answer = None
    mailing.on_schedule()
    mailing.roll_back()
    mailing.on_schedule()
    assert office.recipients() == [LIST]


def test_runs_that_save_no_store_send_nothing(github, mailing, office):
    github.open_issue(mailing.repo, "A question")
    mailing.on_events()
    assert office.received == []
    mailing.on_schedule()
    mailing.roll_back()
    mailing.run("schedule", {}, again=mailing.last_run)
    assert office.recipients() == [LIST]


def test_a_run_that_never_began_costs_no_digest(github, mailing, office):
    replaced = github.start_run(mailing.repo, NAME, event="schedule", status="pending")
    github.finish_run(replaced, ended={"triage": ("cancelled", None)})
    mailing.on_schedule()
    assert office.recipients() == [LIST]


def test_without_sight_of_earlier_runs_nothing_is_mailed(mailing, office):
    del mailing.permissions["actions"]
    assert "actions: read" in mailing.on_schedule().summary
    assert office.received == []


def test_the_saved_store_holds_no_secret(mailing, office):
    with fake_slack.running() as slack:
        mailing.env["TRIAGEBOX_SLACK_WEBHOOK_URL"] = slack.url
        mailing.configure("digest:\n  people: [ann@example.org]\n")
        mailing.on_schedule()
    assert office.recipients() == ["ann@example.org"]
    saved = b"".join(path.read_bytes() for path in mailing.caches[-1].iterdir())
    for secret in ("ghs_", slack.url, office.url, "api_token", "_secret"):
        assert secret.encode() not in saved
    assert {path.name.partition("-")[0] for path in mailing.caches[-1].iterdir()} <= {
        "triagebox.db",
        "triagebox.db.lock",
    }


def test_the_pinned_issue_is_opened_once_and_edited_each_week(github, shadow):
    shadow.configure(PINNED)
    github.open_issue(
        shadow.repo, "Flaky test: ask @example-boss about <b>it</b>, see #7", "It is flaky on CI."
    )
    github.open_issue(shadow.repo, *flaky())
    shadow.on_schedule()
    [issue] = shadow.repo.pinned
    github.clock.now = MONDAY
    for _ in range(3):
        shadow.lose_store()
        shadow.on_schedule()
    assert [
        write.verb for write in github.writes if write.path in ("/issues", f"/issues/{issue.number}")
    ] == ["POST", "PATCH"]
    assert (issue.labels, issue.comments, shadow.repo.pinned) == ([], [], [issue])
    assert "test_resize_keeps_ratio" in issue.body
    assert "example-boss" in issue.body
    assert "@example" not in issue.body
    assert "<b>" not in MarkdownIt().render(issue.body)
    with shadow.box() as box:
        shown = box.show(issue.name)
    assert (shown["labels"], shown["tests"], shown["links"]) == ([], [], [])


def test_a_closed_digest_issue_is_left_alone(github, shadow):
    shadow.configure(PINNED)
    shadow.on_schedule()
    github.close(shadow.repo.pinned[0])
    shadow.lose_store()
    shadow.on_schedule(minutes=7 * 24 * 60)
    assert len(github.writes) == 1


def test_an_issue_that_cannot_be_pinned_is_still_only_one(github, shadow):
    shadow.repo.pinned += [github.open_issue(shadow.repo) for _ in range(3)]
    shadow.configure(PINNED)
    assert "pin that by hand" in shadow.on_schedule().summary
    shadow.on_schedule()
    assert len(github.writes) == 1


def test_shadow_mode_opens_no_issue(github, shadow):
    shadow.configure(PINNED.removeprefix(LIVE))
    shadow.on_schedule()
    assert github.writes == []


def test_the_app_keeps_the_pinned_issue_too(github, quick_hub):
    project = Project(github, quick_hub)
    project.configure(PINNED)
    project.open()
    github.clock.now = MONDAY
    for _ in range(3):
        quick_hub.run_tasks("mail", "digest-issues")
        project.settle(seconds=600)
    [issue] = project.repo.pinned
    assert (issue.title, issue.labels) == (pinned_issue.TITLE, [])
    assert "test_resize_keeps_ratio" in issue.body


def test_the_digest_goes_once_though_the_file_is_unread_after_a_loss(github, shadow, office):
    shadow.env |= {"TRIAGEBOX_SMTP_URL": office.url, "TRIAGEBOX_MAIL_FROM": "triage@example.org"}
    shadow.configure(MAILED + "  hour: 5\n")
    github.open_issue(shadow.repo, *flaky())
    shadow.on_schedule()
    github.clock.now = MONDAY.replace(hour=4, minute=20)
    shadow.on_schedule()
    assert len(office.received) == 1
    shadow.lose_store()
    github.fail("GET", "/contents/")
    shadow.on_schedule(status=1)
    shadow.on_schedule()
    assert len(office.received) == 1


def test_the_digest_goes_once_though_the_workflow_is_renamed(github, mailing, office):
    mailing.on_schedule()
    mailing.repo.workflows["Plain"] = github.now()
    mailing.env["GITHUB_WORKFLOW_REF"] = f"{mailing.repo.name}/.github/workflows/plain.yml@refs/heads/main"
    mailing.lose_store()
    mailing.on_schedule()
    assert office.recipients() == [LIST]


def test_the_digest_goes_out_when_a_new_store_comes_late(mailing, office):
    mailing.lose_store()
    mailing.on_schedule(minutes=30 * 60)
    assert office.recipients() == [LIST]
