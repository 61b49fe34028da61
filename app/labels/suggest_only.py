"""The labels that the bot has stopped applying in a repository, because maintainers kept removing them."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, select

from app.roles import Actor, Role
from app.store import dirty, repositories, stored_settings
from app.store.tables.core import threads
from app.store.tables.decisions import thread_labels
from app.times import Time

_DEMOTED, _RESETS = "suggest-only", "suggest-only-resets"


@dataclass(frozen=True, slots=True)
class Demotion:
    """Maintainers had `removed` so many of the label's latest `uses`."""

    since: Time
    removed: int
    uses: int


def demoted(connection: Connection, repository_id: int) -> dict[str, Demotion]:
    """The labels that are only suggested."""
    stored = stored_settings.get(connection, _DEMOTED, repository_id) or {}
    return {label: Demotion(**fields) for label, fields in stored.items()}


def resets(connection: Connection, repository_id: int) -> dict[str, Time]:
    """When a maintainer last let each label be applied again. Its uses until then are forgiven."""
    return stored_settings.get(connection, _RESETS, repository_id) or {}


def demote(connection: Connection, repository_id: int, label: str, demotion: Demotion) -> None:
    _put(connection, repository_id, label, demoted(connection, repository_id) | {label: demotion})


def reset(connection: Connection, repository_id: int, label: str, now: Time, by: Actor) -> bool:
    """Let the bot apply `label` again. False if it had not stopped."""
    by.require(Role.ADMIN, repository_id)
    repositories.lock(connection, repository_id)
    remaining = demoted(connection, repository_id)
    if remaining.pop(label, None) is None:
        return False
    stored_settings.put(connection, _RESETS, resets(connection, repository_id) | {label: now}, repository_id)
    _put(connection, repository_id, label, remaining)
    return True


def _put(connection: Connection, repository_id: int, changed: str, labels: dict[str, Demotion]) -> None:
    stored_settings.put(connection, _DEMOTED, {n: asdict(d) for n, d in labels.items()}, repository_id)
    bearers = select(thread_labels.c.thread_id).where(
        thread_labels.c.repository_id == repository_id,
        thread_labels.c.name == changed,
        thread_labels.c.source == "model",
    )
    dirty.mark_where(connection, threads.c.id.in_(bearers))
