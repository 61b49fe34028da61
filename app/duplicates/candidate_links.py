"""The links that the duplicate ranker has made, and what else decides whether they stand."""

from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

from sqlalchemy import Column, Connection, Row, RowMapping, delete, select

from app.duplicates.rules.decision import SAME_ERROR, SAME_TEST
from app.store.database import rows_in
from app.store.repositories import RepositoryIndex
from app.store.tables.core import threads
from app.store.tables.decisions import corrections, links
from app.store.tables.flakes import thread_evidence
from app.threads import summaries
from app.threads.corrections import named_in

STAGE = "duplicates"

Pair: TypeAlias = frozenset[int]
"""Two threads, by id."""


def link_type(
    issue: RowMapping, other: RowMapping, reasons: Sequence[str], *, confident: bool, is_back: bool
) -> str:
    """How to link an issue's summary to its candidate's. A fault that comes back after its fix is news.

    Like words are not enough for that: it takes a shared test or error, or the reporter's word.
    """
    fixed_at = other["closed_at"] if other["outcome"] == "fixed" else None
    is_later = fixed_at and issue["opened_at"] and fixed_at <= issue["opened_at"]
    is_shown = is_back or any(reason.startswith((SAME_TEST, SAME_ERROR)) for reason in reasons)
    came_back = confident and is_later and is_shown and issue["outcome"] != "duplicate"
    return "recurrence" if came_back else "possible-duplicate"


def said_to_be_back(connection: Connection, thread_ids: Collection[int]) -> set[int]:
    """Those of these issues that say an old fault has come back."""
    rows = summaries.rows_of(connection, thread_evidence, thread_ids)
    return {row["thread_id"] for row in rows if row["says_is_back"]}


def judged(
    connection: Connection, repository_id: int, thread_ids: Collection[int]
) -> dict[Pair, bool | None]:
    """Whether maintainers hold these threads to duplicate others; None where they took their word back.

    It does not matter on which of two threads they said so: the latest word stands for the pair.
    """
    query = select(corrections).where(corrections.c.kind == "duplicate")
    said = list(rows_in(connection, query, corrections.c.thread_id, thread_ids))
    if not said:
        return {}
    repo_index, found = RepositoryIndex(connection), {}
    for row in sorted(said, key=lambda row: (row.at, row.id)):
        if other := _named(connection, repo_index, repository_id, row.subject):
            found[frozenset((row.thread_id, other))] = row.value
    return found


def _named(
    connection: Connection, repo_index: RepositoryIndex, repository_id: int, subject: str
) -> int | None:
    name = named_in(subject)
    if name is None or (name.repo and repo_index.find(name.repo) != repo_index.by_id[repository_id]):
        return None
    same = threads.c.number == name.number, threads.c.tracker == name.tracker
    query = select(threads.c.id).where(threads.c.repository_id == repository_id, *same)
    found: int | None = connection.scalar(query)
    return found


def pointing_at(connection: Connection, thread_ids: Collection[int]) -> set[int]:
    """The issues that have one of these threads as a candidate."""
    return {link.thread_id for link in _links(connection, threads.c.id, thread_ids)}


def review(connection: Connection, repository_id: int, thread_ids: Collection[int]) -> set[int]:
    """After these threads were refreshed, drop the links that may no longer stand, without waiting.

    Returns the issues to rank again: those, the ones whose candidate turned out to be fixed or not to be,
    and both of any pair that a maintainer has judged.
    """
    pairs = judged(connection, repository_id, thread_ids)
    stale = {thread_id for pair in pairs for thread_id in pair}
    found = _links(connection, threads.c.id, {*thread_ids, *stale})
    found += [link for link in _links(connection, links.c.thread_id, thread_ids) if link.confident]
    known = summaries.by_id(connection, {end for link in found for end in (link.thread_id, link.target_id)})
    back = said_to_be_back(connection, known)
    for link in found:
        issue, other = known.get(link.thread_id), known.get(link.target_id)
        if not issue or not other or pairs.get(frozenset((link.thread_id, link.target_id))) is False:
            connection.execute(delete(links).where(links.c.id == link.id))
        elif link.type == link_type(
            issue, other, link.reasons, confident=link.confident, is_back=link.thread_id in back
        ):
            continue
        stale.add(link.thread_id)
    return stale


def _links(connection: Connection, end: Column[int], thread_ids: Collection[int]) -> list[Row[Any]]:
    """The ranker's links that have one of these threads at that `end`, each with its `target_id`."""
    same_number = (links.c.repository_id == threads.c.repository_id) & (links.c.to_number == threads.c.number)
    query = select(links, threads.c.id.label("target_id"), threads.c.tracker).join(threads, same_number)
    found = rows_in(connection, query.where(links.c.stage == STAGE), end, thread_ids)
    return [link for link in found if (link.to_key or "").rpartition("-")[0] == link.tracker]
