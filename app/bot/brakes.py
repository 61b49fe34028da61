"""The brake, which holds a repository's own actions in a storm until a maintainer has looked."""

from typing import TypedDict

from sqlalchemy import ColumnElement, Connection, func, select, update

from app.roles import Actor, Role
from app.store import repositories, stored_settings
from app.store.tables.actions import actions
from app.times import Time

HOLDS = ("activity", "backlog")
"""The causes of the actions that a brake holds. Single decisions and undoing still go through."""


class Brake(TypedDict):
    """Since when, and why, the bot has stopped."""

    at: Time
    reason: str


class PulledAgain(Exception):
    """The stop that someone means to end is not the present one."""


def get(connection: Connection, repository_id: int) -> Brake | None:
    return stored_settings.get(connection, "brake", repository_id) or None


def pull(connection: Connection, repository_id: int, reason: str, now: Time) -> None:
    """Stop the bot, unless it has stopped already."""
    if get(connection, repository_id) is None:
        stored_settings.put(connection, "brake", Brake(at=now, reason=reason), repository_id)


def pull_in_storm(connection: Connection, repository_id: int, since: Time, limit: int, now: Time) -> None:
    """Stop the bot if it has queued more than `limit` actions of its own `since`, and since its release."""
    released = stored_settings.get(connection, "brake_released", repository_id) or {}
    recent = select(func.count()).where(
        actions.c.repository_id == repository_id,
        actions.c.created_at.between(since, now),
        actions.c.id > released.get("after_action", 0),
        actions.c.cause == "activity",
        actions.c.status != "shadow",
    )
    if (connection.scalar(recent) or 0) > limit:
        pull(connection, repository_id, f"more than {limit} actions in ten minutes", now)


def held(connection: Connection, repository_id: int) -> int:
    """How many actions the brake holds."""
    if get(connection, repository_id) is None:
        return 0
    return connection.scalar(select(func.count()).where(*_held(repository_id))) or 0


def release(
    connection: Connection,
    repository_id: int,
    by: Actor,
    now: Time,
    *,
    send_held: bool,
    since: Time | None = None,
) -> int:
    """Let the bot go on, and send or drop what the brake held. Returns how many actions that was.

    `since` is the time of the stop that is meant. Raises `PulledAgain` if the bot has stopped anew.
    """
    actor = by.require(Role.ADMIN, repository_id)
    repositories.lock(connection, repository_id)
    if (brake := get(connection, repository_id)) is None:
        return 0
    if since not in (None, brake["at"]):
        raise PulledAgain("the bot has stopped again since this page was loaded: look at what it holds now")
    count = held(connection, repository_id)
    if count and not send_held:
        note = f"dropped by {actor} on releasing the brake"
        dropped = {"status": "skipped", "note": note, "finished_at": now}
        connection.execute(update(actions).where(*_held(repository_id)).values(dropped))
    latest = connection.scalar(select(func.max(actions.c.id))) or 0
    stored_settings.put(connection, "brake_released", {"after_action": latest}, repository_id)
    stored_settings.put(connection, "brake", {}, repository_id)
    return count


def _held(repository_id: int) -> list[ColumnElement[bool]]:
    row = actions.c
    return [row.repository_id == repository_id, row.status == "pending", row.cause.in_(HOLDS)]
