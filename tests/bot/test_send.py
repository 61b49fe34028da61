"""Writes under faults: server errors, dead workers, rate limits, and things that change in the meantime."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from app.bot import brakes, outbox, send, throttle
from app.bot.rules import budget, comment_text
from app.deliveries import processing
from tests.bot.project import LIVE, SLOW, Project, flaky
from tests.examples import ADMIN
from tests.fake_github.server import DROP
from tests.harness import Box


def queued(project, *texts, **options):
    """An issue whose writes are queued, and not yet sent."""
    issue = project.github.open_issue(project.repo, *(texts or flaky()), **options)
    processing.process(project.context)
    return issue


def outcomes(project, issue):
    return [(entry["status"], entry["note"]) for entry in project.log(issue)]


@pytest.mark.parametrize(("status", "after"), [(502, True), (502, False), (DROP, True)])
def test_an_uncertain_write_happens_once(live, github, status, after):
    for pattern in ("/comments$", "/labels$"):
        github.fail("POST", pattern, status, after=after)
    issue = live.open(*SLOW)
    assert {status for status, _ in outcomes(live, issue)} == {"pending"}

    live.settle(seconds=60)
    assert (issue.labels, len(issue.comments), len(github.writes)) == (["performance"], 1, 2)
    assert outcomes(live, issue) == [("done", None)] * 2


def test_a_worker_that_dies_after_posting_leaves_one_comment(live_on_each, github, monkeypatch):
    live = live_on_each
    live.configure(LIVE + "writes: {issue_labels: false}")
    issue = queued(live, *SLOW)

    def die(*_):
        raise SystemExit

    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr("app.bot.bot_comments.posted", die)
        send.send_some(live.context)
    live.settle()
    assert outcomes(live, issue) == [("pending", None)]

    live.settle(seconds=throttle.LEASE.total_seconds())
    assert (len(issue.comments), len(github.writes), outcomes(live, issue)) == (1, 1, [("done", None)])


def test_a_worker_that_outstays_its_lease_writes_nothing(live_on_each, github):
    live = live_on_each
    queued(live)
    with live.box.store.write() as connection:
        slow, repository = throttle.claim(connection, github.clock())
    github.clock.advance(minutes=3)
    with live.box.store.write() as connection:
        prompt, _ = throttle.claim(connection, github.clock())
        assert not throttle.spend(connection, slow, repository, github.clock())
        assert throttle.spend(connection, prompt, repository, github.clock())


def test_workers_share_one_gate(live_on_each, github):
    live = live_on_each
    issue = queued(live, *SLOW)
    boxes = [Box(live.box.url, github.clock, **github.settings()) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        for expected in (1, 1, 0):
            github.clock.advance(seconds=1)
            assert sum(pool.map(lambda box: send.send_some(box.context), boxes)) == expected
    for box in boxes:
        box.close()
    assert (issue.labels, len(issue.comments)) == (["performance"], 1)


def test_a_pasted_marker_is_not_the_bots_comment(live, github):
    issue = queued(live, *SLOW)
    pasted = [
        github.comment(issue, f"{comment_text.MARKER}\nMine.", by)
        for by in (issue.author, "example-other[bot]")
    ]
    live.settle()
    assert "Timings" in live.said(issue)
    assert [each.body for each in pasted] == [f"{comment_text.MARKER}\nMine."] * 2


@pytest.mark.parametrize("status", [403, 429])
def test_a_rate_limit_reschedules_the_whole_account(live, github, status):
    github.fail("POST", "/labels$", status, headers={"Retry-After": "600"}, message="secondary rate limit")
    issue = live.open(*SLOW)
    asked = len(github.exchanges)
    live.settle(seconds=500)
    assert (github.writes, len(github.exchanges)) == ([], asked)
    assert "rate limit" in live.log(issue)[0]["note"]

    live.settle(seconds=100)
    assert (issue.labels, len(issue.comments)) == (["performance"], 1)


def test_a_lasting_outage_ends_in_a_failure_that_can_be_retried(live, github):
    github.fail("POST", "/labels$", times=budget.MAX_FAILURES)
    issue = live.open()
    for _ in range(budget.MAX_FAILURES):
        live.settle(seconds=3600)
    [entry] = live.log(issue)
    assert (entry["what"], entry["can_retry"]) == ("could not add the label flaky-test", True)

    with live.box.store.write() as connection:
        assert outbox.retry(connection, live.repository.id, entry["id"])
    live.settle()
    assert issue.labels == ["flaky-test"]


def test_a_missing_permission_fails_with_its_cause(live):
    live.repo.installation.permissions["issues"] = "read"
    [(status, note)] = outcomes(live, live.open())
    assert status == "failed"
    assert "403 Resource not accessible" in note


MEANTIME = {
    "the thread has been closed": lambda github, issue: github.close(issue),
    "it was deleted": lambda github, issue: github.delete_issue(issue),
    "it was moved to another repository": lambda github, issue: github.transfer_issue(
        issue, github.add_repository("example-org/gadgets")
    ),
    "the thread has the label already": lambda github, issue: github.label(issue, "Flaky"),
    "the thread is ignored": lambda github, issue: github.label(issue, "No-Triage"),
    "example-maintainer removed this label": lambda github, issue: (
        github.label(issue, "kind/flake"),
        github.unlabel(issue, "kind/flake"),
    ),
}


@pytest.mark.parametrize("note", MEANTIME)
def test_github_is_asked_again_before_a_write(live, github, note):
    live.configure(LIVE + "ignore: {labels: [no-triage]}")
    issue = queued(live)
    github.hooks.down = True
    MEANTIME[note](github, issue)
    live.settle()
    assert (github.writes, outcomes(live, issue)) == ([], [("skipped", note)])
    if "deleted" in note:
        assert live.show(issue) is None
    else:
        assert live.labels(issue) == ([] if "removed" in note else ["flaky-test"])


def test_the_store_is_asked_again_too(live, github):
    edited = queued(live)
    github.edit(edited, title="Add a dark theme", body="Please.")
    live.settle()
    assert outcomes(live, edited) == [("skipped", "the label no longer applies")]

    waiting = queued(live)
    live.configure("mode: shadow")
    live.configure(LIVE)
    assert (github.writes, outcomes(live, waiting)[0]) == ([], ("skipped", "shadow mode"))


def test_an_uninstalled_app_writes_nothing(live, github):
    issue = queued(live)
    github.uninstall(live.repo.installation)
    live.settle()
    assert outcomes(live, issue) == [("skipped", "the App is not installed on the repository")]


def test_a_write_follows_a_rename(live, github):
    issue = queued(live)
    github.hooks.down = True
    github.rename(live.repo, "example-org/sprockets")
    live.settle()
    assert issue.labels == ["flaky-test"]


def test_the_hourly_budget_holds_back_one_repository_only(live, github):
    live.configure(LIVE + "limits: {writes_per_hour: 2}")
    other = Project(github, live.box, "example-org/gadgets")
    other.configure(LIVE)
    live.open(*SLOW)
    late, elsewhere = live.open(), other.open()
    assert (late.labels, elsewhere.labels) == ([], ["flaky-test"])
    assert live.status()["writes_last_hour"] == 2

    live.settle(seconds=3600)
    assert late.labels == ["flaky-test"]


def test_the_brake_lets_a_decision_through_and_can_drop_the_rest(live, github):
    with live.box.store.write() as connection:
        brakes.pull(connection, live.repository.id, "pulled by example-maintainer", github.now())
    issue = live.open(*SLOW)
    live.say(issue, "/triage explain")
    assert "Timings" not in live.said(issue)

    with live.box.store.write() as connection:
        assert brakes.release(connection, live.repository.id, ADMIN, github.now(), send_held=False) == 2
    live.settle()
    assert (issue.labels, len(github.writes)) == ([], 1)
    assert live.open().labels == ["flaky-test"]
