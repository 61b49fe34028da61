"""Keep and find what threads say about tests."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from app.events import Ref, Trust
from app.evidence.changes import Action
from app.flakes.rules.mentions import TestMention, ThreadMentions, key_of
from app.flakes.rules.records import Change, Thread
from app.store.database import chunks
from app.store.tables.decisions import summaries
from app.store.tables.flakes import issue_changes, test_notes, thread_evidence
from app.threads.summaries import replace_rows

_FIELDS = [field.name for field in fields(TestMention)]
_THREADS = select(
    *(summaries.c[name] for name in ("thread_id", "tracker", "number", "kind", "title", "opened_at")),
    *(summaries.c[name] for name in ("state", "closed_at", "outcome", "closed_via", "facts", "trust")),
    thread_evidence.c.ending_polled,
).outerjoin(thread_evidence, thread_evidence.c.thread_id == summaries.c.thread_id)


def digest(test_mentions: ThreadMentions, thread: Thread, ending_polled: bool) -> str:
    """Changes with anything that the register takes from a thread."""
    ending = thread.state, thread.closed_at, thread.outcome, thread.via, thread.on_default_branch
    said = test_mentions, thread.kind, thread.title, thread.opened_at, thread.polled, ending, ending_polled
    return hashlib.sha256(repr(said).encode()).hexdigest()[:32]


def replace(
    connection: Connection,
    repository_id: int,
    thread_ids: Collection[int],
    found: Mapping[int, tuple[ThreadMentions, bool, str]],
) -> None:
    """Replace these threads' rows. `found` gives the mentions, whether the ending is polled, and a digest."""
    evidence: list[dict[str, Any]] = []
    tests: list[dict[str, Any]] = []
    changes: list[dict[str, Any]] = []
    for thread_id, (test_mentions, ending_polled, made) in found.items():
        own = {"thread_id": thread_id, "repository_id": repository_id}
        error = {
            "signature": test_mentions.signature,
            "failure_kind": test_mentions.kind and str(test_mentions.kind),
        }
        trust = {"signature_polled": test_mentions.signature_polled, "ending_polled": ending_polled}
        evidence.append({**own, **error, **trust, "digest": made})
        tests += [
            {
                **own,
                "position": i,
                "key": key_of(mention.name),
                **{name: getattr(mention, name) for name in _FIELDS},
            }
            for i, mention in enumerate(test_mentions.tests)
        ]
        changes += [
            {**own, "issue_number": n, "action": str(action)} for n, action in test_mentions.issue_changes
        ]
    for table, rows in ((thread_evidence, evidence), (test_notes, tests), (issue_changes, changes)):
        replace_rows(connection, table, thread_ids, rows)


def threads(connection: Connection, thread_ids: Iterable[int]) -> dict[int, Thread]:
    """The listed threads among these."""
    return {
        thread.id: thread
        for chunk in chunks(thread_ids)
        for thread in threads_where(connection, summaries.c.thread_id.in_(chunk))
    }


def threads_where(connection: Connection, *conditions: ColumnElement[bool]) -> Iterator[Thread]:
    """The threads that meet conditions on `summaries` and `thread_evidence`."""
    for row in connection.execute(_THREADS.where(*conditions)).all():
        thread_id, tracker, number, kind, title, opened_at, state, closed_at, outcome, via, facts, *trust = (
            row
        )
        ref = Ref(**via["ref"]) if via and via["ref"] else None
        if kind == "pull":
            # These facts also know of a pull request that was applied by hand.
            state, ref = facts["state"], Ref(commit=facts["commit"]) if facts["commit"] else None
        yield Thread(
            *(thread_id, tracker, number, kind, title, state, opened_at, closed_at, outcome, ref),
            on_default_branch=facts["on_default_branch"],
            polled=trust[0] <= Trust.POLLED,
            ending_polled=bool(trust[1]),
        )


def _mentions_where(
    connection: Connection, *conditions: ColumnElement[bool]
) -> Iterator[tuple[int, TestMention]]:
    query = select(test_notes.c.thread_id, *(test_notes.c[name] for name in _FIELDS)).where(*conditions)
    ordered = query.order_by(test_notes.c.thread_id, test_notes.c.position)
    for thread_id, *values in connection.execute(ordered).all():
        own: list[Any] = [tuple(value) if isinstance(value, list) else value for value in values]
        yield thread_id, TestMention(*own)


def with_keys(
    connection: Connection, repository_id: int, keys: Iterable[str]
) -> list[tuple[Thread, TestMention]]:
    """Every mention of a name with one of these blocking keys, with its thread."""
    own = test_notes.c.repository_id == repository_id
    test_mentions = [
        pair for part in chunks(keys) for pair in _mentions_where(connection, own, test_notes.c.key.in_(part))
    ]
    known = threads(connection, {thread_id for thread_id, _ in test_mentions})
    return [(known[thread_id], mention) for thread_id, mention in test_mentions if thread_id in known]


def of_threads(connection: Connection, thread_ids: Iterable[int]) -> list[tuple[int, TestMention]]:
    """These threads' test mentions in the order of their text, each with its thread's id."""
    return [
        pair
        for part in chunks(thread_ids)
        for pair in _mentions_where(connection, test_notes.c.thread_id.in_(part))
    ]


def troubled_keys(connection: Connection, repository_id: int) -> set[str]:
    """The keys of the tests that were seen failing, or that a pull request changes."""
    test_mentions = test_notes.c
    on_pull = test_mentions.thread_id.in_(select(summaries.c.thread_id).where(summaries.c.kind == "pull"))
    troubled = test_mentions.sighting | test_mentions.tracks | ((test_mentions.place == "body") & on_pull)
    return set(
        connection.scalars(
            select(test_mentions.key).where(test_mentions.repository_id == repository_id, troubled)
        )
    )


def changes_to(connection: Connection, repository_id: int, numbers: Iterable[int]) -> dict[int, list[Change]]:
    """For each of these issues, the pull requests that say they change its tests."""
    query = select(issue_changes).where(issue_changes.c.repository_id == repository_id)
    rows = [
        row
        for chunk in chunks(numbers)
        for row in connection.execute(query.where(issue_changes.c.issue_number.in_(chunk)))
    ]
    pulls = threads(connection, {row.thread_id for row in rows})
    found: dict[int, list[Change]] = defaultdict(list)
    for row in rows:
        if row.thread_id in pulls:
            found[row.issue_number].append(Change(Action(row.action), pulls[row.thread_id]))
    return found


def names(connection: Connection, repository_id: int) -> list[str]:
    """Every name of a test that a thread has."""
    query = select(test_notes.c.name).where(test_notes.c.repository_id == repository_id)
    return list(connection.scalars(query.distinct()))
