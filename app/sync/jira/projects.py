"""Which Jira projects are read for a repository, with which rights, and how fresh each is.

A repository's configuration can name any project. So a project is read as a stranger would read it, unless
the operator has allowed the token for that project and that repository.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sqlalchemy import Connection

from app import tasks, times
from app.context import Context
from app.settings import Settings
from app.store import configs, stored_settings
from app.store.repositories import Repository, RepositoryIndex

TASK = "jira"
"""Its key is the project's."""
EVERY = timedelta(minutes=15)

_WITH_TOKEN = "jira-with-token"
_STALE_AFTER = timedelta(hours=2)


def with_token(connection: Connection, settings: Settings, repository_id: int) -> set[str]:
    """The projects that are read with the token. Another Jira has other projects under the same keys."""
    allowed = stored_settings.get(connection, _WITH_TOKEN, repository_id) or {}
    return set(allowed.get(settings.jira_url, ()))


def allow_token(
    connection: Connection, settings: Settings, repository_id: int, keys: Collection[str], *, allowed: bool
) -> None:
    before = with_token(connection, settings, repository_id)
    after = before.union(keys) if allowed else before.difference(keys)
    stored_settings.put(connection, _WITH_TOKEN, {settings.jira_url: sorted(after)}, repository_id)


def want(connection: Connection, now: times.Time, repository_id: int, *, afresh: bool = False) -> None:
    """Have the repository's projects read, and no others."""
    keys = configs.load(connection, repository_id).jira.projects
    own = tasks.c.kind == TASK, tasks.c.repository_id == repository_id
    # One that was read with the token has a last turn, in which it is hidden.
    leaving = [task.key for task in tasks.find(connection, *own) if task.key not in keys and used_token(task)]
    tasks.drop(connection, *own, tasks.c.key.not_in(leaving if afresh else [*keys, *leaving]))
    for key in (*keys, *leaving):
        tasks.add(connection, now, TASK, repository_id, key)


def used_token(task: tasks.Task) -> bool:
    _, has_token = task.state.get("rights", (None, False))
    return bool(has_token)


def want_all(context: Context) -> None:
    if context.settings.jira_url:
        with context.store.write() as connection:
            for repository_id in RepositoryIndex(connection).by_id:
                want(connection, context.now(), repository_id)


@dataclass(frozen=True)
class Status:
    """How the reading of one project stands."""

    repo: str
    project: str
    status: Literal["off", "backfilling", "current", "stale", "failing"]
    """`off` while the operator has named no Jira."""
    with_token: bool
    synced_at: times.Time | None
    tickets_read: int
    new_events: int
    unreadable: dict[str, str]
    """Why each of these tickets is left out. They are tried again."""
    paused_until: times.Time | None
    error: str | None


def statuses(
    connection: Connection, settings: Settings, repository: Repository, now: times.Time
) -> list[Status]:
    keys = configs.load(connection, repository.id).jira.projects
    if not keys:
        return []
    known = {
        t.key: t for t in tasks.find(connection, tasks.c.kind == TASK, tasks.c.repository_id == repository.id)
    }
    allowed, found = with_token(connection, settings, repository.id), []
    for key in dict.fromkeys(keys):
        task = known.get(key)
        state, due_at = (task.state, task.due_at) if task else ({}, None)
        synced_at = state.get("synced_at")
        # A wait for the rate limit counts no try.
        is_failing = task and task.error and (task.attempts or due_at is None)
        is_fresh = synced_at and times.shifted(synced_at, _STALE_AFTER) >= now
        age: Literal["backfilling", "current", "stale"] = (
            "current" if is_fresh else "stale" if synced_at else "backfilling"
        )
        found.append(
            Status(
                repository.name,
                key,
                "off" if not settings.jira_url else "failing" if is_failing else age,
                key in allowed,
                synced_at,
                state.get("read", 0),
                state.get("new", 0),
                state.get("unreadable", {}),
                due_at if due_at and due_at > now else None,
                task.error if task else None,
            )
        )
    return found
