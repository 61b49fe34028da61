"""A repository's catalogue of tests: what CI, its files, its threads and its configuration have shown."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TypeVar

from sqlalchemy import Connection, bindparam, select, update

from app.clones import queries as files
from app.evidence.candidates import failure_rows
from app.evidence.catalogue import Catalogue, Entries, Learned, by_key
from app.evidence.diagnosis import Diagnosis
from app.evidence.errors import Kind
from app.evidence.names import TestName
from app.flakes.rules.mentions import key_of, parsed
from app.store import candidates, configs
from app.store.database import Store, rows_in
from app.store.repositories import Repository
from app.store.tables.flakes import ci_tests, learned_tests
from app.threads import summaries

T = TypeVar("T")


def entries(
    connection: Connection, repository_id: int, keys: Collection[str], but: Collection[int] = ()
) -> Entries:
    """The catalogue's names with these keys, without what only the threads `but` have taught it."""
    in_ci = select(ci_tests.c.name).where(ci_tests.c.repository_id == repository_id)
    found = {(row.name, Learned.TEST) for row in rows_in(connection, in_ci, ci_tests.c.key, keys)}
    for entry in files.with_keys(connection, repository_id, keys):
        learned = Learned.TEST if entry.is_test else Learned.HELPER
        found.update((name, learned) for name in (entry.name, *entry.former_names) if key_of(name) in keys)
    found |= taught(connection, repository_id, keys, but)
    return by_key(sorted({(parsed(name), learned) for name, learned in found}))


def taught(
    connection: Connection, repository_id: int, keys: Iterable[str], but: Collection[int] = ()
) -> set[tuple[str, Learned]]:
    """The names with these keys that threads have added."""
    row = learned_tests.c
    query = select(row.name, row.learned).where(row.repository_id == repository_id, row.thread_id.not_in(but))
    return {
        (name, Learned(learned)) for name, learned in rows_in(connection, query.distinct(), row.key, keys)
    }


class Lookup:
    """Runs pure readings against the catalogue, of which it fetches only the keys that they ask for."""

    def __init__(
        self,
        connect: Callable[[], AbstractContextManager[Connection]],
        repository: Repository,
        fresh: Entries,
        but: Collection[int] = (),
    ) -> None:
        """`fresh` stands in for what the threads `but` taught it earlier."""
        self._connect, self._repository_id, self._but = connect, repository.id, but
        with connect() as connection:
            configured = configs.load(connection, repository.id).tests
        self.fetched: Entries = {}
        self.known = Catalogue(
            (self.fetched, fresh), configured.says, repository.name.partition("/")[2].lower()
        )
        """The catalogue, as far as the readings so far have asked for it."""
        self.asked: dict[int, set[str]] = {}

    def read(self, readings: Mapping[int, Callable[[Catalogue], T]]) -> dict[int, T]:
        """Each reading's result. It is made again if it asked for a key that turns out to have entries."""
        results, due = {}, list(readings)
        earlier = {each: self.asked.get(each, set()) for each in readings}
        while due:
            for each in due:
                self.asked[each] = set(earlier[each])
                results[each] = readings[each](replace(self.known, asked=self.asked[each]))
            if not (keys := {key for each in due for key in self.asked[each]} - self.fetched.keys()):
                break
            with self._connect() as connection:
                found = entries(connection, self._repository_id, keys, self._but)
            self.fetched.update({key: found.get(key, []) for key in keys})
            due = [each for each in due if not self.asked[each].isdisjoint(found)]
        return results

    def certain(self, reading: int) -> list[str]:
        """The names from CI and from files that a reading was given."""
        given = (entry for key in self.asked[reading] for entry in self.fetched[key])
        return sorted(name.text for name, learned in given if learned is Learned.TEST)

    def outdated(self, connection: Connection) -> list[int]:
        """The readings whose part of the catalogue has changed since."""
        now = entries(connection, self._repository_id, self.fetched.keys(), self._but)
        changed = {key for key, then in self.fetched.items() if then != now.get(key, [])}
        return [each for each, keys in self.asked.items() if not changed.isdisjoint(keys)]


def teach(
    connection: Connection, repository_id: int, added: Mapping[int, Sequence[tuple[TestName, Learned]]]
) -> bool:
    """Store what these threads add, and mark those that depend on it. Returns whether anything changed."""
    stored = summaries.rows_of(connection, learned_tests, added)
    old = {(row["thread_id"], row["key"], row["name"], row["learned"]) for row in stored}
    new = [(i, name.key, name.text, int(learned)) for i, own in added.items() for name, learned in own]
    if not (keys := {key for _, key, _, _ in old.symmetric_difference(new)}):
        return False
    rows = [
        {
            "thread_id": i,
            "position": at,
            "repository_id": repository_id,
            "key": key,
            "name": name,
            "learned": how,
        }
        for at, (i, key, name, how) in enumerate(new)
    ]
    before = taught(connection, repository_id, keys)
    summaries.replace_rows(connection, learned_tests, added, rows)
    changed = {key_of(name) for name, _ in before ^ taught(connection, repository_id, keys)}
    candidates.mark_threads(connection, repository_id, changed, but=added)
    return True


def completed(store: Store, repository: Repository, diagnosis: Diagnosis, log: str) -> Diagnosis:
    """The diagnosis of a failed job, with the catalogued tests of a runner that is not known."""
    if diagnosis.failures or diagnosis.kind not in (None, Kind.TEST):
        return diagnosis
    rows = failure_rows.Rows.of(log)
    [found] = Lookup(store.read, repository, {}).read({0: rows.failures}).values()
    return replace(diagnosis, failures=tuple(found), kind=Kind.TEST) if found else diagnosis


def rekey(connection: Connection, repository_id: int) -> None:
    """Derive the keys of CI's tests again, since they follow from how names are parsed."""
    own = select(*ci_tests.c["id", "key", "name"]).where(ci_tests.c.repository_id == repository_id)
    rows = connection.execute(own).all()
    if changed := [{"row": row.id, "key": key} for row in rows if (key := key_of(row.name)) != row.key]:
        connection.execute(update(ci_tests).where(ci_tests.c.id == bindparam("row")), changed)
