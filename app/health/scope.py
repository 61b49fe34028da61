"""What a report of health is about."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, select

from app import times
from app.flakes import register
from app.lifecycle.commits import is_default_branch
from app.store.repositories import Repository
from app.store.tables.flakes import ci_builds
from app.times import Time

_build = ci_builds.c


@dataclass(frozen=True, slots=True)
class Scope:
    repository: Repository
    as_of: Time
    """A moment, not a day."""
    branch: str | None
    """None for the mainline."""
    milestone: str | None

    @classmethod
    def of(cls, repository: Repository, as_of: Time, branch: str, milestone: str) -> "Scope":
        name = branch.removeprefix("refs/heads/").removeprefix("origin/") or None
        own = None if is_default_branch(name, repository.default_branch) else name
        return cls(repository, register.moment(as_of), own, milestone or None)

    def days_ago(self, days: int) -> Time:
        """What sorts after all of the day so many days before, and before the next."""
        return times.shifted(self.as_of, timedelta(days=-days))[:10] + "~"

    @property
    def builds(self) -> list[ColumnElement[bool]]:
        """Chooses the branch's own, up to the moment."""
        # A fork's branch may have any name.
        other = ~_build.trigger.contains("pull_request") & ~_build.trigger.contains("merge_request")
        here = (
            (_build.branch == self.branch) & _build.pull.is_(None) & other if self.branch else _build.mainline
        )
        return [_build.repository_id == self.repository.id, _build.at <= self.as_of, here]

    def branch_name(self, connection: Connection) -> str:
        named = (
            select(_build.branch).where(*self.builds, _build.branch.is_not(None)).order_by(_build.at.desc())
        )
        return (
            self.branch or self.repository.default_branch or connection.scalar(named.limit(1)) or "mainline"
        )
