from app.sync import redelivery
from tests.fake_github.driving import installed, reconcile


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
    github.open_issue(repo)
    github.hooks.attempts[-1].status = 413
    reconcile(quick_hub)
    assert github.requests("/app/hook/deliveries")
    assert asked_again(github) == []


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
