"""Run a replay and keep its report: at once for a command, or as a task."""

from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import select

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


def request(context: Context, repository_id: int, after: str | None = None) -> None:
    """Have a worker replay the repository. Asking again while it waits or runs changes nothing.

    Nor does asking once there is a newer report than the one made at `after`, which may be `never`.
    """
    with context.store.write() as connection:
        report = connection.scalar(select(replays.c.report).where(replays.c.repository_id == repository_id))
        if after and report and report["made_at"] != after:
            return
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
