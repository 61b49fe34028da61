"""Give issues their vectors, in the background. Until one has its vector, words alone rank it."""

import logging
from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, Select, func, select

from app.context import Context
from app.duplicates.rules import embeddings
from app.duplicates.rules.embeddings import Embedder
from app.duplicates.stored_documents import put_vectors, rank_later_ones_again, recent_before
from app.lifecycle.fold import fold
from app.store import event_log, repositories, stored_settings
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables import core
from app.store.tables.decisions import documents

BATCH = 20
STATUS = "embeddings"
"""The stored setting with the `version` of the vectors in use, and the `problem` if no more can be made."""

_RETRY = timedelta(hours=1)

log = logging.getLogger(__name__)


class _State:
    """The embedder, loaded on first use, and how far it has come. A failed load is tried again later."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._embedder: Embedder | None = None
        self._tried_at: datetime | None = None
        self.done_below: dict[int, int] = {}
        """For each repository, a revision below which every document has its vector."""
        self.stamps: dict[int, str | None] = {}
        self.embedded_since: dict[int, str] = {}
        """For each repository with a backlog in hand, when its oldest issue was opened."""

    @property
    def may_load(self) -> bool:
        now = self._context.clock()
        return self._embedder is None and (self._tried_at is None or now - self._tried_at > _RETRY)

    def embedder(self, *, load: bool) -> Embedder | None:
        if load and self.may_load:
            self._tried_at, problem = self._context.clock(), "the embedding model is switched off"
            try:
                self._embedder = embeddings.load(self._context.settings.embeddings)
            except embeddings.Unavailable as error:
                problem = str(error)
            with self._context.store.write() as connection:
                failure = {"version": version(connection), "problem": problem}
                status = {"version": self._embedder.version} if self._embedder else failure
                stored_settings.put(connection, STATUS, status)
        return self._embedder


def load(context: Context) -> Embedder | None:
    """This process's embedder. If there is none, `progress` says why."""
    return context.shared(_State).embedder(load=True)


def version(connection: Connection) -> str | None:
    """The version of the vectors that count: that of the model which was loaded last."""
    return (stored_settings.get(connection, STATUS) or {}).get("version")


def progress(connection: Connection, repository_id: int | None = None) -> dict[str, Any]:
    """How far embedding has come: `done` and `total` issues, any `problem`, and a `summary` to show."""
    status = stored_settings.get(connection, STATUS) or {
        "problem": "neither a worker nor `triagebox embed` has loaded the embedding model yet"
    }
    is_done = documents.c.vector_version == (status.get("version") or "")
    issues = select(func.count(), func.count().filter(is_done)).where(documents.c.content.is_not(None))
    if repository_id is not None:
        issues = issues.where(documents.c.repository_id == repository_id)
    (total, done), problem = connection.execute(issues).one(), status.get("problem")
    rest = "." if done == total else "; words alone rank the rest."
    summary = f"{done:,} of {total:,} issues are embedded{rest}"
    if problem:
        summary = f"{'New issues' if done else 'Duplicates'} are ranked by words alone: {problem}."
    return {"done": done, "total": total, "problem": problem, "summary": summary}


def texts(
    connection: Connection, repository: Repository, thread_ids: Collection[int]
) -> dict[int, tuple[str, str]]:
    """The title and description of each thread. Documents keep no text, so it comes from the events."""
    histories = {i: fold(events) for i, events in event_log.load(connection, repository, thread_ids).items()}
    return {i: (history.title, history.body) for i, history in histories.items() if history}


def embed_all(context: Context, advance: Callable[[int], None]) -> None:
    """Embed until every issue has its vector, or there is no model."""
    while done := embed_some(context):
        advance(done)


def waits(context: Context) -> bool:
    """Whether the model is yet to be loaded, or a repository has changed since `embed_some` looked."""
    state = context.shared(_State)
    if state.embedder(load=False) is None:
        return state.may_load
    with context.store.read() as connection:
        return bool(state.embedded_since or _changed(connection, state))


def _changed(connection: Connection, state: _State) -> list[int]:
    """The repositories that may have a document without its vector."""
    rows = connection.execute(select(*core.repositories.c["id", "revision", "index_stamp"])).all()
    for repository_id, _, stamp in rows:
        # SQLite gives a removed repository's id to the next.
        if state.stamps.get(repository_id) != stamp:
            state.stamps[repository_id], state.done_below[repository_id] = stamp, 0
    return [i for i, now, _ in rows if now >= state.done_below.get(i, 0)]


def embed_some(context: Context, only: Collection[int] | None = None) -> int:
    """Embed a few issues that lack a vector, in each of some repositories. Returns how many.

    With `only`, someone is waiting for those issues, so the model is used only if it needs no download.
    """
    state = context.shared(_State)
    with context.store.read() as connection:
        status = stored_settings.get(connection, STATUS) or {}
    embedder = state.embedder(load=only is None or list(status) == ["version"])
    if embedder is None:
        return 0
    lacking = select(*documents.c["thread_id", "repository_id", "revision", "opened_at"]).where(
        documents.c.content.is_not(None), documents.c.vector_version.is_distinct_from(embedder.version)
    )
    with context.store.read() as connection:
        # Two workers with different models would replace each other's vectors for ever.
        if version(connection) != embedder.version:
            return 0
        known = RepositoryIndex(connection).by_id
        if only is None:
            batches: dict[int, Sequence[Row[Any]]] = {}
            while not any(batches.values()) and (changed := _changed(connection, state)):
                turn = repositories.for_one_turn(changed)
                batches = {i: _next_batch(connection, state, i, lacking) for i in turn}
            finished = state.embedded_since.keys() - set(_changed(connection, state))
        else:
            wanted = connection.execute(lacking.where(documents.c.thread_id.in_(only)).limit(BATCH)).all()
            batches = {i: [row for row in wanted if row.repository_id == i] for _, i, *_ in wanted}
            finished = set()
        work = [(found, rows) for i, rows in batches.items() if rows and (found := known.get(i))]
    done = sum(_embed(context, embedder, *each) for each in work)
    for repository_id in sorted(finished):
        # Issues that were ranked while this went on met some of their candidates without a vector.
        with context.store.write() as connection:
            repositories.lock(connection, repository_id)
            rank_later_ones_again(connection, repository_id, state.embedded_since.pop(repository_id), BATCH)
    return done


def _next_batch(
    connection: Connection, state: _State, repository_id: int, lacking: Select[*tuple[Any, ...]]
) -> Sequence[Row[Any]]:
    """Follows the revisions, so that an idle worker does not read every document each second."""
    own = documents.c.repository_id == repository_id
    repository = core.repositories.c
    latest = connection.scalar(select(repository.revision).where(repository.id == repository_id)) or 0
    unseen = lacking.where(own, documents.c.revision >= state.done_below.get(repository_id, 0))
    rows = connection.execute(unseen.order_by(documents.c.revision).limit(BATCH)).all()
    state.done_below[repository_id] = rows[0].revision if rows else latest + 1
    if rows:
        since = state.embedded_since.get(repository_id, "~")
        state.embedded_since[repository_id] = min(since, *(row.opened_at or "" for row in rows))
    return rows


def _embed(context: Context, embedder: Embedder, repository: Repository, rows: Sequence[Row[Any]]) -> int:
    with context.store.read() as connection:
        known = texts(connection, repository, [row.thread_id for row in rows])
        recent = recent_before(connection, [row.thread_id for row in rows])
    vectors: dict[tuple[int, int], bytes | None] = {}
    for row in rows:
        text, vector = known.get(row.thread_id), None
        try:
            vector = embedder.embed(*text, recent[row.thread_id]) if text else None
        except Exception:
            log.exception("the issue with id %s cannot be embedded, so words alone rank it", row.thread_id)
        vectors[row.thread_id, row.revision] = vector
    with context.store.write() as connection:
        if repositories.lock(connection, repository.id):
            put_vectors(connection, repository.id, embedder.version, vectors)
    return len(vectors)
