"""The threads and tests that wait for a maintainer's decision. A closed thread is not worth one."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, RowMapping, Select, case, func, select

from app.flakes import queries as flakes
from app.flakes import register
from app.lifecycle.fold import fold
from app.store import event_log
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.decisions import corrections, links, summaries, thread_labels
from app.threads import queries as threads
from app.threads.queries import Json
from app.threads.summaries import rows_of
from app.times import Time
from app.views import story

PAGE_SIZE = 20
COUNTED = 999
"""A longer queue is only said to be longer."""
MIN_SCORE = 0.6
"""A pair that scores less and is not confident is only "possibly related", on its thread's page."""


def _undecided(kind: str, subject: ColumnElement[str]) -> ColumnElement[bool]:
    """No decision stands. Projections lag behind one, and the queue must not."""
    about = corrections.c.thread_id == summaries.c.thread_id, corrections.c.kind == kind
    latest = (
        select(case((corrections.c.value.is_(None), 0), else_=1))
        .where(*about, corrections.c.subject == subject)
        .order_by(corrections.c.at.desc(), corrections.c.id.desc())
        .limit(1)
    )
    return func.coalesce(latest.scalar_subquery(), 0) == 0


def _unclosed(repository_id: int) -> ColumnElement[bool]:
    """Worded so that a count starts from these threads, which in a large repository are the few."""
    return (summaries.c.repository_id == repository_id) & summaries.c.state.in_(("open", "unknown"))


def _labels(repository_id: int) -> Select[Any]:
    undecided = _undecided("label", thread_labels.c.name)
    return (
        select(thread_labels)
        .join(summaries, summaries.c.thread_id == thread_labels.c.thread_id)
        .where(_unclosed(repository_id), summaries.c.kind == "issue", ~thread_labels.c.applied, undecided)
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
    screen: Callable[[Json], Json],
    offset: int = 0,
) -> list[Json]:
    """Part of a queue, the likeliest or worst first: tests, or items with a `thread` and its `preview`.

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
    items = [{**row, "thread": shown.get(row["thread_id"])} for row in rows]
    if name == "duplicates":
        for item in items:
            item["other"] = (
                shown.get(others[item["subject"]]["thread_id"]) if item["subject"] in others else None
            )
    return [item for item in items if item["thread"] and item.get("other", True)]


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
) -> dict[int, Json]:
    events = event_log.load(connection, repository, {row["thread_id"] for row in rows})
    shown = {}
    for row, thread in zip(
        rows, threads.describe(connection, RepositoryIndex(connection), rows), strict=True
    ):
        if history := fold(events[row["thread_id"]], repository.default_branch):
            because = thread["ready_because"] or {}
            said = next((c for c in history.comments if c.id and c.id == because.get("comment")), None)
            shown[row["thread_id"]] = thread | {
                "preview": story.preview(history.body or next((c.body for c in history.comments), "")),
                "ready_comment": said and {"author": said.author, "at": said.at, **story.preview(said.body)},
            }
    return shown
