"""How fresh each repository that is read from GitHub is, and what stands in the way."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, func, select

from app import tasks, times
from app.auth import installations
from app.auth.installations import Source
from app.clones.update import TREE_TASK
from app.store.repositories import Repository, RepositoryIndex
from app.sync import gaps
from app.sync.turns import tasks_of

STALE_AFTER = timedelta(hours=2)
"""A wait for the rate limit takes at most one."""
IN_PART = "Could not be read in full"
_ERRORS_SHOWN_FOR = timedelta(days=1)


def every(connection: Connection, now: datetime) -> list[dict[str, Any]]:
    """Each repository that is or was read from GitHub, by name. See `describe`."""
    known = RepositoryIndex(connection).by_id
    read = (known[source.repository_id] for source in installations.sources(connection))
    described = (describe(connection, each, now) for each in sorted(read, key=lambda each: each.name))
    return list(filter(None, described))


def app_errors(connection: Connection, now: datetime) -> list[str]:
    """What fails for the App as a whole: checking its installations, or asking for deliveries again."""
    return _errors(connection, None, now - _ERRORS_SHOWN_FOR)


def waiting(connection: Connection, repository_id: int) -> tuple[int, times.Time | None]:
    """How many of a repository's tasks have work left, and when the first is due."""
    query = select(func.count(tasks.c.due_at), func.min(tasks.c.due_at)).where(tasks_of(repository_id))
    count, first = connection.execute(query).one()
    return count, first


def _errors(connection: Connection, repository_id: int | None, since: datetime) -> list[str]:
    """The latest errors that stand, or are recent."""
    is_current = tasks.c.due_at.is_not(None) | (tasks.c.ran_at >= times.from_datetime(since))
    failed = select(tasks.c.error).where(tasks_of(repository_id), tasks.c.error.is_not(None), is_current)
    return list(
        dict.fromkeys(connection.scalars(failed.order_by(tasks.c.ran_at.desc(), tasks.c.id).limit(5)))
    )


def describe(
    connection: Connection, repository: Repository, now: datetime, errors_since: datetime | None = None
) -> dict[str, Any]:
    """How a repository's sync stands. Empty if it has never been read from GitHub.

    `status` is `backfilling`, `current`, `incomplete`, `stale`, `suspended` or `disconnected`.
    """
    if (source := installations.source(connection, repository.id)) is None:
        return {}
    state = connection.scalar(select(tasks.c.state).where(tasks.named("sync", repository.id))) or {}
    of_tree = connection.scalar(select(tasks.c.state).where(tasks.named(TREE_TASK, repository.id))) or {}
    files = {"files": of_tree["left_out"]} if "left_out" in of_tree else {}
    left, first_due = waiting(connection, repository.id)
    errors = _errors(connection, repository.id, errors_since or now - _ERRORS_SHOWN_FOR)
    unread = _missing(state)
    return {
        "repo": repository.name,
        "through": "app" if source.installed else "token" if source.enrolled else None,
        "status": _status(source, now, is_whole=not unread),
        "synced_at": source.synced_at,
        "reading": state.get("pass", {}).get("step"),
        "objects_read": state.get("read", 0),
        "objects_unreadable": state.get("unreadable", 0),
        "new_events": state.get("new", 0),
        "tasks_waiting": left,
        "paused_until": first_due if first_due and first_due > times.from_datetime(now) else None,
        "left_out": state.get("left_out", {}) | files,
        "missing": unread,
        "errors": errors,
    }


def shortfall(connection: Connection, repository_id: int) -> str | None:
    """A sentence on what the sync has not read, if anything. It quotes no error, so anyone may see it."""
    for task in tasks.find(connection, tasks.named("sync", repository_id)):
        # A wait for the rate limit counts no try, and has a time at which it ends.
        if task.error and (task.attempts or task.due_at is None):
            return "The last try failed."
        if parts := task.state.get("gaps", {}) | task.state.get("left_out", {}):
            return f"{IN_PART}: {', '.join(parts)}."
    return None


def _missing(state: dict[str, Any]) -> list[dict[str, Any]]:
    """Each `part` that GitHub fails to list, `since` and `until` which time of update, with a `summary`."""
    return [
        {
            "part": part,
            **{key: gap[key] for key in ("since", "until", "error")},
            "summary": gaps.described(part, gap),
        }
        for part, own in state.get("gaps", {}).items()
        for gap in own
    ]


def _status(source: Source, now: datetime, *, is_whole: bool) -> str:
    if not (source.installed or source.enrolled):
        return "suspended" if source.status == "suspended" else "disconnected"
    if source.synced_at is None:
        return "backfilling"
    if times.to_datetime(source.synced_at) < now - STALE_AFTER:
        return "stale"
    return "current" if is_whole else "incomplete"
