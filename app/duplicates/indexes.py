"""This process's disposable copies of each repository's duplicate index, which follow the store."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import Connection, RowMapping, select

from app.context import Context
from app.duplicates import embedding
from app.duplicates.rules.documents import Document
from app.duplicates.rules.issue_index import Issue, IssueIndex
from app.store.database import Store
from app.store.tables.core import repositories, threads
from app.store.tables.decisions import documents

STORED = select(documents, threads.c.tracker, threads.c.number).join(threads)
"""The rows that `issue_of` reads."""
FACTS = ("thread_id", "tracker", "number", "opened_at", "closed_at", "author")
"""The fields of an `Issue` that are columns of the same name."""

_PIECE = 500
_AWAKE = 4
"""So many of the copies that were used last are ready for a query. The others rest."""
_IDLE = timedelta(minutes=10)

log = logging.getLogger(__name__)


def issue_of(row: RowMapping, vector_version: str | None) -> Issue | None:
    """A stored issue, without its vector if that is of another version. None if it is gone or unreadable."""
    try:
        document = Document.from_bytes(row["content"] or b"")
    except ValueError:
        return None
    vector = row["vector"] if row["vector_version"] == vector_version else None
    return Issue(**{name: row[name] for name in FACTS}, document=document, vector=vector)


@dataclass
class Copy:
    """One index, and how far it has followed the repository's documents."""

    repository_id: int
    vector_version: str | None
    used_at: datetime
    index: IssueIndex = field(default_factory=IssueIndex)
    revision: int = 0
    stamp: str | None = None
    outdated: set[int] = field(default_factory=set)
    """The threads whose stored document is of another release, for the caller to have made again."""
    lock: threading.Lock = field(default_factory=threading.Lock)

    def check_stamp(self, connection: Connection) -> None:
        """Start afresh if documents were deleted since it was loaded. Hold `lock`."""
        own = repositories.c.id == self.repository_id
        if (stamp := connection.scalar(select(repositories.c.index_stamp).where(own))) != self.stamp:
            self.index, self.revision, self.stamp, self.outdated = IssueIndex(), 0, stamp, set()

    def advance(self, connection: Connection) -> int:
        """Apply the next few revisions, and return the number of issues in them. Hold `lock`."""
        self.check_stamp(connection)
        news = documents.c.repository_id == self.repository_id, documents.c.revision > self.revision
        revisions = select(documents.c.revision).where(*news).order_by(documents.c.revision).limit(_PIECE)
        last = max(connection.scalars(revisions), default=None)
        if last is None:
            return 0
        rows = connection.execute(STORED.where(*news, documents.c.revision <= last)).mappings().all()
        for row in rows:
            if issue := issue_of(row, self.vector_version):
                try:
                    self.index.add(issue)
                except Exception:
                    log.exception(
                        "the issue with id %s cannot be indexed, so it is no candidate", issue.thread_id
                    )
            else:
                self.index.remove(row["tracker"], row["number"])
                self.outdated.update([row["thread_id"]] if row["content"] else [])
        self.revision = last
        return max(len(rows), 1)


class Indexes:
    """For each repository a copy for the present, and while it is needed a second one for the past.

    An index counts words as of its last query, and moving that across years takes too long for a new issue.
    """

    def __init__(self, context: Context) -> None:
        self.keeps_warm = False
        self._clock = context.clock
        self._copies: dict[tuple[int, bool], Copy] = {}
        self._awake: list[Copy] = []
        self._lock = threading.Lock()

    @contextmanager
    def hold(self, repository_id: int, vector_version: str | None, *, past: bool = False) -> Iterator[Copy]:
        """A copy, for this thread alone. It may be behind the store."""
        with self._lock:
            copy = self._copies.get((repository_id, past))
            self._awake = [other for other in self._awake if other is not copy]
            if copy is None or copy.vector_version != vector_version:
                copy = self._copies[repository_id, past] = Copy(repository_id, vector_version, self._clock())
            copy.used_at = self._clock()
            self._awake.append(copy)
            resting = self._awake.pop(0) if len(self._awake) > _AWAKE else None
        if resting:
            with resting.lock:
                resting.index.rest()
        with copy.lock:
            yield copy

    def is_behind(self, repository_id: int, revision: int, vector_version: str | None) -> bool:
        copy = self._copies.get((repository_id, False))
        return copy is None or copy.revision < revision or copy.vector_version != vector_version

    def release(self, store: Store) -> None:
        """Drop idle copies that need not be warm, and those of a repository that has been removed."""
        # Noted before the store is read, so that no copy can have moved ahead of what that says.
        held = [(key, copy, copy.revision) for key, copy in list(self._copies.items())]
        if not held:
            return
        with store.read() as connection:
            rows = connection.execute(select(*repositories.c["id", "revision", "github_id"]))
            known = {row.id: row for row in rows}
        for (repository_id, past), copy, revision in held:
            row = known.get(repository_id)
            # SQLite gives a removed repository's id to the next, which then has fewer revisions.
            is_gone = row is None or row.revision < revision
            is_warm = self.keeps_warm and row is not None and row.github_id is not None and not past
            if is_gone or (not is_warm and self._clock() - copy.used_at > _IDLE):
                with self._lock:
                    self._copies.pop((repository_id, past), None)
                    self._awake = [other for other in self._awake if other is not copy]


def release(context: Context) -> None:
    context.shared(Indexes).release(context.store)


def are_cold(context: Context) -> list[tuple[int, int, str | None]]:
    """The indexes that a delivery may need and that are behind, with the revision and vectors to reach."""
    on_github = select(repositories.c.id, repositories.c.revision).where(
        repositories.c.github_id.is_not(None), repositories.c.revision > 0
    )
    with context.store.read() as connection:
        revisions, version = connection.execute(on_github).all(), embedding.version(connection)
    indexes = context.shared(Indexes)
    return [(i, revision, version) for i, revision in revisions if indexes.is_behind(i, revision, version)]


def warm(context: Context) -> int:
    """Load a piece of a cold index, so that no new issue waits for all of it. Only the live lane does."""
    indexes = context.shared(Indexes)
    indexes.keeps_warm = True
    for repository_id, revision, version in are_cold(context):
        with indexes.hold(repository_id, version) as copy, context.store.read() as connection:
            if loaded := copy.advance(connection):
                copy.index.settle()
                return loaded
            # The latest revision changed no document.
            copy.revision = max(copy.revision, revision)
    return 0
