"""If maintainers keep removing one of the bot's labels, it drops to suggest-only."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection, exists, select

from app import times
from app.context import Context
from app.events import Labeled, Trust
from app.labels import label_decisions, label_names, suggest_only
from app.lifecycle.fold import fold
from app.store import configs, event_log, repositories
from app.store.database import chunks
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.actions import actions
from app.store.tables.core import events
from app.store.tables.decisions import summaries
from app.threads import corrections

MIN_REMOVALS = 5
REMOVED_SHARE = 0.4
"""A label drops once both are reached among its latest uses. A good one is wrong one time in ten."""
MEMORY = timedelta(days=90)


def review(context: Context) -> None:
    """Look at how the bot's labels have fared in each repository where it is live."""
    with context.store.read() as connection:
        known = RepositoryIndex(connection).by_id.values()
        live = [found for found in known if configs.load(connection, found.id).mode == "live"]
    for repository in live:
        with context.store.read() as connection:
            resets = suggest_only.resets(connection, repository.id)
            fates = _fates(connection, repository, times.from_datetime(context.clock() - MEMORY))
        for label, uses in fates.items():
            if counts := _too_often([gone for at, gone in sorted(uses) if at > resets.get(label, "")]):
                _demote(context, repository, label, counts, resets)


def _demote(
    context: Context,
    repository: Repository,
    label: str,
    counts: tuple[int, int],
    resets: dict[str, times.Time],
) -> None:
    with context.store.write() as connection:
        if (
            repositories.lock(connection, repository.id)
            and label not in suggest_only.demoted(connection, repository.id)
            and resets == suggest_only.resets(connection, repository.id)
        ):
            suggest_only.demote(
                connection, repository.id, label, suggest_only.Demotion(context.now(), *counts)
            )


def _too_often(removals: Sequence[bool]) -> tuple[int, int] | None:
    """The removals and uses in the shortest run of latest uses with too many removals, if any."""
    removed = 0
    for uses, was_removed in enumerate(reversed(removals), 1):
        removed += was_removed
        if removed >= MIN_REMOVALS and removed >= REMOVED_SHARE * uses:
            return removed, uses
    return None


def _fates(
    connection: Connection, repository: Repository, since: times.Time
) -> dict[str, list[tuple[times.Time, bool]]]:
    """For each label, when the bot applied it, and whether a person then took it off."""
    relabelled = exists().where(
        events.c.thread_id == summaries.c.thread_id, events.c.type == Labeled.__name__
    )
    active = select(summaries.c.thread_id).where(
        summaries.c.repository_id == repository.id, summaries.c.active_at >= since, relabelled
    )
    acted_on = select(actions.c.thread_id).where(
        actions.c.repository_id == repository.id,
        actions.c.created_at >= since,
        actions.c.thread_id.is_not(None),
    )
    names = label_names.load(connection, repository.id)
    fates = defaultdict(list)
    for chunk in chunks(connection.scalars(active.union(acted_on)).all(), 200):
        corrected = corrections.standing(connection, chunk)
        written = label_decisions.written_by_bot(connection, chunk)
        for thread_id, own in event_log.load(connection, repository, chunk).items():
            if history := fold(event for event in own if event.trust > Trust.POLLED):
                decided = label_decisions.decide(history, corrected[thread_id], names, written[thread_id])
                for label, at in decided.by_bot.items():
                    decision = decided.by_people.get(label)
                    if at and at >= since:
                        fates[label].append((at, decision is not None and not decision.wanted))
    return fates
