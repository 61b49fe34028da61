"""The threads and tests that wait for a maintainer's decision. Closed threads are left out."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from sqlalchemy import (
    ColumnElement,
    Connection,
    Float,
    RowMapping,
    Select,
    Text,
    case,
    exists,
    func,
    literal,
    select,
    tuple_,
)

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

_EARLIER, _ORIGINAL = summaries.alias(), links.alias()

Place: TypeAlias = tuple[float, int, str]
"""Where an item stands in its queue. Unlike an offset, it holds while the items before it are decided."""
IsHidden: TypeAlias = Callable[[str], bool]
"""Whether the reader must not learn of the repository with this name."""


class Previewed(ThreadSummary):
    text: str
    ready_comment: Comment | None


@dataclass(frozen=True)
class Item:
    """A row of a queue with its thread, and for a possible duplicate the `other`, earlier one."""

    row: RowMapping
    thread: Previewed
    other: Previewed | None


@dataclass(frozen=True)
class Page:
    """Some `items` of a queue, with `offset` before them. If more follow, those begin after `end`."""

    items: Sequence[TestSummary] | Sequence[Item]
    offset: int
    end: Place | None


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


def _placed(rank: ColumnElement[Any], name: ColumnElement[str]) -> list[ColumnElement[Any]]:
    """The columns of a row's `Place`."""
    return [rank.cast(Float).label("rank"), summaries.c.thread_id.label("place"), name.label("subject")]


def _labels(repository_id: int) -> Select[Any]:
    undecided = _undecided("label", thread_labels.c.name)
    return (
        select(thread_labels, *_placed(thread_labels.c.score, thread_labels.c.name))
        .join(summaries, summaries.c.thread_id == thread_labels.c.thread_id)
        .where(_unclosed(repository_id), ~thread_labels.c.applied, undecided)
        .where((summaries.c.kind == "issue") | thread_labels.c.name.not_in(BUILT_IN))
    )


def _duplicates(repository_id: int) -> Select[Any]:
    subject = func.coalesce(links.c.to_key, "#" + links.c.to_number.cast(Text))
    earlier, original = _EARLIER, _ORIGINAL
    repeats_this_one = exists().where(
        earlier.c.repository_id == repository_id,
        earlier.c.number == links.c.to_number,
        earlier.c.tracker == summaries.c.tracker,
        original.c.thread_id == earlier.c.thread_id,
        original.c.type == "duplicate",
        ~original.c.inverse,
        original.c.to_number == summaries.c.number,
        original.c.to_repo.is_(None),
    )
    return (
        select(links, *_placed(links.c.score + case((links.c.confident, 1), else_=0), subject))
        .join(summaries, summaries.c.thread_id == links.c.thread_id)
        .where(_unclosed(repository_id), links.c.type == "possible-duplicate")
        .where(links.c.confident | (links.c.score >= MIN_SCORE), links.c.to_repo.is_(None))
        .where(summaries.c.duplicate_claim.is_(None))
        .where(_undecided("duplicate", subject), ~repeats_this_one)
    )


def _ready(connection: Connection, repository_id: int, is_hidden: IsHidden) -> Select[Any]:
    ready = summaries.c.repository_id == repository_id, summaries.c.ready.is_not(None)
    fixed_in = summaries.c.ready["ref", "repo"].as_string()
    elsewhere = connection.scalars(select(fixed_in).where(*ready, fixed_in.is_not(None)).distinct())
    is_shown = func.coalesce(fixed_in, "").not_in(list(filter(is_hidden, elsewhere)))
    return select(summaries.c.thread_id, *_placed(summaries.c.number, literal(""))).where(*ready, is_shown)


def _of_threads(connection: Connection, repository_id: int, is_hidden: IsHidden, name: str) -> Select[Any]:
    if name == "ready":
        return _ready(connection, repository_id, is_hidden)
    return {"labels": _labels, "duplicates": _duplicates}[name](repository_id)


_OF_THREADS = ("labels", "duplicates", "ready")
_OF_TESTS = {
    "returned": flakes.Filter(("returned", "possibly-returned")),
    "untracked": flakes.Filter(("untracked",), only_flaky=True),
    "disabled": flakes.Filter(closed_but_disabled=True),
}


def counts(connection: Connection, repository: Repository, now: Time, is_hidden: IsHidden) -> dict[str, int]:
    """The length of each queue, up to one more than `COUNTED`."""
    queues = {name: _of_threads(connection, repository.id, is_hidden, name) for name in _OF_THREADS}
    lengths = [_length(queue.limit(COUNTED + 1)).scalar_subquery() for queue in queues.values()]
    tests = register.ranked(connection, repository.id, now)
    of_tests = {name: sum(map(chosen.admits, tests)) for name, chosen in _OF_TESTS.items()}
    return dict(zip(queues, connection.execute(select(*lengths)).one(), strict=True)) | of_tests


def not_called_flaky(connection: Connection, repository: Repository, now: Time) -> int:
    """How many of the register's untracked tests their queue leaves out."""
    queued = _OF_TESTS["untracked"]
    every = flakes.count(connection, repository, now, replace(queued, only_flaky=False))
    return every - flakes.count(connection, repository, now, queued)


def _length(queue: Select[Any]) -> Select[int]:
    return select(func.count()).select_from(queue.subquery())


def page(
    connection: Connection,
    repository: Repository,
    name: str,
    now: Time,
    is_hidden: IsHidden,
    screen: Callable[[Previewed], Previewed],
    start: Place | int = 0,
) -> Page:
    """Part of a queue, the likeliest or worst first: from an offset, or after a place.

    `screen` takes out of a thread what the reader may not see.
    """
    if name in _OF_TESTS:
        return _page_of_tests(connection, repository, _OF_TESTS[name], now, start)
    queue = _of_threads(connection, repository.id, is_hidden, name).subquery()
    order = queue.c["rank", "place", "subject"]
    waiting = select(queue).order_by(*(column.desc() for column in order)).limit(PAGE_SIZE + 1)
    if isinstance(start, int):
        offset, waiting = start, waiting.offset(start)
    else:
        is_later = tuple_(*order) < tuple_(*start)
        offset = connection.scalar(_length(select(queue).where(~is_later))) or 0
        waiting = waiting.where(is_later)
    found = connection.execute(waiting).mappings().all()
    rows = found[:PAGE_SIZE]
    own = list(rows_of(connection, summaries, {row["thread_id"] for row in rows}))
    others = _originals(connection, repository, rows) if name == "duplicates" else {}
    previews = _with_previews(connection, repository, [*own, *others.values()])
    shown = {thread_id: screen(thread) for thread_id, thread in previews.items()}
    originals = {subject: shown.get(row["thread_id"]) for subject, row in others.items()}
    items = [
        Item(row, shown[row["thread_id"]], originals.get(row["subject"]))
        for row in rows
        if row["thread_id"] in shown
    ]
    end = (rows[-1]["rank"], rows[-1]["place"], rows[-1]["subject"]) if len(found) > PAGE_SIZE else None
    return Page([item for item in items if item.other or name != "duplicates"], offset, end)


def _page_of_tests(
    connection: Connection, repository: Repository, chosen: flakes.Filter, now: Time, start: Place | int
) -> Page:
    """A test's harm fades with time, so its place is found by its name, and else by where it stood."""
    every = register.ranked(connection, repository.id, now)
    names = [entry.record.test.name.text for entry in every]
    waiting = [place for place, entry in enumerate(every) if chosen.admits(entry)]
    if not isinstance(start, int):
        start = bisect_right(waiting, names.index(start[2]) if start[2] in names else start[1] - 1)
    tests = flakes.page(connection, repository, now, chosen, offset=start, limit=PAGE_SIZE)
    if start + PAGE_SIZE >= len(waiting):
        return Page(tests, start, None)
    last = waiting[start + PAGE_SIZE - 1]
    return Page(tests, start, (0, last, names[last]))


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
