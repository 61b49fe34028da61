"""What the bot has done and how it stands, for the dashboard and the terminal."""

from collections import defaultdict
from datetime import datetime
from typing import TypedDict, get_args

from sqlalchemy import ColumnElement, Connection, func, select

from app.auth import installations
from app.bot import brakes, outbox, throttle
from app.bot.outbox import Action
from app.config import Switch, config_file
from app.names import web_url
from app.store import configs
from app.store.repositories import Repository
from app.store.tables.actions import actions
from app.store.tables.core import threads
from app.store.tables.decisions import summaries
from app.store.tables.operations import tasks
from app.times import Time

STATUSES = get_args(outbox.Status)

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
    "pending": "will {do}",
    "done": "{did}",
    "skipped": "did not {do}",
    "failed": "could not {do}",
    "undone": "undone: {do}",
}


class LogEntry(TypedDict):
    id: int
    kind: outbox.Kind
    subject: str
    status: outbox.Status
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


class Command(TypedDict):
    number: int
    actor: str
    commands: list[str]
    status: str
    note: str | None
    at: Time


class Batch(TypedDict):
    batch: str | None
    actor: str | None
    at: Time
    counts: dict[str, int]
    can_undo: bool


class Brake(brakes.Brake):
    held: int


class Status(TypedDict):
    mode: str
    installed: bool
    brake: Brake | None
    writes_last_hour: int
    writes_per_hour: int
    pending: int
    failed: int


class Configuration(TypedDict):
    source: str
    changed_at: Time | None
    changed_by: str | None
    error: str | None
    path: str
    editable: bool
    config: dict[str, object]
    kept: list[str]
    yaml: str
    live_since: dict[Switch, Time]


def _chosen(repository: Repository, status: str | None, thread_id: int | None) -> list[ColumnElement[bool]]:
    wanted = {"repository_id": repository.id, "status": status, "thread_id": thread_id}
    return [actions.c[name] == value for name, value in wanted.items() if value is not None]


def count(
    connection: Connection, repository: Repository, *, status: str | None = None, thread_id: int | None = None
) -> int:
    return connection.scalar(select(func.count()).where(*_chosen(repository, status, thread_id))) or 0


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
        .where(*_chosen(repository, status, thread_id))
    )
    rows = connection.execute(query.order_by(actions.c.id.desc()).offset(offset).limit(limit)).all()
    reversals = outbox.reversals(
        connection, repository.id, {row.id for row in rows if row.status == "undone"}
    )
    waiting = {outbox.reversed_by(each) for each in reversals if each.status == "pending"}
    is_braked = brakes.get(connection, repository.id) is not None
    return [
        _entry(repository, outbox.of_row(row), row.number, row.title, is_braked, row.id in waiting)
        for row in rows
    ]


def _entry(
    repository: Repository,
    action: Action,
    number: int | None,
    title: str | None,
    is_braked: bool,
    is_undoing: bool,
) -> LogEntry:
    result = action.result or {}
    number = number or result.get("number")
    anchor = f"#issuecomment-{result['comment_id']}" if "comment_id" in result else ""
    do, done, thing = _DEEDS["remove-comment" if result.get("deleted") else action.kind]
    tense = "to be undone: {do}" if is_undoing else _TENSES[action.status]
    verb = tense.format(do=do, done=done, did="wrote" if do == "write" else done)
    is_held = is_braked and action.status == "pending" and action.cause in brakes.HOLDS
    return {
        "id": action.id,
        "kind": action.kind,
        "subject": action.subject,
        "status": action.status,
        "cause": action.cause,
        "actor": action.actor,
        "reason": action.reason,
        "batch": action.batch,
        "undone_by": action.undone_by,
        "what": f"{verb} {thing.format(result.get('name', action.subject))}",
        "note": "held by the brake" if is_held else "GitHub still has it" if is_undoing else action.note,
        "number": number,
        "title": title,
        "url": web_url(repository.host, repository.name, number) + anchor if number else None,
        "at": action.created_at,
        "finished_at": action.finished_at,
        "next_try_at": action.due_at,
        "can_undo": outbox.can_be_undone(action),
        "can_retry": action.status == "failed",
    }


def commands(connection: Connection, repository: Repository, limit: int = 50) -> list[Command]:
    """The latest `/triage` comments, each `pending`, `done`, `refused` or `failed`, with a `note` on why."""
    query = (
        select(tasks, threads.c.number)
        .join(threads, threads.c.id == tasks.c.thread_id)
        .where(tasks.c.repository_id == repository.id, tasks.c.kind == "command")
    )
    return [
        {
            "number": row.number,
            "actor": row.state["actor"],
            "commands": [command["verb"] for command in row.state["commands"]],
            "status": row.state.get("status") or ("pending" if row.due_at else "failed"),
            "note": row.state.get("note") or row.error,
            "at": row.state["at"],
        }
        for row in connection.execute(query.order_by(tasks.c.id.desc()).limit(limit))
    ]


def batches(connection: Connection, repository: Repository) -> list[Batch]:
    """Each labelling of the backlog, the newest first, with its `counts` by status."""
    found: dict[str | None, list[Action]] = defaultdict(list)
    own = actions.c.repository_id == repository.id, actions.c.cause == "backlog"
    for action in outbox.find(connection, *own):
        found[action.batch].append(action)
    return [
        {
            "batch": batch,
            "actor": same[-1].actor,
            "at": same[-1].created_at,
            "counts": {status: sum(action.status == status for action in same) for status in STATUSES},
            "can_undo": any(map(outbox.can_be_undone, same)),
        }
        for batch, same in reversed(found.items())
    ]


def status(connection: Connection, repository: Repository, now: datetime) -> Status:
    """The mode, the budget, and the `brake`, which is None unless the bot has stopped."""
    config, brake = configs.load(connection, repository.id), brakes.get(connection, repository.id)
    source = installations.source(connection, repository.id)
    return {
        "mode": config.mode,
        "installed": bool(source and source.installed),
        "brake": {**brake, "held": brakes.held(connection, repository.id)} if brake else None,
        "writes_last_hour": len(throttle.spent(connection, repository, now)[1]),
        "writes_per_hour": config.limits.writes_per_hour,
        "pending": count(connection, repository, status="pending"),
        "failed": count(connection, repository, status="failed"),
    }


def configuration(connection: Connection, repository: Repository) -> Configuration:
    """The configuration in force, its `source`, and the `error` if a newer file was rejected."""
    config, origin = configs.load(connection, repository.id), configs.origin(connection, repository.id)
    stuck = select(tasks.c.error).where(tasks.c.repository_id == repository.id, tasks.c.kind == "config")
    return {
        "source": origin.source,
        "changed_at": origin.changed_at,
        "changed_by": origin.changed_by,
        "error": origin.error or connection.scalar(stuck),
        "path": config_file.PATH,
        "editable": origin.source != "file",
        "config": config.model_dump(mode="json"),
        "kept": sorted(configs.kept(connection, repository.id)),
        "yaml": config_file.dump(config),
        "live_since": configs.live_since(connection, repository.id),
    }
