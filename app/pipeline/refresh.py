"""Bring dirty threads' projections up to date, a batch at a time."""

from collections.abc import Callable, Collection
from typing import Any

from sqlalchemy import Connection, select
from sqlalchemy.exc import OperationalError

from app.context import Context
from app.duplicates import stored_documents
from app.duplicates.rules.documents import describe
from app.flakes import update as flake_update
from app.labels import update as label_update
from app.store import dirty, event_log, repositories
from app.store.database import chunks
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.core import threads
from app.store.tables.decisions import thread_labels
from app.threads import corrections, summaries
from app.threads import update as thread_update
from app.threads.out_of_sight import is_out_of_sight
from app.threads.parsing import ParsedThread, parse_events

BATCH = 500


class SetAside(Exception):
    """A fault of ours keeps a thread from being read. Its events are kept, and `rebuild` tries again."""


def refresh_all(context: Context, progress: Callable[[int], None] | None = None) -> None:
    """Refresh until nothing is dirty. `progress` is told each further number of threads."""
    fault = None
    while True:
        try:
            if not (done := refresh_some(context)):
                break
        except SetAside as error:
            fault, done = fault or error, 1
        if progress:
            progress(done)
    if fault:
        raise fault


def refresh_some(context: Context, limit: int = BATCH) -> int:
    """Refresh one batch in each repository that has work, so that none starves. Returns the threads taken."""
    with context.store.read() as connection:
        waiting = dirty.repositories(connection)
    taken = 0
    for repository_id in waiting:
        with context.store.read() as connection:
            marks = dirty.oldest(connection, repository_id, limit)
        _refresh_or_set_aside(context, repository_id, marks)
        taken += len(marks)
    return taken


def refresh_threads(context: Context, repository_id: int, thread_ids: Collection[int]) -> None:
    """Refresh these threads now, ahead of any backlog."""
    with context.store.read() as connection:
        marks = dirty.marks_on(connection, thread_ids)
    _refresh(context, repository_id, marks)


def refresh_or_set_aside(context: Context, repository_id: int, thread_ids: Collection[int]) -> None:
    """Like `refresh_threads`, for a caller that will not try again."""
    with context.store.read() as connection:
        marks = dirty.marks_on(connection, thread_ids)
    _refresh_or_set_aside(context, repository_id, marks)


def _refresh_or_set_aside(context: Context, repository_id: int, marks: dirty.Marks) -> None:
    """One thread that always fails must not block its repository, so it is found by halving."""
    try:
        _refresh(context, repository_id, marks)
    except OperationalError:
        raise
    except Exception as error:
        if len(marks) == 1:
            with context.store.write() as connection:
                dirty.claim(connection, marks)
            raise SetAside(f"the thread with id {min(marks)} cannot be read") from error
        for half in chunks(marks, (len(marks) + 1) // 2):
            _refresh_or_set_aside(context, repository_id, {thread_id: marks[thread_id] for thread_id in half})


def parse_threads(
    connection: Connection, repo_index: RepositoryIndex, repository: Repository, thread_ids: Collection[int]
) -> dict[int, ParsedThread | None]:
    """Read a batch of threads from their events; None for one that is not listed."""
    events = event_log.load(connection, repository, thread_ids)
    decided = corrections.standing(connection, thread_ids)
    chosen = (
        select(threads.c.id, threads.c.tracker).where(threads.c.id.in_(thread_ids)).order_by(threads.c.id)
    )
    parsed_threads: dict[int, ParsedThread | None] = {}
    for thread_id, tracker in connection.execute(chosen).all():
        read = parse_events(repo_index, repository, thread_id, tracker, events[thread_id], decided[thread_id])
        is_hidden = read and is_out_of_sight(connection, repo_index, repository, read.history)
        parsed_threads[thread_id] = None if is_hidden else read
    return parsed_threads


def _refresh(context: Context, repository_id: int, marks: dirty.Marks) -> None:
    # Reading takes far longer than writing, so it is done first and without the lock.
    with context.store.read() as connection:
        repo_index = RepositoryIndex(connection)
        repository = repo_index.by_id.get(repository_id)
        if not marks or repository is None:
            return
        batch = parse_threads(connection, repo_index, repository, marks)
        labels = label_update.label_rows(context, connection, repository, [r for r in batch.values() if r])
    test_mentions = flake_update.take(repo_index, repository, (r for r in batch.values() if r), labels)
    described = {thread_id: _document(parsed) for thread_id, parsed in batch.items()}

    with context.store.write() as connection:
        if not repositories.lock(connection, repository_id):
            return
        claimed = dirty.claim(connection, marks)
        batch = {thread_id: parsed for thread_id, parsed in batch.items() if thread_id in claimed}
        thread_update.write(connection, RepositoryIndex(connection), repository, batch)
        flake_update.write(connection, repository_id, batch, test_mentions)
        summaries.replace_rows(
            connection, thread_labels, batch, [row for row in labels if row["thread_id"] in batch]
        )
        stored_documents.put(
            connection, repository_id, {thread_id: described[thread_id] for thread_id in batch}
        )
        stored_documents.rank_again(connection, [i for i, r in batch.items() if r and r.corrections])


def _document(parsed: ParsedThread | None) -> dict[str, Any] | None:
    if parsed is None or parsed.history.kind != "issue" or parsed.history.transferred_to:
        return None
    history = parsed.history
    return {
        "content": describe(history.title, history.body).to_bytes(),
        "author": history.author,
        "opened_at": history.opened_at,
        "closed_at": history.ending.at if history.ending else None,
    }
