"""Run the stages that follow intake until nothing is left, and rebuild everything from the events."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from sqlalchemy import Connection

from app.context import Context
from app.duplicates import update as duplicate_update
from app.pipeline import cores, refresh, unfinished_imports, upgrade
from app.pipeline.rebuild import start_afresh
from app.store import dirty, repositories

_FOR_A_REQUEST = 100
_INDEXED_AT_ONCE = 200_000
"""Issues in all processes' indexes together, which is about 1.6 GB."""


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
    progress = (stages if waiting else unshown)("Reading threads", waiting)
    if (processes := cores.worth_using(context, waiting)) > 1:
        with context.store.read() as connection:
            batches = dirty.batches(connection, refresh.BATCH)
        cores.share(context, processes, refresh.refresh_or_set_aside, batches, progress)
    try:
        refresh.refresh_all(context, progress)
    except refresh.SetAside:
        _rank(context, unshown)
        raise
    _rank(context, stages)


def _rank(context: Context, stages: Stages) -> None:
    with context.store.read() as connection:
        waiting, largest = duplicate_update.waiting(connection), duplicate_update.largest_index(connection)
    progress = (stages if waiting else unshown)("Ranking duplicates", waiting)
    # Each process loads the index for itself.
    if (processes := min(cores.worth_using(context, waiting), _INDEXED_AT_ONCE // max(largest, 1))) > 1:
        work = partial(duplicate_update.rank, in_the_past=True)
        cores.share(context, processes, work, duplicate_update.batches(context), progress)
    duplicate_update.rank_all(context, progress)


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
