"""A pass keeps within its requests and its time, and the next goes on from there."""

from app import tasks
from app.run import work
from tests.bot.project import LIVE, failing, flaky
from tests.run.actions import backlog


def test_a_backfill_takes_the_newest_first_and_goes_on_next_time(github, shadow):
    original = github.open_issue(shadow.repo, *flaky())
    backlog(shadow, 150)
    shadow.configure(LIVE)
    issue = github.open_issue(shadow.repo, *flaky(), by="example-second-reporter")

    def one_pass():
        before = len(github.exchanges)
        ended = shadow.on_schedule(arguments=["--requests", 40])
        assert len(github.exchanges) - before == ended.counts["requests"] <= 40
        return ended

    ended = one_pass()
    assert (issue.labels, issue.comments) == (["flaky-test"], [])
    assert "comments and the digest wait" in ended.summary
    with shadow.box() as box:
        numbers = sorted(thread["number"] for thread in box.list())
    assert 1 < len(numbers) < 150
    assert numbers == list(range(numbers[0], issue.number + 1))

    for _ in range(4):
        ended = one_pass()
    assert ended.counts["tasks_left"] == 0
    assert (original.labels, original.comments) == ([], [])
    assert "#1" in shadow.said(issue)


def test_it_leaves_other_workflows_a_share_of_the_hour(github, shadow):
    backlog(shadow, 400)
    github.limits.hourly = 60
    for _ in range(3):
        shadow.on_schedule(minutes=1)
    assert github.limits.refusals == 0
    assert sum(response.status != 304 for _, response in github.exchanges) < 60
    assert "rate limit" in shadow.on_schedule(minutes=1).summary


def test_it_stops_when_the_time_is_up(github, shadow, monkeypatch):
    backlog(shadow, 400)
    answer = github.answer

    def slowly(request):
        github.clock.advance(seconds=2)
        return answer(request)

    monkeypatch.setattr(github, "answer", slowly)
    ended = shadow.on_schedule(arguments=["--minutes", 2])
    assert 30 < ended.counts["requests"] <= 61
    assert ended.counts["tasks_left"]


def test_a_quiet_hour_costs_few_requests(github, live):
    github.open_issue(live.repo, *flaky())
    live.on_schedule()
    live.on_schedule()
    before = len(github.exchanges)
    live.on_schedule()
    assert sum(response.status != 304 for _, response in github.exchanges[before:]) <= 12


def test_it_does_not_wait_for_a_rate_limit(github, live, monkeypatch):
    issue = github.open_issue(live.repo, *flaky())
    github.fail("POST", "/labels", 403, headers={"Retry-After": "900"}, message="secondary rate limit")
    with monkeypatch.context() as patch:
        patch.setattr(work, "sleep", None)
        assert live.on_schedule().counts["waiting"] == 1
    assert live.on_schedule().counts["written"] == 1
    assert issue.labels == ["flaky-test"]


def busy_hour(github, repo):
    """Returns a pull request whose failed run is neither the oldest nor the newest."""
    pull = github.open_pull(repo)
    runs = [github.start_run(pull if n == 15 else repo) for n in range(30)]
    for run in runs:
        github.finish_run(run, failing() if run.pull else None)
    return pull, runs[15]


def test_ci_that_outruns_the_budget_does_not_keep_pull_requests_waiting(github, live):
    for _ in range(3):
        pull, _ = busy_hour(github, live.repo)
        assert live.on_schedule(arguments=["--requests", 60]).counts["tasks_left"]
        assert "1 test failed" in live.said(pull)


def test_the_end_of_a_run_is_told_at_once_and_no_other_run_is_read(github, live):
    pull, run = busy_hour(github, live.repo)
    shapes = github.shapes
    live.run(
        "workflow_run",
        {"action": "completed", "repository": shapes.repository(live.repo), "workflow_run": shapes.run(run)},
    )
    assert "1 test failed" in live.said(pull)
    assert len(github.requests("/jobs$")) == 1


def test_the_store_is_purged_though_ci_takes_all_the_time(github, live, monkeypatch):
    busy_hour(github, live.repo)
    answer = github.answer
    monkeypatch.setattr(github, "answer", lambda request: github.clock.advance(seconds=2) or answer(request))
    assert live.on_schedule(minutes=24 * 60, arguments=["--minutes", 2]).counts["tasks_left"]
    with live.box() as box:
        [purge] = box.tasks(tasks.named("purge"))
    assert purge.ran_at[:10] == github.now()[:10]
