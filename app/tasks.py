"""Background work that is owed: rows of one table, which any process may claim, run and settle.

A feature calls `add` in the transaction that causes the work, and offers a `Work` function. `worker.kinds`
maps each kind to its function.
"""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, TypeAlias

from sqlalchemy import ColumnElement, Connection, case, delete, func, select, update
from sqlalchemy.exc import SQLAlchemyError

from app import times
from app.context import Context
from app.store.database import upsert
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.operations import tasks

LEASE = timedelta(minutes=1)
"""How long the task of a dead worker waits for another. A living one renews it."""
AT_ONCE = timedelta()
PATIENCE = timedelta(minutes=5)
"""A lane without a heartbeat for so long counts as down."""
_POLL_SECONDS = 0.5

c = tasks.c
log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Task:
    """One row. `store.tables.operations` explains the columns."""

    id: int
    repository_id: int | None
    thread_id: int | None
    kind: str
    key: str
    state: dict[str, Any]
    due_at: times.Time | None
    lease: str | None
    leased_until: times.Time | None
    is_begun: bool
    is_asked_again: bool
    attempts: int
    is_set_aside: bool
    error: str | None
    ran_at: times.Time | None


Work: TypeAlias = Callable[[Context, Task], timedelta | None]
"""Does a task, or a part: it then returns the pause before the next. Its changes to `state` are saved."""


@dataclass(frozen=True)
class Policy:
    """When a kind of task is run again. The pause after a failure doubles each time."""

    tries: int = 8
    first_pause: timedelta = timedelta(seconds=30)
    longest_pause: timedelta = timedelta(hours=1)
    every: timedelta | None = None
    """It runs once in each such period, even after it was set aside."""


USUAL = Policy()


class Failed(Exception):
    """A try failed, for a reason that is fit to show. If it is `final`, another would be of no use."""

    def __init__(self, reason: str, *, final: bool = False) -> None:
        super().__init__(reason)
        self.final = final


class Postponed(Exception):
    """The task must wait, as for a rate limit. That is not counted as a try."""

    def __init__(self, until: datetime, reason: str | None = None) -> None:
        super().__init__(reason)
        self.until, self.reason = until, reason


class _Lost(Exception):
    """The lease has passed to another worker, or the task is gone."""


def named(kind: str, repository_id: int | None = None, key: object = "") -> ColumnElement[bool]:
    return (c.kind == kind) & (c.repository_id == repository_id) & (c.key == str(key))


def add(
    connection: Connection,
    due: times.Time,
    kind: str,
    repository_id: int | None = None,
    key: object = "",
    *,
    once: bool = False,
    thread_id: int | None = None,
    **state: Any,
) -> None:
    """Have a task run; with `once`, only if it is new.

    One that exists keeps its state and any pause, and stays set aside until it ends well. One that has begun
    runs again when it has ended.
    """
    row = {"kind": kind, "repository_id": repository_id, "key": str(key), "thread_id": thread_id}
    adding = upsert(connection, tasks).values(**row, state=state, due_at=due).on_conflict_do_nothing()
    if connection.scalar(adding.returning(c.id)) is None and not once:
        again = {"due_at": func.coalesce(c.due_at, due), "is_asked_again": c.is_begun}
        connection.execute(update(tasks).where(named(kind, repository_id, key)).values(again))


def find(connection: Connection, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Task]:
    """The newest first."""
    query = select(tasks).where(*conditions).order_by(c.id.desc()).limit(limit)
    return [Task(**row) for row in connection.execute(query).mappings()]


def count(connection: Connection, *conditions: ColumnElement[bool]) -> int:
    return connection.scalar(select(func.count()).select_from(tasks).where(*conditions)) or 0


def drop(connection: Connection, *conditions: ColumnElement[bool]) -> None:
    connection.execute(delete(tasks).where(*conditions))


def retry(connection: Connection, now: times.Time, *conditions: ColumnElement[bool]) -> int:
    """Make the tasks that are paused or set aside due now, with all their tries. Returns how many."""
    waiting = update(tasks).where(c.is_set_aside | (c.due_at > now), *conditions)
    return connection.execute(waiting.values(due_at=now, attempts=0, is_set_aside=False)).rowcount


def put_off(context: Context, until: datetime, *conditions: ColumnElement[bool]) -> None:
    """Have the tasks that are due sooner wait `until` then."""
    due_at = times.from_datetime(until)
    with context.store.write() as connection:
        connection.execute(update(tasks).where(c.due_at < due_at, *conditions).values(due_at=due_at))


def worker_seen(connection: Connection, heartbeat: str = "heartbeat") -> times.Time | None:
    """When the lane that has been silent longest last ran its heartbeat. None if no worker has ever run."""
    beats = find(connection, c.kind.startswith(heartbeat))
    return min((beat.ran_at or beat.due_at or "" for beat in beats), default=None)


def silent_since(connection: Connection, now: times.Time, heartbeat: str = "heartbeat") -> times.Time | None:
    """The last heartbeat of a lane that has stopped, if one has."""
    seen = worker_seen(connection, heartbeat)
    return seen if seen and seen <= times.shifted(now, -PATIENCE) else None


def is_running(connection: Connection, now: times.Time, heartbeat: str = "heartbeat") -> bool:
    return bool(worker_seen(connection, heartbeat)) and not silent_since(connection, now, heartbeat)


def _is_free(now: times.Time) -> ColumnElement[bool]:
    return (c.due_at <= now) & (c.leased_until.is_(None) | (c.leased_until <= now))


def due(
    context: Context,
    kinds: Sequence[str],
    *conditions: ColumnElement[bool],
    first: Sequence[ColumnElement[Any]] = (),
) -> list[tuple[str, int]]:
    """The kind and id of the next few that could be claimed: by `first`, then by `kinds`, then by age."""
    urgency = case({kind: place for place, kind in enumerate(kinds)}, value=c.kind)
    query = select(c.kind, c.id).where(c.kind.in_(kinds), _is_free(context.now()), *conditions)
    with context.store.read() as connection:
        return [
            (kind, i)
            for kind, i in connection.execute(query.order_by(*first, urgency, c.due_at, c.id).limit(20))
        ]


def claim(context: Context, task_id: int, *conditions: ColumnElement[bool]) -> Task | None:
    """Take a task's lease. The try counts from now, so one that kills its worker is set aside in the end."""
    claiming = update(tasks).where(c.id == task_id, _is_free(context.now()), *conditions)
    taken = {"lease": uuid.uuid4().hex, "attempts": c.attempts + 1, "is_begun": True, **_renewed(context)}
    with context.store.write() as connection:
        row = connection.execute(claiming.values(taken).returning(tasks)).mappings().first()
    return Task(**row) if row else None


def _renewed(context: Context) -> dict[str, Any]:
    return {"leased_until": times.from_datetime(context.clock() + LEASE)}


def save(connection: Connection, task: Task, **state: Any) -> bool:
    """Add to the task's state, with a result. If it is no longer this worker's, the transaction is undone.

    Returns whether the task has been asked for again since it began.
    """
    saving = update(tasks).where(c.lease == task.lease, c.id == task.id).values(state=task.state | state)
    if (is_asked_again := connection.scalar(saving.returning(c.is_asked_again))) is None:
        raise _Lost
    return bool(is_asked_again)


def repository_of(context: Context, task: Task) -> Repository:
    with context.store.read() as connection:
        if found := RepositoryIndex(connection).by_id.get(task.repository_id or 0):
            return found
    raise _Lost


@contextmanager
def renewing(context: Context, lease: timedelta, renew: Callable[[Connection], object]) -> Iterator[None]:
    """Call `renew` often enough to keep a lease for as long as the block runs."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(lease.total_seconds() / 4):
            with suppress(SQLAlchemyError), context.store.write() as connection:
                renew(connection)

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def run(context: Context, named_by: tuple[str, int], work: Work, policy: Policy = USUAL) -> bool:
    """Claim a task, do it and settle it. False if it is not due, or another worker has it."""
    # SQLite may have given the id of a deleted task to one of another kind.
    if (task := claim(context, named_by[1], c.kind == named_by[0])) is None:
        return False
    mine, in_hand = update(tasks).where(c.lease == task.lease, c.id == task.id), context.shared(_in_hand)
    in_hand.add(task.lease)
    state_before = deepcopy(task.state)
    try:
        with renewing(context, LEASE, lambda connection: connection.execute(mine.values(_renewed(context)))):
            outcome = _try(context, task, work, policy)
    except KeyboardInterrupt:
        hand_back(context)
        raise
    finally:
        in_hand.discard(task.lease)
    settled = {"lease": None, "leased_until": None, "ran_at": context.now()}
    outcome |= {"state": task.state} if task.state != state_before else {}
    with context.store.write() as connection:
        connection.execute(mine.values(settled | outcome))
    return True


def work_off(
    context: Context,
    repository_id: int,
    kinds: Sequence[str],
    work: Work,
    progress: Callable[[int], None],
    *,
    wait: bool,
) -> None:
    """Run a repository's tasks here and now, until none is left or, unless told to `wait`, all are paused."""
    own = c.repository_id == repository_id
    while True:
        if any(run(context, each, work) for each in due(context, kinds, own)):
            progress(1)
            continue
        with context.store.read() as connection:
            first_due = connection.scalar(select(func.min(c.due_at)).where(c.kind.in_(kinds), own))
        # One that is due and could not be had is in a worker's hands.
        if first_due is None or (first_due > context.now() and not wait):
            return
        time.sleep(_POLL_SECONDS)


def _in_hand(_: Context) -> set[str | None]:
    return set()


def hand_back(context: Context) -> None:
    """Give up the leases of this process, which is about to end. Their tries do not count."""
    if leases := list(context.shared(_in_hand)):
        with context.store.write() as connection:
            free = {"lease": None, "leased_until": None, "attempts": c.attempts - 1}
            connection.execute(update(tasks).where(c.lease.in_(leases)).values(free))


def _try(context: Context, task: Task, work: Work, policy: Policy) -> dict[str, Any]:
    """The columns that follow from one try."""
    try:
        if task.attempts > policy.tries:
            raise Failed("a worker died each time that it took this on")
        pause = work(context, task)
    except _Lost:
        return {}
    except Postponed as wait:
        return {
            "due_at": times.from_datetime(wait.until),
            "error": wait.reason,
            "attempts": task.attempts - 1,
        }
    except Exception as error:
        is_expected = isinstance(error, Failed)
        # Another error's text may quote what was being read.
        reason = str(error) if is_expected else f"an unexpected {type(error).__name__}; the log has more"
        log.warning("task %s (%s) failed: %s", task.id, task.kind, reason, exc_info=not is_expected)
        is_final = isinstance(error, Failed) and error.final
        if is_final or task.attempts >= policy.tries:
            return _ended(context, policy) | {"error": reason, "is_set_aside": not is_final}
        pause = min(policy.first_pause * 2 ** (task.attempts - 1), policy.every or policy.longest_pause)
        return {"due_at": times.from_datetime(context.clock() + pause), "error": reason}
    if pause is None:
        return _ended(context, policy) | {"is_set_aside": False}
    return {"due_at": times.from_datetime(context.clock() + pause), "error": None, "attempts": 0}


def _ended(context: Context, policy: Policy) -> dict[str, Any]:
    later = None
    if policy.every:
        now, period = context.clock().timestamp(), policy.every.total_seconds()
        later = times.from_datetime(datetime.fromtimestamp(now - now % period + period, UTC))
    due_at = case((c.is_asked_again, context.now()), else_=later)
    return {"due_at": due_at, "error": None, "attempts": 0, "is_begun": False, "is_asked_again": False}
