"""Issues grouped by the error that they report."""

from collections import Counter, defaultdict
from typing import TypedDict

from sqlalchemy import ColumnElement, Connection, case, func, select

from app.evidence.errors import Kind
from app.evidence.signatures import id_of, is_distinctive
from app.flakes import flake_entries, register, stored_mentions
from app.flakes.rules.records import Thread
from app.flakes.shapes import TestThread
from app.store.repositories import Repository
from app.store.tables.decisions import summaries
from app.store.tables.flakes import thread_evidence
from app.times import Time

BUILD_KINDS = tuple(str(kind) for kind in Kind if kind.breaks_build)


class Group(TypedDict):
    signature: str
    kind: str | None
    distinctive: bool
    """False for a signature that is too common to suggest one cause."""
    count: int
    open: int
    unknown: int
    """How many of them may be open or closed: no source says."""
    first_seen: Time | None
    last_seen: Time | None
    polled: bool
    threads: list[TestThread]


def page(
    connection: Connection, repository: Repository, as_of: Time, offset: int, limit: int, error: str = ""
) -> tuple[list[Group], int]:
    """Some groups of build errors, those with most open issues first, and how many there are in all.

    `error` is the `id_of` the only one that is wanted.
    """
    as_of, row, evidence = register.moment(as_of), summaries.c, thread_evidence.c
    chosen = [evidence.repository_id == repository.id, evidence.failure_kind.in_(BUILD_KINDS)]
    is_open = case(((row.state == "open") | (row.closed_at > as_of), 1), else_=0)
    opened_at, signature = func.coalesce(row.opened_at, ""), evidence.signature
    ranked = connection.scalars(
        select(signature)
        .join(summaries, row.thread_id == evidence.thread_id)
        .where(*chosen, signature.is_not(None), opened_at <= as_of)
        .group_by(signature)
        .order_by(func.sum(is_open).desc(), func.count().desc(), func.max(opened_at).desc(), signature)
    ).all()
    ranked = [each for each in ranked if id_of(each) == error] if error else ranked
    chosen.append(signature.in_(ranked[offset : offset + limit]))
    return _described(connection, repository, as_of, chosen), len(ranked)


def _described(
    connection: Connection, repository: Repository, as_of: Time, chosen: list[ColumnElement[bool]]
) -> list[Group]:
    rows = {row.thread_id: row for row in connection.execute(select(thread_evidence).where(*chosen))}
    by_signature: dict[str, list[Thread]] = defaultdict(list)
    for thread in stored_mentions.threads_where(connection, *chosen):
        if thread.id in rows and (thread.opened_at or "") <= as_of:
            by_signature[rows[thread.id].signature].append(thread.as_of(as_of))
    found: list[Group] = []
    for signature, threads in sorted(by_signature.items()):
        threads.sort(key=lambda thread: thread.order, reverse=True)
        opened = [thread.opened_at for thread in threads if thread.opened_at]
        found.append(
            {
                "signature": signature,
                "kind": Counter(rows[thread.id].failure_kind for thread in threads).most_common(1)[0][0],
                "distinctive": is_distinctive(signature),
                "count": len(threads),
                "open": sum(thread.is_open for thread in threads),
                "unknown": sum(thread.state == "unknown" for thread in threads),
                "first_seen": min(opened, default=None),
                "last_seen": max(opened, default=None),
                "polled": all(rows[thread.id].signature_polled for thread in threads),
                "threads": [flake_entries.thread(repository, thread) for thread in threads],
            }
        )
    return sorted(
        found, key=lambda each: (each["open"], each["count"], each["last_seen"] or ""), reverse=True
    )
