"""The duplicate ranker's rows: each issue's terms and vector, and whether its candidates are current."""

import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, func, select, tuple_, update

from app.duplicates import candidate_links
from app.duplicates.rules import boilerplate, calibration
from app.duplicates.rules.documents import Document
from app.store.database import chunks, rows_in
from app.store.tables.core import repositories, threads
from app.store.tables.decisions import documents
from app.threads import summaries

_RERANKED_AT_LEAST = 200
_RERANKED_PER_CHANGE = 20


def next_revision(connection: Connection, repository_id: int) -> int:
    """Number a change to the repository's documents. The caller holds its lock until it commits."""
    row = repositories.c
    # SQLite gives a removed repository's id to the next, whose stamp tells it apart.
    raised = {"revision": row.revision + 1, "index_stamp": func.coalesce(row.index_stamp, uuid.uuid4().hex)}
    raising = update(repositories).where(row.id == repository_id).values(raised)
    return int(connection.execute(raising.returning(row.revision)).scalar_one())


def outdate_indexes(connection: Connection, repository_id: int) -> None:
    """Have every index of the repository loaded afresh, as documents were deleted. Hold its lock."""
    connection.execute(
        update(repositories).where(repositories.c.id == repository_id).values(index_stamp=None)
    )
    next_revision(connection, repository_id)


def put(
    connection: Connection, repository_id: int, described: Mapping[int, Mapping[str, Any] | None]
) -> None:
    """Store each thread's `content`, `author`, `opened_at` and `closed_at`; None for one that is no issue.

    Call it after the threads' summaries are written: links that no longer fit those are ranked again.
    """
    stored = {row["thread_id"]: dict(row) for row in summaries.rows_of(connection, documents, described)}
    rank_again(connection, candidate_links.review(connection, repository_id, stored.keys()))
    changed: dict[int, dict[str, Any]] = {}
    for thread_id, values in described.items():
        old = stored.get(thread_id)
        new = values or dict.fromkeys(("content", "author", "opened_at", "closed_at"))
        if (old is None and values is None) or (old and all(old[name] == new[name] for name in new)):
            continue
        same_text = old if old and old["content"] == new["content"] else None
        kept = {name: same_text[name] if same_text else None for name in ("vector", "vector_version")}
        kept["sureness"] = old["sureness"] if old and values else None
        changed[thread_id] = {"thread_id": thread_id, **new, **kept}
    if not changed:
        return
    revision = next_revision(connection, repository_id)
    own = {"repository_id": repository_id, "ranked": False, "revision": revision}
    summaries.replace_rows(connection, documents, changed, [row | own for row in changed.values()])
    rank_again(connection, candidate_links.pointing_at(connection, changed.keys() & stored.keys()))
    opened = [rows[i]["opened_at"] or "" for rows in (changed, stored) for i in changed if i in rows]
    rank_later_ones_again(connection, repository_id, min(opened), len(changed))
    gone = [stored[i] for i in changed if described[i] is None]
    if any((row["sureness"] or 0) >= calibration.LEAST for row in gone):
        # A precedent is gone, and with it perhaps a verdict that rested on it.
        is_open = (documents.c.sureness >= calibration.LEAST) & (documents.c.sureness < calibration.PLAIN)
        judged = select(documents.c.thread_id).where(documents.c.repository_id == repository_id, is_open)
        rank_again(connection, connection.scalars(judged).all())


def put_vectors(
    connection: Connection, repository_id: int, version: str, vectors: Mapping[tuple[int, int], bytes | None]
) -> None:
    """Store vectors by thread and the revision that they were made from. Hold the repository's lock."""
    done = {"vector_version": version, "ranked": False, "revision": next_revision(connection, repository_id)}
    for (thread_id, revision), vector in vectors.items():
        unchanged = documents.c.thread_id == thread_id, documents.c.revision == revision
        connection.execute(update(documents).where(*unchanged).values(vector=vector, **done))


def rank_later_ones_again(connection: Connection, repository_id: int, since: str, changes: int) -> None:
    """A changed issue is a candidate for later ones. The limit keeps one edit from ranking them all."""
    ranked = select(documents.c.thread_id).where(
        documents.c.repository_id == repository_id, documents.c.ranked.is_not(False)
    )
    limit = max(_RERANKED_AT_LEAST, _RERANKED_PER_CHANGE * changes)
    # SQLite must use the index on the time. With an OR, or a plain test of `ranked`, it reads every row.
    for is_later in (documents.c.opened_at >= since, documents.c.opened_at.is_(None)):
        later = ranked.where(is_later).order_by(documents.c.opened_at).limit(limit)
        rank_again(connection, connection.scalars(later).all())


def recent_before(connection: Connection, thread_ids: Collection[int]) -> dict[int, boilerplate.Recent]:
    """For each of a batch of issues, the phrases of those just before it. Neighbours share the reading."""
    windows = {thread_id: _issues_before(connection, thread_id) for thread_id in thread_ids}
    shapes = {}
    stored = select(documents.c.thread_id, documents.c.content).where(documents.c.content.is_not(None))
    earlier = set[int]().union(*windows.values())
    for thread_id, content in rows_in(connection, stored, documents.c.thread_id, earlier):
        with suppress(ValueError):  # It is of another release, and about to be made again.
            shapes[thread_id] = Document.from_bytes(content).shapes
    return {i: boilerplate.Recent(shapes[e] for e in ids if e in shapes) for i, ids in windows.items()}


def _issues_before(connection: Connection, thread_id: int) -> Sequence[int]:
    """The issues just before this one, by time and then by number."""
    order = documents.c.opened_at, threads.c.tracker, threads.c.number
    own = select(documents.c.repository_id, *order).join(threads).where(threads.c.id == thread_id)
    if (found := connection.execute(own).first()) is None:
        return []
    repository_id, at, *name = found
    is_before = tuple_(*order[1:]) < tuple_(*name)
    earlier = select(documents.c.thread_id).join(threads).where(documents.c.repository_id == repository_id)
    if at:
        earlier = earlier.where(documents.c.opened_at <= at, (documents.c.opened_at < at) | is_before)
    else:
        earlier = earlier.where(documents.c.opened_at.is_(None), is_before)
    latest = earlier.where(documents.c.content.is_not(None)).order_by(*(each.desc() for each in order))
    return connection.scalars(latest.limit(boilerplate.WINDOW)).all()


def is_unranked(connection: Connection, thread_id: int) -> bool:
    return connection.scalar(select(documents.c.ranked).where(documents.c.thread_id == thread_id)) is False


def rank_again(connection: Connection, thread_ids: Iterable[int]) -> None:
    for chunk in chunks(thread_ids):
        connection.execute(update(documents).where(documents.c.thread_id.in_(chunk)).values(ranked=False))
