"""Long work holds up neither the heartbeat, a digest nor a write."""

import pytest

from app import tasks
from app.worker import lanes
from app.worker.kinds import QUEUES
from app.worker.queues import LANES, Queue
from tests.harness import Box, eventually
from tests.survival.fleet import PATIENCE, Fleet
from tests.survival.shared_clock import SharedClock

HANGING = ["train", "reconcile"]


def test_every_queue_is_in_one_lane_and_every_kind_in_one_queue():
    assert sorted(queue for queues in LANES.values() for queue in queues) == sorted(QUEUES)
    kinds = [kind for queue in QUEUES.values() for kind in queue]
    assert len(kinds) == len(set(kinds))


def test_a_queue_gives_the_most_urgent_first_and_holds_each_message_once(box):
    done = []
    queue = Queue(box.store.url, "live", done.append)
    for _ in range(2):
        queue.put([(("late", 1), 5), (("early", None), 0)])
    while queue.huey.pending_count():
        queue.huey.execute(queue.huey.dequeue())
    assert done == [("early", None), ("late", 1)]


@pytest.mark.slow
@pytest.mark.slow
def test_the_rest_goes_on_while_training_and_a_sync_hang_and_a_stop_hands_them_back(tmp_path):
    url, clock = f"sqlite:///{tmp_path}/store.db", SharedClock(tmp_path / "clock")
    with Box(url, clock) as box, Fleet(tmp_path, clock, database_url=url) as fleet:
        started = [fleet.start("worker", "--lane", lane, module="tests.worker.hanging") for lane in LANES]
        eventually(
            lambda: len(box.tasks(tasks.c.kind.in_(HANGING), tasks.c.lease.is_not(None))) == 2, PATIENCE
        )
        clock.advance(seconds=45)
        since = box.context.now()
        others = tasks.c.kind.in_(["heartbeat", "send-digests", "heartbeat-network", "heartbeat-bulk"])
        eventually(lambda: len(box.tasks(others, tasks.c.ran_at >= since)) == 4, PATIENCE)
        for lane in started:
            lane.terminate()
        assert [lane.wait(PATIENCE) for lane in started] == [0] * 3
        assert [(task.lease, task.attempts) for task in box.tasks(tasks.c.kind.in_(HANGING))] == [
            (None, 0)
        ] * 2


def test_a_lane_that_does_not_run_shows_as_silence(box):
    lanes.schedule(box.context)
    started = box.context.now()
    box.clock.advance(minutes=10)
    box.run_tasks("live", "heartbeat")
    with box.store.read() as connection:
        assert tasks.worker_seen(connection) == started
