"""Tests judged and ranked at a moment. `flake_entries` turns them into JSON."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any, TypeVar

from sqlalchemy import Connection

from app import times
from app.flakes import stored_records
from app.flakes.rules import naming, status
from app.flakes.rules.mentions import key_of, parsed
from app.flakes.rules.naming import Decisions
from app.flakes.rules.records import TestRecord, Thread
from app.flakes.rules.status import Standing
from app.store import register_stamps
from app.times import Time

T = TypeVar("T")

_CACHED = 60
_cache: dict[Hashable, Any] = {}
_cache_lock = Lock()


@dataclass(frozen=True, slots=True)
class Entry:
    """One test as it stood at a moment."""

    record: TestRecord
    standing: Standing
    horizon: Time
    """That moment, or the end of the repository's record if that is earlier."""
    dismissed: bool
    snoozed_until: Time | None

    @property
    def is_listed(self) -> bool:
        """Whether it belongs in the register."""
        return self.standing.status in ("broken", "removed") or self.record.is_listed

    @property
    def may_be_flaky(self) -> bool:
        """Whether people or reruns call it flaky, or its failures alone make that likely."""
        return self.record.is_flaky or self.standing.likely_flaky is not None

    @property
    def is_shelved(self) -> bool:
        return self.dismissed or self.snoozed_until is not None

    @property
    def closed_but_disabled(self) -> list[Thread]:
        """The issues that were closed while the test stays disabled, if no open one is left."""
        issues = self.record.issues
        forgotten = self.standing.status == "disabled" and not any(issue.may_be_open for issue in issues)
        return issues if forgotten else []


def cached(connection: Connection, repository_id: int, key: Hashable, make: Callable[[], T]) -> T:
    """`make()`, remembered in this process until the repository's register changes."""
    stamp = register_stamps.stamp(connection, repository_id)
    if stamp is None:
        return make()
    with _cache_lock:
        found: T | None = _cache.pop((stamp, key), None)
    if found is None:
        found = make()
    with _cache_lock:
        _cache[stamp, key] = found
        while len(_cache) > _CACHED:
            del _cache[next(iter(_cache))]
    return found


def moment(as_of: Time) -> Time:
    """`as_of` as a time. A date means the end of that day."""
    return f"{as_of}T23:59:59Z" if times.is_day(as_of) else as_of


def ranked(
    connection: Connection, repository_id: int, as_of: Time, *, trusted_only: bool = False
) -> list[Entry]:
    """The whole register: broken tests, then the most harmful. Dismissed and snoozed ones are marked."""

    def listed(entries: list[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.is_listed]

    return derived(connection, repository_id, as_of, "listed", listed, trusted_only=trusted_only)


def judged(connection: Connection, repository_id: int, as_of: Time) -> list[Entry]:
    """`ranked`, with the tests that are left out of it because they are broken only on a release branch."""
    return _judged(connection, repository_id, moment(as_of), trusted_only=False)[1]


def derived(
    connection: Connection,
    repository_id: int,
    as_of: Time,
    key: Hashable,
    make: Callable[[list[Entry]], T],
    *,
    trusted_only: bool = False,
) -> T:
    """What `make` makes of the `judged` entries, remembered for as long as they are."""
    when, entries = _judged(connection, repository_id, moment(as_of), trusted_only)
    return cached(connection, repository_id, (key, trusted_only, when), lambda: make(entries))


def _judged(
    connection: Connection, repository_id: int, as_of: Time, trusted_only: bool
) -> tuple[Hashable, list[Entry]]:
    """With what tells them from those of another moment."""
    decided = stored_records.decisions(connection, repository_id)
    end = stored_records.end_of_record(connection, repository_id)

    def load() -> tuple[list[TestRecord], dict[str, Time], Time]:
        keys = stored_records.troubled_keys(connection, repository_id)
        found = stored_records.load(connection, repository_id, keys, trusted_only=trusted_only)
        listed = [record for record in found if record.is_listed or record.failures]
        latest = max((each.at for r in listed for each in (*r.flakes[-1:], *r.failures[-1:])), default="")
        latest = max([latest, *(r.removal.removed_at or "" for r in listed if r.removal)])
        return listed, stored_records.commit_times(connection, repository_id, listed), latest

    found, commits, latest = cached(connection, repository_id, ("records", trusted_only), load)

    def rank() -> list[Entry]:
        entries = (_entry(record, as_of, end, commits, decided) for record in found)
        listed = [entry for entry in entries if entry.is_listed or entry.standing.release_breakages]
        return sorted(listed, key=_urgency, reverse=True)

    # Past the end of the record, the time of day changes nothing but which decisions are in force.
    settled = as_of >= max(end or "", latest)
    when = (_horizon(as_of, end), sum(edge <= as_of for edge in decided.shelf_changes)) if settled else as_of
    return when, cached(connection, repository_id, ("ranked", trusted_only, when), rank)


def shelved(connection: Connection, repository_id: int, as_of: Time) -> list[Entry]:
    """The dismissed and snoozed tests, also those that would not be in the register now."""
    as_of, decided = moment(as_of), stored_records.decisions(connection, repository_id)

    def load() -> tuple[list[TestRecord], dict[str, Time]]:
        keys = map(key_of, (*decided.dismissed, *decided.snoozed))
        found = stored_records.load(connection, repository_id, keys)
        return found, stored_records.commit_times(connection, repository_id, found)

    found, commits = cached(connection, repository_id, "shelved", load)
    end = stored_records.end_of_record(connection, repository_id)
    entries = (_entry(record, as_of, end, commits, decided) for record in found)
    return sorted((each for each in entries if each.is_shelved), key=_urgency, reverse=True)


def _urgency(entry: Entry) -> tuple[bool, float, list[Time]]:
    return entry.standing.status == "broken", entry.standing.harm, status.failed_at(entry.record)[-1:]


def restated(
    connection: Connection, repository_id: int, entries: Iterable[Entry], issues: Mapping[int, Thread]
) -> list[Entry]:
    """`entries`, judged again with these issues in place of those with the same ids."""

    def again(entry: Entry) -> Entry:
        record = replace(entry.record, issues=[issues.get(own.id, own) for own in entry.record.issues])
        if record.issues == entry.record.issues:
            return entry
        commits = stored_records.commit_times(connection, repository_id, [record])
        return replace(entry, record=record, standing=status.judge(record, entry.horizon, commits))

    return list(map(again, entries))


def named(
    connection: Connection,
    repository_id: int,
    names: Iterable[str],
    as_of: Time,
    *,
    trusted_only: bool = False,
) -> dict[str, Entry]:
    """The test that each of `names` means, if just one. It need not be in the register."""
    names = [name for name in names if name.strip()]
    if not names:
        return {}
    decided = stored_records.decisions(connection, repository_id)
    found = stored_records.load(connection, repository_id, map(key_of, names), trusted_only=trusted_only)
    commits = stored_records.commit_times(connection, repository_id, found)
    end = stored_records.end_of_record(connection, repository_id)
    by_key: dict[str, list[TestRecord]] = defaultdict(list)
    for record in found:
        for key in {name.key for name in record.test.names | record.test.shorter}:
            by_key[key].append(record)
    meant = {name: _meant(name, by_key[parsed(name).key]) for name in names}
    return {name: _entry(each, moment(as_of), end, commits, decided) for name, each in meant.items() if each}


def _meant(name: str, found: list[TestRecord]) -> TestRecord | None:
    wanted = parsed(name)
    fits = (
        [each for each in found if naming.is_called(each.test, name)]
        or [each for each in found if any(wanted.abbreviates(own) for own in each.test.names)]
        or [each for each in found if any(map(wanted.fits, each.test.names))]
        or [
            each
            for each in found
            if any(wanted.abbreviates(own) or own.abbreviates(wanted) for own in each.test.shorter)
        ]
        or [each for each in found if each.test.name.abbreviates(wanted) and not each.test.ambiguous]
    )
    return fits[0] if len(fits) == 1 else None


def _horizon(as_of: Time, end: Time | None) -> Time:
    return moment(min(as_of, end or as_of)[:10])


def _entry(
    record: TestRecord, as_of: Time, end: Time | None, commits: dict[str, Time], decided: Decisions
) -> Entry:
    record, horizon = record.as_of(as_of), _horizon(as_of, end)
    dismissed = any(
        at <= as_of and naming.is_meant(record.test, name) for name, at in decided.dismissed.items()
    )
    snoozes = [
        until
        for name, (start, until) in decided.snoozed.items()
        if start <= as_of < until and naming.is_meant(record.test, name)
    ]
    standing = status.judge(record, horizon, commits)
    return Entry(record, standing, horizon, dismissed, max(snoozes, default=None))
