"""Threads that have gone where the readers of their repository cannot be known to follow."""

from sqlalchemy import Connection

from app.lifecycle.history import History
from app.store import event_log
from app.store.repositories import Repository, RepositoryIndex


def is_out_of_sight(
    connection: Connection, repo_index: RepositoryIndex, repository: Repository, history: History
) -> bool:
    """Whether it has vanished, or moved to a repository that is not known to be public.

    So it is, too, once it has lost a comment at its new place or gone from there, as this copy would not.
    """
    if history.transferred_to is None:
        return history.vanished
    there = repo_index.repository_of(history.transferred_to, repository)
    namesakes = repo_index.ever_called(history.transferred_to.repo or "", repository.host)
    if there is None or any(each.private is not False for each in (there, *namesakes)):
        return True
    arrived = event_log.thread_by_number(connection, there.id, history.transferred_to.number)
    return bool(arrived and arrived.has_tombstone)
