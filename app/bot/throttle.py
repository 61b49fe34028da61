"""Hand out the outbox's actions to workers: one at a time for each account on GitHub, within the budget.

Nothing here waits. An action that cannot go yet stays in the table, and a later sweep finds it.
"""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, delete, exists, insert, select, update

from app import tasks, times
from app.bot import brakes, outbox
from app.bot.outbox import Action, Status
from app.bot.rules import budget
from app.store import configs
from app.store.database import advisory_lock, put
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.actions import actions, spent_writes, write_gates

LEASE = timedelta(minutes=2)
"""Well over a request's time-out, so that a write is never in flight when another worker takes over."""

# People's own decisions go first, then the bot's, and the backlog last.
_TURN = case((actions.c.batch.is_not(None), 2), (actions.c.cause == "activity", 1), else_=0)


def account_of(repository: Repository) -> str:
    """An App is installed, and so limited, by account."""
    return f"{repository.host}/{repository.name.partition('/')[0].lower()}"


def spent(connection: Connection, repository: Repository, now: datetime) -> tuple[list[float], list[float]]:
    """The times of the last hour's writes: the account's, and the repository's."""
    rows = connection.execute(
        select(spent_writes.c.at, spent_writes.c.repository_id).where(
            spent_writes.c.account == account_of(repository),
            spent_writes.c.at > now.timestamp() - budget.HOUR,
        )
    ).all()
    return [at for at, _ in rows], [at for at, repository_id in rows if repository_id == repository.id]


def why_waiting(connection: Connection, repository: Repository, now: datetime) -> str | None:
    """The limit that holds back all of a repository's writes for more than a moment, if any."""
    gate = select(write_gates.c.closed_until).filter_by(account=account_of(repository), action_id=None)
    if (connection.scalar(gate) or 0) > now.timestamp() + 2 * budget.PAUSE:
        return "it is waiting for GitHub's rate limit to end"
    by_account, own = spent(connection, repository, now)
    if len(own) >= configs.load(connection, repository.id).limits.writes_per_hour:
        return "it has made all the writes that it may make in an hour"
    if len(by_account) >= budget.ACCOUNT_PER_HOUR:
        return "it has made all the writes that one account's repositories may make in an hour"
    return None


def next_due(connection: Connection, now: datetime) -> tuple[Action, Repository] | None:
    """The action that could be sent now. It takes no lock, so a worker can ask often."""
    is_due = actions.c.due_at.is_(None) | (actions.c.due_at <= times.from_datetime(now))
    due = actions.c.status == "pending", is_due
    waiting = connection.scalars(select(actions.c.repository_id).where(*due).distinct()).all()
    known = RepositoryIndex(connection).by_id if waiting else {}
    candidates: list[Any] = []
    for repository in (known[i] for i in waiting if i in known):
        if (allowed := _allowed(connection, repository, now)) is not None:
            query = select(actions, _TURN.label("turn")).where(actions.c.repository_id == repository.id)
            candidates += connection.execute(
                query.where(*due, *allowed).order_by(_TURN, actions.c.id).limit(1)
            )
    first = min(candidates, key=lambda row: (row.turn, row.id), default=None)
    return (outbox.of_row(first), known[first.repository_id]) if first else None


def _allowed(
    connection: Connection, repository: Repository, now: datetime
) -> list[ColumnElement[bool]] | None:
    """Which of a repository's actions may go now; None if none may."""
    moment = now.timestamp()
    gate = select(write_gates.c.closed_until).where(write_gates.c.account == account_of(repository))
    if (connection.scalar(gate) or 0) > moment:
        return None
    # The file that is about to be read may switch the bot off.
    if tasks.count(
        connection, tasks.named("config", repository.id), tasks.c.due_at.is_not(None), ~tasks.c.is_set_aside
    ):
        return None
    by_account, own = spent(connection, repository, now)
    per_hour = configs.load(connection, repository.id).limits.writes_per_hour
    if not budget.account_has_room(by_account, moment):
        return None
    if not budget.repository_has_room(own, moment, per_hour, in_bulk=False):
        return None
    # A command that waits may reverse the one before it.
    commands = (
        tasks.c.kind == "command",
        tasks.c.thread_id == actions.c.thread_id,
        tasks.c.due_at.is_not(None),
    )
    conditions: list[ColumnElement[bool]] = [~exists().where(*commands)]
    if not budget.repository_has_room(own, moment, per_hour, in_bulk=True):
        conditions.append(actions.c.batch.is_(None))
    if brakes.get(connection, repository.id):
        conditions.append(actions.c.cause.not_in(brakes.HOLDS))
    return conditions


def claim(connection: Connection, now: datetime) -> tuple[Action, Repository] | None:
    """Lease the next action, and its account's gate. It counts as a failure until it ends otherwise."""
    advisory_lock(connection, "outbox")
    if (found := next_due(connection, now)) is None:
        return None
    action, repository = found
    leasing = (
        update(actions)
        .where(actions.c.id == action.id, actions.c.status == "pending")
        .values(attempts=action.attempts + 1, failures=action.failures + 1, due_at=_lease_end(now))
    )
    if (row := connection.execute(leasing.returning(actions)).first()) is None:
        return None
    until = (now + LEASE).timestamp()
    put(connection, write_gates, account=account_of(repository), closed_until=until, action_id=action.id)
    return outbox.of_row(row), repository


def spend(connection: Connection, action: Action, repository: Repository, now: datetime) -> bool:
    """Book one write request, just before it is made. False if the action is no longer this worker's."""
    advisory_lock(connection, "outbox")
    held = write_gates.c.action_id == action.id
    mine = update(actions).where(*_still_mine(action), select(write_gates).where(held).exists())
    if not connection.execute(mine.values(uncertain=True, due_at=_lease_end(now))).rowcount:
        return False
    connection.execute(update(write_gates).where(held).values(closed_until=(now + LEASE).timestamp()))
    connection.execute(delete(spent_writes).where(spent_writes.c.at < now.timestamp() - budget.HOUR))
    book(connection, repository, now)
    return True


def book(connection: Connection, repository: Repository, at: datetime) -> None:
    """Count a write against the budget."""
    booked = {"repository_id": repository.id, "account": account_of(repository), "at": at.timestamp()}
    connection.execute(insert(spent_writes).values(booked))


def finish(
    connection: Connection,
    action: Action,
    now: datetime,
    status: Status,
    note: str | None = None,
    result: dict[str, Any] | None = None,
) -> None:
    """End an action."""
    ended = {"status": status, "note": note, "due_at": None, "finished_at": times.from_datetime(now)}
    _let_go(connection, action, ended, now + timedelta(seconds=budget.PAUSE))
    if result is not None:
        # Even if it was undone in flight: reversing it needs to know what it made.
        connection.execute(update(actions).where(actions.c.id == action.id).values(result=result))


def fail(connection: Connection, action: Action, now: datetime, note: str) -> None:
    """Try again after a pause that grows, or give up."""
    if action.failures >= budget.MAX_FAILURES:
        finish(connection, action, now, "failed", note)
        return
    later = {"note": note, "due_at": times.from_datetime(now + budget.backoff(action.failures))}
    _let_go(connection, action, later, now + timedelta(seconds=budget.PAUSE))


def postpone(connection: Connection, action: Action, until: datetime, note: str) -> None:
    """After a rate limit, which is no fault of the action's: the whole account waits `until`."""
    later = {"note": note, "due_at": times.from_datetime(until), "failures": action.failures - 1}
    _let_go(connection, action, later, until)


def _lease_end(now: datetime) -> times.Time:
    return times.from_datetime(now + LEASE)


def _still_mine(action: Action) -> list[ColumnElement[bool]]:
    return [actions.c.id == action.id, actions.c.attempts == action.attempts, actions.c.status == "pending"]


def _let_go(connection: Connection, action: Action, values: dict[str, Any], gate_opens: datetime) -> None:
    advisory_lock(connection, "outbox")
    connection.execute(update(actions).where(*_still_mine(action)).values(values))
    is_latest = exists().where(actions.c.id == action.id, actions.c.attempts == action.attempts)
    connection.execute(
        update(write_gates)
        .where(write_gates.c.action_id == action.id, is_latest)
        .values(closed_until=gate_opens.timestamp(), action_id=None)
    )
