"""Run the stages that follow intake until nothing is left, and rebuild everything from the events."""

from collections.abc import Callable
from typing import TypeAlias

from sqlalchemy import Connection

from app.context import Context
from app.duplicates import update as duplicate_update
from app.pipeline import refresh, unfinished_imports, upgrade
from app.pipeline.rebuild import start_afresh
from app.store import dirty, repositories

_FOR_A_REQUEST = 100


Stages: TypeAlias = Callable[[str, int | None], Callable[[int], None]]
"""Shows progress: given a stage's name and number of steps, it returns the function that advances it."""


def unshown(name: str, total: int | None) -> Callable[[int], None]:
    """`Stages` for work that no one watches."""
    return lambda _: None


def catch_up(context: Context, stages: Stages = unshown) -> None:
    """Bring every projection up to date. Vectors aside: a worker adds those."""
    upgrade.notice(context)
    with context.store.read() as connection:
        waiting = dirty.count(connection)
    try:
        refresh.refresh_all(context, (stages if waiting else unshown)("Reading threads", waiting))
    except refresh.SetAside:
        duplicate_update.rank_all(context)
        raise
    with context.store.read() as connection:
        waiting = duplicate_update.waiting(connection)
    duplicate_update.rank_all(context, (stages if waiting else unshown)("Ranking duplicates", waiting))


def rebuild(context: Context, stages: Stages = unshown) -> None:
    """Recompute every projection. Each thread's rows are replaced in turn, so the store stays usable."""
    for repository in context.repositories():
        with context.store.write() as connection:
            if repositories.lock(connection, repository.id):
                start_afresh(connection, repository)
    catch_up(context, stages)
    with context.store.write() as connection:
        unfinished_imports.clear(connection)


def is_far_behind(connection: Connection, repository_id: int) -> bool:
    """Whether many threads wait to be read again, as after an upgrade."""
    return dirty.count(connection, repository_id) > _FOR_A_REQUEST


def before_answering(context: Context, repository_id: int) -> bool:
    """Refresh the few threads that a request must not answer without. Returns whether the answer is whole.

    Those are the threads that were never read, and the ones that may have to leave the lists.
    """
    with context.store.read() as connection:
        unread = dirty.unread(connection, repository_id, _FOR_A_REQUEST + 1)
        buried = dirty.with_tombstones(connection, repository_id, _FOR_A_REQUEST)
        is_partial = unfinished_imports.affects(connection, repository_id)
    is_whole = len(unread) <= _FOR_A_REQUEST
    if urgent := {*buried, *(unread if is_whole else ())}:
        refresh.refresh_or_set_aside(context, repository_id, urgent)
    return is_whole and not is_partial
