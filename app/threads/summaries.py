"""Read and replace what is concluded about threads: summaries, mentions, links and labels."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import orjson
from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    RowMapping,
    Table,
    Text,
    cast,
    delete,
    func,
    insert,
    select,
)

from app.events import Ref
from app.lifecycle.history import History
from app.store import ticket_moves
from app.store.database import chunks, rows_in
from app.store.tables.decisions import links, mentions, summaries


def told_by(history: History) -> dict[str, Any]:
    """The columns of a summary that rest on the thread's own events alone."""
    return {
        "number": history.number,
        "kind": history.kind,
        "title": history.title,
        "author": history.author,
        "state": history.state,
        "opened_at": history.opened_at,
        "closed_at": history.ending.at if history.ending else None,
        "active_at": history.active_at,
        "comment_count": len(history.comments),
        "trust": int(history.trust),
        "tracker_labels": history.tracker_labels,
        "label_run": history.label_run,
        "milestone": history.milestone,
        "assignees": history.assignees,
        "components": list(history.ticket.components) if history.ticket else None,
        "fix_versions": list(history.ticket.fix_versions) if history.ticket else None,
        "site": history.ticket and history.ticket.site,
        "former_keys": list(history.ticket.former_keys) if history.ticket else None,
    }


def replace_rows(
    connection: Connection, table: Table, thread_ids: Collection[int], rows: Sequence[Mapping[str, Any]]
) -> None:
    """Make `rows` the only ones that these threads have in `table`."""
    for chunk in chunks(thread_ids):
        connection.execute(delete(table).where(table.c.thread_id.in_(chunk)))
    if rows:
        connection.execute(insert(table), rows)


def replace_links(
    connection: Connection,
    repository_id: int,
    stage: str,
    thread_ids: Collection[int],
    rows: Iterable[Mapping[str, Any]],
) -> None:
    """Make `rows` the only links that `stage` has made from these threads."""
    for chunk in chunks(thread_ids):
        connection.execute(delete(links).where(links.c.thread_id.in_(chunk), links.c.stage == stage))
    unset = dict.fromkeys(("to_repo", "to_number", "to_commit", "to_key", "score"))
    blank = {**unset, "stage": stage, "inverse": False, "confident": False, "reasons": ()}
    if whole := [{**blank, "repository_id": repository_id, **row} for row in rows]:
        connection.execute(insert(links), whole)


def rows_of(connection: Connection, table: Table, thread_ids: Iterable[int]) -> Iterator[RowMapping]:
    """The rows that these threads have in `table`."""
    query = select(table).order_by(*table.primary_key)
    return (row._mapping for row in rows_in(connection, query, table.c.thread_id, thread_ids))


def by_id(connection: Connection, thread_ids: Iterable[int]) -> dict[int, RowMapping]:
    """The summaries of the listed threads among these."""
    return {row["thread_id"]: row for row in rows_of(connection, summaries, thread_ids)}


def by_number(connection: Connection, repository_id: int, numbers: Iterable[int]) -> Iterator[RowMapping]:
    """The summaries of the GitHub threads with these numbers."""
    query = select(summaries).where(summaries.c.repository_id == repository_id, summaries.c.tracker == "")
    return (row._mapping for row in rows_in(connection, query, summaries.c.number, numbers))


def by_ref(connection: Connection, repository_id: int, refs: Iterable[Ref]) -> dict[Ref, RowMapping]:
    """The summaries of these threads of one repository. A ticket is also found by a key that it has left."""
    wanted = {(ref.number, ref.tracker): ref for ref in refs}
    query = select(summaries).where(summaries.c.repository_id == repository_id)
    rows = rows_in(connection, query, summaries.c.number, {number for number, _ in wanted})
    found = {wanted[name]: row._mapping for row in rows if (name := (row.number, row.tracker)) in wanted}
    missing = [ref for ref in wanted.values() if ref.tracker and ref not in found]
    moved = ticket_moves.destinations(connection, repository_id, missing)
    present = by_id(connection, moved.values())
    return found | {ref: present[thread_id] for ref, thread_id in moved.items() if thread_id in present}


def numbered(connection: Connection, repository_id: int, number: int) -> RowMapping | None:
    return next(by_number(connection, repository_id, [number]), None)


def highest_number(connection: Connection, repository_id: int) -> int:
    query = select(func.max(summaries.c.number)).where(summaries.c.repository_id == repository_id)
    return connection.scalar(query) or 0


def all_in(repository_id: int) -> ColumnElement[bool]:
    """All of a repository's summaries. The test on `number` makes SQLite read them nearly in disk order."""
    return (summaries.c.repository_id == repository_id) & (summaries.c.number >= 0)


def tracker_label_counts(connection: Connection, repository_id: int) -> Counter[str]:
    """How many threads have each of the tracker's own labels."""
    listed = cast(summaries.c.tracker_labels, Text)
    query = select(listed, func.count()).where(all_in(repository_id), listed != "[]")
    counts: Counter[str] = Counter()
    for names, total in connection.execute(query.group_by(listed)):
        counts.update(dict.fromkeys(orjson.loads(names), total))
    return counts


def pulls_naming(connection: Connection, repository_id: int, numbers: Iterable[int]) -> Iterator[Row[Any]]:
    """The pull requests that name one of these numbers, each with `to_number`, `to_tracker` and `role`."""
    pull = summaries.c["repository_id", "number", "thread_id", "facts"]
    query = (
        select(*mentions.c["to_number", "to_tracker", "role"], *pull)
        .join(summaries, summaries.c.thread_id == mentions.c.thread_id)
        .where(mentions.c.to_repository_id == repository_id, mentions.c.role.is_not(None))
    )
    return rows_in(connection, query, mentions.c.to_number, numbers)
