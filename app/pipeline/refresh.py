"""Bring dirty threads' projections up to date, a batch at a time."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from sqlalchemy import Connection, select

from app import memo, tasks
from app.context import Context
from app.duplicates import stored_documents
from app.duplicates.rules.documents import describe
from app.evidence.catalogue import Catalogue
from app.flakes import update as flake_update
from app.flakes.catalogue import Lookup
from app.labels import update as label_update
from app.labels.rules.findings import tests_in
from app.store import dirty, event_log, repositories
from app.store.database import StoreError
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.core import threads
from app.store.tables.decisions import thread_labels
from app.tasks import Task
from app.threads import corrections, isolation, jira_site, summaries
from app.threads import update as thread_update
from app.threads.neighbours import is_out_of_sight
from app.threads.parsing import ParsedThread, parse_events

BATCH = 200
_A_BACKLOG = 100
"""So many threads at once are no conversations under way, and their texts will not be read again soon."""
RETRY = "refresh-thread"
"""The task that is left of a thread whose refresh failed."""


class SetAside(StoreError):
    """A fault of ours keeps threads from being read. Their events are kept."""


def refresh_all(context: Context, progress: Callable[[int], None] = lambda _: None) -> None:
    """Refresh until nothing is dirty. `progress` is told each further number of threads."""
    failed = 0
    while True:
        while done := refresh_some(context):
            progress(done)
        ran = [each[1] for each in tasks.due(context, [RETRY]) if tasks.run(context, each, retry)]
        if not ran:
            break
        with context.store.read() as connection:
            failed += tasks.count(connection, tasks.c.id.in_(ran))
    if failed:
        raise SetAside(f"threads that cannot be read: {failed:,}. See the log above, and `triagebox tasks`")


def waits(context: Context) -> bool:
    with context.store.read() as connection:
        return bool(dirty.repositories(connection))


def refresh_some(context: Context, limit: int = BATCH) -> int:
    """Refresh one batch in each of some repositories that have work. Returns the threads taken."""
    with context.store.read() as connection:
        waiting = repositories.for_one_turn(dirty.repositories(connection))
    taken = 0
    for repository_id in waiting:
        with context.store.read() as connection:
            thread_ids = dirty.oldest(connection, repository_id, limit)
        taken += refresh_or_set_aside(context, repository_id, thread_ids)
    return taken


def refresh_threads(context: Context, repository_id: int, thread_ids: Collection[int]) -> int:
    """Refresh these threads now, ahead of any backlog. Returns how many were dirty."""
    with context.store.read() as connection:
        marks = dirty.marks_on(connection, thread_ids)
    _refresh(context, repository_id, marks)
    if len(marks) >= _A_BACKLOG:
        memo.forget()
    return len(marks)


def refresh_or_set_aside(context: Context, repository_id: int, thread_ids: Collection[int]) -> int:
    """Like `refresh_threads`, but one that fails is left to a task."""
    work = partial(refresh_threads, context, repository_id)
    return isolation.run(context, RETRY, repository_id, thread_ids, work, dirty.unmark)


def retry(context: Context, task: Task) -> None:
    assert task.repository_id and task.thread_id
    with context.store.write() as connection:
        dirty.mark(connection, [task.thread_id])
    try:
        refresh_threads(context, task.repository_id, [task.thread_id])
    except Exception:
        with context.store.write() as connection:
            dirty.unmark(connection, task.thread_id)
        raise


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


def titled_tests(lookup: Lookup, listed: Collection[ParsedThread]) -> dict[int, tuple[str, ...]]:
    """The tests that each thread's title names, by the catalogue."""
    return lookup.read({each.thread_id: partial(tests_in, each.history.title) for each in listed})


def _refresh(context: Context, repository_id: int, marks: dirty.Marks) -> None:
    # Reading takes far longer than writing, so it is done first and without the lock.
    with context.store.read() as connection:
        repo_index = RepositoryIndex(connection)
        repository = repo_index.by_id.get(repository_id)
        if not marks or repository is None:
            return
        batch = parse_threads(connection, repo_index, repository, marks)
    listed = [parsed for parsed in batch.values() if parsed]
    known = flake_update.know(context.store, repository, batch)
    tests = titled_tests(known.lookup, listed)
    with context.store.read() as connection:
        labels = label_update.label_rows(connection, repository, listed, tests)
    test_mentions = flake_update.take(known, repo_index, repository, batch, labels)
    described = {i: _document(parsed, known.lookup.known) for i, parsed in batch.items()}

    with context.store.write() as connection:
        if not repositories.lock(connection, repository_id):
            return
        claimed = dirty.claim(connection, marks)
        batch = {thread_id: parsed for thread_id, parsed in batch.items() if thread_id in claimed}
        tasks.drop(connection, tasks.c.thread_id.in_(claimed), tasks.c.kind == RETRY)
        thread_update.write(connection, RepositoryIndex(connection), repository, batch)
        jira_site.update_with(connection, repository_id, batch.values(), context.settings.jira_url)
        flake_update.write(
            connection, repository_id, batch, known, test_mentions, context.settings.archive_url
        )
        summaries.replace_rows(
            connection, thread_labels, batch, [row for row in labels if row["thread_id"] in batch]
        )
        stored_documents.put(
            connection, repository_id, {thread_id: described[thread_id] for thread_id in batch}
        )
        stored_documents.rank_again(connection, [i for i, r in batch.items() if r and r.corrections])


def _document(parsed: ParsedThread | None, known: Catalogue) -> dict[str, Any] | None:
    if parsed is None or parsed.history.kind != "issue" or parsed.history.transferred_to:
        return None
    history = parsed.history
    return {
        "content": describe(history.title, history.body, known).to_bytes(),
        "author": history.author,
        "opened_at": history.opened_at,
        "closed_at": history.ending.at if history.ending else None,
    }
