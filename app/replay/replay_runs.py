"""Run a replay and keep its report: at once for a command, or as a task."""

from collections.abc import Callable
from contextlib import suppress

from app import tasks
from app.context import Context
from app.pipeline import refresh
from app.replay.simulation import Replay
from app.store import repositories
from app.store.database import put
from app.store.repositories import Repository
from app.store.tables.learning import replays
from app.tasks import Task

PROGRESS_STEPS = 1000


def request(context: Context, repository_id: int) -> None:
    """Have a worker replay the repository. Asking again while it waits or runs changes nothing."""
    with context.store.write() as connection:
        tasks.drop(connection, tasks.named("replay", repository_id), tasks.c.due_at.is_(None))
        tasks.add(connection, context.now(), "replay", repository_id, once=True)


def replay_now(context: Context, repository: Repository, advance: Callable[[int], None]) -> None:
    """Replay in this process. `advance` is told how many more of the `PROGRESS_STEPS` are done."""
    replay, told = Replay(context, repository), 0
    for share in replay.steps():
        advance(int(share * PROGRESS_STEPS) - told)
        told = int(share * PROGRESS_STEPS)
    report = replay.report()
    with context.store.write() as connection:
        if repositories.lock(connection, repository.id):
            put(connection, replays, repository_id=repository.id, report=report)
            tasks.drop(connection, tasks.named("replay", repository.id))


def run(context: Context, task: Task) -> None:
    """Read the threads that wait, then replay, and keep the share that is done in the task's state."""
    with suppress(refresh.SetAside):
        refresh.refresh_all(context)
    done = 0

    def advance(steps: int) -> None:
        nonlocal done
        done += steps
        if steps:
            with context.store.write() as connection:
                tasks.save(connection, task, progress=done / PROGRESS_STEPS)

    replay_now(context, tasks.repository_of(context, task), advance)
