"""What the whole register and the clone add to a test's own record: its owners, and the tests like it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from sqlalchemy import Connection, func, select

from app.clones import queries as clones
from app.clones.rules.codeowners import Matcher
from app.evidence.error_paths import without_paths
from app.evidence.names import TestName
from app.evidence.signatures import is_distinctive
from app.flakes import register, shapes, stored_mentions
from app.flakes.register import Entry
from app.flakes.rules import causes
from app.flakes.rules.causes import Company, Group
from app.flakes.rules.owners import NOBODY, Owners, plain
from app.flakes.rules.records import TestRecord
from app.flakes.rules.status import TROUBLESOME
from app.store.tables.flakes import ci_builds
from app.times import Time


def of(connection: Connection, repository_id: int, as_of: Time, *, trusted_only: bool = False) -> "Leads":
    def make(entries: list[Entry]) -> Leads:
        commits = clones.commits(connection, repository_id)
        fixes = (entry.standing.fix for entry in entries)
        numbers = {fix.ref.number for fix in fixes if fix and fix.ref} | {each.pull for each in commits}
        authors = stored_mentions.authors(connection, repository_id, filter(None, numbers))
        rules = Matcher(clones.owner_rules(connection, repository_id))
        tested = select(func.count(ci_builds.c.commit.distinct())).filter_by(repository_id=repository_id)
        owners = Owners(rules, commits, authors, register.moment(as_of[:10]))
        return Leads(entries, owners, connection.scalar(tested) or 0)

    return register.derived(
        connection, repository_id, as_of, ("leads", as_of[:10]), make, trusted_only=trusted_only
    )


class Leads:
    """Each part is worked out when it is first asked for."""

    def __init__(self, entries: Sequence[Entry], owners: Owners, tested: int) -> None:
        self._entries = {entry.record.test.name: entry for entry in entries if not entry.is_shelved}
        self._owners, self._tested = owners, tested
        self._owned: dict[TestName, tuple[list[shapes.Owner], frozenset[str]]] = {}

    def entry(self, entry: Entry, summary: shapes.TestSummary) -> shapes.TestEntry:
        group = self.group_of(entry)
        return {
            **summary,
            "owners": self.owners(entry),
            "fails_with": [each["test"] for each in self.companions(entry)],
            "cause": cause(group) if group else None,
        }

    def owners(self, entry: Entry) -> list[shapes.Owner]:
        return self._of(entry)[0]

    def owners_of(self, record: TestRecord) -> list[shapes.Owner]:
        entry = self._entries.get(record.test.name)
        return self.owners(entry) if entry else self._owners.of(record, None)

    def is_owned_by(self, entry: Entry, owner: str) -> bool:
        return plain(owner) in self._of(entry)[1]

    def _of(self, entry: Entry) -> tuple[list[shapes.Owner], frozenset[str]]:
        if (known := self._owned.get(name := entry.record.test.name)) is None:
            found = self._owners.of(entry.record, entry.standing.fix)
            known = self._owned[name] = found, frozenset([plain(each["name"]) for each in found] or [NOBODY])
        return known

    def companions(self, entry: Entry) -> list[shapes.Companion]:
        found = self._company.of(entry.record.test.name)
        return [{"test": self.display(name), "times": times} for name, times in found]

    def display(self, name: TestName) -> str:
        return self._entries[name].record.test.display

    def group_of(self, entry: Entry) -> Group | None:
        return self._group_of.get(entry.record.test.name)

    @cached_property
    def groups(self) -> list[Group]:
        """The largest first. Tests that still fail are not grouped with those that no longer do."""
        by_kind: dict[str, list[Entry]] = defaultdict(list)
        for entry in self._entries.values():
            status = entry.standing.status
            by_kind["failing" if status in TROUBLESOME else status].append(entry)
        found = [
            group for kind, own in by_kind.items() for group in causes.groups((e.record for e in own), kind)
        ]
        return sorted(found, key=lambda group: -len(group.tests))

    def fixed_alike(self, entry: Entry) -> Iterator[tuple[Entry, str]]:
        """The other tests that had one of its errors until a fix that has held, each with that error."""
        told = {entry.record.test.name}
        for error in dict.fromkeys(error for error, _ in causes.errors(entry.record)):
            for other in self._fixed.get(without_paths(error), ()):
                if other.record.test.name not in told:
                    told.add(other.record.test.name)
                    yield other, error

    @cached_property
    def _group_of(self) -> dict[TestName, Group]:
        return {name: group for group in self.groups for name in group.tests}

    @cached_property
    def _company(self) -> Company:
        return Company((entry.record for entry in self._entries.values()), self._tested)

    @cached_property
    def _fixed(self) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = defaultdict(list)
        fixed = (
            e
            for e in self._entries.values()
            if e.standing.status == "fixed" and e.standing.fix and e.standing.fix.ref
        )
        for entry in sorted(fixed, key=lambda entry: entry.standing.since or "", reverse=True):
            for error in {
                without_paths(error) for error, _ in causes.errors(entry.record) if is_distinctive(error)
            }:
                found[error].append(entry)
        return dict(found)


def cause(group: Group) -> shapes.Cause:
    return {
        "id": group.id,
        "error": group.error,
        "place": group.place,
        "in_same_runs": group.in_same_runs,
        "size": len(group.tests),
    }
