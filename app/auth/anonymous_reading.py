"""Which repositories anyone may read.

The choice is checked against the repository's visibility on every request. So it ends as soon as we learn
that the repository has turned private, and when we stop reading it from GitHub and could not learn of it.
"""

from sqlalchemy import Connection, case, select

from app.roles import Actor, Role
from app.store import stored_settings
from app.store.repositories import Repository
from app.store.tables.core import repositories
from app.store.tables.github import UNWATCHED
from app.store.tables.operations import repository_settings

_SETTING = "anonymous_reading"
_CLOSED, _OPEN, _DECLARED_PUBLIC = "closed", "open", "vouched"

_PRIVATE = case((repositories.c.private | ~UNWATCHED, repositories.c.private))


class NotPublic(Exception):
    """A repository cannot be opened. The message says why."""


def is_private(connection: Connection, repository: Repository) -> bool | None:
    """None if no source has said, or it was public when Triagebox stopped reading it from GitHub."""
    private: bool | None = connection.scalar(select(_PRIVATE).where(repositories.c.id == repository.id))
    return private


def open_(connection: Connection, repository: Repository, by: Actor, *, is_public: bool = False) -> None:
    """Let anyone read a public repository. `is_public` lets the operator say so if no source has."""
    by.require(Role.ADMIN, repository.id)
    private = is_private(connection, repository)
    if private:
        raise NotPublic(f"{repository.name} is private on GitHub or gone from there, so it cannot be opened")
    if private is None and not (is_public and by.is_operator):
        raise NotPublic(f"no source says that {repository.name} is public now, so the operator must say so")
    stored_settings.put(connection, _SETTING, _DECLARED_PUBLIC if private is None else _OPEN, repository.id)


def close(connection: Connection, repository: Repository, by: Actor) -> None:
    by.require(Role.ADMIN, repository.id)
    stored_settings.put(connection, _SETTING, _CLOSED, repository.id)


def open_ids(connection: Connection) -> set[int]:
    """Our ids of the repositories that anyone may read now."""
    query = select(repositories.c.id, _PRIVATE, repository_settings.c.value).join(repository_settings)
    rows = connection.execute(query.where(repository_settings.c.name == _SETTING))
    allowing = {False: (_OPEN, _DECLARED_PUBLIC), None: (_DECLARED_PUBLIC,), True: ()}
    return {repository_id for repository_id, private, choice in rows if choice in allowing[private]}
