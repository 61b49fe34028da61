"""Read and replace what is concluded about threads: summaries, mentions, links and labels."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, RowMapping, Table, Text, cast, delete, func, insert, select

from app.lifecycle.history import History
from app.store import dirty
from app.store.database import chunks
from app.store.tables.core import threads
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
    for chunk in chunks(thread_ids):
        query = select(table).where(table.c.thread_id.in_(chunk)).order_by(*table.primary_key)
        yield from connection.execute(query).mappings().all()


def by_number(connection: Connection, repository_id: int, numbers: Iterable[int]) -> Iterator[RowMapping]:
    """The summaries of the GitHub threads with these numbers."""
    here = summaries.c.repository_id == repository_id, summaries.c.tracker == ""
    for chunk in chunks(numbers):
        yield from (
            connection.execute(select(summaries).where(*here, summaries.c.number.in_(chunk))).mappings().all()
        )


def all_in(repository_id: int) -> ColumnElement[bool]:
    """For a query that reads each of a repository's rows. By number, they come nearly as they lie on disk."""
    return (summaries.c.repository_id == repository_id) & (summaries.c.number >= 0)


def tracker_label_counts(connection: Connection, repository_id: int) -> Counter[str]:
    """How many threads have each of the tracker's own labels."""
    listed = cast(summaries.c.tracker_labels, Text)
    query = select(listed, func.count()).where(all_in(repository_id), listed != "[]")
    counts: Counter[str] = Counter()
    for names, total in connection.execute(query.group_by(listed)):
        counts.update(dict.fromkeys(orjson.loads(names), total))
    return counts


def pulls_naming(connection: Connection, repository_id: int, numbers: Iterable[int]) -> Iterator[RowMapping]:
    """The pull requests that name these threads, each with the `to_number` named and its `role`."""
    columns = summaries.c.repository_id, summaries.c.number, summaries.c.thread_id, summaries.c.facts
    query = select(mentions.c.to_number, mentions.c.role, *columns).join(
        summaries, summaries.c.thread_id == mentions.c.thread_id
    )
    here = mentions.c.to_repository_id == repository_id, mentions.c.role.is_not(None)
    for chunk in chunks(numbers):
        yield from connection.execute(query.where(*here, mentions.c.to_number.in_(chunk))).mappings().all()


def mark_neighbours(
    connection: Connection,
    repository_id: int,
    changed_numbers: Iterable[int],
    targets: Mapping[int, Collection[int]],
    up_to_date: Collection[int],
) -> None:
    """Mark the threads that name the changed ones, and the `targets`, given as numbers by repository."""
    affected: set[int] = set()
    for chunk in chunks(changed_numbers):
        naming = mentions.c.to_repository_id == repository_id, mentions.c.to_number.in_(chunk)
        affected.update(connection.scalars(select(mentions.c.thread_id).where(*naming)))
    for target_repository, numbers in targets.items():
        for chunk in chunks(numbers):
            named = (
                threads.c.repository_id == target_repository,
                threads.c.tracker == "",
                threads.c.number.in_(chunk),
            )
            affected.update(connection.scalars(select(threads.c.id).where(*named)))
    dirty.mark(connection, sorted(affected.difference(up_to_date)))
