"""Run a replay and keep its report: at once for a command, or piece by piece in a worker."""

import logging
from collections.abc import Callable, Iterator

from app.context import Context
from app.pipeline import precedence
from app.replay import replays
from app.replay.simulation import Replay
from app.store import repositories
from app.store.repositories import Repository, RepositoryIndex

PROGRESS_STEPS = 1000

log = logging.getLogger(__name__)


def request(context: Context, repository_id: int) -> None:
    """Have a worker replay the repository. `views.replay.latest` shows the progress, and then the report."""
    with context.store.write() as connection:
        replays.request(connection, repository_id, context.now())


def replay_now(context: Context, repository: Repository, advance: Callable[[int], None]) -> None:
    """Replay in this process. `advance` is told each further number of the `PROGRESS_STEPS`."""
    replay, told = Replay(context, repository), 0
    for share in replay.steps():
        advance(int(share * PROGRESS_STEPS) - told)
        told = int(share * PROGRESS_STEPS)
    _keep(context, repository, replay)


def replay_some(context: Context) -> int:
    """Take the next step of this worker's replay, or begin one that is due. Returns 0 if there is none."""
    running = context.shared(_running)
    if not running and (repository := _claim(context)):
        running.append(_in_steps(context, repository))
    if not running:
        return 0
    steps = running.pop()
    if next(steps, False):
        running.append(steps)
    return 1


def _running(_: Context) -> list[Iterator[bool]]:
    """The replay that this process has in hand. If it dies, the lease ends and another starts afresh."""
    return []


def _claim(context: Context) -> Repository | None:
    with context.store.read() as connection:
        repository_id = replays.due(connection, context.clock())
    if repository_id is None:
        return None
    with context.store.write() as connection:
        is_ours = replays.claim(connection, repository_id, context.clock())
        return RepositoryIndex(connection).by_id[repository_id] if is_ours else None


def _in_steps(context: Context, repository: Repository) -> Iterator[bool]:
    try:
        replay = Replay(context, repository)
        for share in replay.steps():
            with context.store.write() as connection:
                if not replays.renew(connection, repository.id, share, context.clock()):
                    return
            yield True
            precedence.give_way(context)
        _keep(context, repository, replay)
    except Exception as error:
        log.exception("the replay of %s failed", repository.name)
        with context.store.write() as connection:
            if repositories.lock(connection, repository.id):
                problem = f"the replay failed ({type(error).__name__}); the worker's log says why"
                replays.finish(connection, repository.id, error=problem)


def _keep(context: Context, repository: Repository, replay: Replay) -> None:
    report = replay.report()
    with context.store.write() as connection:
        if repositories.lock(connection, repository.id):
            replays.finish(connection, repository.id, report=report)
