"""Find what threads say about tests."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select

from app.events import MAIL, Ref, Trust
from app.evidence.changes import Action
from app.flakes.rules.mentions import BODY, TestMention
from app.flakes.rules.records import Change, Pull, Thread
from app.store.database import rows_in
from app.store.tables.decisions import summaries
from app.store.tables.flakes import issue_changes, list_mails, pull_reverts, test_notes, thread_evidence

FIELDS = [field.name for field in fields(TestMention)]
_MENTIONS = select(*test_notes.c[("thread_id", *FIELDS)]).order_by(*test_notes.primary_key)
_THREADS = select(
    *summaries.c["thread_id", "tracker", "number", "kind", "title", "state", "opened_at", "closed_at"],
    *summaries.c["outcome", "closed_via", "facts", "trust", "author", "assignees"],
    *thread_evidence.c["ending_polled", "branch", "reopened_at", "subjects", "signature", "says_is_back"],
).outerjoin(thread_evidence, thread_evidence.c.thread_id == summaries.c.thread_id)


def threads(connection: Connection, thread_ids: Iterable[int]) -> dict[int, Thread]:
    """The listed threads and the mails among these."""
    wanted = set(thread_ids)
    found = {
        row.thread_id: _thread(row) for row in rows_in(connection, _THREADS, summaries.c.thread_id, wanted)
    }
    for row in rows_in(connection, select(list_mails), list_mails.c.thread_id, wanted - found.keys()):
        found[row.thread_id] = Thread(
            *(row.thread_id, MAIL, row.number, "mail", row.subject, "unknown", row.at, None),
            polled=row.polled,
            archive_url=row.archive_url,
        )
    return found


def authors(connection: Connection, repository_id: int, numbers: Iterable[int]) -> dict[int, Pull]:
    """Who opened these pull requests, where more than polled mail says so."""
    row = summaries.c
    own = row.repository_id == repository_id, row.tracker == "", row.kind == "pull", row.trust > Trust.POLLED
    query = select(row.number, row.author, row.facts["commit"].as_string()).where(*own)
    found = rows_in(connection, query, row.number, numbers)
    return {number: Pull(author, commit) for number, author, commit in found if author}


def threads_where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Thread]:
    """The threads that meet conditions on `summaries` and `thread_evidence`."""
    return list(map(_thread, connection.execute(_THREADS.where(*conditions))))


def _thread(row: Row[*tuple[Any, ...]]) -> Thread:
    thread_id, tracker, number, kind, title, state, opened_at, closed_at, outcome, via, facts, *_ = row
    ref = Ref(**via["ref"]) if via and via["ref"] else None
    if kind == "pull":
        # These facts also know of a pull request that was applied by hand.
        state, ref = facts["state"], Ref(commit=facts["commit"]) if facts["commit"] else None
    return Thread(
        *(thread_id, tracker, number, kind, title, state, opened_at, closed_at, outcome, ref),
        branch=row.branch,
        polled=row.trust <= Trust.POLLED,
        ending_polled=bool(row.ending_polled),
        reopened_at=row.reopened_at,
        subjects=row.subjects or 0,
        signature=row.signature,
        author=row.author,
        assignees=tuple(row.assignees or ()),
        says_is_back=bool(row.says_is_back),
        reverted_at=None if facts.get("reverted_by") else facts.get("reverted_at"),
    )


def _mentions(rows: Iterable[Row[*tuple[Any, ...]]]) -> Iterator[tuple[int, TestMention]]:
    for thread_id, *values in rows:
        own: list[Any] = [tuple(value) if isinstance(value, list) else value for value in values]
        yield thread_id, TestMention(*own)


def with_keys(
    connection: Connection, repository_id: int, keys: Iterable[str]
) -> list[tuple[Thread, TestMention]]:
    """Every mention of a name with one of these keys (see `key_of`), with its thread."""
    own = _MENTIONS.where(test_notes.c.repository_id == repository_id)
    mentions = list(_mentions(rows_in(connection, own, test_notes.c.key, keys)))
    known = threads(connection, {thread_id for thread_id, _ in mentions})
    return [(known[thread_id], mention) for thread_id, mention in mentions if thread_id in known]


def of_threads(connection: Connection, thread_ids: Iterable[int]) -> list[tuple[int, TestMention]]:
    """These threads' test mentions in the order of their text, each with its thread's id."""
    return list(_mentions(rows_in(connection, _MENTIONS, test_notes.c.thread_id, thread_ids)))


def troubled_keys(connection: Connection, repository_id: int) -> set[str]:
    """The keys of the tests that were seen failing, or that a pull request changes."""
    row = test_notes.c
    on_pull = row.thread_id.in_(select(summaries.c.thread_id).where(summaries.c.kind == "pull"))
    troubled = row.sighting | row.tracks | row.said.is_not(None) | ((row.place == BODY) & on_pull)
    return set(connection.scalars(select(row.key).where(row.repository_id == repository_id, troubled)))


def changes_to(
    connection: Connection, repository_id: int, issues: Collection[Ref]
) -> dict[Ref, list[Change]]:
    """For each of these issues, the pull requests that say they change its tests."""
    query = select(issue_changes).where(issue_changes.c.repository_id == repository_id)
    rows = list(rows_in(connection, query, issue_changes.c.issue_number, {issue.number for issue in issues}))
    pulls = threads(connection, {row.thread_id for row in rows})
    found: dict[Ref, list[Change]] = defaultdict(list)
    for row in rows:
        if row.thread_id in pulls and (issue := Ref(row.issue_number, tracker=row.issue_tracker)) in issues:
            found[issue].append(Change(Action(row.action), pulls[row.thread_id]))
    return found


def pulls(connection: Connection, repository_id: int, numbers: Iterable[int]) -> dict[int, Thread]:
    """The pull requests with these numbers, by number."""
    own = _THREADS.where(summaries.c.repository_id == repository_id, summaries.c.kind == "pull")
    return {row.number: _thread(row) for row in rows_in(connection, own, summaries.c.number, numbers)}


def is_any_cited(connection: Connection, repository_id: int, numbers: Iterable[int]) -> bool:
    """Whether someone says that one of these pull requests did something to a test."""
    own = select(test_notes.c.cites).where(test_notes.c.repository_id == repository_id)
    return bool(list(rows_in(connection, own, test_notes.c.cites, numbers)))


def reverting(connection: Connection, repository_id: int, targets: Iterable[str]) -> dict[str, list[Thread]]:
    """For each of these targets, the pull requests that say they revert it."""
    query = select(pull_reverts).where(pull_reverts.c.repository_id == repository_id)
    rows = list(rows_in(connection, query, pull_reverts.c.target, targets))
    known = threads(connection, {row.thread_id for row in rows})
    found: dict[str, list[Thread]] = defaultdict(list)
    for row in rows:
        if row.thread_id in known:
            found[row.target].append(known[row.thread_id])
    return found


def names(connection: Connection, repository_id: int) -> list[str]:
    """Every name of a test that a thread has."""
    query = select(test_notes.c.name).where(test_notes.c.repository_id == repository_id)
    return list(connection.scalars(query.distinct()))
