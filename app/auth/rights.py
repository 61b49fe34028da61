"""Who is asking, and what they may do in each repository."""

from dataclasses import dataclass, field

from sqlalchemy import Connection

from app.roles import Actor, Role
from app.store.repositories import Repository, RepositoryIndex

OPERATOR = "operator"
"""The name under which the holder of the API token acts."""


@dataclass(frozen=True)
class Viewer(Actor):
    """The sender of one request."""

    csrf_token: str = field(default="", repr=False)
    """What their forms must send back. Empty unless they have a browser session."""
    unconfirmed: bool = False
    """GitHub could not be asked about them just now, so they have only what a stranger has."""

    def role(self, repository: Repository) -> Role:
        return self.role_in(repository.id)

    def can_read(self, repository: Repository) -> bool:
        return self.role(repository) >= Role.READ

    def readable(self, connection: Connection) -> list[Repository]:
        """The repositories that they may read, by name."""
        known = filter(self.can_read, RepositoryIndex(connection).by_id.values())
        return sorted(known, key=lambda repository: (repository.name.lower(), repository.id))

    def can_triage(self, repository: Repository) -> bool:
        return self.role(repository) >= Role.TRIAGE

    def can_administer(self, repository: Repository) -> bool:
        return self.role(repository) >= Role.ADMIN
