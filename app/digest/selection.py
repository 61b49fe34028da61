"""Which tests and issues belong to the parts of a digest that someone asked for."""

import re
from collections.abc import Sequence
from functools import cached_property

from sqlalchemy import Connection, select

from app.config import globs
from app.config.parts import Kind, Part
from app.digest.past_issues import Issue
from app.flakes.leads import Leads
from app.flakes.rules.owners import plain
from app.flakes.rules.records import TestRecord
from app.store.tables.decisions import summaries
from app.threads.summaries import all_in

_PREFIX = re.compile(r"[^:/]*[:/] ?")


class Selection:
    """Anything in one of the parts. With none, that is everything."""

    def __init__(
        self, connection: Connection, repository_id: int, known: Leads, parts: Sequence[Part]
    ) -> None:
        self._connection, self._repository_id, self._known, self._parts = (
            connection,
            repository_id,
            known,
            parts,
        )
        self._owners = set(map(plain, self._values("owner")))

    def has_test(self, record: TestRecord) -> bool:
        return (
            not self._parts
            or any(plain(each["name"]) in self._owners for each in self._known.owners_of(record))
            or any(record.file and globs.matches((path,), record.file) for path in self._values("path"))
            or any(issue.id in self._of_components for issue in record.issues)
        )

    def has_issue(self, issue: Issue) -> bool:
        """By itself, whatever its tests."""
        is_assigned = not self._owners.isdisjoint(map(plain, issue.history.assignees))
        return not self._parts or is_assigned or issue.thread_id in self._of_components

    def _values(self, kind: Kind) -> list[str]:
        return [part.value for part in self._parts if part.kind == kind]

    @cached_property
    def _of_components(self) -> set[int]:
        """The tickets of those components, and the issues with such a label: `streams`, `area/streams`."""
        if not (wanted := {each.casefold() for each in self._values("component")}):
            return set()
        query = select(*summaries.c["thread_id", "tracker_labels", "components"]).where(
            all_in(self._repository_id)
        )
        return {
            thread_id
            for thread_id, labels, components in self._connection.execute(query)
            for name in map(str.casefold, (*labels, *(components or ())))
            if name in wanted or _PREFIX.sub("", name, count=1) in wanted
        }
