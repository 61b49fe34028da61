"""Calibrate `confident` on stored issues, which are ranked in any order."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, update

from app.duplicates import stored_documents
from app.duplicates.rules import calibration
from app.store.tables.core import threads
from app.store.tables.decisions import documents


def settle(connection: Connection, repository_id: int, sureness: Mapping[int, float]) -> set[int]:
    """Store the sureness of these issues, and return the confident ones. Hold the repository's lock.

    A later issue whose verdict this changes is left to be ranked again.
    """
    if not sureness:
        return set()
    rows = _around(connection, repository_id, sureness, 0)
    # Few issues need their past, and a new one should not wait for it in vain.
    if any(map(calibration.depends_on_past, [*sureness.values(), *(row.sureness or 0 for row in rows)])):
        rows = _around(connection, repository_id, sureness, calibration.WINDOW)
    before = [row.sureness for row in rows]
    after = [sureness.get(row.thread_id, row.sureness) for row in rows]
    confident, changed, is_later = set(), [], False
    for place, row in enumerate(rows):
        if row.thread_id in sureness:
            is_later = True
            confident.update([row.thread_id] if _verdict(after, place) else [])
        elif is_later and _verdict(before, place) != _verdict(after, place):
            changed.append(row.thread_id)
    connection.execute(
        update(documents).where(documents.c.thread_id == bindparam("id")),
        [{"id": thread_id, "sureness": value} for thread_id, value in sureness.items()],
    )
    stored_documents.rank_again(connection, changed)
    return confident


def _around(
    connection: Connection, repository_id: int, thread_ids: Collection[int], past: int
) -> list[Row[Any]]:
    """These issues in order, with at least `past` before them and all that are judged by them."""
    at, own = documents.c.opened_at, documents.c.repository_id == repository_id
    times = connection.scalars(select(at).where(documents.c.thread_id.in_(thread_ids))).all()
    issues = select(at, threads.c.tracker, threads.c.number, *documents.c["thread_id", "sureness"])
    issues = issues.join(threads).where(own)
    # Undated issues come before all others.
    known, edge = [time or "" for time in times], select(at).where(own).limit(1)
    first = connection.scalar(edge.where(at < min(known)).order_by(at.desc()).offset(past))
    last = connection.scalar(edge.where(at > max(known)).order_by(at).offset(calibration.WINDOW))
    rows = [] if first else list(connection.execute(issues.where(at.is_(None))))
    rows += connection.execute(issues.where(at >= (first or ""), *([at <= last] if last else [])))
    return sorted(rows, key=lambda row: (row[0] or "", row[1], row[2]))


def _verdict(values: Sequence[float | None], place: int) -> bool:
    """An issue that has not been ranked yet has no value, and is no part of the past."""
    value = values[place] or 0.0
    past = values[max(place - calibration.WINDOW, 0) : place] if calibration.depends_on_past(value) else ()
    return calibration.is_confident(value, [earlier for earlier in past if earlier is not None])
