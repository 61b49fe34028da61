"""Keep the links that tests and errors make. They follow from stored mentions: no thread is read again."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from sqlalchemy import Connection, select

from app.evidence.changes import Action
from app.evidence.signatures import is_distinctive
from app.flakes import stored_mentions, stored_records
from app.flakes.rules import links
from app.flakes.rules.links import Link
from app.flakes.rules.mentions import TestMention, key_of
from app.flakes.rules.records import Thread
from app.lifecycle.links import MAX_LINKS
from app.store.database import chunks
from app.store.tables.flakes import issue_changes, test_notes, thread_evidence
from app.threads import summaries

STAGE = "flakes"


def affected_by(connection: Connection, repository_id: int, thread_ids: Collection[int]) -> set[int]:
    """These threads, and those whose links depend on what is now stored of them."""
    named = {row["issue_number"] for row in summaries.rows_of(connection, issue_changes, thread_ids)}
    issues = {row["thread_id"] for row in summaries.by_number(connection, repository_id, named)}
    # Even a bare name can show that a short one is ambiguous.
    keys = {
        key_of(mention.name) for _, mention in stored_mentions.of_threads(connection, {*thread_ids, *issues})
    }
    found = {*thread_ids, *issues, *naming(connection, repository_id, keys)}
    for alike in _by_error(connection, repository_id, thread_ids).values():
        found.update(alike)
    return found


def naming(connection: Connection, repository_id: int, keys: Iterable[str]) -> set[int]:
    """The threads that have a test with one of these keys in their title or description, or change one."""
    keys = stored_records.decisions(connection, repository_id).with_merged(keys)
    query = select(test_notes.c.thread_id).where(
        test_notes.c.repository_id == repository_id, test_notes.c.place == "body"
    )
    found = {
        i for chunk in chunks(keys) for i in connection.scalars(query.where(test_notes.c.key.in_(chunk)))
    }
    numbers = {
        thread.number for thread in stored_mentions.threads(connection, found).values() if not thread.tracker
    }
    changes = stored_mentions.changes_to(connection, repository_id, numbers)
    return found | {change.pull.id for each in changes.values() for change in each}


def relink(connection: Connection, repository_id: int, thread_ids: Collection[int]) -> None:
    """Make these threads' links anew."""
    threads = stored_mentions.threads(connection, thread_ids)
    test_mentions = stored_mentions.of_threads(connection, threads)
    rows: dict[int, dict[tuple[object, ...], dict[str, Any]]] = defaultdict(dict)
    made = [
        *_named_changes(connection, repository_id, threads),
        *_tickets(threads, test_mentions),
        *(
            (link.source.id, _row(link))
            for link in _shared(connection, repository_id, threads, test_mentions)
            if link.source.id in threads
        ),
    ]
    for thread_id, row in made:
        if len(rows[thread_id]) < MAX_LINKS:
            rows[thread_id].setdefault((row["type"], row.get("to_key"), row.get("to_number")), row)
    own = (
        {"repository_id": repository_id, "thread_id": thread_id, **row}
        for thread_id, found in rows.items()
        for row in found.values()
    )
    summaries.replace_links(connection, STAGE, thread_ids, own)


def _shared(
    connection: Connection,
    repository_id: int,
    threads: dict[int, Thread],
    test_mentions: list[tuple[int, TestMention]],
) -> Iterator[Link]:
    named = {row["issue_number"] for row in summaries.rows_of(connection, issue_changes, threads)}
    issues = [row["thread_id"] for row in summaries.by_number(connection, repository_id, named)]
    test_mentions = [*test_mentions, *stored_mentions.of_threads(connection, issues)]
    keys = {key_of(mention.name) for _, mention in test_mentions if mention.about or mention.actions}
    for record in stored_records.load(
        connection, repository_id, keys, stored_records.decisions(connection, repository_id)
    ):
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
        yield from links.recurrences(others, f"the same error after the fix: {signature}")


def _by_error(connection: Connection, repository_id: int, thread_ids: Iterable[int]) -> dict[str, list[int]]:
    """For each distinctive error of these threads, all the threads that report it."""
    own = {row["signature"] for row in summaries.rows_of(connection, thread_evidence, thread_ids)}
    evidence = thread_evidence.c
    query = select(evidence.signature, evidence.thread_id).where(evidence.repository_id == repository_id)
    found: dict[str, list[int]] = defaultdict(list)
    for chunk in chunks(signature for signature in own if signature and is_distinctive(signature)):
        for signature, thread_id in connection.execute(query.where(evidence.signature.in_(chunk))):
            found[signature].append(thread_id)
    return found


def _row(link: Link) -> dict[str, Any]:
    return {
        "type": link.type,
        "to_number": link.target.number,
        "to_key": link.target.name if link.target.tracker else None,
        "inverse": link.inverse,
        "confident": not (link.polled or link.loose),
        "reasons": [link.reason],
    }


def _named_changes(
    connection: Connection, repository_id: int, threads: dict[int, Thread]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """The links of pull requests that give an issue's number, which hold even if no test is known."""
    for row in summaries.rows_of(connection, issue_changes, threads):
        pull = threads[row["thread_id"]]
        if kind := links.SWITCHES.get(Action(row["action"])):
            target = {"to_number": row["issue_number"], "inverse": True, "confident": not pull.polled}
            yield pull.id, {"type": kind, **target}
    issues = {
        thread.number: thread for thread in threads.values() if thread.kind == "issue" and not thread.tracker
    }
    for number, changes in stored_mentions.changes_to(connection, repository_id, issues).items():
        for change in sorted(changes, key=lambda change: (change.pull.number, change.action)):
            if (kind := links.SWITCHES.get(change.action)) and change.pull.state != "closed":
                link = Link(
                    issues[number], kind, change.pull, f"it says that it will {change.action} the test"
                )
                yield link.source.id, _row(link)


def _tickets(
    threads: dict[int, Thread], test_mentions: list[tuple[int, TestMention]]
) -> Iterator[tuple[int, dict[str, Any]]]:
    for thread_id, mention in test_mentions:
        for key in mention.tickets:
            if key != threads[thread_id].name:
                target = {"to_key": key, "confident": not mention.polled}
                yield thread_id, {"type": "tracked-in", **target, "reasons": [f"named beside {mention.name}"]}
