"""Add or remove one label on GitHub, unless that would reverse a person."""

from collections.abc import Sequence
from functools import partial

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


def add_label(context: Context, writer: Writer, action: Action) -> Result:
    target = fresh_target(context, action)
    check_mode(target, action, target.label_switch)
    with context.store.read() as connection:
        row = trusted.labels(connection, target).get(action.subject)
        decision = target.corrections(connection).get(("label", action.subject))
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
        _store_missed(context, target, events)
        raise Skip(why)
    writer.add_label(target.number, name)
    return {"name": name}


def remove_label(context: Context, writer: Writer, action: Action) -> Result:
    target = fresh_target(context, action)
    check_mode(target, action, target.label_switch)
    with context.store.read() as connection:
        decision = target.corrections(connection).get(("label", action.subject))
        names = label_names.load(connection, target.repository.id)
        added = outbox.on_thread(connection, target.thread_id, "add-label")
    if decision and decision.value:
        raise Skip(f"{decision.actor} has confirmed the label")
    if action.cause == "person" and decision is None:
        raise Skip("the decision was withdrawn")
    asked_at = decision.at if decision and action.cause == "person" else None
    # A name under which the bot added the label may since have been struck from the configuration.
    written = {each.result["name"] for each in added if each.subject == action.subject and each.result}
    labels = writer.thread(target.number).labels
    present = [own for own in labels if names.ours(own) == action.subject or own in written]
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


def _store_missed(context: Context, target: Target, events: Sequence[LabelEvent]) -> None:
    """Keep label changes that no delivery told of, so that the dashboard and the model see them too."""
    repo = Repo(target.repository.name, target.repository.host, target.repository.github_id)
    labeled = partial(Labeled, repo=repo, number=target.number, source="api", trust=Trust.GITHUB)
    changes = [labeled(actor=e.actor, at=e.at, label=e.name, removed=not e.added) for e in events]
    intake.take(context.store, changes)
