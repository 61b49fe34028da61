"""Find a repository's threads by their words and by filters, in any order, a page at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from sqlalchemy import ColumnElement, Connection, RowMapping, Select, false, func, select

from app.config import RepoConfig
from app.events import ThreadKind
from app.lifecycle.history import State
from app.lifecycle.outcomes import Outcome
from app.store import configs
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.decisions import summaries, thread_labels
from app.text import one_line
from app.threads import queries as threads
from app.threads import search_index, search_words
from app.threads.shapes import ThreadSummary
from app.threads.summaries import all_in
from app.views import search_query
from app.views.search_query import Reading

PAGE_SIZE = 50
RANKED = 2_000
"""Only the newest matches are ranked and counted, so a common word costs little more than a rare one."""

Sort: TypeAlias = Literal["relevance", "newest", "oldest", "active", "comments"]
_Conditions: TypeAlias = list[ColumnElement[bool]]
_Day = Annotated[date, Field(lt=date.max)]

_NUMBER = re.compile(r"(?:#|(?P<tracker>[A-Za-z]\w*)-)?(?P<number>\d{1,18})", re.A)
_ORDERS: dict[str, tuple[ColumnElement[Any], ...]] = {
    "newest": (summaries.c.number.desc(),),
    "oldest": (summaries.c.number.asc(),),
    "active": (summaries.c.active_at.desc().nulls_last(), summaries.c.number.desc()),
    "comments": (summaries.c.comment_count.desc(), summaries.c.number.desc()),
}


class Search(BaseModel):
    """What the list's URL asks for. Both ends of a span of days are included."""

    model_config = ConfigDict(frozen=True)

    q: Annotated[str, Field(max_length=1000)] = ""
    label: str | None = None
    """A label, or what `no_label` gives."""
    state: State | None = None
    kind: ThreadKind | None = None
    outcome: Outcome | None = None
    author: Annotated[str, Field(max_length=100)] = ""
    opened_from: _Day | None = None
    opened_to: _Day | None = None
    closed_from: _Day | None = None
    closed_to: _Day | None = None
    undated: bool = False
    sort: Sort | None = None
    page: Annotated[int, Field(ge=1, le=100_000)] = 1

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, values: dict[str, Any]) -> dict[str, Any]:
        """A form sends its empty fields too."""
        return {name: value for name, value in values.items() if value != ""}

    @field_validator("q", "author")
    @classmethod
    def _on_one_line(cls, text: str) -> str:
        return one_line(text)

    @property
    def order(self) -> Sort:
        return self.sort or "relevance"

    @property
    def is_narrowed(self) -> bool:
        return bool(self.model_dump(exclude_defaults=True, exclude={"sort", "page"}))


@dataclass(frozen=True)
class Results:
    """One page of matches."""

    threads: list[ThreadSummary]
    total: int
    is_capped: bool
    """There are more matches than `total`."""
    has_more: bool
    reading: Reading


def no_label(config: RepoConfig) -> str:
    """The filter's value for threads without a label: `none`, unless a label has that very name."""
    value = "none"
    while value in config.all_labels:
        value = f"({value})"
    return value


def page(connection: Connection, repository: Repository, asked: Search) -> Results:
    """The page of threads that `asked` names."""
    reading = search_query.read(connection, repository, asked.q)
    conditions = _conditions(connection, repository, asked, reading)
    most = RANKED + 1 if asked.q else None
    if not reading.has_words and (asked.author or asked.outcome):
        # Counting looks at every thread. If few match, listing need not do so again.
        scan = [] if asked.author else [all_in(repository.id)]
        counted = _matching(connection, [*conditions, *scan], reading).limit(most)
        ids = connection.scalars(counted).all()
        total = len(ids)
        conditions = [summaries.c.thread_id.in_(ids)] if total <= RANKED else conditions
    else:
        counted = _matching(connection, conditions, reading).limit(most)
        total = connection.scalar(select(func.count()).select_from(counted.subquery())) or 0
    chosen = _ordered(connection, conditions, reading, asked.order)
    rows = connection.execute(chosen.offset((asked.page - 1) * PAGE_SIZE).limit(PAGE_SIZE + 1))
    found = rows.mappings().all()
    is_capped = bool(asked.q) and total > RANKED
    described = threads.describe(connection, RepositoryIndex(connection), found[:PAGE_SIZE])
    return Results(described, total - is_capped, is_capped, len(found) > PAGE_SIZE, reading)


def every(connection: Connection, repository: Repository, asked: Search) -> Iterator[ThreadSummary]:
    """Every match, for an export. Relevance ranks only some, so the newest come first instead."""
    reading, repo_index = search_query.read(connection, repository, asked.q), RepositoryIndex(connection)
    order = "newest" if asked.order == "relevance" else asked.order
    chosen = _ordered(connection, _conditions(connection, repository, asked, reading), reading, order)
    for part in connection.execute(chosen).mappings().partitions(1000):
        yield from threads.describe(connection, repo_index, part)


def locate(connection: Connection, repository: Repository, name: str) -> RowMapping | None:
    """The summary of the thread that `12`, `#12` or `KAFKA-4` names."""
    if not (match := _NUMBER.fullmatch(name)):
        return None
    return threads.in_repository(
        connection, repository, int(match["number"]), (match["tracker"] or "").upper()
    )


def named(connection: Connection, repository: Repository, query: str) -> ThreadSummary | None:
    """The thread that a query names, if it is a number or a key."""
    row = locate(connection, repository, query)
    return threads.describe(connection, RepositoryIndex(connection), [row])[0] if row else None


def _ordered(connection: Connection, conditions: _Conditions, reading: Reading, order: Sort) -> Select[Any]:
    if order != "relevance" or not reading.has_words:
        chosen = select(summaries).where(*conditions, *_text_conditions(connection, reading))
        return chosen.order_by(*_ORDERS.get(order, _ORDERS["newest"]), summaries.c.thread_id)
    _, relevance = search_index.matches(connection, reading.terms)
    matching = _matching(connection, conditions, reading)
    newest = matching.order_by(matching.selected_columns.thread_id.desc()).limit(RANKED)
    ranked = newest.add_columns(relevance.label("relevance")).subquery()
    return (
        select(summaries)
        .join(ranked, ranked.c.thread_id == summaries.c.thread_id)
        .order_by(ranked.c.relevance.desc(), summaries.c.number.desc(), summaries.c.thread_id)
    )


def _matching(connection: Connection, conditions: _Conditions, reading: Reading) -> Select[Any]:
    """The ids of the matches. With words to find, the index leads and the filters are checked on each."""
    if not reading.has_words:
        return select(summaries.c.thread_id).where(*conditions, *_text_conditions(connection, reading))
    found, _ = search_index.matches(connection, reading.terms)
    own = summaries.c.thread_id == found.selected_columns.thread_id
    return found.where(select(summaries.c.thread_id).where(own, *conditions).exists())


def _text_conditions(connection: Connection, reading: Reading) -> _Conditions:
    if reading.has_words:
        return [summaries.c.thread_id.in_(search_index.matches(connection, reading.terms)[0])]
    unwanted = [replace(term, excluded=False) for term in reading.terms]
    return [summaries.c.thread_id.not_in(search_index.matches(connection, [term])[0]) for term in unwanted]


def _by_author(connection: Connection, repository: Repository, author: str) -> ColumnElement[bool]:
    wanted = search_words.fold(author.removeprefix("@"))
    if author.isascii():
        return func.lower(summaries.c.author) == wanted
    # SQLite knows the case of ASCII letters only.
    known = connection.scalars(select(summaries.c.author).where(all_in(repository.id)).distinct())
    return summaries.c.author.in_([name for name in known if search_words.fold(name or "") == wanted])


def _conditions(
    connection: Connection, repository: Repository, asked: Search, reading: Reading
) -> _Conditions:
    conditions = threads.Filter(repository.id, state=asked.state, kind=asked.kind).conditions()
    if asked.q and not reading.terms:
        conditions.append(false())
    if asked.label:
        labelled = select(thread_labels.c.thread_id).where(
            thread_labels.c.repository_id == repository.id, thread_labels.c.applied
        )
        conditions.append(
            ~labelled.where(thread_labels.c.thread_id == summaries.c.thread_id).exists()
            if asked.label == no_label(configs.load(connection, repository.id))
            else summaries.c.thread_id.in_(labelled.where(thread_labels.c.name == asked.label))
        )
    if asked.outcome:
        conditions.append(summaries.c.outcome == asked.outcome)
    if asked.author:
        conditions.append(_by_author(connection, repository, asked.author))
    if asked.undated:
        conditions.append(summaries.c.opened_at.is_(None))
    for time, first, last in (
        (summaries.c.opened_at, asked.opened_from, asked.opened_to),
        (summaries.c.closed_at, asked.closed_from, asked.closed_to),
    ):
        if first:
            conditions.append(time >= first.isoformat())
        if last:
            conditions.append(time < (last + timedelta(days=1)).isoformat())
    return conditions
