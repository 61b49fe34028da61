"""Add or remove one label on GitHub, unless that would reverse a person."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from app.bot import outbox, trusted
from app.bot.outbox import Action
from app.bot.preconditions import Result, Skip, check_mode, check_thread, fresh_target, skip_if
from app.bot.rules import label_guards
from app.bot.write_rules import Target, name_to_write
from app.context import Context
from app.events import Labeled, Repo, Trust
from app.github.writes import LabelEvent, Writer
from app.labels import label_names
from app.pipeline import intake
from app.threads import corrections
from app.threads.corrections import Correction


def _decision(connection: Connection, target: Target, label: str) -> Correction | None:
    return corrections.standing(connection, [target.thread_id])[target.thread_id].get(("label", label))


def add_label(context: Context, writer: Writer, action: Action) -> Result:
    target = fresh_target(context, action)
    check_mode(target, action, target.label_switch)
    with context.store.read() as connection:
        row = trusted.labels(context, connection, target).get(action.subject)
        decision = _decision(connection, target, action.subject)
        names = label_names.load(connection, target.repository.id)
        name = name_to_write(connection, target.repository, action.subject)
    if action.cause != "undo" and not (row and row["applied"]):
        raise Skip("the label no longer applies")
    thread = writer.thread(target.number)
    events = [e for e in writer.label_events(target.number) if names.ours(e.name) == action.subject]
    if present := [own for own in thread.labels if names.ours(own) == action.subject]:
        if action.uncertain and events and events[-1].by_us:
            return {"name": present[0]}
        raise Skip("the thread has the label already")
    check_thread(target, action, thread)
    asked_at = decision.at if decision and decision.value and action.cause == "person" else None
    if why := label_guards.against_adding(events, action.created_at if action.cause == "undo" else asked_at):
        _learn(context, target, events)
        raise Skip(why)
    writer.add_label(target.number, name)
    return {"name": name}


def remove_label(context: Context, writer: Writer, action: Action) -> Result:
    target = fresh_target(context, action)
    check_mode(target, action, target.label_switch)
    with context.store.read() as connection:
        decision = _decision(connection, target, action.subject)
        names = label_names.load(connection, target.repository.id)
    if decision and decision.value:
        raise Skip(f"{decision.actor} has confirmed the label")
    if action.cause == "person" and decision is None:
        raise Skip("the decision was withdrawn")
    asked_at = decision.at if decision and action.cause == "person" else None
    written = _written_names(context, target, action.subject)
    present = [
        own
        for own in writer.thread(target.number).labels
        if names.ours(own) == action.subject or own in written
    ]
    if not present:
        skip_if(None if action.uncertain else "the thread does not have the label")
        return {}
    events = writer.label_events(target.number)
    objections = {
        name: label_guards.against_removing([e for e in events if e.name.lower() == name.lower()], asked_at)
        for name in present
    }
    removable = [name for name, why in objections.items() if not why]
    skip_if(None if removable else objections[present[0]])
    for name in removable:
        writer.remove_label(target.number, name)
    return {"name": removable[0]}


def _written_names(context: Context, target: Target, label: str) -> set[str]:
    """The names under which the bot added a label. One may since have been struck from the configuration."""
    with context.store.read() as connection:
        added = outbox.on_thread(connection, target.thread_id, "add-label")
    return {action.result["name"] for action in added if action.subject == label and action.result}


def _learn(context: Context, target: Target, events: Sequence[LabelEvent]) -> None:
    """Keep label changes that no delivery told of, so that the dashboard and the model see them too."""
    repository = target.repository
    where: dict[str, Any] = {
        "repo": Repo(repository.name, repository.host, repository.github_id),
        "number": target.number,
    }
    changes = [
        Labeled(
            **where,
            source="api",
            trust=Trust.GITHUB,
            actor=e.actor,
            at=e.at,
            label=e.name,
            removed=not e.added,
        )
        for e in events
    ]
    intake.take(context.store, changes)
