"""Labelled issues as they stood at the end of a week.

A summary tells only how an issue stands today. So each issue that could matter is folded and concluded
again, from the events up to then.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy import Connection, or_, select

from app.config import BUILT_IN
from app.digest.weeks import Week
from app.events import CommentRemoved, Deleted, Event, Snapshot, TicketShown
from app.lifecycle.conclusions import Conclusions
from app.lifecycle.history import History
from app.lifecycle.surroundings import Other, Surroundings
from app.store import event_log
from app.store.database import rows_in
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.decisions import summaries, thread_labels
from app.threads import corrections, neighbours
from app.threads.parsing import parse_events
from app.threads.update import conclusions_of
from app.times import Time


@dataclass(frozen=True)
class Issue:
    """One issue as it stood. Its labels are today's: a maintainer's correction also holds for the past."""

    thread_id: int
    tracker: str
    labels: frozenset[str]
    history: History
    found: Conclusions
    ready_at: Time | None
    """When it became ready to close, if it is and that is known."""


def as_they_stood(
    connection: Connection, repository: Repository, week: Week, also: Iterable[int] = ()
) -> list[Issue]:
    """The labelled issues that may have moved in `week` or been ready to close at its end, oldest first.

    Those with the ids `also` need no label, if they have moved since.
    """
    labels, repo_index = _candidates(connection, repository, week, also), RepositoryIndex(connection)
    ids = [thread_id for thread_id, _ in labels]
    events, decided = event_log.load(connection, repository, ids), corrections.standing(connection, ids)
    batch = {
        i: parse_events(repo_index, repository, i, tracker, list(_up_to(events[i], week)), decided[i])
        for i, tracker in labels
    }
    surroundings = neighbours.surroundings(connection, repo_index, repository, batch)
    localise = partial(repo_index.localise, within=repository)
    issues = []
    for parsed in filter(None, batch.values()):
        around, history = _around_then(surroundings[parsed.thread_id], week), parsed.history
        found = conclusions_of(parsed, around, localise)
        key = parsed.thread_id, parsed.tracker
        issues.append(Issue(*key, frozenset(labels[key]), history, found, _ready_at(history, around, found)))
    return sorted(issues, key=lambda issue: (issue.tracker, issue.history.number))


def _candidates(
    connection: Connection, repository: Repository, week: Week, also: Iterable[int]
) -> dict[tuple[int, str], set[str]]:
    """The labels of each, by its id and tracker. Times are compared by day, and loosely: the fold decides."""
    row = summaries.c
    labelled = (
        select(row.thread_id, row.tracker, thread_labels.c.name)
        .join(thread_labels, thread_labels.c.thread_id == row.thread_id)
        .where(thread_labels.c.repository_id == repository.id, row.kind == "issue", thread_labels.c.applied)
        .where(thread_labels.c.name.in_(BUILT_IN))
        .where(or_(row.opened_at.is_(None), row.opened_at < week.until))
        .where(or_(row.ready.is_not(None), row.active_at >= week.since[:10]))
    )
    found: dict[tuple[int, str], set[str]] = defaultdict(set)
    for thread_id, tracker, label in connection.execute(labelled):
        found[thread_id, tracker].add(label)
    moved = select(row.thread_id, row.tracker).where(row.active_at >= week.until[:10])
    for thread_id, tracker in rows_in(connection, moved, row.thread_id, also):
        found.setdefault((thread_id, tracker), set())
    return found


def _up_to(events: Iterable[Event], week: Week) -> Iterator[Event]:
    """What had happened by the week's end. What is undated was always there; deleted stays deleted."""
    for event in events:
        # A ticket's resolution counts only if it was closed by then.
        if not week.is_before(event.at) or isinstance(event, CommentRemoved | Deleted | TicketShown):
            yield event
        elif isinstance(event, Snapshot) and event.closed_at and not week.is_before(event.closed_at):
            yield replace(event, at=event.closed_at)
        elif isinstance(event, Snapshot):
            # An export shows only the issue's last state, yet it tells of the opening too.
            yield replace(
                event, at=event.created_at, state="open", closed_at=None, closed_by=None, reason=None
            )


def _around_then(around: Surroundings, week: Week) -> Surroundings:
    def then(other: Other) -> Other:
        if week.is_before(other.reverted_at or None):
            other = replace(other, reverted_at=None, reverted_by=None)
        if not week.is_before(other.closed_at):
            return other
        return replace(other, state="open", closed_at=None, commit=None, may_have_landed=False)

    return Surroundings(
        {ref: then(other) for ref, other in around.named.items()},
        [(then(other), role) for other, role in around.changes if not week.is_before(other.opened_at)],
        linked=around.linked,
    )


def _ready_at(history: History, around: Surroundings, found: Conclusions) -> Time | None:
    """The later of the comment that says so and the merge of the fix."""
    if not (ready := found.ready):
        return None
    others = (*around.named.values(), *(other for other, _ in around.changes))
    moments = [other.closed_at for other in others if other.ref == ready.ref]
    moments += [c.at for c in history.comments if c.id is not None and c.id == ready.comment_id]
    return max(filter(None, moments), default=None)
