"""Run a lane: Huey's consumers do the work, and a sweep queues whatever the store says is due."""

import logging
import os
import threading
import time
from collections.abc import Iterable
from functools import partial
from typing import Any

from app import tasks
from app.context import Context
from app.duplicates import indexes
from app.pipeline import upgrade
from app.worker.kinds import QUEUES, Backlog, Rows
from app.worker.queues import LANES, Message, Queue
from app.worker.supervisor import until_signal

SWEEP_SECONDS = 0.5
_FINISH_SECONDS, _TIDY_SECONDS = 9, 4
"""How long a stopping lane waits for the tasks in hand, and then for those it hands back to notice."""

log = logging.getLogger(__name__)


def schedule(context: Context) -> None:
    """Give each periodic kind its row, if a new or restored store lacks it."""
    kinds = (pair for queue in QUEUES.values() for pair in queue.items())
    periodic = {name for name, kind in kinds if isinstance(kind, Rows) and kind.policy.every}
    with context.store.read() as connection:
        missing = periodic - {task.kind for task in tasks.find(connection, tasks.c.kind.in_(periodic))}
    for name in sorted(missing):
        with context.store.write() as connection:
            tasks.add(connection, context.now(), name, once=True)


def due(context: Context, queue: str) -> list[tuple[Message, int]]:
    """What a queue has to do now, each with its kind's place, the most urgent first."""
    kinds, names = QUEUES[queue], list(QUEUES[queue])
    found: list[Message] = [*tasks.due(context, names)]
    found += [
        (name, None) for name, kind in kinds.items() if isinstance(kind, Backlog) and kind.waits(context)
    ]
    return sorted(((message, names.index(message[0])) for message in found), key=lambda pair: pair[1])


def do(context: Context, queue: str, message: Message) -> bool:
    """Returns whether there was anything to do."""
    name, task_id = message
    match QUEUES[queue].get(name):
        case Backlog() as backlog:
            return bool(backlog.run(context))
        case Rows() as rows if task_id is not None:
            return tasks.run(context, (name, task_id), rows.run, rows.policy)
    return False


def step(context: Context, queues: Iterable[str] = QUEUES) -> bool:
    """Do the most urgent piece of each queue, here and without Huey. Returns whether there was any."""
    _look_after(context)
    done = [any(do(context, queue, message) for message, _ in due(context, queue)) for queue in queues]
    return any(done)


def _look_after(context: Context) -> None:
    upgrade.notice(context)
    indexes.release(context)


def serve(context: Context, lane: str) -> None:
    """Run a lane until SIGINT or SIGTERM, and then end the process."""
    if lane == "bulk":
        os.nice(5)

    def work(name: str, message: Message) -> None:
        if do(context, name, message):
            queues[name].put(due(context, name))

    queues = {name: Queue(context.store.url, name, partial(work, name)) for name in LANES[lane]}
    consumers = [
        queue.huey.create_consumer(periodic=False, initial_delay=0.02, max_delay=0.1)
        for queue in queues.values()
    ]
    stopping = threading.Event()
    # Each consumer puts its own signal handlers in place as it starts.
    with until_signal():
        for consumer in consumers:
            consumer.start()
        threading.Thread(target=_sweep, args=(context, queues, stopping), daemon=True).start()
    stopping.set()
    _stop(consumers, _FINISH_SECONDS)
    tasks.hand_back(context)
    _stop(consumers, _TIDY_SECONDS)
    # A thread that is still inside native code would crash the interpreter's own shutdown.
    os._exit(0)


def _stop(consumers: list[Any], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for consumer in consumers:
        consumer.stop_flag.set()
    for consumer in consumers:
        consumer.shutdown_timeout = max(deadline - time.monotonic(), 0)
        consumer.stop(graceful=True)


def _sweep(context: Context, queues: dict[str, Queue], stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            _look_after(context)
            schedule(context)
            for name, queue in queues.items():
                queue.put(due(context, name))
        except Exception:
            log.exception("could not look for work, and will look again")
        stopping.wait(SWEEP_SECONDS)
