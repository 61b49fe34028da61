"""Threads that have gone where the readers of their repository cannot be known to follow."""

from sqlalchemy import Connection

from app.lifecycle.history import History
from app.store import event_log
from app.store.repositories import Directory, Repository


def is_out_of_sight(connection: Connection, directory: Directory, home: Repository, history: History) -> bool:
    """Whether it has vanished, or moved to a repository that is not known to be public.

    So it is, too, once it has lost a comment at its new place or gone from there, as this copy would not.
    """
    if history.transferred_to is None:
        return history.vanished
    there = directory.home_of(history.transferred_to, home)
    namesakes = directory.ever_called(history.transferred_to.repo or "", home.host)
    if there is None or any(each.private is not False for each in (there, *namesakes)):
        return True
    arrived = event_log.thread_by_number(connection, there.id, history.transferred_to.number)
    return bool(arrived and arrived.has_tombstone)
