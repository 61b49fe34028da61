"""How the bot stands, and the commands that it heard, for the dashboard and the terminal."""

from datetime import timedelta
from typing import TypedDict

from sqlalchemy import Connection, select

from app.auth import installations
from app.bot import action_log, brakes, throttle, writing
from app.config import Switch, config_file
from app.context import Context
from app.store import configs
from app.store.repositories import Repository
from app.store.tables.core import threads
from app.store.tables.operations import tasks
from app.times import Time, shifted


class Command(TypedDict):
    number: int
    actor: str
    commands: list[str]
    status: str
    note: str | None
    at: Time


class Brake(brakes.Brake):
    held: int


class Status(writing.Writing):
    mode: str
    installed: bool
    brake: Brake | None
    writes_last_hour: int
    writes_per_hour: int
    pending: int
    failed: int
    hindered: int
    """Decisions of the last week that wait for someone to retry them."""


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


def status(context: Context, connection: Connection, repository: Repository) -> Status:
    """Whether it writes, the budget, and the `brake`, which is None unless the bot has stopped."""
    config, brake = configs.load(connection, repository.id), brakes.get(connection, repository.id)
    source = installations.source(connection, repository.id)
    return {
        **writing.of(context, connection, repository, config, brake, source),
        "mode": config.mode,
        "installed": bool(source and source.installed),
        "brake": {**brake, "held": brakes.held(connection, repository.id)} if brake else None,
        "writes_last_hour": len(throttle.spent(connection, repository, context.clock())[1]),
        "writes_per_hour": config.limits.writes_per_hour,
        "pending": action_log.count(connection, repository, status="pending"),
        "failed": action_log.count(connection, repository, status="failed"),
        "hindered": action_log.hindered(connection, repository, shifted(context.now(), -timedelta(weeks=1))),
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
