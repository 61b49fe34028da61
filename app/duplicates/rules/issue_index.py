"""The ranker's index over stored issues. It ranks them as `triagebox duplicates` ranks a file.

There, a line's place decides what came before it, and breaks ties. Here the time does, and then the number,
so the order in which issues reached the store plays no part. The answers can still differ: stored issues
are read with the whole catalogue of tests, and a file's lines with what the earlier ones have shown.
"""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from app import times
from app.duplicates.rules.decision import decide
from app.duplicates.rules.documents import Document
from app.duplicates.rules.embeddings import Vector
from app.duplicates.rules.index import Candidate, Index
from app.duplicates.rules.mentions import issue_key
from app.duplicates.rules.ranking import Signals
from app.times import Time

_QUICK_TO_COUNT = 2000


@dataclass(frozen=True, slots=True)
class Issue:
    """What the ranker is told of one issue."""

    thread_id: int
    tracker: str
    number: int
    document: Document
    opened_at: Time | None
    closed_at: Time | None
    author: str | None
    vector: Vector | None


class IssueIndex:
    """One repository's issues. Use it from one thread at a time."""

    def __init__(self) -> None:
        self._index = Index()
        self._issues: dict[int, tuple[int, Time | None]] = {}
        self._keys_by_time: dict[Time | None, list[int]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._issues)

    def add(self, issue: Issue) -> None:
        """Add an issue, or replace it."""
        key = issue_key(issue.tracker, issue.number)
        self._forget(key)
        self._issues[key] = issue.thread_id, issue.opened_at
        self._keys_by_time[issue.opened_at].append(key)
        self._index.add(
            key,
            issue.document,
            created_at=issue.opened_at,
            closed_at=issue.closed_at,
            author=issue.author,
            vector=issue.vector,
        )

    def remove(self, tracker: str, number: int) -> None:
        self._forget(issue_key(tracker, number))
        self._index.remove(issue_key(tracker, number))

    def _forget(self, key: int) -> None:
        if known := self._issues.pop(key, None):
            self._keys_by_time[known[1]].remove(key)

    def compare(self, issue: Issue, mentioned: Collection[int]) -> Signals:
        """How `issue` compares with those before it. `mentioned` are the keys that its text points at."""
        key, at = issue_key(issue.tracker, issue.number), issue.opened_at
        same_time = self._keys_by_time.get(at, [])
        unordered = [*same_time, *self._keys_by_time.get(None, [])] if at else self._issues
        if at and any(other < key for other in same_time):
            # The index takes only what is strictly earlier.
            # No second follows the end of the year 9999, which exports use for "never".
            with suppress(OverflowError):
                at = times.from_datetime(times.to_datetime(at) + timedelta(seconds=1))
        return self._index.compare(
            issue.document,
            at=at,
            author=issue.author,
            vector=issue.vector,
            exclude=[other for other in unordered if other >= key],
            mentioned=mentioned,
        )

    def candidates(self, signals: Signals) -> list[Candidate]:
        """The best candidates among `signals`, best first, each with its thread's id as its key."""
        return [replace(found, key=self._issues[found.key][0]) for found in decide(signals)]

    def settle(self) -> None:
        """Do now the sorting and counting that the next query would otherwise wait for."""
        self._index.compare(Document())

    def rest(self) -> None:
        """Take less memory until the next query, if that will not have to wait long for it."""
        if len(self) < _QUICK_TO_COUNT:
            self._index.rest()
