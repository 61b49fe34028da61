"""What a report of health is about."""

from dataclasses import dataclass, replace
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, select

from app import times
from app.flakes import register
from app.flakes.rules.runs import LISTED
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
    def of(
        cls, connection: Connection, repository: Repository, as_of: Time, branch: str, milestone: str
    ) -> "Scope":
        name = branch.removeprefix("refs/heads/").removeprefix("origin/") or None
        mainline = cls(repository, register.moment(as_of), None, milestone or None)
        # Of `main` and `develop`, the mainline is the one whose runs were taken for it.
        known = repository.default_branch or mainline._ran_on(connection)
        return mainline if is_default_branch(name, known) else replace(mainline, branch=name)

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
        return [
            _build.repository_id == self.repository.id,
            _build.at <= self.as_of,
            _build.trigger != LISTED,
            here,
        ]

    def branch_name(self, connection: Connection) -> str:
        return self.branch or self.repository.default_branch or self._ran_on(connection) or "mainline"

    def _ran_on(self, connection: Connection) -> str | None:
        named = select(_build.branch).where(*self.builds, _build.branch.is_not(None))
        found: str | None = connection.scalar(named.order_by(_build.at.desc()).limit(1))
        return found
