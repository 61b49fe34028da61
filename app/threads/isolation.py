"""Keep one thread that always fails from blocking the batch that it is in."""

import logging
from collections.abc import Callable, Collection

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from app import tasks
from app.context import Context
from app.store import repositories
from app.store.database import chunks

log = logging.getLogger(__name__)


def run(
    context: Context,
    retry_kind: str,
    repository_id: int,
    thread_ids: Collection[int],
    work: Callable[[Collection[int]], int],
    unmark: Callable[[Connection, int], object],
) -> int:
    """Do `work`, and return its count. A thread that makes it fail is found by halving.

    That thread's mark is exchanged for a task, which is tried again with pauses and set aside in the end.
    """
    try:
        return work(thread_ids)
    except OperationalError:
        raise
    except Exception:
        if len(thread_ids) == 1:
            log.exception("the thread with id %s failed, and is left to a %s task", *thread_ids, retry_kind)
        elif not thread_ids:
            raise
    if len(thread_ids) > 1:
        halves = chunks(thread_ids, (len(thread_ids) + 1) // 2)
        return sum(run(context, retry_kind, repository_id, half, work, unmark) for half in halves)
    [thread_id] = thread_ids
    with context.store.write() as connection:
        if repositories.lock(connection, repository_id):
            unmark(connection, thread_id)
            tasks.add(
                connection,
                context.now(),
                retry_kind,
                repository_id,
                thread_id,
                once=True,
                thread_id=thread_id,
            )
    return 1
