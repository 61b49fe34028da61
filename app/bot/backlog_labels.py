"""Label the open issues that were there before the bot went live: previewed, capped, and undone in bulk."""

import uuid
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, select

from app.bot import outbox
from app.bot.outbox import Action, Intent
from app.bot.undo import overtaken, reverse
from app.bot.write_rules import Refused, Rules
from app.context import Context
from app.events import Trust
from app.labels import label_names
from app.roles import Actor, Role
from app.store import repositories
from app.store.repositories import Repository
from app.store.tables.actions import actions
from app.store.tables.decisions import summaries, thread_labels

DEFAULT_LIMIT = 50
MAX_LIMIT = 500


@dataclass(frozen=True, slots=True)
class Item:
    """One label that would be added."""

    thread_id: int
    number: int
    title: str
    label: str
    name: str
    """The repository's own name for `label`."""
    score: float
    reasons: list[str]


@dataclass(frozen=True, slots=True)
class Preview:
    """What labelling the backlog would do."""

    items: list[Item]
    """The surest first."""
    total: int
    """How many there are without the cap."""
    withheld: str | None
    """Why it could not be applied now."""


def preview(
    connection: Connection, repository: Repository, limit: int = DEFAULT_LIMIT, label: str | None = None
) -> Preview:
    """The labels that open issues lack, up to `limit`. Raises `Refused`."""
    if not 1 <= limit <= MAX_LIMIT:
        raise Refused(f"the backlog is labelled 1 to {MAX_LIMIT} labels at a time")
    rules = Rules.of(connection, repository.id)
    if label is not None and not (label := rules.config.label_named(label)):
        raise Refused(f"a label is one of {', '.join(rules.config.all_labels)}")
    items = [item for item in _lacking(connection, repository, rules) if label in (None, item.label)]
    return Preview(items[:limit], len(items), _withheld(rules))


def _withheld(rules: Rules) -> str | None:
    if not rules.config.allows("issue_labels"):
        return "labelling issues is switched off" if rules.config.mode == "live" else "shadow mode"
    return rules.hindrance


def _lacking(connection: Connection, repository: Repository, rules: Rules) -> list[Item]:
    handled = select(actions).where(
        actions.c.thread_id == summaries.c.thread_id,
        actions.c.subject == thread_labels.c.name,
        actions.c.status.in_(["pending", "done"]),
        actions.c.cause != "undo",
    )
    rows = connection.execute(
        select(*(summaries.c[name] for name in ("thread_id", "number", "title", "author", "tracker_labels")))
        .add_columns(thread_labels.c.name, thread_labels.c.score, thread_labels.c.reasons)
        .join(thread_labels, thread_labels.c.thread_id == summaries.c.thread_id)
        .where(summaries.c.repository_id == repository.id, summaries.c.tracker == "")
        .where(summaries.c.kind == "issue", summaries.c.state == "open", summaries.c.trust > Trust.POLLED)
        .where(thread_labels.c.repository_id == repository.id, thread_labels.c.applied, ~handled.exists())
        .where(thread_labels.c.score.is_not(None))
        .order_by(thread_labels.c.score.desc(), summaries.c.number.desc(), thread_labels.c.name)
    ).all()
    names = label_names.load(connection, repository.id, rules.config)
    own = {
        ours: label_names.name_to_write(connection, repository, ours)
        for ours in {row.name for row in rows}
        if not label_names.lost(connection, repository, ours)
    }
    return [
        Item(row.thread_id, row.number, row.title, row.name, own[row.name], row.score, row.reasons)
        for row in rows
        if row.name in own
        and row.name not in names.labels(*row.tracker_labels)
        and not rules.ignores(row.author, row.tracker_labels)
    ]


def new_batch() -> str:
    return uuid.uuid4().hex[:8]


def _members(connection: Connection, repository: Repository, batch: str) -> list[Action]:
    own = actions.c.repository_id == repository.id, actions.c.cause == "backlog"
    return outbox.find(connection, *own, actions.c.batch == batch)


def apply(
    context: Context,
    repository: Repository,
    chosen: Collection[tuple[int, str]],
    by: Actor,
    batch: str | None = None,
) -> tuple[str, int]:
    """Queue previewed labels, given as an issue's number and our label. Returns the batch and its size.

    Nothing is queued that was not chosen, nor anything that a preview would no longer show. A `batch` from
    `new_batch` is queued only once, however often it is asked for. Raises `Refused`.
    """
    actor = by.require(Role.TRIAGE, repository.id)
    if len(chosen) > MAX_LIMIT:
        raise Refused(f"the backlog is labelled at most {MAX_LIMIT} labels at a time")
    batch, wanted = batch or new_batch(), set(chosen)
    with context.store.write() as connection:
        repositories.lock(connection, repository.id)
        if queued := _members(connection, repository, batch):
            return batch, len(queued)
        rules = Rules.of(connection, repository.id)
        if why := _withheld(rules):
            raise Refused(f"nothing can be written: {why}")
        items = [i for i in _lacking(connection, repository, rules) if (i.number, i.label) in wanted]
        for item in items:
            intent = Intent(
                repository_id=repository.id,
                thread_id=item.thread_id,
                key=f"#{item.number} backlog {batch} {item.label}",
                kind="add-label",
                subject=item.label,
                cause="backlog",
                actor=actor,
                reason=f"{actor} labelled the backlog; it scored {item.score:.2f}",
                batch=batch,
            )
            outbox.add(connection, intent, context.now())
    return batch, len(items)


def undo(context: Context, repository: Repository, batch: str, by: Actor) -> int:
    """Stop a batch and take its labels off again. Returns how many it undid. Raises `Refused`.

    It is no verdict on any one issue, so the model learns nothing from it.
    """
    actor = by.require(Role.TRIAGE, repository.id)
    with context.store.write() as connection:
        repositories.lock(connection, repository.id)
        if not (members := _members(connection, repository, batch)):
            raise Refused(f"{repository.name} has no such batch")
        kept = overtaken(connection, members)
        undone = [action for action in members if outbox.can_be_undone(action) and action.id not in kept]
        for action in undone:
            reverse(connection, action, actor, context.now())
    return len(undone)
