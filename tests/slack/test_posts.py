"""Posts reach a fake Slack once each, as text, and only where they may."""

import logging
import re
import sys
from datetime import UTC, datetime

import pytest
from pydantic import SecretStr

from app import logs, settings
from app.config import RepoConfig
from app.events import Repo, RepoSeen, Trust
from app.slack import consent, queries, webhook
from app.store import configs
from tests import examples
from tests.digest import project
from tests.digest.project import breaks, day, fix, flakes_in_ci, flaky, run_in_ci
from tests.harness import run
from tests.slack import fake_slack
from tests.slack.fake_slack import HANG_UP

MONDAY = datetime(2024, 3, 11, 9, tzinfo=UTC)


@pytest.fixture
def slack(monkeypatch, _own_settings):
    """Ask for it before `box`."""
    with fake_slack.running() as running:
        monkeypatch.setenv("TRIAGEBOX_SLACK_WEBHOOK_URL", running.url)
        monkeypatch.setenv("TRIAGEBOX_BASE_URL", "https://triage.example.org")
        yield running


def seen_as(box, *, private):
    repo = Repo(examples.NAME, github_id=77, private=private)
    box.take(RepoSeen(repo=repo, source="webhook", trust=Trust.GITHUB, at=box.context.now()))


def begin(box, *, private=False, **chosen):
    """On Wednesday 6 March, day 2 of the example."""
    box.clock.now = datetime(2024, 3, 6, tzinfo=UTC)
    seen_as(box, private=private)
    with box.store.write() as connection:
        configs.save(
            connection,
            project.repository(box).id,
            RepoConfig(slack=chosen),
            box.context.now(),
            examples.ADMIN,
        )
    tick(box)


def tick(box, now=None, **later):
    box.clock.now = now or box.clock.now
    box.clock.advance(**later or {"minutes": 2})
    box.run_tasks("mail", "queue-slack")
    box.run_tasks("mail", "slack-post")


def posts(box):
    with box.store.read() as connection:
        return [
            (each.status, each.note)
            for each in queries.state(box.context, connection, project.repository(box)).posts
        ]


def digest_is_due(box, **options):
    begin(box, **options)
    box.clock.now = MONDAY
    box.take(flaky(1, 3, "test_a"))


def test_the_digest_is_posted_once_at_its_hour(slack, box):
    begin(box)
    box.take(*project.busy_week())
    tick(box, MONDAY, minutes=-1)
    assert slack.posts == []
    for _ in range(3):
        tick(box)
    [text] = slack.texts()
    assert text.startswith("[example-org/widgets] Flaky tests, 2024-W10") and "*New (1)*" in text
    assert "<https://github.com/example-org/widgets/issues/30|#30>" in text and "/digests/" not in text
    tick(box, days=7)
    assert posts(box) == [("skipped", "there was nothing to tell"), ("sent", None)]


def test_a_breakage_and_a_return_are_each_told_once(slack, box):
    begin(box, digest=False)
    box.take(examples.opened(1, day(-9), "GearTest.testBack is flaky"), *fix(2, -5, 1))
    box.clock.now = datetime(2024, 3, 8, 13, tzinfo=UTC)
    for test in ("testA", "testB", "testC"):
        run_in_ci(box, 1, 10, test=test)
        breaks(box, 2, 3, 4, test=test)
    tick(box)
    [text] = slack.texts()
    assert (
        "3 tests broke on the mainline" in text
        and text.count("•") == 1
        and "2 other tests failing alike" in text
    )
    assert "/compare/000000a...00003ea|" in text

    # A late upload moves the start, and another day makes the row longer.
    box.clock.advance(days=1)
    for test in ("testA", "testB", "testC"):
        run_in_ci(box, 1.9, 2, fails=True, test=test)
        breaks(box, 5, test=test)
    flakes_in_ci(box, 5, 1005, test="testBack", job="other")
    tick(box)
    tick(box)
    assert (
        len(slack.posts) == 2
        and "1 fixed test returned\n" in slack.texts()[1]
        and "its fix, #2" in slack.texts()[1]
    )


def test_a_breakage_is_new_only_after_a_pass(slack, quick_box):
    begin(quick_box, digest=False)
    quick_box.clock.now = datetime(2024, 3, 8, 13, tzinfo=UTC)
    breaks(quick_box, 2, 3, 4)
    counts = []
    for days, job in (((5, 6, 7), "windows"), ((9, 10, 11), "")):
        tick(quick_box)
        quick_box.clock.advance(days=4)
        if not job:
            for each in ("", "windows"):
                run_in_ci(quick_box, 8, 1008, job=each)
        breaks(quick_box, *days, job=job)
        tick(quick_box)
        counts.append(len(slack.posts))
    assert counts == [1, 2]


def test_old_results_are_no_news(slack, quick_box):
    begin(quick_box, digest=False)
    quick_box.clock.advance(days=30)
    breaks(quick_box, 2, 3, 4)
    tick(quick_box)
    assert (slack.posts, posts(quick_box)) == ([], [])


@pytest.mark.parametrize("daily", [True, False])
def test_the_daily_post_is_asked_for_and_is_left_out_on_a_quiet_day(slack, quick_box, daily):
    begin(quick_box, digest=False, daily=daily)
    quick_box.clock.now = datetime(2024, 3, 7, 9, tzinfo=UTC)
    for commit, test in ((1, "testA"), (2, "testB"), (3, "testB")):
        flakes_in_ci(quick_box, 2, commit, test=test)
    for hours in (0, 1, 24):
        tick(quick_box, hours=hours)
    assert [re.findall(r"`GearTest.(\w+)`>: (\d)", text) for text in slack.texts()] == [
        [("testB", "2"), ("testA", "1")]
    ] * daily


def test_users_words_notify_and_format_nothing(slack, quick_box):
    digest_is_due(quick_box)
    title = "Flaky CI <!channel> <https://evil.example|x> *b* `c` @here & " + "<" * 200
    quick_box.take(*(examples.opened(n, day(3), title, "The tests fail at random.") for n in range(2, 10)))
    for n in range(2, 10):
        project.correct(quick_box, n, "label", "flaky-test", True)
    tick(quick_box)
    [post], [text] = slack.posts, slack.texts()
    assert "&lt;!channel&gt;" in text and "@here" not in text and len(post["blocks"]) > 2
    assert all(
        re.match(r"https://(github.com|triage.example.org)/", each) for each in re.findall("<([^>]*)", text)
    )
    assert "*b*" not in re.sub("`[^`]*`", "", text)
    assert all(block["text"]["verbatim"] for block in post["blocks"][1:])


@pytest.mark.parametrize(
    ("answers", "count", "outcome"),
    [
        ([(429, "rate_limited", {"Retry-After": 600})] * 14, 1, ("sent", None)),
        ([(500, "rollup_error", {})] * 2, 1, ("sent", None)),
        ([(410, "channel_is_archived", {})], 0, ("failed", "Slack answered 410 channel_is_archived")),
        ([(302, f"Moved from {fake_slack.PATH}", {"Location": "/"})], 0, ("failed", "Slack answered 302")),
        ([HANG_UP], 1, ("unconfirmed", "Slack did not answer")),
        ([(503, "", {})] * 20, 0, ("failed", "Slack answered 503")),
    ],
)
def test_only_what_slack_surely_lacks_is_sent_again(slack, quick_box, answers, count, outcome):
    digest_is_due(quick_box)
    slack.answers = list(answers)
    tick(quick_box)
    tick(quick_box, seconds=30)
    assert len(slack.answers) == len(answers) - 1
    for _ in range(16):
        tick(quick_box, hours=1)
    assert (len(slack.posts), posts(quick_box)) == (count, [outcome])
    assert quick_box.tables_that_hold("secret0path") == set()


def test_a_worker_that_dies_after_posting_is_not_followed_by_another(slack, box, monkeypatch):
    digest_is_due(box)
    post = webhook.post
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(webhook, "post", lambda *given: (post(*given), sys.exit()))
        tick(box)
    tick(box, hours=1)
    assert (len(slack.posts), posts(box)[0][0]) == (1, "unconfirmed")


@pytest.mark.parametrize("private", [True, None])
def test_a_private_repository_posts_only_to_the_webhook_that_was_allowed(
    slack, quick_box, monkeypatch, private
):
    digest_is_due(quick_box, private=private)
    tick(quick_box)
    assert slack.posts == []
    monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", quick_box.url)
    assert "posts nothing" in run("slack", examples.NAME).stdout
    answer = run("slack", examples.NAME, "--allow").stdout
    assert "may post" in answer and "secret0path" not in answer
    tick(quick_box)
    assert len(slack.posts) == 1
    quick_box.context.settings.slack_webhook_url = SecretStr(slack.url + "2")
    with quick_box.store.read() as connection:
        assert not consent.may_post(quick_box.context, connection, project.repository(quick_box))


def test_turning_private_stops_what_waits_and_what_was_allowed_in_public(slack, box):
    digest_is_due(box)
    consent.give(box.context, project.repository(box), consent.mark(box.context), examples.ADMIN)
    slack.answers = [(500, "rollup_error", {})]
    tick(box)
    seen_as(box, private=True)
    tick(box, hours=1)
    assert (slack.posts, posts(box)) == ([], [("skipped", "posting was no longer allowed")])


def test_the_address_stays_out_of_errors_and_logs(slack):
    with pytest.raises(settings.BadSettings) as refusal:
        settings.load(slack_webhook_url="http://example.org/secret0path")
    assert "SLACK_WEBHOOK_URL" in str(refusal.value) and "secret0path" not in str(refusal.value)
    record = logging.makeLogRecord({"msg": f'HTTP Request: POST {slack.url} "HTTP/1.1 200 OK"'})
    assert "secret0path" not in logs._Redacting(settings.load()).format(record)
