"""Find a repository's threads by their words and by filters, in any order, a page at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from sqlalchemy import ColumnElement, Connection, RowMapping, Select, false, func, select

from app.events import ThreadKind
from app.lifecycle.history import State
from app.lifecycle.outcomes import Outcome
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.decisions import summaries, thread_labels
from app.text import one_line
from app.threads import queries as threads
from app.threads import search_index, search_words
from app.threads.shapes import ThreadSummary
from app.threads.summaries import all_in

PAGE_SIZE = 50
RANKED = 2_000
"""Only the newest matches are ranked and counted, so a common word costs little more than a rare one."""

Sort: TypeAlias = Literal["relevance", "newest", "oldest", "active", "comments"]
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
    """`none` asks for threads without any."""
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
    def terms(self) -> list[search_words.Term]:
        return search_words.parse(self.q)

    @property
    def order(self) -> Sort:
        has_words = any(not term.excluded for term in self.terms)
        return "newest" if self.sort in (None, "relevance") and not has_words else self.sort or "relevance"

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


def page(connection: Connection, repository: Repository, asked: Search) -> Results:
    """The page of threads that `asked` names."""
    chosen = _ordered(connection, repository, asked)
    rows = connection.execute(chosen.offset((asked.page - 1) * PAGE_SIZE).limit(PAGE_SIZE + 1))
    found = rows.mappings().all()
    counted = _matching(connection, repository, asked).limit(RANKED + 1 if asked.q else None)
    total = connection.scalar(select(func.count()).select_from(counted.subquery())) or 0
    is_capped = bool(asked.q) and total > RANKED
    described = threads.describe(connection, RepositoryIndex(connection), found[:PAGE_SIZE])
    return Results(described, total - is_capped, is_capped, len(found) > PAGE_SIZE)


def every(connection: Connection, repository: Repository, asked: Search) -> Iterator[ThreadSummary]:
    """Every match, for an export. Relevance ranks only some, so the newest come first instead."""
    if asked.order == "relevance":
        asked = asked.model_copy(update={"sort": "newest"})
    repo_index = RepositoryIndex(connection)
    for part in connection.execute(_ordered(connection, repository, asked)).mappings().partitions(1000):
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


def _ordered(connection: Connection, repository: Repository, asked: Search) -> Select[Any]:
    if asked.order != "relevance":
        conditions = _conditions(repository, asked) + _text_conditions(connection, asked)
        return select(summaries).where(*conditions).order_by(*_ORDERS[asked.order], summaries.c.thread_id)
    _, relevance = search_index.matches(connection, asked.terms)
    matching = _matching(connection, repository, asked)
    newest = matching.order_by(matching.selected_columns.thread_id.desc()).limit(RANKED)
    ranked = newest.add_columns(relevance.label("relevance")).subquery()
    return (
        select(summaries)
        .join(ranked, ranked.c.thread_id == summaries.c.thread_id)
        .order_by(ranked.c.relevance.desc(), summaries.c.number.desc(), summaries.c.thread_id)
    )


def _matching(connection: Connection, repository: Repository, asked: Search) -> Select[Any]:
    """The ids of the matches. With words to find, the index leads and the filters are checked on each."""
    conditions = _conditions(repository, asked)
    if all(term.excluded for term in asked.terms):
        if asked.author or asked.outcome:
            conditions.append(all_in(repository.id))
        return select(summaries.c.thread_id).where(*conditions, *_text_conditions(connection, asked))
    found, _ = search_index.matches(connection, asked.terms)
    own = summaries.c.thread_id == found.selected_columns.thread_id
    return found.where(select(summaries.c.thread_id).where(own, *conditions).exists())


def _text_conditions(connection: Connection, asked: Search) -> list[ColumnElement[bool]]:
    terms = asked.terms
    if not terms:
        return [false()] if asked.q else []
    if any(not term.excluded for term in terms):
        return [summaries.c.thread_id.in_(search_index.matches(connection, terms)[0])]
    unwanted = [search_words.Term(term.words, prefix=term.prefix) for term in terms]
    return [summaries.c.thread_id.not_in(search_index.matches(connection, [term])[0]) for term in unwanted]


def _conditions(repository: Repository, asked: Search) -> list[ColumnElement[bool]]:
    conditions = threads.Filter(repository.id, state=asked.state, kind=asked.kind).conditions()
    if asked.label:
        labelled = select(thread_labels.c.thread_id).where(
            thread_labels.c.repository_id == repository.id, thread_labels.c.applied
        )
        conditions.append(
            ~labelled.where(thread_labels.c.thread_id == summaries.c.thread_id).exists()
            if asked.label == "none"
            else summaries.c.thread_id.in_(labelled.where(thread_labels.c.name == asked.label))
        )
    if asked.outcome:
        conditions.append(summaries.c.outcome == asked.outcome)
    if asked.author:
        conditions.append(func.lower(summaries.c.author) == func.lower(asked.author.removeprefix("@")))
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
