"""Keep the links that tests and errors make. They follow from stored mentions: no thread is read again."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from sqlalchemy import Connection, RowMapping, select

from app.events import Ref
from app.evidence.changes import Action
from app.evidence.signatures import is_distinctive
from app.flakes import stored_mentions, stored_records
from app.flakes.rules import links
from app.flakes.rules.links import Link
from app.flakes.rules.mentions import BODY, TestMention, key_of
from app.flakes.rules.records import Thread
from app.lifecycle.links import MAX_LINKS
from app.store.database import rows_in
from app.store.tables.flakes import issue_changes, test_notes, thread_evidence
from app.threads import summaries

STAGE = "flakes"


def affected_by(connection: Connection, repository_id: int, thread_ids: Collection[int]) -> set[int]:
    """These threads, and those whose links depend on what is now stored of them."""
    own = {*thread_ids, *_changed_issues(connection, repository_id, thread_ids)}
    # Even a bare name can show that a short one is ambiguous.
    keys = {key_of(mention.name) for _, mention in stored_mentions.of_threads(connection, own)}
    found = own | naming(connection, repository_id, keys)
    for alike in _by_error(connection, repository_id, thread_ids).values():
        found.update(alike)
    return found


def _changed_issues(connection: Connection, repository_id: int, pull_ids: Iterable[int]) -> list[int]:
    """The ids of the issues whose tests these pull requests say they change."""
    issues = map(_issue_in, summaries.rows_of(connection, issue_changes, pull_ids))
    return [row["thread_id"] for row in summaries.by_ref(connection, repository_id, issues).values()]


def _issue_in(change: RowMapping) -> Ref:
    return Ref(change["issue_number"], tracker=change["issue_tracker"])


def naming(connection: Connection, repository_id: int, keys: Iterable[str]) -> set[int]:
    """The threads that have a test with one of these keys in their title or description, or change one."""
    keys = stored_records.decisions(connection, repository_id).with_merged(keys)
    in_bodies = test_notes.c.repository_id == repository_id, test_notes.c.place == BODY
    query = select(test_notes.c.thread_id).where(*in_bodies)
    found = {row.thread_id for row in rows_in(connection, query, test_notes.c.key, keys)}
    threads = stored_mentions.threads(connection, found).values()
    changes = stored_mentions.changes_to(connection, repository_id, {thread.ref for thread in threads})
    return found | {change.pull.id for each in changes.values() for change in each}


def relink(connection: Connection, repository_id: int, thread_ids: Collection[int]) -> None:
    """Make these threads' links anew."""
    threads = stored_mentions.threads(connection, thread_ids)
    mentions = stored_mentions.of_threads(connection, threads)
    rows: dict[int, dict[tuple[object, ...], dict[str, Any]]] = defaultdict(dict)
    shared = _shared(connection, repository_id, threads, mentions)
    made = [
        *_named_changes(connection, repository_id, threads),
        *_tickets(threads, mentions),
        *((link.source.id, _row(link)) for link in shared if link.source.id in threads),
    ]
    for thread_id, row in made:
        if len(rows[thread_id]) < MAX_LINKS:
            rows[thread_id].setdefault((row["type"], row.get("to_key"), row.get("to_number")), row)
    kept = ({"thread_id": i, **row} for i, own in rows.items() for row in own.values())
    summaries.replace_links(connection, repository_id, STAGE, thread_ids, kept)


def _shared(
    connection: Connection,
    repository_id: int,
    threads: dict[int, Thread],
    mentions: list[tuple[int, TestMention]],
) -> Iterator[Link]:
    issues = _changed_issues(connection, repository_id, threads)
    mentions = [*mentions, *stored_mentions.of_threads(connection, issues)]
    keys = {key_of(mention.name) for _, mention in mentions if mention.is_subject}
    for record in stored_records.load(connection, repository_id, keys):
        yield from links.of_test(record)
    found = _by_error(connection, repository_id, threads)
    by_error = {signature: alike for signature, alike in found.items() if len(alike) <= links.MAX_ALIKE}
    known = stored_mentions.threads(connection, {i for alike in by_error.values() for i in alike})
    with_tests = {i for i, mention in stored_mentions.of_threads(connection, known) if mention.about}
    for signature, alike in sorted(by_error.items()):
        ordered = sorted((known[i] for i in alike if i in known), key=lambda thread: thread.order)
        yield from links.of_error(ordered, signature)
        # One error in two different tests is two faults as often as one.
        others = [thread for thread in ordered if thread.id not in with_tests]
        yield from links.error_recurrences(others, signature)


def _by_error(connection: Connection, repository_id: int, thread_ids: Iterable[int]) -> dict[str, list[int]]:
    """For each distinctive error of these threads, all the threads that report it."""
    rows = summaries.rows_of(connection, thread_evidence, thread_ids)
    own = {row["signature"] for row in rows if row["signature"]}
    evidence = thread_evidence.c
    query = select(evidence.signature, evidence.thread_id).where(evidence.repository_id == repository_id)
    found: dict[str, list[int]] = defaultdict(list)
    for signature, thread_id in rows_in(connection, query, evidence.signature, filter(is_distinctive, own)):
        found[signature].append(thread_id)
    return found


def _row(link: Link) -> dict[str, Any]:
    return {
        "type": link.type,
        "to_number": link.target.number,
        "to_key": link.target.ref.key,
        "inverse": link.inverse,
        "confident": not (link.polled or link.loose),
        "reasons": [link.reason],
    }


def _named_changes(
    connection: Connection, repository_id: int, threads: dict[int, Thread]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """The links of pull requests that give an issue's number, which hold even if no test is known."""
    rows = list(summaries.rows_of(connection, issue_changes, threads))
    tickets = summaries.by_ref(
        connection, repository_id, (ref for ref in map(_issue_in, rows) if ref.tracker)
    )
    for row in rows:
        pull, issue = threads[row["thread_id"]], _issue_in(row)
        kind = links.SWITCHES.get(Action(row["action"]))
        if kind and not pull.branch and (issue in tickets or not issue.tracker):
            target = {"to_number": issue.number, "to_key": issue.key, "inverse": True}
            yield pull.id, {"type": kind, **target, "confident": not pull.polled}
    issues = {each.ref: each for each in threads.values() if each.kind == "issue"}
    for issue, changes in stored_mentions.changes_to(connection, repository_id, issues).items():
        for change in sorted(changes, key=lambda change: (change.pull.number, change.action)):
            if (
                (kind := links.SWITCHES.get(change.action))
                and change.pull.state != "closed"
                and not change.pull.branch
            ):
                reason = f"it says that it will {change.action} the test"
                yield issues[issue].id, _row(Link(issues[issue], kind, change.pull, reason))


def _tickets(
    threads: dict[int, Thread], mentions: list[tuple[int, TestMention]]
) -> Iterator[tuple[int, dict[str, Any]]]:
    for thread_id, mention in mentions:
        for key in mention.tickets:
            if key != threads[thread_id].name:
                target = {"to_key": key, "confident": not mention.polled}
                yield thread_id, {"type": "tracked-in", **target, "reasons": [f"named beside {mention.name}"]}
