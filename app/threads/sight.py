"""What someone who decides in one repository may be told of other threads.

A thread that they may not read counts as not imported, so that no answer differs for what is private.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from sqlalchemy import Connection, RowMapping

from app.names import ThreadName
from app.store.repositories import Repository, RepositoryIndex
from app.threads import corrections, queries

MayRead: TypeAlias = Callable[[Repository], bool]

ELSEWHERE = "a thread of another repository"


def is_in_sight(there: Repository, repository: Repository, may_read: MayRead | None) -> bool:
    """Whether someone in `repository` may be told of the one `there`."""
    return there.id == repository.id or there.private is False or bool(may_read and may_read(there))


class Sight:
    """The threads of `repository`, of public ones, and of those that `may_read` admits.

    In the names that it takes and gives, `repo` is None for `repository`.
    """

    def __init__(
        self, connection: Connection, repository: Repository, may_read: MayRead | None = None
    ) -> None:
        self.connection, self.repository, self._may_read = connection, repository, may_read
        self.repo_index = RepositoryIndex(connection)

    def sees(self, there: Repository) -> bool:
        return is_in_sight(there, self.repository, self._may_read)

    def called(self, repo: str | None) -> Repository | None:
        """The repository that has or had this name, if it is in sight."""
        there = self.repo_index.find(repo, self.repository.host) if repo else self.repository
        return there if there and self.sees(there) else None

    def repo_name(self, repo: str | None) -> str | None:
        """A repository's present name. One that is out of sight keeps the name that was given."""
        there = self.called(repo)
        return self._name_of(there) if there else repo

    def local(self, name: ThreadName, written_in: RowMapping | None = None) -> ThreadName:
        """The one form of `name`, which may have been written on another repository's thread."""
        if name.repo is None and written_in:
            return replace(name, repo=self.name(written_in).repo)
        return replace(name, repo=self.repo_name(name.repo))

    def name(self, row: RowMapping) -> ThreadName:
        """The name of the thread whose summary is `row`."""
        there = self.repo_index.by_id[row["repository_id"]]
        return ThreadName(self._name_of(there), row["number"], row["tracker"])

    def summary(self, name: ThreadName) -> RowMapping | None:
        there = self.called(name.repo)
        row = queries.in_repository(self.connection, there, name.number, name.tracker) if there else None
        return row if row and (name.tracker or not row["tracker"]) else None

    def words(self, name: ThreadName) -> str:
        return corrections.subject_for(name) if self.called(name.repo) else ELSEWHERE

    def _name_of(self, there: Repository) -> str | None:
        return None if there.id == self.repository.id else there.name
