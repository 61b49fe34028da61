"""Which repositories anyone may read.

The choice is weighed against the repository's visibility on every request, so it lapses with the first word
that the repository has turned private, and when no such word could reach us any more.
"""

from sqlalchemy import Connection, case, select

from app.roles import Actor, Role
from app.store import stored_settings
from app.store.repositories import Repository
from app.store.tables.core import repositories
from app.store.tables.github import UNWATCHED
from app.store.tables.operations import repository_settings

_SETTING = "anonymous_reading"
_CLOSED, _OPEN, _VOUCHED = "closed", "open", "vouched"

_PRIVATE = case((repositories.c.private | ~UNWATCHED, repositories.c.private))


class NotPublic(Exception):
    """A repository cannot be opened. The message says why."""


def is_private(connection: Connection, repository: Repository) -> bool | None:
    """None if no source has said, or it was public when Triagebox stopped reading it from GitHub."""
    private: bool | None = connection.scalar(select(_PRIVATE).where(repositories.c.id == repository.id))
    return private


def open_(connection: Connection, repository: Repository, by: Actor, *, vouched: bool = False) -> None:
    """Let anyone read a public repository. `vouched` is the operator's word for one of unknown visibility."""
    by.require(Role.ADMIN, repository.id)
    private = is_private(connection, repository)
    if private:
        raise NotPublic(f"{repository.name} is private on GitHub or gone from there, so it cannot be opened")
    if private is None and not (vouched and by.is_operator):
        raise NotPublic(f"no source says that {repository.name} is public now, so the operator must say so")
    stored_settings.put(connection, _SETTING, _VOUCHED if private is None else _OPEN, repository.id)


def close(connection: Connection, repository: Repository, by: Actor) -> None:
    by.require(Role.ADMIN, repository.id)
    stored_settings.put(connection, _SETTING, _CLOSED, repository.id)


def open_ids(connection: Connection) -> set[int]:
    """Our ids of the repositories that anyone may read now."""
    query = select(repositories.c.id, _PRIVATE, repository_settings.c.value).join_from(
        repositories, repository_settings
    )
    return {
        repository_id
        for repository_id, private, choice in connection.execute(
            query.where(repository_settings.c.name == _SETTING)
        )
        if (private is False and choice in (_OPEN, _VOUCHED)) or (private is None and choice == _VOUCHED)
    }
