"""The full-text index: FTS5 on SQLite, a tsvector on PostgreSQL.

Its tables differ between the two, so the migration creates them by hand and `metadata` does not know them.
They are a projection: `search_texts` has a row for each listed thread, and goes with that thread.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    bindparam,
    column,
    delete,
    exists,
    func,
    insert,
    literal_column,
    select,
    table,
)

from app.store.database import chunks, rows_in
from app.store.tables.core import dirty_threads, threads
from app.threads import search_words
from app.threads.search_words import Term, indexed

MAX_DESCRIPTION = 20_000
MAX_COMMENT = 4_000
MAX_THREAD = 60_000
"""Characters indexed. PostgreSQL keeps the positions of a text's first 16,383 words only."""

_texts = table("search_texts", *map(column, ("thread_id", "digest", "words")))
_fts = table("search_index", column("rowid"), column("search_index"))
_LANGUAGE: ColumnElement[str] = literal_column("'triagebox'::regconfig")
_RULES = hashlib.sha256(Path(search_words.__file__).read_bytes()).hexdigest()
"""Part of each text's digest, so that a release which cuts words otherwise indexes it again."""


def text_of(description: str, comments: Iterable[str]) -> str:
    """As much of a thread's text as is indexed."""
    parts, room = [description[:MAX_DESCRIPTION]], MAX_THREAD - min(len(description), MAX_DESCRIPTION)
    for comment in comments:
        if room <= 0:
            break
        parts.append(comment[: min(MAX_COMMENT, room)])
        room -= len(parts[-1])
    return "\n".join(parts)


def put(connection: Connection, batch: Mapping[int, tuple[str, str] | None]) -> None:
    """Index each thread's title and text, if they have changed. None takes the thread out."""
    digests = {
        thread_id: hashlib.sha256("\0".join((_RULES, *texts)).encode()).hexdigest()[:24]
        for thread_id, texts in batch.items()
        if texts
    }
    stored = rows_in(connection, select(_texts.c.thread_id, _texts.c.digest), _texts.c.thread_id, batch)
    held = {row.thread_id: row.digest for row in stored}
    for chunk in chunks(thread_id for thread_id in held if held[thread_id] != digests.get(thread_id)):
        connection.execute(delete(_texts).where(_texts.c.thread_id.in_(chunk)))
    rows = [
        {"thread_id": i, "digest": digests[i], "title": indexed(texts[0]), "body": indexed(texts[1])}
        for i, texts in sorted(batch.items())
        if texts and held.get(i) != digests[i]
    ]
    if rows:
        connection.execute(_inserting(connection), rows)


def _inserting(connection: Connection) -> Any:
    if connection.dialect.name == "sqlite":
        return insert(table("search_texts", *map(column, ("thread_id", "digest", "title", "body"))))
    title = func.setweight(func.to_tsvector(_LANGUAGE, bindparam("title")), literal_column("'A'"))
    words = title.op("||")(func.to_tsvector(_LANGUAGE, bindparam("body")))
    return insert(_texts).values(thread_id=bindparam("thread_id"), digest=bindparam("digest"), words=words)


def matches(connection: Connection, terms: Sequence[Term]) -> tuple[Select[Any], ColumnElement[float]]:
    """A query for the `thread_id` of each match, and its relevance. Not every term may be an exclusion."""
    if connection.dialect.name == "sqlite":
        thread_id, found = _fts.c.rowid, _fts.c.search_index.match(_fts5_query(terms))
        relevance: ColumnElement[float] = -func.bm25(literal_column("search_index"), 8.0, 1.0)
    else:
        query = func.to_tsquery(_LANGUAGE, " & ".join(map(_tsquery_term, terms)))
        thread_id, found = _texts.c.thread_id, _texts.c.words.bool_op("@@")(query)
        relevance = func.ts_rank(_texts.c.words, query, 1)
    # Until its refresh, the index may still hold words of a comment that was removed from a thread.
    behind = select(threads.c.id).where(
        threads.c.has_tombstone, exists().where(dirty_threads.c.thread_id == threads.c.id)
    )
    return select(thread_id.label("thread_id")).where(found, thread_id.not_in(behind)), relevance


def _fts5_query(terms: Sequence[Term]) -> str:
    def written(term: Term) -> str:
        phrases = " OR ".join(f'"{" ".join(words)}"{"*" * term.prefix}' for words in term.phrases)
        return f'(({phrases}) AND "{term.mark}")' if term.mark else f"({phrases})"

    wanted = " AND ".join(written(term) for term in terms if not term.excluded)
    return " NOT ".join([f"({wanted})", *(written(term) for term in terms if term.excluded)])


def _tsquery_term(term: Term) -> str:
    phrases = " | ".join(f"({' <-> '.join(words)}{':*' * term.prefix})" for words in term.phrases)
    return "!" * term.excluded + (f"(({phrases}) & {term.mark})" if term.mark else f"({phrases})")
