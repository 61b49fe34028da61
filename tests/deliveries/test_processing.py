import json
from datetime import timedelta

import pytest
from sqlalchemy import select

from app.deliveries import inbox, processing
from app.pipeline import intake
from app.store.tables.operations import deliveries as stored
from tests.examples import NAME, comment_json, issue_json, payload, pull_json, repository_json
from tests.harness import eventually
from tests.shared_data import DATA, needs_data


def statuses(box):
    with box.store.read() as connection:
        return [
            tuple(row)
            for row in connection.execute(select(stored.c.status, stored.c.error).order_by(stored.c.id))
        ]


def test_a_repeated_delivery_is_kept_once(box):
    for _ in range(2):
        box.deliver("issues", payload("opened", issue=issue_json(1)), guid="same")
    assert statuses(box) == [("done", None)]


def test_an_unreadable_delivery_is_set_aside_with_its_cause_and_the_rest_go_on(box):
    box.receive("issues", payload("opened", issue=issue_json(1, created_at="yesterday")))
    box.deliver("issues", payload("opened", issue=issue_json(2)))
    [(status, error), done] = statuses(box)
    assert (status, done) == ("failed", ("done", None))
    assert "issue.created_at" in error


def test_a_delivery_that_keeps_failing_is_retried_then_set_aside_and_can_be_sent_again(box, monkeypatch):
    take = intake.take

    def failing(store, events):
        if any(event.number == 1 for event in events):
            raise RuntimeError("example fault")
        return take(store, events)

    bad = ("issues", payload("opened", issue=issue_json(1)), "guid")
    with monkeypatch.context() as patched:
        patched.setattr(intake, "take", failing)
        box.receive(*bad)
        box.deliver("issues", payload("opened", issue=issue_json(2)))
        assert [status for status, _ in statuses(box)] == ["pending", "done"]
        for _ in range(inbox.MAX_ATTEMPTS):
            box.clock.advance(hours=1)
            box.work()
    assert statuses(box)[0] == ("failed", "RuntimeError: example fault")
    box.deliver(*bad)
    assert [thread["number"] for thread in box.list()] == [1, 2]


def test_a_dead_workers_delivery_is_taken_when_its_lease_ends(box):
    box.receive("issues", payload("opened", issue=issue_json(1)))
    with box.store.write() as connection:
        assert len(inbox.claim(connection, box.clock(), 10)) == 1
    box.work()
    assert box.list() == []
    box.clock.advance(minutes=1)
    box.work()
    assert len(box.list()) == 1


def test_reviews_review_comments_and_pushes_tell_a_pull_requests_story(box):
    change = pull_json(3)
    review = {
        "id": 5,
        "state": "approved",
        "body": "Good",
        "user": {"login": "example-reviewer"},
        "submitted_at": "2024-03-01T01:00:00Z",
    }
    on_a_line = comment_json(3, 6, "A typo", 30) | {
        "html_url": f"{change['html_url']}#discussion_r6",
        "path": "a.py",
    }
    box.deliver("pull_request_review", payload("submitted", pull_request=change, review=review))
    box.deliver("pull_request_review_comment", payload("created", pull_request=change, comment=on_a_line))
    pushed = {
        "id": "abc1234def",
        "message": "An example change (#3)",
        "timestamp": "2024-03-01T04:00:00+02:00",
    }
    box.deliver("push", payload(None, ref="refs/heads/main", commits=[pushed]))

    thread = box.show(f"{NAME}#3")
    assert [(c["kind"], c["body"]) for c in thread["comments"]] == [
        ("review-comment", "A typo"),
        ("review", "Good"),
    ]
    assert "approved" in [entry["kind"] for entry in thread["timeline"]]
    assert (thread["state"], thread["closed_at"], thread["closed_via"]["commit"]) == (
        "merged",
        "2024-03-01T02:00:00Z",
        "abc1234def",
    )


def test_a_transfer_shows_on_both_sides(box):
    changes = {
        "new_issue": issue_json(8, name="example-org/gears"),
        "new_repository": repository_json("example-org/gears", 78),
    }
    box.deliver("issues", payload("transferred", issue=issue_json(1, updated=5), changes=changes))
    assert box.show(f"{NAME}#1")["transferred_to"] == {"repo": "example-org/gears", "number": 8}
    assert box.show("example-org/gears#8")["state"] == "open"


@pytest.mark.parametrize("noise", ["\x00", "\ufeff", "\ud800"])
def test_what_a_database_would_refuse_is_cleaned(box, noise):
    box.deliver(
        "issues", payload("opened", issue=issue_json(1, f"A\u00a0title{noise}", f"one\r\ntwo{noise}"))
    )
    thread = box.show(f"{NAME}#1")
    assert (thread["title"].rstrip("\ufffd"), thread["body"].rstrip("\ufffd")) == ("A title", "one\ntwo")


@needs_data
def test_every_example_payload_of_githubs_is_processed(box):
    files = sorted((DATA / "webhooks").glob("*/*.json"))
    for file in files:
        box.receive(file.parent.name, json.loads(file.read_bytes()))
    box.work()
    assert statuses(box) == [("done", None)] * 117


def test_a_slow_batch_keeps_its_lease(box, monkeypatch):
    monkeypatch.setattr(inbox, "LEASE", timedelta(seconds=1))
    take = intake.take

    def slowly(*arguments):
        box.clock.advance(seconds=30)
        eventually(lambda: not processing.waits(box.context))
        return take(*arguments)

    monkeypatch.setattr(intake, "take", slowly)
    box.receive("issues", payload("opened", issue=issue_json(1)))
    assert (processing.process(box.context), statuses(box)) == (1, [("done", None)])


def test_storing_a_repeat_keeps_no_worker_from_finishing_the_first(box):
    box.receive("ping", {}, guid="1")
    with box.store.write() as server:
        assert inbox.add(server, [inbox.Delivery("1", "ping", b"{}")], box.clock()) == []
        # SQLite has one writer, and so no deadlock.
        if not box.store.is_sqlite:
            with box.store.write() as worker:
                worker.exec_driver_sql("SET LOCAL lock_timeout = '5s'")
                inbox.finish(worker, 1, None, None)
    box.work()
    assert statuses(box) == [("done", None)]
