"""The threads and tests that wait for a maintainer's decision. Closed threads are left out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, RowMapping, Select, case, func, select

from app.config import BUILT_IN
from app.flakes import queries as flakes
from app.flakes import register
from app.flakes.shapes import TestSummary
from app.lifecycle.fold import fold
from app.lifecycle.history import Comment
from app.store import event_log
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.decisions import corrections, links, summaries, thread_labels
from app.threads import queries as threads
from app.threads.shapes import ThreadSummary
from app.threads.summaries import rows_of
from app.times import Time

PAGE_SIZE = 20
COUNTED = 999
"""Counting stops here, and a longer queue is shown as `999+`."""
MIN_SCORE = 0.6
"""A pair that scores less and is not confident is only "possibly related", on its thread's page."""


class Previewed(ThreadSummary):
    text: str
    ready_comment: Comment | None


@dataclass(frozen=True)
class Item:
    """A row of a queue with its thread, and for a possible duplicate the `other`, earlier one."""

    row: RowMapping
    thread: Previewed
    other: Previewed | None


def _undecided(kind: str, subject: ColumnElement[str]) -> ColumnElement[bool]:
    """No one has decided yet. This reads the corrections themselves, since projections are updated later."""
    about = corrections.c.thread_id == summaries.c.thread_id, corrections.c.kind == kind
    latest = (
        select(case((corrections.c.value.is_(None), 0), else_=1))
        .where(*about, corrections.c.subject == subject)
        .order_by(corrections.c.at.desc(), corrections.c.id.desc())
        .limit(1)
    )
    return func.coalesce(latest.scalar_subquery(), 0) == 0


def _unclosed(repository_id: int) -> ColumnElement[bool]:
    """Lists the wanted states, so that the query can start from the few threads that are not closed."""
    return (summaries.c.repository_id == repository_id) & summaries.c.state.in_(("open", "unknown"))


def _labels(repository_id: int) -> Select[Any]:
    undecided = _undecided("label", thread_labels.c.name)
    return (
        select(thread_labels)
        .join(summaries, summaries.c.thread_id == thread_labels.c.thread_id)
        .where(_unclosed(repository_id), ~thread_labels.c.applied, undecided)
        .where((summaries.c.kind == "issue") | thread_labels.c.name.not_in(BUILT_IN))
        .order_by(thread_labels.c.score.desc(), thread_labels.c.thread_id.desc(), thread_labels.c.name)
    )


def _duplicates(repository_id: int) -> Select[Any]:
    subject = func.coalesce(links.c.to_key, "#" + links.c.to_number.cast(links.c.to_key.type))
    return (
        select(links, subject.label("subject"))
        .join(summaries, summaries.c.thread_id == links.c.thread_id)
        .where(_unclosed(repository_id), links.c.type == "possible-duplicate")
        .where(links.c.confident | (links.c.score >= MIN_SCORE), links.c.to_repo.is_(None))
        .where(summaries.c.duplicate_claim.is_(None), _undecided("duplicate", subject))
        .order_by(links.c.confident.desc(), links.c.score.desc(), links.c.id.desc())
    )


def _ready(repository_id: int) -> Select[Any]:
    return (
        select(summaries.c.thread_id)
        .where(summaries.c.repository_id == repository_id, summaries.c.ready.is_not(None))
        .order_by(summaries.c.number.desc(), summaries.c.thread_id)
    )


_QUEUES: dict[str, Callable[[int], Select[Any]]] = {
    "labels": _labels,
    "duplicates": _duplicates,
    "ready": _ready,
}
_OF_TESTS = {
    "returned": flakes.Filter(("returned", "possibly-returned")),
    "untracked": flakes.Filter(("untracked",), only_flaky=True),
    "disabled": flakes.Filter(closed_but_disabled=True),
}


def counts(connection: Connection, repository: Repository, now: Time) -> dict[str, int]:
    """The length of each queue, up to one more than `COUNTED`."""
    lengths = [
        select(func.count()).select_from(queue(repository.id).order_by(None).limit(COUNTED + 1).subquery())
        for queue in _QUEUES.values()
    ]
    row = connection.execute(select(*(length.scalar_subquery() for length in lengths))).one()
    tests = register.ranked(connection, repository.id, now)
    of_tests = {name: sum(map(chosen.admits, tests)) for name, chosen in _OF_TESTS.items()}
    return dict(zip(_QUEUES, row, strict=True)) | of_tests


def page(
    connection: Connection,
    repository: Repository,
    name: str,
    now: Time,
    screen: Callable[[Previewed], Previewed],
    offset: int = 0,
) -> list[TestSummary] | list[Item]:
    """Part of a queue, the likeliest or worst first.

    `screen` takes out of a thread what the reader may not see.
    """
    if name in _OF_TESTS:
        return flakes.page(connection, repository, now, _OF_TESTS[name], offset=offset, limit=PAGE_SIZE)
    waiting = _QUEUES[name](repository.id).offset(offset).limit(PAGE_SIZE)
    rows = connection.execute(waiting).mappings().all()
    own = list(rows_of(connection, summaries, {row["thread_id"] for row in rows}))
    others = _originals(connection, repository, rows) if name == "duplicates" else {}
    previews = _with_previews(connection, repository, [*own, *others.values()])
    shown = {thread_id: screen(thread) for thread_id, thread in previews.items()}
    if name == "ready":
        shown = {thread_id: thread for thread_id, thread in shown.items() if thread["ready_to_close"]}
    originals = {subject: shown.get(row["thread_id"]) for subject, row in others.items()}
    items = [
        Item(row, shown[row["thread_id"]], originals.get(row.get("subject", "")))
        for row in rows
        if row["thread_id"] in shown
    ]
    return [item for item in items if item.other or name != "duplicates"]


def _originals(
    connection: Connection, repository: Repository, pairs: Sequence[RowMapping]
) -> dict[str, RowMapping]:
    numbers = summaries.c.number.in_({pair["to_number"] for pair in pairs})
    rows = connection.execute(select(summaries).where(summaries.c.repository_id == repository.id, numbers))
    return {
        f"{row['tracker']}{'-' if row['tracker'] else '#'}{row['number']}": row for row in rows.mappings()
    }


def _with_previews(
    connection: Connection, repository: Repository, rows: Sequence[RowMapping]
) -> dict[int, Previewed]:
    events = event_log.load(connection, repository, {row["thread_id"] for row in rows})
    described = threads.describe(connection, RepositoryIndex(connection), rows)
    shown: dict[int, Previewed] = {}
    for row, thread in zip(rows, described, strict=True):
        if history := fold(events[row["thread_id"]], repository.default_branch):
            because = thread["ready_because"]
            said = next(
                (c for c in history.comments if because and c.id and c.id == because["comment"]), None
            )
            text = history.body or next((c.body for c in history.comments), "")
            shown[row["thread_id"]] = {**thread, "text": text, "ready_comment": said}
    return shown
