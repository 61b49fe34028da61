"""Who is asking, and what they may do in each repository."""

from dataclasses import dataclass, field

from sqlalchemy import Connection

from app.auth import anonymous_reading
from app.roles import Actor, Role
from app.store.repositories import Repository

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

    def can_triage(self, repository: Repository) -> bool:
        return self.role(repository) >= Role.TRIAGE

    def can_administer(self, repository: Repository) -> bool:
        return self.role(repository) >= Role.ADMIN


def anonymous(connection: Connection) -> Viewer:
    """Someone who has shown nothing: they may read the repositories that were opened to everyone."""
    return Viewer(roles=dict.fromkeys(anonymous_reading.open_ids(connection), Role.READ))
