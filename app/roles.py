"""Who makes a change, and whether they may.

A function that changes a setting takes an `Actor` and calls `require` itself, so no caller can forget to.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum


class Role(IntEnum):
    """What someone may do in one repository. Each role includes those before it."""

    NONE = 0
    READ = 1
    TRIAGE = 2
    ADMIN = 3


_ON_GITHUB = {
    Role.READ: "the read role or above",
    Role.TRIAGE: "the triage role or above",
    Role.ADMIN: "the maintain or admin role",
}


class NotAllowed(Exception):
    """Someone lacks the role that a change takes."""

    def __init__(self, needed: Role) -> None:
        super().__init__(f"this takes {_ON_GITHUB[needed]} in the repository on GitHub")


@dataclass(frozen=True)
class Actor:
    """A person or a program. The default is a stranger, who may do nothing."""

    login: str | None = None
    """The name under which their changes are recorded. None if they are not signed in."""
    is_operator: bool = False
    """They have the API token or the command line, and so may do everything."""
    roles: Mapping[int, Role] = field(default_factory=dict, kw_only=True)
    """By our id of the repository."""

    def role_in(self, repository_id: int) -> Role:
        return Role.ADMIN if self.is_operator else self.roles.get(repository_id, Role.NONE)

    def require(self, role: Role, repository_id: int) -> str:
        """The name to record for a change that takes `role`. Raises `NotAllowed`."""
        if self.login is None or self.role_in(repository_id) < role:
            raise NotAllowed(role)
        return self.login
