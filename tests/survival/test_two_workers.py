"""Workers that share a store neither spoil a thread nor run a schedule twice."""

import itertools
import json
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from random import Random
from unittest.mock import patch

import pytest

from app import tasks
from app.deliveries import inbox, processing
from app.pipeline import intake, refresh
from app.store import dirty
from app.store.tables.core import dirty_threads
from app.store.tables.operations import deliveries as stored
from app.worker import kinds
from app.worker.queues import Queue
from tests.bot.project import SLOW, flaky
from tests.examples import NAME, comment, comment_json, issue_json, opened, payload, repository_json
from tests.harness import Box, Clock, eventually
from tests.survival.fleet import PATIENCE, Fleet, count
from tests.survival.shared_clock import SharedClock

THREAD = f"{NAME}#1"


def life_of_a_thread(random, length):
    """The deliveries of one issue that is edited, closed and reopened, and whose comments come and go."""
    texts, closed, said = flaky(), None, []
    yield "issues", payload("opened", issue=issue_json(1, *texts))
    for minute in range(10, length * 10, 10):
        act, about = random.choice(["edit", "toggle", "say", "say", "amend", "remove"]), {}
        if act == "edit":
            texts, action = random.choice([SLOW, flaky(f"tests/test_a.py::test_{minute}")]), "edited"
        elif act == "toggle":
            closed, action = (None, "reopened") if closed else (minute, "closed")
        elif act == "say" or not said:
            said.append(comment_json(1, minute, f"Remark {minute}", minute))
            action, about = "created", {"comment": said[-1]}
        elif act == "amend":
            first = random.choice(said)["id"]
            action, about = (
                "edited",
                {"comment": comment_json(1, first, f"Now {minute}", first, updated=minute)},
            )
        else:
            action, about = "deleted", {"comment": said.pop(random.randrange(len(said)))}
        issue = issue_json(1, *texts, updated=minute, closed=closed)
        yield "issue_comment" if about else "issues", payload(action, issue=issue, **about)


def as_one_worker_has_it(url, life):
    with Box(url, Clock()) as alone:
        for delivery in life:
            alone.receive(*delivery)
        alone.work()
        return alone.show(THREAD)


@pytest.mark.slow
def test_two_real_workers_leave_a_thread_as_one_would(new_database, tmp_path):
    url, clock, random = new_database(), SharedClock(tmp_path / "clock"), Random(1)
    life = list(life_of_a_thread(random, 50))
    with Box(url, clock) as box, Fleet(tmp_path, clock, database_url=url) as fleet:
        workers = [
            fleet.start("worker", "--lane", "live", module="tests.survival.scheduled_worker")
            for _ in range(2)
        ]
        eventually(lambda: all((tmp_path / f"looks-{each.pid}").exists() for each in workers), PATIENCE)
        live = Queue(box.store.url, "live")
        fleet.start("worker", "--lane", "bulk")
        # A task for each delivery, so that both workers have the thread in hand nearly all the time.
        for delivery in random.sample(life, len(life)):
            box.receive(*delivery)
            live.put([(("deliveries", None), 0)])
            eventually(lambda: count(box, stored, stored.c.attempts == 0) < 3, PATIENCE)
        eventually(
            lambda: not count(box, stored, stored.c.status == "pending") + count(box, dirty_threads), PATIENCE
        )
        assert box.show(THREAD) == as_one_worker_has_it(new_database(), life)
        assert "Traceback" not in fleet.log()


@contextmanager
def overtaken(box, writes, other):
    """Have `other` run once `box` has made so many `writes`. Yields a list, which says if it came to that."""
    write, counter, ran = box.store.write, itertools.count(), []

    def write_late():
        if next(counter) == writes:
            ran.append(other())
        return write()

    with patch.object(box.store, "write", write_late):
        yield ran


def short_life(name, github_id):
    for action, texts, facts in [
        ("opened", flaky(), {}),
        ("edited", SLOW, {"updated": 5}),
        ("closed", SLOW, {"closed": 9}),
    ]:
        issue = issue_json(1, *texts, name=name, **facts)
        yield "issues", payload(action, issue=issue, repository=repository_json(name, github_id))


@pytest.mark.slow
def test_a_worker_that_is_overtaken_at_any_step_writes_nothing_stale(box):
    def finish(rest):
        box.clock.advance(seconds=inbox.LEASE.total_seconds())
        for delivery in rest:
            box.deliver(*delivery)

    finish(short_life(NAME, 77))
    expected = json.dumps(box.show(THREAD))
    with Box(box.url, box.clock) as slow:
        for writes in itertools.count():
            name = f"example-org/round-{writes}"
            first, *rest = short_life(name, 100 + writes)
            box.receive(*first)
            with overtaken(slow, writes, partial(finish, rest)) as ran:
                processing.process(slow.context)
            if not ran:
                break
            assert json.dumps(box.show(f"{name}#1")).replace(name, NAME) == expected
    assert writes > 3
    assert count(box, stored, stored.c.status != "done") == 0


def test_a_late_failure_does_not_undo_another_workers_success(box):
    box.receive("issues", payload("opened", issue=issue_json(1)))
    with box.store.write() as connection:
        [overdue] = inbox.claim(connection, box.clock(), 1)
    box.clock.advance(minutes=1)
    box.work()
    with box.store.write() as connection:
        inbox.fail(connection, overdue, "example fault", for_good=True)
    assert count(box, stored, stored.c.status == "done") == 1


@pytest.mark.slow
def test_a_schedule_runs_once_with_two_real_workers(new_database, tmp_path):
    clock, days = SharedClock(tmp_path / "clock"), []
    clock.advance(hours=25 - clock().hour)
    url = new_database()
    with Box(url, clock) as box, Fleet(tmp_path, clock, database_url=url) as fleet:
        workers = [
            fleet.start("worker", "--lane", "live", module="tests.survival.scheduled_worker")
            for _ in range(2)
        ]
        looks = [tmp_path / f"looks-{each.pid}" for each in workers]
        for _ in range(3):
            clock.advance(days=1 if days else 0)
            days.append(str(clock().date()))
            eventually(
                lambda: any((task.ran_at or "") >= days[-1] for task in box.tasks(tasks.named("example"))),
                PATIENCE,
            )
            for file in looks:
                file.write_text("")
            eventually(
                lambda: all(file.exists() and file.read_text().count(days[-1]) > 1 for file in looks),
                PATIENCE,
            )
    assert (tmp_path / "runs").read_text().split() == days


def test_a_worker_whose_clock_is_behind_does_not_run_yesterdays_job_again(box, monkeypatch):
    runs = []
    monkeypatch.setitem(kinds.QUEUES["long"], "example", kinds.every(timedelta(days=1), runs.append))
    box.run_tasks("long", "example")
    box.clock.advance(hours=12)
    with Box(box.url, lambda: box.clock() - timedelta(seconds=5)) as late:
        assert [each.run_tasks("long", "example") for each in (box, late, box, late)] == [1, 0, 0, 0]
    assert len(runs) == 2


def test_a_refresh_writes_even_if_an_earlier_one_has_taken_some_of_its_marks(box):
    repository_id, thread_id = intake.take(box.store, [opened(1)]).places[0]
    with box.store.read() as connection:
        earlier = dirty.marks_on(connection, [thread_id])
    intake.take(box.store, [comment(1, 5, "Later")])

    def finish_the_earlier():
        with Box(box.url) as other, other.store.write() as connection:
            dirty.claim(connection, earlier)

    with overtaken(box, 0, finish_the_earlier) as ran:
        refresh.refresh_threads(box.context, repository_id, [thread_id])
    assert (len(ran), [thread["comment_count"] for thread in box.list()]) == (1, [1])
