"""Add or remove one label on GitHub, unless that would reverse a person.

`send` has just read the repository's labels, so the names here are today's.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from app.bot import outbox, trusted
from app.bot.outbox import Action
from app.bot.preconditions import Objection, Result, Skip, check_mode, check_thread, fresh_target, skip_if
from app.bot.rules import label_guards
from app.bot.write_rules import Target
from app.context import Context
from app.events import Labeled, Trust
from app.github.writes import LabelEvent, Writer
from app.labels import label_names
from app.pipeline import intake
from app.store import renames
from app.store.renames import Renames


def add_label(context: Context, writer: Writer, action: Action) -> Result:
    target = fresh_target(context, action)
    check_mode(target, action, target.label_switch)
    with context.store.read() as connection:
        row = trusted.labels(connection, target).get(action.subject)
        decision = target.corrections(connection).get(("label", action.subject))
        names = label_names.load(connection, target.repository.id, also=[action.subject])
        name = label_names.name_to_write(connection, target.repository, action.subject)
        lost = label_names.lost(connection, target.repository, action.subject)
    if action.cause != "undo" and not (row and row["applied"]):
        raise Skip("the label no longer applies")
    if action.cause == "undo" and decision and not decision.value:
        raise Objection(f"{decision.actor} has rejected the label")
    thread = writer.thread(target.number)
    events = [e for e in writer.label_events(target.number) if action.subject in names.meant(e.name)]
    if present := [own for own in thread.labels if action.subject in names.labels(own)]:
        if action.uncertain and events and events[-1].by_us:
            return {"name": present[0]}
        raise Skip("the thread has the label already")
    check_thread(target, action, thread)
    if lost:
        raise Objection(f"the repository no longer has the label {lost}, and the bot does not bring it back")
    asked_at = decision.at if decision and decision.value and action.cause == "person" else None
    if why := label_guards.against_adding(events, action.created_at if action.cause == "undo" else asked_at):
        _store_missed(context, target, events)
        raise Objection(why)
    labels = writer.add_label(target.number, name)
    # The label may be new, and may be renamed before any listing shows it.
    with context.store.write() as connection:
        for label_id, own in labels.items():
            renames.note_one(connection, target.repository.id, "label", label_id, context.now(), name=own)
    return {"name": name}


def remove_label(context: Context, writer: Writer, action: Action) -> Result:
    target = fresh_target(context, action)
    check_mode(target, action, target.label_switch)
    with context.store.read() as connection:
        decision = target.corrections(connection).get(("label", action.subject))
        names = label_names.load(connection, target.repository.id, also=[action.subject])
        added = outbox.on_thread(connection, target.thread_id, "add-label")
    if decision and decision.value:
        raise Objection(f"{decision.actor} has confirmed the label")
    if action.cause == "person" and decision is None:
        raise Skip("the decision was withdrawn")
    asked_at = decision.at if decision and action.cause == "person" else None
    # A name under which the bot added the label may since have been struck from the configuration.
    written = [
        (each.result["name"], each.finished_at or each.created_at)
        for each in added
        if each.subject == action.subject and each.result
    ]
    written_now = {(names.renamed.present(*each) or "").lower() for each in written}
    labels = writer.thread(target.number).labels
    present = [own for own in labels if action.subject in names.labels(own) or own.lower() in written_now]
    events = _under_present_names(writer.label_events(target.number), labels, names.renamed)
    if not present:
        _check_not_renamed_unseen(labels, events, [name for name, _ in written], names.renamed)
        skip_if(None if action.uncertain else "the thread does not have the label")
        return {}
    objections = {
        name: label_guards.against_removing([e for e in events if e.name.lower() == name.lower()], asked_at)
        for name in present
    }
    removable = [name for name, why in objections.items() if not why]
    if not removable:
        raise Objection(objections[present[0]])
    for name in removable:
        writer.remove_label(target.number, name)
    return {"name": removable[0]}


def _under_present_names(
    events: Sequence[LabelEvent], labels: Sequence[str], renamed: Renames
) -> list[LabelEvent]:
    # A new label may have taken an old name before we learnt that it was free. It has the last such event.
    never_renamed = {name for name in labels if not renamed.earlier(name)}
    last = {event.name: event for event in events if event.name in never_renamed}
    return [
        event
        if last.get(event.name) is event
        else replace(event, name=renamed.present(event.name, event.at) or event.name)
        for event in events
    ]


def _check_not_renamed_unseen(
    labels: Sequence[str], events: Sequence[LabelEvent], written: Sequence[str], renamed: Renames
) -> None:
    """Object if the bot's label went without a trace, while the thread has one that no one ever added."""
    is_on = {event.name.lower(): event.added for event in events}
    accounted_for = {former.name.lower() for former in renamed.formers if former.id}
    untraced = [name for name in written if is_on.get(name.lower()) and name.lower() not in accounted_for]
    if untraced and (strangers := [name for name in labels if not is_on.get(name.lower())]):
        raise Objection(f"{untraced[-1]} may have been renamed to {strangers[0]}, but nothing shows that")


def _store_missed(context: Context, target: Target, events: Sequence[LabelEvent]) -> None:
    """Keep label changes that no delivery told of, so that the dashboard and the model see them too."""
    repo = target.repository.as_repo
    labeled = partial(Labeled, repo=repo, number=target.number, source="api", trust=Trust.GITHUB)
    changes = [labeled(actor=e.actor, at=e.at, label=e.name, removed=not e.added) for e in events]
    intake.take(context.store, changes)
