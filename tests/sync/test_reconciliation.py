from datetime import timedelta

import pytest

from app import tasks
from app.deliveries import processing
from app.events import Repo
from app.store import renames
from app.sync.turns import KINDS
from app.worker import lanes
from tests import examples
from tests.fake_github.driving import access_to, installed, reconcile, repository_of


def with_issues(github, count):
    repo = github.add_repository()
    for number in range(count):
        github.comment(github.open_issue(repo, f"Issue {number + 1}"), f"On issue {number + 1}")
    return repo


def turn(box):
    return lanes.step(box.context, ["reads"])


def assert_all_read(box, repo):
    read = {thread["number"]: [c["body"] for c in thread["comments"]] for thread in box.everything()}
    assert read == {issue.number: [c.body for c in issue.comments] for issue in repo.present()}


def test_a_backfill_reads_everything_and_writes_nothing(github, hub):
    repo = github.add_repository(labels=["Unused"])
    issue = github.open_issue(repo, "Flaky test_resize", "It fails now and then.", labels=["Flaky"])
    github.comment(issue, "Seen again.")
    pull = github.open_pull(repo, "Seed test_resize")
    github.comment(pull, "Why this seed?", path="tests/test_resize.py")
    github.merge(pull, closes=[issue])
    github.install(repo)
    hub.work()

    shown, change = hub.show(issue.name), hub.show(pull.name)
    assert (shown["state"], shown["tracker_labels"]) == ("closed", ["Flaky"])
    assert [comment["body"] for comment in shown["comments"]] == ["Seen again."]
    assert {source for entry in shown["timeline"] for source in entry["sources"]} == {"api"}
    assert (shown["closed_via"]["number"], shown["closed_via"]["certainty"]) == (pull.number, "confirmed")
    assert (change["state"], change["closed_via"]["commit"]) == ("merged", pull.pull.merge_commit)
    assert [comment["body"] for comment in change["comments"]] == ["Why this seed?"]
    with hub.store.read() as connection:
        assert renames.labels(connection, repository_of(hub, repo).id) == ["Flaky", "Unused"]
    assert github.writes == []


def test_a_backfill_joins_what_was_imported(github, quick_hub):
    repo = with_issues(github, 1)
    host = github.url.removeprefix("http://")
    quick_hub.take(examples.comment(1, None, "Only in the mail", repo=Repo(repo.name, host)))
    github.install(repo)
    quick_hub.work()
    [thread] = quick_hub.everything()
    assert {comment["body"] for comment in thread["comments"]} == {"Only in the mail", "On issue 1"}


@pytest.mark.parametrize("pace", [0, 1])
def test_long_listings_are_read_whole_even_within_one_second(github, quick_hub, pace):
    github.pace, github.max_page_size = pace, 3
    repo = with_issues(github, 20)
    for _ in range(14):
        github.open_pull(repo)
    github.install(repo)
    quick_hub.work()
    assert_all_read(quick_hub, repo)
    assert not [request.path for request, response in github.exchanges if response.status == 422]


def test_an_update_during_the_backfill_hides_no_other_issue(github, quick_hub):
    github.max_page_size = 4
    repo = with_issues(github, 12)
    github.install(repo)
    processing.process(quick_hub.context)
    github.hooks.target = lambda *_: None
    while not github.requests("/issues$"):
        turn(quick_hub)
    github.edit(repo.issues[1], title="Edited meanwhile")
    quick_hub.work()
    assert {t["number"]: t["title"] for t in quick_hub.list()} == {n: i.title for n, i in repo.issues.items()}


def test_a_backfill_leaves_a_quarter_of_the_limit_and_goes_on_after_the_reset(github, quick_hub):
    github.max_page_size, github.limits.hourly = 3, 12
    repo = with_issues(github, 20)
    github.install(repo)
    quick_hub.work()
    assert 0 < len(quick_hub.list()) < 20
    access = access_to(quick_hub, repo)
    assert access.client.get(access.path)
    for _ in range(8):
        github.clock.advance(hours=1)
        quick_hub.work()
    assert_all_read(quick_hub, repo)
    assert github.limits.refusals == 0


def test_a_new_issue_and_its_close_do_not_wait_for_the_backfill(github, quick_hub):
    github.max_page_size = 2
    repo = with_issues(github, 30)
    github.install(repo)
    processing.process(quick_hub.context)
    while not github.requests("/issues$"):
        turn(quick_hub)
    new = github.open_issue(repo, "Brand new")
    github.close(new, closer="a" * 40)
    while not github.requests("/graphql"):
        assert lanes.step(quick_hub.context, ["live"]) or turn(quick_hub)
    assert quick_hub.show(new.name)["title"] == "Brand new"
    assert len(github.requests("/issues$")) == 1


def test_an_outage_pauses_the_backfill_where_it_is(github, hub):
    repo = with_issues(github, 3)
    github.install(repo)
    processing.process(hub.context)
    while not github.requests("/pulls$"):
        turn(hub)
    github.fail("GET", "", 502, times=100)
    hub.work()
    before = len(github.requests("/pulls$"))
    for seconds in (30, 60):
        assert not hub.show(f"{repo.name}#1")["comments"]
        if seconds == 60:
            github.mend()
        github.clock.advance(seconds=seconds)
        hub.work()
    assert_all_read(hub, repo)
    assert len(github.requests("/pulls$")) == before


def test_a_dead_workers_task_is_taken_over_when_its_lease_ends(github, hub):
    repo = with_issues(github, 2)
    github.install(repo)
    processing.process(hub.context)
    assert tasks.claim(hub.context, tasks.due(hub.context, KINDS)[0][1])
    hub.work()
    assert hub.list() == []
    github.clock.advance(seconds=tasks.LEASE / timedelta(seconds=1))
    hub.work()
    assert_all_read(hub, repo)


def test_reconciling_a_quiet_repository_gets_only_304s_for_its_listings(github, quick_hub):
    repo = with_issues(github, 3)
    github.open_pull(repo)
    github.install(repo)
    quick_hub.work()
    reconcile(quick_hub)
    github.exchanges.clear()
    reconcile(quick_hub)
    listed = [answer.status for asked, answer in github.exchanges if "per_page" in asked.query and asked.repo]
    assert len(listed) >= 5
    assert set(listed) == {304}


def test_reconciling_finds_what_was_never_delivered(github, quick_hub):
    repo = installed(github, quick_hub)
    issue, pull = github.open_issue(repo), github.open_pull(repo, body="Fixes #1")
    reconcile(quick_hub)
    github.hooks.target = lambda *_: None
    github.comment(issue, "Said in the dark")
    github.merge(pull)
    reconcile(quick_hub)
    assert_all_read(quick_hub, repo)
    assert quick_hub.show(issue.name)["closed_via"]["certainty"] == "confirmed"


def test_a_missing_permission_leaves_out_only_its_part(github, quick_hub):
    repo = with_issues(github, 2)
    github.install(repo, permissions={"metadata": "read", "issues": "read"})
    quick_hub.work()
    assert_all_read(quick_hub, repo)


def test_one_unreadable_object_holds_up_no_other(github, quick_hub):
    repo = with_issues(github, 3)
    repo.issues[2].created_at = "the other day"
    github.install(repo)
    quick_hub.work()
    assert [quick_hub.show(f"{repo.name}#{number}")["title"] for number in (1, 3)] == ["Issue 1", "Issue 3"]


def test_deletions_and_transfers_are_found_without_webhooks(github, hub):
    repo = with_issues(github, 4)
    github.install(repo)
    hub.work()
    github.hooks.target = lambda *_: None
    github.delete_issue(repo.issues[1])
    github.delete_comment(repo.issues[2].comments[0])
    github.transfer_issue(repo.issues[3], github.add_repository("example-org/gadgets"))
    reconcile(hub)
    assert hub.show(f"{repo.name}#2")["comments"] == []
    github.clock.advance(days=1)
    reconcile(hub)
    assert hub.show(f"{repo.name}#1") is None
    assert {thread["number"] for thread in hub.list(state="open")} == {2, 4}
    assert len(hub.show(f"{repo.name}#4")["comments"]) == 1


def test_what_is_deleted_from_closed_issues_is_found_within_a_week(github, hub):
    github.max_page_size = 3
    repo = with_issues(github, 8)
    for issue in repo.issues.values():
        github.close(issue)
    github.install(repo)
    hub.work()
    for number in (1, 5, 8):
        repo.issues[number].deleted = True
    repo.issues[2].comments.clear()
    github.clock.advance(days=7)
    reconcile(hub)
    assert {thread["number"]: thread["comment_count"] for thread in hub.list()} == {
        2: 0,
        3: 1,
        4: 1,
        6: 1,
        7: 1,
    }
    assert sorted(request.path[-1] for request in github.requests(r"/issues/\d$")) == list("1258")


def test_a_removed_review_comment_is_found_without_webhooks(github, hub):
    repo = installed(github, hub)
    pull = github.open_pull(repo)
    removed, _ = (github.comment(pull, words, path="a.py") for words in ("Taken back", "Meant"))
    reconcile(hub)
    github.hooks.target = lambda *_: None
    github.delete_comment(removed)
    reconcile(hub)
    assert [comment["body"] for comment in hub.show(pull.name)["comments"]] == ["Meant"]


def test_switching_issues_off_erases_nothing(github, quick_hub):
    repo = with_issues(github, 1)
    github.install(repo)
    quick_hub.work()
    repo.issues[1].deleted = True
    github.fail("GET", "/issues/1$", 410, message="Issues are disabled for this repo")
    github.clock.advance(days=1)
    reconcile(quick_hub)
    assert github.requests("/issues/1$")
    assert quick_hub.show(f"{repo.name}#1")["title"] == "Issue 1"
