"""The App's installations, and through which of them, or the plain token, each repository is read."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from sqlalchemy import Connection, select, update

from app.store.database import chunks, put, upsert
from app.store.tables.core import repositories
from app.store.tables.github import github_sources, installations
from app.times import Time

Status: TypeAlias = Literal["active", "suspended", "removed"]

JOB_SINCE = "job_since"
"""A repository's stored setting: since when a workflow has had this store, in place of the App."""

_NOT_INSTALLED = "the App is not installed on the repository"
_SUSPENDED = "the App's installation is suspended"
_READ_ONLY = "the App may only read"
HINDRANCES = (_NOT_INSTALLED, _SUSPENDED, _READ_ONLY)
_WRITTEN_TO = {"issues": "issues", "pull_requests": "pull requests"}


@dataclass(frozen=True, slots=True)
class Source:
    """A repository that is, or was, read from GitHub."""

    repository_id: int
    installation_id: int | None
    enrolled: bool
    synced_at: Time | None
    status: Status | None
    """That of its installation."""
    permissions: dict[str, str] | None
    """What its installation was granted, once GitHub has been asked."""

    @property
    def installed(self) -> bool:
        return self.status == "active"

    @property
    def read_only(self) -> list[str]:
        """The kinds of thread that its installation is known to have no right to write to."""
        granted = self.permissions
        return [words for name, words in _WRITTEN_TO.items() if granted and granted.get(name) != "write"]


def hindrance(source: Source | None) -> str | None:
    """Why the App cannot write to a repository with this source, if so."""
    if not (source and source.installed):
        return _SUSPENDED if source and source.status == "suspended" else _NOT_INSTALLED
    return _READ_ONLY if len(source.read_only) == len(_WRITTEN_TO) else None


_SOURCES = select(github_sources, installations.c.status, installations.c.permissions).outerjoin(
    installations, installations.c.id == github_sources.c.installation_id
)


def unremoved(connection: Connection) -> set[int]:
    """The ids of the installations that are not known to have been removed."""
    return set(connection.scalars(select(installations.c.id).where(installations.c.status != "removed")))


def save(connection: Connection, installation_id: int, status: Status, **facts: Any) -> bool:
    """Store an installation's status, and any `account` and `permissions`. Returns whether that is news."""
    row = {"id": installation_id, "status": status, **facts}
    before = connection.execute(select(installations).filter_by(id=installation_id)).mappings().first()
    put(connection, installations, **row)
    return before is None or any(before[name] != value for name, value in row.items())


def presume(connection: Connection, installation_id: int, repository_id: int) -> None:
    """Record the installation that a delivery names, unless one is known: the delivery may be late."""
    for statement in (
        upsert(connection, installations).values(id=installation_id, status="active"),
        upsert(connection, github_sources).values(
            repository_id=repository_id, installation_id=installation_id
        ),
    ):
        connection.execute(statement.on_conflict_do_nothing())


def sources(connection: Connection) -> list[Source]:
    return [Source(*row) for row in connection.execute(_SOURCES.order_by(github_sources.c.repository_id))]


def source(connection: Connection, repository_id: int) -> Source | None:
    row = connection.execute(_SOURCES.where(github_sources.c.repository_id == repository_id)).first()
    return Source(*row) if row else None


def set_source(connection: Connection, repository_id: int, **values: Any) -> None:
    """Set a repository's `installation_id`, `enrolled` or `synced_at`."""
    put(connection, github_sources, repository_id=repository_id, **values)


def covered(connection: Connection, installation_id: int) -> set[int]:
    """GitHub's ids of the repositories of an installation."""
    query = select(repositories.c.github_id).join(github_sources)
    return set(connection.scalars(query.where(github_sources.c.installation_id == installation_id)))


def withdraw(connection: Connection, installation_id: int, github_ids: Collection[int]) -> None:
    """Take repositories out of an installation. What was read of them stays."""
    for chunk in chunks(github_ids):
        named = select(repositories.c.id).where(repositories.c.github_id.in_(chunk))
        connection.execute(
            update(github_sources)
            .where(github_sources.c.installation_id == installation_id)
            .where(github_sources.c.repository_id.in_(named))
            .values(installation_id=None)
        )
