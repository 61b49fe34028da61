"""Keep each issue's duplicate candidates current."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlalchemy import Connection, Select, func, select, update

from app import tasks, times
from app.context import Context
from app.duplicates import candidate_links, embedding, stored_calibration
from app.duplicates.indexes import STORED, Copy, Indexes, issue_of
from app.duplicates.rules.decision import first_sureness, judged
from app.duplicates.rules.index import RELATED, Candidate
from app.duplicates.rules.mentions import mentioned_numbers
from app.events import Ref
from app.store import dirty, repositories
from app.store.database import chunks
from app.store.repositories import RepositoryIndex
from app.store.tables import core
from app.store.tables.decisions import documents
from app.tasks import Task
from app.threads import isolation, summaries

BATCH = 200
MAX_CANDIDATES = 5
PRESENT = 2000
"""An issue with more later ones than this lies in the past, and is ranked on that copy of the index."""

RETRY = "rank-issue"
"""The kind of task that tries again an issue whose ranking failed."""

_RECENT = timedelta(days=3)
_WITH_WORK = select(documents.c.repository_id).where(~documents.c.ranked).distinct().correlate(None)


def waiting(connection: Connection) -> int:
    """How many issues are yet to be ranked."""
    return connection.scalar(select(func.count()).select_from(documents).where(~documents.c.ranked)) or 0


def largest_index(connection: Connection) -> int:
    """The number of issues in the largest repository that has any to rank."""
    sizes = select(func.count()).where(documents.c.repository_id.in_(_WITH_WORK))
    return max(connection.scalars(sizes.group_by(documents.c.repository_id)), default=0)


def batches(context: Context) -> list[tuple[int, Sequence[int]]]:
    """All that wait, newest first, each batch with its repository's id."""
    return [(i, batch) for i, thread_ids in _unranked(context, None) for batch in chunks(thread_ids, BATCH)]


def shown(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The candidates that are worth a maintainer's look."""
    return [found for found in candidates if found.confident or found.score >= RELATED][:MAX_CANDIDATES]


def rank_all(context: Context, progress: Callable[[int], None] = lambda _: None) -> None:
    """Rank the issues that wait now, and those whose verdict that changes.

    Beside a busy worker, waiting for none to be left would never end. So it takes at most twice as many.
    """
    with context.store.read() as connection:
        total = waiting(connection)
    taken = 0
    while taken < 2 * total and (done := rank_some(context)):
        progress(min(done, max(total - taken, 0)))
        taken += done
    for each in tasks.due(context, [RETRY]):
        tasks.run(context, each, retry)


def waits(context: Context) -> bool:
    with context.store.read() as connection:
        return connection.scalar(_WITH_WORK.limit(1)) is not None


def rank_some(context: Context, limit: int = BATCH) -> int:
    """Rank the newest batch in each of some repositories that have work. Returns the issues taken."""
    return sum(rank(context, *batch, in_the_past=True) for batch in _unranked(context, limit))


def recent_waits(context: Context) -> bool:
    return bool(_unranked(context, 1, context.clock() - _RECENT))


def rank_recent(context: Context) -> int:
    """Embed and rank the last days' issues ahead of any backlog, for those that came by no delivery."""
    done = 0
    for repository_id, thread_ids in _unranked(context, embedding.BATCH, context.clock() - _RECENT):
        embedding.embed_some(context, only=thread_ids)
        done += rank(context, repository_id, thread_ids)
    return done


def rank(context: Context, repository_id: int, only: Collection[int], *, in_the_past: bool = False) -> int:
    """Rank these issues now, if they need it. Those far in the past are usually left to the backlog."""
    work = partial(_rank, context, repository_id, in_the_past=in_the_past)
    return isolation.run(context, RETRY, repository_id, only, work, _set_ranked)


def retry(context: Context, task: Task) -> None:
    assert task.repository_id and task.thread_id
    _rank(context, task.repository_id, [task.thread_id], in_the_past=True, even_if_ranked=True)


def _set_ranked(connection: Connection, *thread_ids: int) -> None:
    connection.execute(update(documents).where(documents.c.thread_id.in_(thread_ids)).values(ranked=True))


def _unranked(
    context: Context, limit: int | None, since: datetime | None = None
) -> list[tuple[int, Sequence[int]]]:
    waits = select(documents.c.thread_id).where(~documents.c.ranked)
    if since:
        # Worded so that SQLite goes by the time, and not through the whole backlog.
        is_recent = documents.c.opened_at >= times.from_datetime(since)
        waits = select(documents.c.thread_id).where(is_recent, documents.c.ranked.is_not(True))
    newest = waits.order_by(documents.c.opened_at.desc()).limit(limit)
    with context.store.read() as connection:
        behind = connection.scalars(_with_any(waits) if since else _WITH_WORK).all()
        behind = behind if limit is None else repositories.for_one_turn(behind)
        found = [(i, connection.scalars(newest.where(documents.c.repository_id == i)).all()) for i in behind]
    return [(repository_id, thread_ids) for repository_id, thread_ids in found if thread_ids]


def _with_any(chosen: Select[int]) -> Select[int]:
    """The repositories that have any of these documents, by one look at each."""
    own = core.repositories.c.id
    return select(own).where(chosen.where(documents.c.repository_id == own).exists())


def _rank(
    context: Context,
    repository_id: int,
    thread_ids: Collection[int],
    *,
    in_the_past: bool,
    even_if_ranked: bool = False,
) -> int:
    with context.store.read() as connection:
        repository = RepositoryIndex(connection).by_id.get(repository_id)
        stored = connection.execute(STORED.where(documents.c.thread_id.in_(thread_ids))).mappings()
        rows = [row for row in stored if even_if_ranked or not row["ranked"]]
        rows.sort(key=lambda row: row["opened_at"] or "~", reverse=True)
        if repository is None or not rows:
            return 0
        version, present = embedding.version(connection), _start_of_present(connection, repository_id)
        latest = select(func.max(documents.c.revision)).where(documents.c.repository_id == repository_id)
        revision = connection.scalar(latest) or 0
        texts = embedding.texts(connection, repository, [row["thread_id"] for row in rows])
    found: dict[int, list[Candidate]] = {}
    outdated: set[int] = set()
    for row in rows:
        is_past = (row["opened_at"] or "~") < present
        if is_past and not in_the_past:
            break
        issue, text = issue_of(row, version), texts.get(row["thread_id"])
        mentioned = mentioned_numbers(*text, repository.name) if text else set()
        # The copy is taken for one issue at a time, so that a new issue never waits behind a batch.
        with context.shared(Indexes).hold(repository_id, version, past=is_past) as copy:
            _follow(context, copy, revision)
            found[row["thread_id"]] = (
                copy.index.candidates(copy.index.compare(issue, mentioned)) if issue else []
            )
            outdated |= copy.outdated
            copy.outdated.clear()
    if found:
        _write(context, repository_id, {row["thread_id"]: row["revision"] for row in rows}, found, outdated)
    return len(found)


def _follow(context: Context, copy: Copy, revision: int) -> None:
    """Bring a copy up to `revision`."""
    with context.store.read() as connection:
        copy.check_stamp(connection)
    while copy.revision < revision:
        with context.store.read() as connection:
            if not copy.advance(connection):
                return


def _start_of_present(connection: Connection, repository_id: int) -> str:
    dated = select(documents.c.opened_at).where(
        documents.c.repository_id == repository_id, documents.c.opened_at.is_not(None)
    )
    return connection.scalar(dated.order_by(documents.c.opened_at.desc()).offset(PRESENT).limit(1)) or ""


def _write(
    context: Context,
    repository_id: int,
    revisions: Mapping[int, int],
    found: Mapping[int, Sequence[Candidate]],
    outdated: Collection[int],
) -> None:
    with context.store.write() as connection:
        if not repositories.lock(connection, repository_id):
            return
        dirty.mark(connection, outdated)
        # An issue that changed in the meantime stays unranked.
        kept = {
            row["thread_id"]: found[row["thread_id"]]
            for row in summaries.rows_of(connection, documents, found)
            if row["revision"] == revisions[row["thread_id"]]
        }
        sureness = {thread_id: first_sureness(candidates) for thread_id, candidates in kept.items()}
        confident = stored_calibration.settle(connection, repository_id, sureness)
        kept = {i: judged(candidates, i in confident) for i, candidates in kept.items()}
        rows = list(_link_rows(connection, repository_id, kept))
        summaries.replace_links(connection, repository_id, candidate_links.STAGE, kept, rows)
        _set_ranked(connection, *kept)
        tasks.drop(connection, tasks.c.thread_id.in_(kept), tasks.c.kind == RETRY)


def _link_rows(
    connection: Connection, repository_id: int, found: Mapping[int, Sequence[Candidate]]
) -> Iterator[dict[str, Any]]:
    involved = {*found, *(candidate.key for candidates in found.values() for candidate in candidates)}
    known = summaries.by_id(connection, involved)
    verdicts = candidate_links.judged(connection, repository_id, involved)
    back = candidate_links.said_to_be_back(connection, found)
    for thread_id in sorted(found.keys() & known.keys()):
        issue, listed = known[thread_id], [each for each in found[thread_id] if each.key in known]
        allowed = [each for each in listed if verdicts.get(frozenset((thread_id, each.key))) is not False]
        for candidate in shown(allowed):
            other = known[candidate.key]
            yield {
                "thread_id": thread_id,
                "type": candidate_links.link_type(
                    issue,
                    other,
                    candidate.reasons,
                    confident=candidate.confident,
                    is_back=thread_id in back,
                ),
                "to_number": other["number"],
                "to_key": Ref(other["number"], tracker=other["tracker"]).key,
                "score": round(candidate.score, 3),
                "confident": candidate.confident,
                "reasons": candidate.reasons,
            }
