"""Load tests' records, and the maintainers' decisions that shape them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, func, select

from app.clones import queries as files
from app.clones.rules.entries import FileEntry
from app.events import Ref, Trust
from app.flakes import catalogue, ci_queries, stored_mentions, stored_runs
from app.flakes.rules import gathering, in_files, shorter_names
from app.flakes.rules.mentions import TestMention, key_of, parsed
from app.flakes.rules.naming import Decisions
from app.flakes.rules.records import Change, TestRecord, Thread
from app.store import configs
from app.store.database import chunks
from app.store.tables.decisions import corrections, summaries
from app.store.tables.flakes import ci_builds, list_mails
from app.threads.corrections import IN_ORDER, Correction, in_force
from app.threads.summaries import by_ref
from app.times import Time

KINDS = ("merge-test", "part-tests", "split-test", "dismiss-test", "snooze-test", "drop-sighting")
MERGE, PART, SPLIT, DISMISS, SNOOZE, DROP = KINDS
"""`PART` only remembers the merge that a split has ended, so that it can be undone."""
SHELVES = (DISMISS, SNOOZE)
_SHORT_SHA = 7


def made(connection: Connection, repository_id: int, kinds: Sequence[str]) -> Sequence[Row[Any]]:
    """The rows of the register's corrections of these kinds, oldest first."""
    own = corrections.c.repository_id == repository_id, corrections.c.kind.in_({*kinds} & {*KINDS})
    return connection.execute(IN_ORDER.where(*own)).all()


def standing(connection: Connection, repository_id: int) -> list[Correction]:
    """The corrections of the register that are in force, oldest first."""
    return list(in_force(made(connection, repository_id, KINDS)).values())


def name_in(kind: str, subject: str) -> str:
    """The name of the test that one of them is about."""
    return subject.partition(" ")[2] or subject if kind == DROP else subject


def names_in(said: Correction) -> list[str]:
    """That name, and the one that it is merged into or split from, where that is known."""
    has_other = said.kind in (MERGE, PART, SPLIT) and isinstance(said.value, str)
    return [name_in(said.kind, said.subject), *([said.value] if has_other else [])]


def decisions(connection: Connection, repository_id: int) -> Decisions:
    """The corrections in force, ready to apply."""
    by_kind: dict[str, dict[str, Any]] = {kind: {} for kind in KINDS}
    for correction in standing(connection, repository_id):
        by_kind[correction.kind][correction.subject] = correction
    # A test that reports now name in another way keeps its past, as if it had been merged.
    renamed = dict(
        (new, old) if old in by_kind[MERGE] else (old, new)
        for old, new in ci_queries.later_names(connection, repository_id).items()
        if not by_kind[SPLIT].keys() & {old, new}
    )
    return Decisions(
        merges=renamed | {name: each.value for name, each in by_kind[MERGE].items()},
        splits=frozenset(by_kind[SPLIT]),
        dismissed={name: each.at for name, each in by_kind[DISMISS].items()},
        snoozed={name: (each.at, each.value) for name, each in by_kind[SNOOZE].items()},
        dropped=frozenset((each.value["test"], each.value["sighting"]) for each in by_kind[DROP].values()),
        on_shorter_names=frozenset(
            name
            for own in by_kind.values()
            for each in own.values()
            if each.on_shorter_names
            for name in names_in(each)
        ),
    )


def load(
    connection: Connection, repository_id: int, keys: Iterable[str], *, trusted_only: bool = False
) -> list[TestRecord]:
    """The records of all tests with these keys (see `key_of`). `trusted_only` leaves out polled mail."""
    decided = decisions(connection, repository_id)
    keys, mentions, entries = _tied(connection, repository_id, keys, decided)
    ci_tests = stored_runs.tests(connection, repository_id, keys)
    names = {*(mention.name for _, mention in mentions), *(each.name for each in ci_tests)}
    outer = {key for name in names for key in in_files.outer_keys(parsed(name))}
    entries += files.with_keys(connection, repository_id, outer - keys)
    taught = catalogue.taught(connection, repository_id, keys)
    known = gathering.Known(entries, taught, configs.load(connection, repository_id).tests)
    issues = {thread.ref for thread, mention in mentions if mention.tracks}
    changes = stored_mentions.changes_to(connection, repository_id, issues)
    cited = stored_mentions.pulls(connection, repository_id, {m.cites for _, m in mentions if m.cites})
    if trusted_only:
        cited = {number: _trusted(pull) for number, pull in cited.items() if not pull.polled}
        mentions = [(_trusted(thread), mention) for thread, mention in mentions if not mention.polled]
        changes = {
            issue: [Change(each.action, _trusted(each.pull)) for each in found if not each.pull.polled]
            for issue, found in changes.items()
        }
    found = gathering.gather(mentions, changes, ci_tests, decided, cited, known)
    _note_closed_tickets(connection, repository_id, found)
    if bare := [failure for each in ci_tests for failure in each.bare]:
        around = stored_runs.meanwhile(connection, repository_id, bare)
        for record in found:
            record.meanwhile = around
    return _with_reverts(connection, repository_id, found, trusted_only)


def _note_closed_tickets(connection: Connection, repository_id: int, found: list[TestRecord]) -> None:
    """A key beside a test's name says where it is tracked, but only for as long as that ticket is open."""
    named = by_ref(connection, repository_id, {Ref.of_key(key) for record in found for key in record.tickets})
    closed = {
        ref.key: row["closed_at"] or ""
        for ref, row in named.items()
        if row["state"] == "closed" and row["trust"] > Trust.POLLED
    }
    for record in found:
        record.tickets_closed = {key: closed[key] for key in record.tickets if key in closed}


def _tied(
    connection: Connection, repository_id: int, keys: Iterable[str], decided: Decisions
) -> tuple[set[str], list[tuple[Thread, TestMention]], list[FileEntry]]:
    """`keys` and those that merges and renames tie to them, with the mentions and file entries of all."""
    done: set[str] = set()
    mentions: list[tuple[Thread, TestMention]] = []
    entries: list[FileEntry] = []
    decided_keys = set(map(key_of, decided.on_shorter_names))
    while new := decided.with_merged(keys) - done:
        done |= new
        mentions += (said := stored_mentions.with_keys(connection, repository_id, sorted(new)))
        entries += (declared := files.with_keys(connection, repository_id, new))
        keys = {
            key_of(name) for each in declared if each.former_names for name in (each.name, *each.former_names)
        }
        for _, mention in said:
            if mention.place == shorter_names.POINTER:
                keys.update(map(key_of, mention.spellings))
            elif decided_keys:
                keys.update(decided_keys.intersection(map(key_of, shorter_names.of_mention(mention))))
    return done, mentions, entries


def _with_reverts(
    connection: Connection, repository_id: int, found: list[TestRecord], trusted_only: bool
) -> list[TestRecord]:
    """A revert may be reverted in turn."""
    asked: set[str] = set()
    while new := {name for record in found for *_, names in gathering.done(record) for name in names} - asked:
        asked |= new
        reverts = stored_mentions.reverting(connection, repository_id, new)
        if trusted_only:
            reverts = {name: [_trusted(p) for p in pulls if not p.polled] for name, pulls in reverts.items()}
        if not reverts:
            break
        found = [gathering.with_reverts(record, reverts) for record in found]
    return found


def _trusted(thread: Thread) -> Thread:
    thread = replace(thread, title="") if thread.polled else thread
    return thread.reopened() if thread.ending_polled else thread


def troubled_keys(connection: Connection, repository_id: int) -> set[str]:
    """The keys of every test that may belong in the register."""
    said = stored_mentions.troubled_keys(connection, repository_id)
    return said | stored_runs.troubled_keys(connection, repository_id)


def end_of_record(connection: Connection, repository_id: int) -> Time | None:
    """The latest time of which anything is known. Silence after it says nothing."""
    ends = [
        connection.scalar(select(func.max(column)).where(column.table.c.repository_id == repository_id))
        for column in (summaries.c.active_at, ci_builds.c.at, list_mails.c.at)
    ]
    return max(filter(None, ends), default=None)


def commit_times(connection: Connection, repository_id: int, found: Iterable[TestRecord]) -> dict[str, Time]:
    """When the commits that sightings name reached the mainline, as far as merges and CI runs tell."""
    named = {each.mention.commit for record in found for each in record.sightings if each.mention.commit}
    merged, facts = summaries.c.facts["commit"].as_string(), summaries.c.facts
    sources = (
        (ci_builds, ci_builds.c.commit, ci_builds.c.at, ci_builds.c.mainline),
        (summaries, merged, summaries.c.closed_at, facts["on_default_branch"].as_boolean()),
    )
    reached: dict[str, Time] = {}
    for chunk in chunks({commit[:_SHORT_SHA] for commit in named}):
        for table, commit, at, on_mainline in sources:
            short = func.substr(commit, 1, _SHORT_SHA)
            own = table.c.repository_id == repository_id, short.in_(chunk), at.is_not(None), on_mainline
            for prefix, time in connection.execute(select(short, at).where(*own)):
                reached[prefix] = min(time, reached.get(prefix, time))
    return {commit: reached[commit[:_SHORT_SHA]] for commit in named if commit[:_SHORT_SHA] in reached}
