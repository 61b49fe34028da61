"""The life of a row of background work."""

from datetime import timedelta

import pytest

from app import tasks
from app.store import stored_settings
from tests.harness import eventually

POLICY = tasks.Policy(tries=3)


def ask(box, **options):
    with box.store.write() as connection:
        tasks.add(connection, box.context.now(), "example", **options)
    return box.tasks()[0].id


def turn(box, work, policy=POLICY, **later):
    box.clock.advance(**later)
    return tasks.run(box.context, ("example", box.tasks()[0].id), work, policy)


def nothing(*_):
    pass


def fail(*_):
    raise ValueError("a stranger's words")


def test_a_task_runs_once_however_often_it_was_asked_for_and_again_if_asked_later(box):
    assert ask(box) == ask(box)
    assert [turn(box, nothing), turn(box, nothing, days=1)] == [True, False]
    ask(box, once=True)
    assert not turn(box, nothing)
    ask(box)
    assert turn(box, nothing)


def test_a_request_between_two_parts_makes_it_run_again_with_its_state(box):
    def in_two_parts(_, task):
        task.state["parts"] += 1
        return tasks.AT_ONCE if task.state["parts"] % 2 else None

    ask(box, parts=0)
    turn(box, in_two_parts)
    ask(box, parts=0)
    assert [turn(box, in_two_parts) for _ in range(4)] == [True, True, True, False]
    assert box.tasks()[0].state == {"parts": 4}


def test_failures_pause_ever_longer_and_end_set_aside_until_a_retry(box):
    ask(box)
    turns = [turn(box, fail, seconds=seconds) for seconds in (0, 29, 1, 59, 1, 10**6)]
    assert turns == [True, False, True, False, True, False]
    [task] = box.tasks(tasks.c.is_set_aside)
    assert task.error == "an unexpected ValueError; the log has more"
    with box.store.write() as connection:
        assert tasks.retry(connection, box.context.now()) == 1
    assert turn(box, nothing)
    assert [(task.is_set_aside, task.error, task.due_at) for task in box.tasks()] == [(False, None, None)]


def test_waiting_for_a_rate_limit_uses_up_no_try(box):
    def limited(context, _):
        raise tasks.Postponed(context.clock() + timedelta(hours=1), "wait")

    ask(box)
    assert all(turn(box, limited, hours=1) for _ in range(10))
    assert (turn(box, nothing, minutes=59), turn(box, nothing, minutes=1)) == (False, True)


def test_a_task_that_kills_each_worker_is_set_aside_without_being_run(box):
    task_id, ran = ask(box), []
    for _ in range(POLICY.tries):
        assert tasks.claim(box.context, task_id) and not tasks.claim(box.context, task_id)
        box.clock.advance(seconds=tasks.LEASE.total_seconds())
    turn(box, lambda *_: ran.append(1))
    assert (ran, [task.is_set_aside for task in box.tasks()]) == ([], [True])


def test_the_result_of_a_worker_that_lost_its_lease_is_refused(box):
    def answering(word):
        def work(_, task):
            if word == "stale":
                assert turn(box, answering("fresh"), seconds=tasks.LEASE.total_seconds())
            with box.store.write() as connection:
                stored_settings.put(connection, "answer", word)
                tasks.save(connection, task, by=word)

        return work

    ask(box)
    turn(box, answering("stale"))
    with box.store.read() as connection:
        assert (stored_settings.get(connection, "answer"), box.tasks()[0].state) == ("fresh", {"by": "fresh"})


def test_a_living_worker_keeps_its_lease(box, monkeypatch):
    monkeypatch.setattr(tasks, "LEASE", timedelta(seconds=1))

    def slow(context, _):
        box.clock.advance(hours=1)
        eventually(lambda: not tasks.due(context, ["example"]), 10)

    ask(box)
    turn(box, slow)
    assert box.tasks()[0].error is None


def test_ctrl_c_hands_the_task_back(box):
    def interrupted(*_):
        raise KeyboardInterrupt

    ask(box)
    with pytest.raises(KeyboardInterrupt):
        turn(box, interrupted)
    assert (box.tasks()[0].attempts, turn(box, nothing)) == (0, True)


def test_a_periodic_task_runs_once_a_period_and_goes_on_after_it_was_set_aside(box):
    daily = tasks.Policy(tries=2, every=timedelta(days=1))
    ask(box)
    assert [turn(box, fail, daily, minutes=minutes) for minutes in (0, 0, 1, 600)] == [
        True,
        False,
        True,
        False,
    ]
    assert box.tasks()[0].is_set_aside
    assert [turn(box, nothing, daily, hours=hours) for hours in (2, 0, 23, 1)] == [True, False, False, True]
    assert not box.tasks()[0].is_set_aside


def test_a_task_that_is_asked_for_again_stays_set_aside_until_it_ends_well(box):
    ask(box)
    for _ in range(2 * POLICY.tries + 1):
        turn(box, fail, hours=1)
        ask(box)
    assert box.tasks()[0].is_set_aside
    turn(box, nothing, hours=1)
    assert not box.tasks()[0].is_set_aside


def test_a_stale_message_does_not_run_a_task_of_another_kind(box):
    assert not tasks.run(box.context, ("another", ask(box)), fail)
    assert turn(box, nothing)
