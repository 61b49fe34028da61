"""The outbox: each thing that the bot did, will do, or would have done, with its reason."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, TypeAlias

from sqlalchemy import ColumnElement, Connection, select, update

from app import times
from app.auth import installations
from app.bot import brakes
from app.bot.rules import budget
from app.store import configs, repositories
from app.store.database import upsert
from app.store.tables.actions import actions

Kind: TypeAlias = Literal[
    "add-label", "remove-label", "comment", "remove-comment", "open-issue", "close-issue"
]
Cause: TypeAlias = Literal["activity", "person", "backlog", "undo"]
"""`activity` is the bot's own judgement on a live delivery or upload. The others are people's decisions."""
Status: TypeAlias = Literal["shadow", "pending", "done", "skipped", "failed", "undone"]
"""`shadow` is final: what was decided while writing was off is never sent."""

REVERSES: dict[Kind, Kind] = {
    "add-label": "remove-label",
    "remove-label": "add-label",
    "comment": "remove-comment",
    "open-issue": "close-issue",
}
SHADOW_MODE = "shadow mode"
"""The note of what the mode alone kept back. Stored notes are compared with it, so never reword it."""
_UNDOABLE = ("pending", "done", "failed")


@dataclass(frozen=True, slots=True, kw_only=True)
class Intent:
    """A write that is called for."""

    repository_id: int
    thread_id: int | None
    key: str
    """Within a repository, only the first intent with a key counts."""
    kind: Kind
    subject: str = ""
    """Our name of a label; a comment's sections; the test of an issue."""
    cause: Cause
    actor: str | None = None
    reason: str
    batch: str | None = None
    """The labelling of the backlog that this is part of, or undoes."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Action(Intent):
    """An intent, and what became of it."""

    id: int
    status: Status
    note: str | None
    """Why it was not sent, or not yet."""
    result: dict[str, Any] | None
    attempts: int
    """How often a worker has taken it. Only the worker with the latest number may send it."""
    failures: int
    uncertain: bool
    """A request has gone out, so the write may have happened whatever the status says."""
    created_at: times.Time
    due_at: times.Time | None
    finished_at: times.Time | None
    undone_by: str | None


def of_row(row: Any) -> Action:
    return Action(**{field.name: getattr(row, field.name) for field in fields(Action)})


def add(connection: Connection, intent: Intent, now: times.Time, withheld: str | None = None) -> int | None:
    """Queue a write, or only log it if there is a reason why it is `withheld`. None if its key is taken."""
    if not repositories.lock(connection, intent.repository_id):
        return None
    state = {"status": "shadow" if withheld else "pending", "note": withheld, "created_at": now}
    statement = upsert(connection, actions).values(**asdict(intent), **state).on_conflict_do_nothing()
    added: int | None = connection.scalar(statement.returning(actions.c.id))
    if added and not withheld and intent.cause == "activity":
        since = times.shifted(now, -budget.STORM_WINDOW)
        limit = configs.load(connection, intent.repository_id).limits.storm
        brakes.pull_in_storm(connection, intent.repository_id, since, limit, now)
    return added


def add_done(
    connection: Connection, intent: Intent, since: times.Time, at: times.Time, result: dict[str, Any]
) -> bool:
    """Log a write that GitHub shows, and that this store did not make. False if its key is taken."""
    state = {"status": "done", "created_at": since, "finished_at": at, "result": result, "uncertain": True}
    statement = upsert(connection, actions).values(**asdict(intent), **state).on_conflict_do_nothing()
    return connection.scalar(statement.returning(actions.c.id)) is not None


def find(connection: Connection, *conditions: ColumnElement[bool]) -> list[Action]:
    """The actions that meet `conditions`, oldest first."""
    return list(map(of_row, connection.execute(select(actions).where(*conditions).order_by(actions.c.id))))


def get(connection: Connection, repository_id: int, action_id: int) -> Action | None:
    return next(
        iter(find(connection, actions.c.id == action_id, actions.c.repository_id == repository_id)), None
    )


def on_thread(connection: Connection, thread_id: int, *kinds: Kind) -> list[Action]:
    return find(connection, actions.c.thread_id == thread_id, actions.c.kind.in_(kinds))


def has_deleted(action: Action) -> bool:
    """Whether it ended in the deletion of the bot's comment."""
    return bool((action.result or {}).get("deleted"))


def is_withheld(action: Action) -> bool:
    """Whether it was only logged although the repository was live."""
    return action.status == "shadow" and action.note != SHADOW_MODE


def can_be_undone(action: Action) -> bool:
    return action.cause != "undo" and action.status in _UNDOABLE and not has_deleted(action)


def can_be_retried(action: Action) -> bool:
    """It failed, or it is a decision from live mode that the App could not write just then."""
    was_hindered = action.status == "shadow" and action.note in installations.HINDRANCES
    return action.status == "failed" or (was_hindered and action.cause == "person")


def reversed_by(reversal: Action) -> int:
    """The id of the action that `reversal` undoes. Its key holds that."""
    return int(reversal.key.split()[1])


def reversals(connection: Connection, repository_id: int, action_ids: Collection[int]) -> list[Action]:
    """Every try at undoing these actions, oldest first."""
    if not action_ids:
        return []
    later = (
        actions.c.repository_id == repository_id,
        actions.c.id > min(action_ids),
        actions.c.cause == "undo",
    )
    return [each for each in find(connection, *later) if reversed_by(each) in action_ids]


def being_undone(connection: Connection, repository_id: int) -> dict[int, Action]:
    """The reversals that wait, by the id of the action that each undoes."""
    waiting = (
        actions.c.repository_id == repository_id,
        actions.c.status == "pending",
        actions.c.cause == "undo",
    )
    return {reversed_by(each): each for each in find(connection, *waiting)}


def mark_undone(connection: Connection, action: Action, actor: str) -> bool:
    """Stop `action` if it still waits. Returns whether it may have reached GitHub, and so needs reversing."""
    undoing = (
        update(actions)
        .where(actions.c.id == action.id, actions.c.status.in_(_UNDOABLE))
        .values(status="undone", undone_by=actor, due_at=None, note=None)
    )
    return bool(connection.scalar(undoing.returning(actions.c.uncertain)))


def retry(connection: Connection, repository_id: int, action_id: int) -> bool:
    """Queue an action again, if it can be. It is checked like any other before it is sent."""
    repositories.lock(connection, repository_id)
    action = get(connection, repository_id, action_id)
    if not (action and can_be_retried(action)):
        return False
    if action.cause == "undo" and (original := get(connection, repository_id, reversed_by(action))):
        mark_undone(connection, original, action.actor or "")
    queue_again(connection, action)
    return True


def queue_again(connection: Connection, action: Action, **changes: str) -> None:
    fresh = {"status": "pending", "note": None, "failures": 0, "due_at": None, "finished_at": None}
    connection.execute(update(actions).where(actions.c.id == action.id).values(fresh | changes))
