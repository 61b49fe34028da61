import pytest
from fastapi.testclient import TestClient

from app.sources import webhooks
from app.sync import redelivery
from app.web.application import create_app
from tests.fake_github.driving import installed, reconcile
from tests.proxy import Proxy


def asked_again(github):
    return [attempt.guid for attempt in github.hooks.attempts if attempt.redelivery]


def test_an_outage_loses_nothing_and_each_delivery_is_asked_for_once(github, hub):
    repo = installed(github, hub)
    issue = github.open_issue(repo, labels=["Flaky"])
    github.max_page_size, github.hooks.down = 2, True
    # No listing shows who took a label off.
    github.unlabel(issue, "Flaky")
    for number in range(3):
        github.comment(issue, f"Comment {number}")
    missed, github.hooks.down = [attempt.guid for attempt in github.hooks.attempts[-4:]], False
    for _ in range(3):
        reconcile(hub)
    assert asked_again(github) == missed
    assert ("unlabeled", "example-maintainer") in [
        (e["kind"], e["actor"]) for e in hub.show(issue.name)["timeline"]
    ]


def test_while_the_outage_lasts_one_delivery_is_tried_at_a_time(github, quick_hub):
    repo = installed(github, quick_hub)
    github.hooks.down = True
    for _ in range(5):
        github.open_issue(repo)
    for _ in range(4):
        reconcile(quick_hub)
    assert len(asked_again(github)) == 5 + 3
    github.hooks.down = False
    for _ in range(2):
        reconcile(quick_hub)
    arrived = {attempt.guid for attempt in github.hooks.attempts if attempt.status == 202}
    assert arrived == {attempt.guid for attempt in github.hooks.attempts}


def test_many_are_asked_for_in_batches(github, quick_hub):
    repo = installed(github, quick_hub)
    issue, github.hooks.down = github.open_issue(repo), True
    for number in range(redelivery.BATCH + 3):
        github.comment(issue, f"Comment {number}")
    github.hooks.down = False
    reconcile(quick_hub)
    assert len(asked_again(github)) == redelivery.BATCH
    github.clock.advance(seconds=redelivery.PAUSE.total_seconds())
    quick_hub.work()
    assert len(asked_again(github)) == redelivery.BATCH + 3


def test_what_was_stored_or_refused_for_good_is_not_asked_for(github, quick_hub):
    repo = installed(github, quick_hub)
    github.open_issue(repo)
    github.hooks.attempts[-1].status = 0
    github.hooks.down = True
    with TestClient(create_app(quick_hub.context)) as server:
        for body in (bytes(webhooks.MAX_DELIVERY_BYTES + 1), b"no JSON"):
            signed = {
                "X-GitHub-Event": "issues",
                "X-Hub-Signature-256": webhooks.sign(github.hooks.secret, body),
            }
            answer = server.post("/webhooks/github", content=body, headers=signed)
            github.open_issue(repo)
            github.hooks.attempts[-1].status, github.hooks.attempts[-1].answer = (
                answer.status_code,
                answer.text,
            )
    for _ in range(2):
        reconcile(quick_hub)
    assert [attempt.status for attempt in github.hooks.attempts[-2:]] == [413, 400]
    assert len(github.requests(r"/app/hook/deliveries/\d+$")) == 2
    assert asked_again(github) == []


@pytest.fixture
def refused(github, quick_hub):
    """An issue whose delivery a proxy refuses for its size."""
    repo = installed(github, quick_hub)
    with Proxy(max_body=100) as proxy:
        github.hooks.target = f"{proxy.url}/webhooks/github"
        github.open_issue(repo)
        assert github.hooks.attempts[-1].status == 413
        yield github.hooks.attempts[-1]


def test_what_a_proxy_refused_arrives_once_the_proxy_is_mended(github, quick_hub, refused):
    for _ in range(2):
        reconcile(quick_hub)
    github.hooks.target = quick_hub.receive
    for _ in range(4):
        reconcile(quick_hub)
    assert [(each.guid, each.status) for each in github.hooks.attempts[-4:]] == [
        (refused.guid, status) for status in (413, 413, 413, 202)
    ]


def test_a_refusal_without_words_is_not_the_servers_own(github, quick_hub, refused):
    refused.status, refused.answer, github.hooks.target = 400, "", quick_hub.receive
    reconcile(quick_hub)
    assert asked_again(github) == [refused.guid]


def test_what_a_proxy_keeps_refusing_is_given_up(github, quick_hub, refused):
    for _ in range(24):
        github.clock.advance(hours=12)
        reconcile(quick_hub)
    assert asked_again(github) == [refused.guid] * 12


def test_one_delivery_that_github_cannot_send_again_holds_up_no_other(github, quick_hub):
    repo = installed(github, quick_hub)
    github.hooks.down = True
    for _ in range(3):
        github.open_issue(repo)
    github.hooks.down = False
    stuck, *others = github.hooks.attempts[-3:]
    github.fail("POST", f"/deliveries/{stuck.id}/", 502, times=100)
    for _ in range(2):
        reconcile(quick_hub)
    assert asked_again(github) == [attempt.guid for attempt in others]
    github.mend()
    for _ in range(2):
        reconcile(quick_hub)
    assert stuck.guid in asked_again(github)
