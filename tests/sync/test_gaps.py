"""A listing that GitHub fails on each time holds up nothing else, and is owned up to."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.github import pages
from app.operations import freshness
from app.sync import status
from tests.fake_github import FakeGitHub
from tests.fake_github.driving import installed, reconcile, repository_of
from tests.fake_github.server import DROP
from tests.harness import Box, Clock, json_lines, run

REVIEW_COMMENTS = "/pulls/comments$"


def reviewed(github, count, repo=None):
    repo = repo or github.add_repository()
    pull = github.open_pull(repo)
    return repo, pull, [github.comment(pull, f"Remark {n}", path="a.py") for n in range(count)]


def holding(*items):
    return lambda _, page: any(item in page for item in items)


def backfill(github, box, repo):
    github.install(repo)
    box.work()
    github.hooks.target = lambda *_: None


def standing(box, repo):
    with box.store.read() as connection:
        return status.describe(connection, repository_of(box, repo), box.clock())


def unread(box, pull):
    read = {comment["body"] for comment in box.show(pull.name)["comments"]}
    return [comment for comment in pull.review_comments if comment.body not in read]


def assert_whole(box, repo):
    found = standing(box, repo)
    assert (found["status"], found["missing"], found["errors"]) == ("current", [], [])


@pytest.mark.parametrize("answer", [500, 502, 504, DROP])
def test_a_page_that_is_too_much_for_github_is_read_in_smaller_ones(github, quick_hub, answer):
    repo, pull, _ = reviewed(github, 40)
    github.choke(REVIEW_COMMENTS, lambda _, page: len(page) > 10, answer)
    backfill(github, quick_hub, repo)
    assert unread(quick_hub, pull) == []
    assert_whole(quick_hub, repo)
    assert len(github.requests(REVIEW_COMMENTS)) < 25


@pytest.mark.parametrize("place", [0, 7, 19])
@pytest.mark.parametrize("pace", [0, 600])
def test_one_item_that_breaks_every_page_is_all_that_is_missed_until_it_is_mended(
    github, quick_hub, place, pace
):
    github.pace, github.deepest_page = pace, 100
    repo, pull, remarks = reviewed(github, 20)
    github.choke(REVIEW_COMMENTS, holding(broken := remarks[place]))
    backfill(github, quick_hub, repo)
    github.pace = 1
    for number in range(2):
        assert unread(quick_hub, pull) == [broken]
        found = standing(quick_hub, repo)
        [gap] = found["missing"]
        assert (found["status"], gap["part"], found["tasks_waiting"]) == ("incomplete", "review comments", 0)
        assert (gap["since"] or "") <= broken.updated_at <= gap["until"]
        github.clock.advance(hours=1)
        github.comment(pull, f"Later {number}", path="a.py")
        reconcile(quick_hub)
    github.mend()
    reconcile(quick_hub)
    assert unread(quick_hub, pull) == []
    assert_whole(quick_hub, repo)


def test_a_gap_that_stays_costs_one_request_a_pass(github, hub):
    github.pace = 600
    repo, _, remarks = reviewed(github, 6)
    github.choke(REVIEW_COMMENTS, holding(remarks[1]))
    backfill(github, hub, repo)
    github.exchanges.clear()
    reconcile(hub)
    assert [answer.status for _, answer in github.exchanges].count(502) == 1
    assert len(standing(hub, repo)["missing"]) == 1


def test_runs_of_broken_items_are_passed_by_time(github, quick_hub):
    github.pace = 600
    repo, pull, remarks = reviewed(github, 30)
    broken = [*remarks[2:8], *remarks[22:28]]
    github.choke(REVIEW_COMMENTS, holding(*broken))
    backfill(github, quick_hub, repo)
    assert unread(quick_hub, pull) == broken
    assert len(standing(quick_hub, repo)["missing"]) == 2


def test_a_listing_that_answers_only_for_recent_times_is_read_from_there(github, quick_hub):
    repo, old, _ = reviewed(github, 3)
    github.clock.advance(days=100)
    edge = github.now()
    github.clock.advance(days=1)
    _, new, _ = reviewed(github, 3, repo)
    github.choke(REVIEW_COMMENTS, lambda request, _: request.query.get("since", "") < edge)
    backfill(github, quick_hub, repo)
    assert (len(unread(quick_hub, old)), unread(quick_hub, new)) == (3, [])
    assert [(gap["since"], gap["until"]) for gap in standing(quick_hub, repo)["missing"]] == [(None, edge)]
    github.mend()
    reconcile(quick_hub)
    assert unread(quick_hub, old) == []
    assert_whole(quick_hub, repo)


@pytest.mark.parametrize(
    ("listing", "parts"),
    [
        ("/labels$", ["labels"]),
        ("/issues$", ["issues", "open issues"]),
        ("/milestones$", ["milestones"]),
        ("/pulls$", ["pull requests"]),
        ("/issues/comments$", ["comments"]),
        (REVIEW_COMMENTS, ["review comments"]),
        ("/actions/runs$", ["workflow runs"]),
    ],
)
def test_a_listing_that_never_answers_holds_up_no_other_and_deletes_nothing(
    github, quick_hub, listing, parts
):
    repo, pull, _ = reviewed(github, 1)
    issue = github.open_issue(repo, labels=["bug"])
    github.set_milestone(issue, "1.0")
    github.comment(issue, "First")
    backfill(github, quick_hub, repo)
    before = quick_hub.everything()
    github.choke(listing)
    github.clock.advance(days=7)
    reconcile(quick_hub)
    assert quick_hub.everything() == before
    assert [gap["part"] for gap in standing(quick_hub, repo)["missing"]] == parts

    github.comment(issue, "Second")
    github.comment(pull, "Another remark", path="a.py")
    github.merge(pull)
    reconcile(quick_hub)
    assert len(quick_hub.show(issue.name)["comments"]) == 2 - ("comments" in parts)
    assert len(unread(quick_hub, pull)) == ("review comments" in parts)
    github.mend()
    reconcile(quick_hub)
    assert (len(quick_hub.show(issue.name)["comments"]), unread(quick_hub, pull)) == (2, [])
    assert quick_hub.show(pull.name)["closed_via"]["commit"] == pull.pull.merge_commit
    assert_whole(quick_hub, repo)


def test_a_pull_request_that_breaks_its_listing_is_read_once_mended_though_the_pages_have_moved(
    github, quick_hub
):
    github.pace, github.deepest_page = 600, 100
    repo = github.add_repository()
    pulls = [github.open_pull(repo) for _ in range(12)]
    for pull in pulls:
        github.merge(pull)
    github.choke("/pulls$", holding(pulls[4]))
    backfill(github, quick_hub, repo)

    def without_commit():
        return [pull for pull in pulls if not quick_hub.show(pull.name)["closed_via"]]

    for _ in range(2):
        assert without_commit() == [pulls[4]]
        assert [gap["part"] for gap in standing(quick_hub, repo)["missing"]] == ["pull requests"]
        github.open_pull(repo)
        reconcile(quick_hub)
    github.mend()
    reconcile(quick_hub)
    assert without_commit() == []
    assert_whole(quick_hub, repo)


def test_an_issue_that_breaks_the_list_is_not_taken_for_gone_and_hides_no_deletion(github, quick_hub):
    github.deepest_page = 100
    repo = github.add_repository()
    issues = [github.open_issue(repo) for _ in range(8)]
    backfill(github, quick_hub, repo)
    github.choke("/issues$", holding(issues[4]))
    issues[1].deleted = True
    github.clock.advance(days=1)
    reconcile(quick_hub)
    assert [thread["number"] for thread in quick_hub.list(state="open")] == [1, 3, 4, 5, 6, 7, 8]


def test_an_outage_is_no_gap(github, quick_hub):
    repo = installed(github, quick_hub)
    github.hooks.target = lambda *_: None
    _, pull, _ = reviewed(github, 3, repo)

    def begin_outage(*_):
        github.mend()
        github.fail("GET", "", 502, times=10_000)
        return True

    github.choke(REVIEW_COMMENTS, begin_outage)
    read_up_to = standing(quick_hub, repo)["synced_at"]
    for _ in range(12):
        reconcile(quick_hub)
        found = standing(quick_hub, repo)
        assert (found["missing"], found["left_out"], found["synced_at"]) == ([], {}, read_up_to)
        assert "502" in found["errors"][0]
    assert quick_hub.show(pull.name)["state"] == "open"
    github.mend()
    github.clock.advance(hours=1)
    reconcile(quick_hub)
    assert unread(quick_hub, pull) == []
    assert_whole(quick_hub, repo)


def test_the_command_the_doctor_and_the_overview_say_what_is_missing(tmp_path):
    with FakeGitHub() as github:
        repo, pull, _ = reviewed(github, 2)
        github.choke(REVIEW_COMMENTS)
        chosen = github.settings(app=False, token=True) | {"database_url": f"sqlite:///{tmp_path}/store.db"}
        env = {f"TRIAGEBOX_{name.upper()}": value for name, value in chosen.items()}
        said = "GitHub fails to list review comments, so some may be missing"
        synced = run("sync", repo.name, "--wait", env=env)
        assert (synced.exit_code, said in " ".join(synced.stderr.split())) == (1, True)
        assert said in run("sync", env=env).stdout
        findings = [
            each
            for each in json_lines(run("doctor", "--json", env=env))[0]["checks"]
            if each["check"] == "sync"
        ]
        assert [said in str(each) for each in findings] == [True]
        with Box(chosen["database_url"]) as box, box.store.read() as connection:
            line = freshness.sources(connection, repository_of(box, repo).id, box.context.now())[-1]
            assert (line.tone, line.note) == ("warning", "Could not be read in full: review comments.")
        github.mend()
        assert run("sync", repo.name, env=env).exit_code == 0
        assert len(json_lines(run("show", pull.name, "--json", env=env))[0]["comments"]) == 2


@pytest.mark.slow
@settings(max_examples=12, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(st.sampled_from([0, 1, 90, 10**5]), st.booleans()), max_size=14),
    st.sampled_from([3, 99]),
)
def test_whatever_is_broken_all_that_is_unread_lies_in_a_gap_and_is_read_in_the_end(
    tmp_path_factory, plan, depth
):
    url = f"sqlite:///{tmp_path_factory.mktemp('gaps')}/store.db"
    with FakeGitHub(Clock()) as github, Box(url, github.clock, **github.settings()) as box:
        github.hooks.target, github.deepest_page = box.receive, depth
        repo, pull, _ = reviewed(github, 0)
        broken = []
        for number, (github.pace, is_broken) in enumerate(plan):
            remark = github.comment(pull, f"Remark {number}", path="a.py")
            broken += [remark] * is_broken
        github.choke(REVIEW_COMMENTS, holding(*broken))
        backfill(github, box, repo)
        for _ in range(2):
            gaps = standing(box, repo)["missing"]
            for remark in unread(box, pull):
                assert any((gap["since"] or "") <= remark.updated_at <= (gap["until"] or "~") for gap in gaps)
            reconcile(box)
        github.mend()
        reconcile(box)
        reconcile(box)
        assert unread(box, pull) == []
        assert_whole(box, repo)


def test_a_page_in_another_size_starts_with_the_same_item():
    assert pages.smaller("/a?per_page=100&page=3") == "/a?per_page=25&page=9"
    assert pages.smaller("/a?per_page=30&page=2") == "/a?per_page=5&page=7"
    assert pages.smaller("/a?per_page=1") is None
    assert (pages.larger("/a?per_page=5&page=6"), pages.larger("/a?per_page=5&page=7")) == (
        "/a?per_page=25&page=2",
        None,
    )
    assert pages.following("/a?per_page=1&page=4&after=x") == "/a?per_page=1&page=5"
    assert pages.following("/a?per_page=1&after=x") is None


def test_the_overview_does_not_call_a_sync_that_fails_good(github, quick_hub):
    repo = installed(github, quick_hub)
    github.fail("GET", f"/repositories/{repo.id}$", 502)
    tones = []
    for _ in range(2):
        reconcile(quick_hub)
        with quick_hub.store.read() as connection:
            line = freshness.sources(connection, repository_of(quick_hub, repo).id, github.now())[-1]
        tones.append((line.tone, line.note))
    assert tones == [("warning", "The last try failed."), ("good", None)]


def test_a_broken_item_beyond_the_deepest_page_of_this_very_second_is_passed(github, quick_hub):
    github.pace = 0
    repo, pull, remarks = reviewed(github, 3)
    github.choke(REVIEW_COMMENTS, holding(remarks[2]))
    backfill(github, quick_hub, repo)
    assert (unread(quick_hub, pull), standing(quick_hub, repo)["status"]) == (remarks[2:], "incomplete")


def test_the_doctor_does_not_call_a_repository_current_whose_objects_were_dropped(tmp_path):
    with FakeGitHub() as github:
        repo = github.add_repository()
        issue = github.open_issue(repo)
        chosen = github.settings(app=False, token=True) | {"database_url": f"sqlite:///{tmp_path}/store.db"}
        env = {f"TRIAGEBOX_{name.upper()}": value for name, value in chosen.items()}
        said = []
        for issue.created_at in ("the other day", github.now()):
            run("sync", repo.name, "--full", env=env)
            [report] = json_lines(run("doctor", "--json", env=env))
            said += [each["status"] for each in report["checks"] if each["check"] == "sync"]
        assert said == ["warning", "ok"]
