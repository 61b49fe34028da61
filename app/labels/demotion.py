"""If maintainers keep removing one of the bot's labels, it drops to suggest-only."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta

from sqlalchemy import Connection, exists, select

from app import times
from app.config import BUILT_IN
from app.context import Context
from app.events import Labeled
from app.labels import label_decisions
from app.roles import Actor, Role
from app.store import configs, dirty, repositories, stored_settings
from app.store.database import chunks
from app.store.repositories import Repository
from app.store.tables.actions import actions
from app.store.tables.core import events, threads
from app.store.tables.decisions import summaries, thread_labels
from app.times import Time

MIN_REMOVALS = 5
REMOVED_SHARE = 0.4
"""A label drops once both are reached among its latest uses. A good one is wrong one time in ten."""
MEMORY = timedelta(days=90)
_DEMOTED, _RESETS = "suggest-only", "suggest-only-resets"


@dataclass(frozen=True, slots=True)
class Demotion:
    """Maintainers had `removed` so many of the label's latest `uses`."""

    since: Time
    removed: int
    uses: int


def demoted(connection: Connection, repository_id: int) -> dict[str, Demotion]:
    """The labels that are only suggested."""
    stored = stored_settings.get(connection, _DEMOTED, repository_id) or {}
    return {label: Demotion(**fields) for label, fields in stored.items()}


def _resets(connection: Connection, repository_id: int) -> dict[str, Time]:
    """When a maintainer last let each label be applied again. Its uses until then are forgiven."""
    return stored_settings.get(connection, _RESETS, repository_id) or {}


def demote(connection: Connection, repository_id: int, label: str, demotion: Demotion) -> None:
    _put(connection, repository_id, label, demoted(connection, repository_id) | {label: demotion})


def reset(connection: Connection, repository_id: int, label: str, now: Time, by: Actor) -> bool:
    """Let the bot apply `label` again. False if it had not stopped."""
    by.require(Role.ADMIN, repository_id)
    repositories.lock(connection, repository_id)
    remaining = demoted(connection, repository_id)
    if remaining.pop(label, None) is None:
        return False
    stored_settings.put(connection, _RESETS, _resets(connection, repository_id) | {label: now}, repository_id)
    _put(connection, repository_id, label, remaining)
    return True


def _put(connection: Connection, repository_id: int, changed: str, labels: dict[str, Demotion]) -> None:
    stored_settings.put(connection, _DEMOTED, {n: asdict(d) for n, d in labels.items()}, repository_id)
    bearers = select(thread_labels.c.thread_id).where(
        thread_labels.c.repository_id == repository_id,
        thread_labels.c.name == changed,
        thread_labels.c.source == "model",
    )
    dirty.mark_where(connection, threads.c.id.in_(bearers))


def review(context: Context) -> None:
    """Look at how the bot's labels have fared in each repository where it is live."""
    for repository in context.repositories():
        with context.store.read() as connection:
            if configs.load(connection, repository.id).mode != "live":
                continue
            forgiven = _resets(connection, repository.id)
            fates = _fates(connection, repository, times.shifted(context.now(), -MEMORY))
        for label, uses in fates.items():
            if counts := _too_often([gone for at, gone in sorted(uses) if at > forgiven.get(label, "")]):
                with context.store.write() as connection:
                    if (
                        repositories.lock(connection, repository.id)
                        and label not in demoted(connection, repository.id)
                        and forgiven == _resets(connection, repository.id)
                    ):
                        demote(connection, repository.id, label, Demotion(context.now(), *counts))


def _too_often(removals: Sequence[bool]) -> tuple[int, int] | None:
    """The removals and uses in the shortest run of latest uses with too many removals, if any."""
    removed = 0
    for uses, was_removed in enumerate(reversed(removals), 1):
        removed += was_removed
        if removed >= MIN_REMOVALS and removed >= REMOVED_SHARE * uses:
            return removed, uses
    return None


def _fates(connection: Connection, repository: Repository, since: Time) -> dict[str, list[tuple[Time, bool]]]:
    """For each label, when the bot applied it, and whether a person then took it off."""
    own_events = events.c.thread_id == summaries.c.thread_id
    relabelled = exists().where(own_events, events.c.type == Labeled.__name__)
    active = select(summaries.c.thread_id).where(
        summaries.c.repository_id == repository.id, summaries.c.active_at >= since, relabelled
    )
    acted_on = select(actions.c.thread_id).where(
        actions.c.repository_id == repository.id,
        actions.c.created_at >= since,
        actions.c.thread_id.is_not(None),
    )
    fates = defaultdict(list)
    for chunk in chunks(connection.scalars(active.union(acted_on)).all(), 200):
        for _, _, _, decided in label_decisions.read(connection, repository, chunk):
            for label, at in decided.by_bot.items():
                decision = decided.by_people.get(label)
                # Projects often have a labeller of their own for their own labels. Its mistakes are not ours.
                if at and at >= since and (label in BUILT_IN or label in decided.by_us):
                    fates[label].append((at, decision is not None and not decision.wanted))
    return fates
