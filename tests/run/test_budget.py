"""A pass keeps within its requests and its time, and the next goes on from there."""

from app.run import work
from tests.bot.project import LIVE, flaky


def backlog(actions, count):
    github = actions.github
    github.max_page_size, github.deepest_page = 5, 1000
    issues = [github.open_issue(actions.repo, f"An old idea, number {n}", "Text.") for n in range(count)]
    github.clock.advance(days=30)
    actions.events.clear()
    return issues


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
