"""The outbox as people read it: what became of each action, and what can still be done about it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal, TypeAlias, TypedDict, get_args

from sqlalchemy import ColumnElement, Connection, func, select

from app.bot import brakes, outbox, undo
from app.bot.outbox import Action
from app.names import web_url
from app.store import configs
from app.store.repositories import Repository
from app.store.tables.actions import actions
from app.store.tables.core import threads
from app.store.tables.decisions import summaries
from app.threads import corrections
from app.times import Time

STATUSES = get_args(outbox.Status)
State: TypeAlias = outbox.Status | Literal["withheld", "undoing", "not-undone"]
"""A status as people are told it. An action is `undone` only once GitHub has been changed."""

_DEEDS = {
    "add-label": ("add", "added", "the label {}"),
    "remove-label": ("remove", "removed", "the label {}"),
    "comment": ("write", "written", "its comment"),
    "remove-comment": ("delete", "deleted", "its comment"),
    "open-issue": ("open", "opened", "an issue for {}"),
    "close-issue": ("close", "closed", "its issue for {}"),
}
_TENSES = {
    "shadow": "would have {done}",
    "pending": "waiting to {do}",
    "done": "{did}",
    "skipped": "did not {do}",
    "failed": "could not {do}",
    "undone": "undone: {do}",
    "withheld": "would have {done}",
    "undoing": "to be undone: {do}",
    "not-undone": "{did}",
}


class LogEntry(TypedDict):
    id: int
    kind: outbox.Kind
    subject: str
    status: outbox.Status
    state: State
    cause: outbox.Cause
    actor: str | None
    reason: str
    batch: str | None
    undone_by: str | None
    what: str
    note: str | None
    number: int | None
    title: str | None
    url: str | None
    at: Time
    finished_at: Time | None
    next_try_at: Time | None
    can_undo: bool
    can_retry: bool


class Batch(TypedDict):
    batch: str | None
    actor: str | None
    at: Time
    counts: Counter[State]
    can_undo: bool


def _chosen(
    connection: Connection, repository: Repository, status: str | None, thread_id: int | None
) -> list[ColumnElement[bool]]:
    wanted = {"repository_id": repository.id, "status": status, "thread_id": thread_id}
    chosen = [actions.c[name] == value for name, value in wanted.items() if value is not None]
    if status == "undone":
        chosen.append(actions.c.id.not_in(outbox.being_undone(connection, repository.id)))
    return chosen


def count(connection: Connection, repository: Repository, *, status: outbox.Status) -> int:
    return connection.scalar(select(func.count()).where(*_chosen(connection, repository, status, None))) or 0


def hindered(connection: Connection, repository: Repository, since: Time) -> int:
    """How many decisions were withheld because the App could not write, and have not been retried."""
    own = actions.c.repository_id == repository.id, actions.c.status == "shadow", actions.c.cause == "person"
    return len(_worth_retrying(connection, outbox.find(connection, *own, actions.c.created_at >= since)))


def _worth_retrying(connection: Connection, found: Sequence[Action]) -> set[int]:
    """Those that can be retried, without the withheld labels whose decision no longer stands."""
    chosen = list(filter(outbox.can_be_retried, found))
    decided = corrections.standing(connection, {each.thread_id for each in chosen if each.thread_id})

    def stands(action: Action) -> bool:
        if not (action.status == "shadow" and action.thread_id and action.kind.endswith("-label")):
            return True
        decision = decided[action.thread_id].get(("label", action.subject))
        return decision is not None and decision.value == (action.kind == "add-label")

    return {action.id for action in chosen if stands(action)}


def log(
    connection: Connection,
    repository: Repository,
    *,
    status: str | None = None,
    thread_id: int | None = None,
    offset: int = 0,
    limit: int = 50,
) -> list[LogEntry]:
    """Part of the action log, the newest first."""
    query = (
        select(actions, threads.c.number, summaries.c.title)
        .outerjoin(threads, threads.c.id == actions.c.thread_id)
        .outerjoin(summaries, summaries.c.thread_id == actions.c.thread_id)
        .where(*_chosen(connection, repository, status, thread_id))
    )
    rows = connection.execute(query.order_by(actions.c.id.desc()).offset(offset).limit(limit)).all()
    found = [outbox.of_row(row) for row in rows]
    reversals, overtaken = _reversals(connection, repository, found), undo.overtaken(connection, found)
    retriable = _worth_retrying(connection, found)
    is_braked = brakes.get(connection, repository.id) is not None
    is_live = configs.load(connection, repository.id).mode == "live"

    def entry(action: Action, number: int | None, title: str | None) -> LogEntry:
        result, reversal = action.result or {}, reversals.get(action.id)
        number, state = number or result.get("number"), _state(action, reversal)
        anchor = f"#issuecomment-{result['comment_id']}" if "comment_id" in result else ""
        return {
            "id": action.id,
            "kind": action.kind,
            "subject": action.subject,
            "status": action.status,
            "state": state,
            "cause": action.cause,
            "actor": action.actor,
            "reason": action.reason,
            "batch": action.batch,
            "undone_by": action.undone_by,
            "what": _what(action, state),
            "note": _note(action, state, is_braked) or overtaken.get(action.id),
            "number": number,
            "title": title,
            "url": web_url(repository.host, repository.name, number) + anchor if number else None,
            "at": action.created_at,
            "finished_at": action.finished_at,
            "next_try_at": action.due_at,
            "can_undo": outbox.can_be_undone(action) and action.id not in overtaken,
            "can_retry": action.id in retriable and (is_live or action.cause == "undo"),
        }

    return [entry(action, row.number, row.title) for action, row in zip(found, rows, strict=True)]


def _reversals(connection: Connection, repository: Repository, found: Sequence[Action]) -> dict[int, Action]:
    """The latest try at undoing each of these that has had one."""
    tries = outbox.reversals(connection, repository.id, {action.id for action in found})
    return {outbox.reversed_by(each): each for each in tries}


def _state(action: Action, reversal: Action | None) -> State:
    if outbox.is_withheld(action):
        return "withheld"
    if reversal and reversal.status == "pending":
        return "undoing"
    return "not-undone" if reversal and action.status == "done" else action.status


def _what(action: Action, state: State) -> str:
    do, done, thing = _DEEDS["remove-comment" if outbox.has_deleted(action) else action.kind]
    if do == "write" and not action.subject:
        do, done = "update", "updated"
    verb = _TENSES[state].format(do=do, done=done, did="wrote" if do == "write" else done)
    return f"{verb} {thing.format((action.result or {}).get('name', action.subject))}"


def _note(action: Action, state: State, is_braked: bool) -> str | None:
    if state == "pending" and is_braked and action.cause in brakes.HOLDS:
        return "held by the brake"
    if state == "undone" and not action.uncertain:
        return "it was never sent"
    return "GitHub has not been changed yet" if state == "undoing" else action.note


def batches(connection: Connection, repository: Repository) -> list[Batch]:
    """Each labelling of the backlog, the newest first, with its `counts` by state."""
    found: dict[str | None, list[Action]] = defaultdict(list)
    own = actions.c.repository_id == repository.id, actions.c.cause == "backlog"
    for action in outbox.find(connection, *own):
        found[action.batch].append(action)
    members = [action for same in found.values() for action in same]
    reversals, overtaken = _reversals(connection, repository, members), undo.overtaken(connection, members)
    return [
        {
            "batch": batch,
            "actor": same[-1].actor,
            "at": same[-1].created_at,
            "counts": Counter(_state(action, reversals.get(action.id)) for action in same),
            "can_undo": any(outbox.can_be_undone(action) and action.id not in overtaken for action in same),
        }
        for batch, same in reversed(found.items())
    ]
