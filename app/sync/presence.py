"""Keep track of the threads that GitHub has stopped showing, and of their return.

A 410 for a deleted issue erases it, and a 301 closes it as moved. A 404 or 451 takes it out of the lists,
unless only an import or mail ever showed it. If issues are switched off or the whole repository is withheld,
its threads stay listed, and the open ones have the state `unknown`.
"""

from collections.abc import Collection, Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, select

from app import times
from app.context import Context
from app.events import Event, Snapshot, Trust, Vanished
from app.lifecycle.fold import absences
from app.pipeline import erasing, intake
from app.store import stored_settings
from app.store.database import chunks
from app.store.repositories import Repository
from app.store.tables.core import threads
from app.store.tables.decisions import summaries

AUDIT_WANTED = "audit-wanted"
"""A setting that has the next sync read all open issues, whether or not that is due."""


def want_audit(connection: Connection, repository_id: int) -> None:
    stored_settings.put(connection, AUDIT_WANTED, True, repository_id)


def lose(context: Context, repository: Repository, number: int, *, is_withheld: bool) -> None:
    """GitHub will not show this thread. If it once did and the thread `is_withheld`, we no longer do."""
    with context.store.read() as connection:
        stored = erasing.load_by_number(connection, repository, number)
    # An archive may be of an earlier repository of this name, and mail may name a number that never was.
    hides = is_withheld and any(isinstance(e, Snapshot) and e.trust == Trust.GITHUB for e in stored)
    if stored and not any(earlier.hides or not hides for earlier in absences(stored)):
        intake.take(context.store, [_vanished(context, repository, number, stored, hides=hides)])


def lose_open(context: Context, repository: Repository, *conditions: ColumnElement[bool]) -> None:
    """GitHub shows none of these threads. They stay listed, but nothing says that they are still open."""
    own = summaries.c.repository_id == repository.id, summaries.c.tracker == "", summaries.c.state == "open"
    with context.store.write() as connection:
        rows = connection.execute(select(summaries.c.thread_id, summaries.c.number).where(*own, *conditions))
        numbers = {row.thread_id: row.number for row in rows}
        want_audit(connection, repository.id)
    for chunk in chunks(numbers):
        with context.store.read() as connection:
            stored = erasing.load(connection, repository, chunk)
        lost = [i for i in chunk if not absences(stored[i])]
        intake.take(
            context.store, [_vanished(context, repository, numbers[i], stored[i], hides=False) for i in lost]
        )


def note_shown(context: Context, repository: Repository, numbers: Collection[int]) -> None:
    """GitHub has just shown these threads. Those that had gone are back."""
    own = threads.c.repository_id == repository.id, threads.c.tracker == "", threads.c.number.in_(numbers)
    with context.store.read() as connection:
        rows = connection.execute(select(threads.c.id, threads.c.number).where(*own, threads.c.has_tombstone))
        buried = {row.id: row.number for row in rows}
        stored = erasing.load(connection, repository, buried) if buried else {}
    back = (i for i in buried if absences(stored[i]))
    intake.take(
        context.store, [_vanished(context, repository, buried[i], stored[i], is_back=True) for i in back]
    )


def _vanished(
    context: Context,
    repository: Repository,
    number: int,
    stored: Sequence[Event],
    *,
    hides: bool = True,
    is_back: bool = False,
) -> Vanished:
    # It must follow what it corrects, even within one second or on a clock that is behind GitHub's.
    earlier = (
        e.at for e in stored if e.at and e.trust == Trust.GITHUB and isinstance(e, Snapshot | Vanished)
    )
    now, latest = context.now(), max(earlier, default="")
    return Vanished(
        repo=repository.as_repo,
        source="api",
        trust=Trust.GITHUB,
        origin="GitHub's API",
        number=number,
        at=now if now > latest else times.shifted(latest, timedelta(seconds=1)),
        hides=hides,
        is_back=is_back,
    )
