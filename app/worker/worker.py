"""The worker: Huey's tasks, the sweep that finds dropped work, and what runs on a schedule.

Huey only wakes a worker early. Every piece of work is also a row in the store, so a lost task costs
a few seconds and nothing else.
"""

import logging
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial

from app.context import Context
from app.discovery import modules_of
from app.store import leases, queue
from app.worker.kinds import Periodic, Step

SWEEP_SECONDS = 1.0

log = logging.getLogger(__name__)


@cache
def schedule() -> list[Periodic]:
    """Every periodic job."""
    return [job for module in modules_of("app.worker") for job in getattr(module, "SCHEDULE", ())]


@cache
def backlog() -> list[Step]:
    """Every kind of work that waits in the store, the most urgent first."""
    steps = [step for module in modules_of("app.worker") for step in getattr(module, "BACKLOG", ())]
    return sorted(steps, key=lambda step: step.urgency)


class Jobs:
    """The queue of one store. The server uses it to wake workers, and a worker to run."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._huey = queue.open_queue(context.store.url)
        self._process = self._huey.task(name="process_deliveries")(self._process_deliveries)

    def wake(self, delivery_ids: Sequence[int]) -> None:
        """Ask a worker to process these deliveries."""
        self._process(list(delivery_ids))

    def _process_deliveries(self, ids: list[int]) -> None:
        from app.deliveries import processing
        from app.pipeline import refresh

        while processing.process(self._context, ids):
            pass
        # The neighbours of those threads, such as an issue whose fix was just merged.
        refresh.refresh_some(self._context, limit=100)

    def work(self) -> None:
        """Run until SIGINT or SIGTERM, then finish the task in hand."""
        stopping = threading.Event()
        loops = [
            threading.Thread(target=self._repeat, args=(step, stopping), daemon=True)
            for step in (sweep, partial(sweep, remote=True), run_due)
        ]
        consumer = self._huey.create_consumer(
            periodic=False, initial_delay=0.02, max_delay=0.1, graceful_signal="TERM"
        )
        for loop in loops:
            loop.start()
        try:
            consumer.run()
        finally:
            stopping.set()
            for loop in loops:
                loop.join(timeout=5)

    def _repeat(self, step: Callable[[Context], int], stopping: threading.Event) -> None:
        while not stopping.is_set():
            try:
                busy = step(self._context)
            except Exception:
                log.exception("background work failed, and will be tried again")
                busy = 0
            if not busy:
                stopping.wait(SWEEP_SECONDS)


def sweep(context: Context, *, remote: bool = False) -> int:
    """Do one piece of the most urgent waiting work. Returns its size, or 0 if there is none."""
    for step in backlog():
        try:
            if step.remote == remote and (done := step.run(context)):
                return done
        except Exception:
            # One stage that keeps failing must not hold up the others.
            log.exception("background work failed, and will be tried again")
    return 0


def run_due(context: Context) -> int:
    """Run the periodic jobs that are due and that no other worker has. Returns how many ran."""
    ran = 0
    for job in schedule():
        now = context.clock()
        period = f"{int(now.timestamp() // job.every.total_seconds()):012d}"
        with context.store.read() as connection:
            if not leases.is_due(connection, job.name, period, now):
                continue
        with context.store.write() as connection:
            if not leases.claim(connection, job.name, period, now, job.lease):
                continue
        try:
            job.run(context)
        except Exception:
            log.exception("the job %s failed, and will run again when its lease ends", job.name)
            continue
        with context.store.write() as connection:
            leases.finish(connection, job.name, period)
        ran += 1
    return ran
