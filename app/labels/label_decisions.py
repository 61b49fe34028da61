"""What people have decided about a thread's labels, told apart from what a bot did."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from sqlalchemy import Connection, select

from app.events import Event, Trust
from app.labels import label_names
from app.labels.label_names import Names
from app.lifecycle.fold import fold
from app.lifecycle.history import Entry, History
from app.lifecycle.people import account, is_bot
from app.store import app_accounts, event_log
from app.store.database import rows_in
from app.store.repositories import Repository
from app.store.tables.actions import actions
from app.threads import corrections
from app.threads.corrections import Standing
from app.times import Time

Written: TypeAlias = dict[str, Time]
"""When the bot set out to put each label on one thread, by the label and by the name written."""


@dataclass(frozen=True, slots=True)
class Decision:
    """A person's word on one of our labels."""

    wanted: bool
    reason: str
    at: Time | None
    actor: str | None = None


@dataclass(frozen=True, slots=True)
class Decisions:
    """Where one thread's labels stand."""

    by_people: Mapping[str, Decision]
    by_bot: Mapping[str, Time | None]
    """When a bot put each label there, whether or not it still is."""
    on_tracker: frozenset[str]
    by_us: frozenset[str]
    """Those of `by_bot` that our own outbox has sent, or that an account of ours added."""


def written_by_bot(connection: Connection, thread_ids: Iterable[int]) -> dict[int, Written]:
    """The labels that the outbox has sent, or may have. A snapshot can show one before any event says who."""
    found: dict[int, Written] = defaultdict(dict)
    additions = select(actions).where(actions.c.kind == "add-label").order_by(actions.c.id)
    for action in rows_in(connection, additions, actions.c.thread_id, thread_ids):
        if action.status == "done" or action.uncertain:
            for name in (action.subject, (action.result or {}).get("name", action.subject)):
                found[action.thread_id][name] = action.finished_at or action.created_at
    return found


def read(
    connection: Connection, repository: Repository, thread_ids: Sequence[int], names: Names | None = None
) -> Iterator[tuple[int, list[Event], History, Decisions]]:
    """Each listed thread's id, events, history and decisions. Polled mail can be forged, so is left out."""
    names = names or label_names.load(connection, repository.id)
    stored = event_log.load(connection, repository, thread_ids)
    corrected, written = corrections.standing(connection, thread_ids), written_by_bot(connection, thread_ids)
    ours = app_accounts.slugs(connection)
    for i in thread_ids:
        events = [event for event in stored[i] if event.trust > Trust.POLLED]
        if history := fold(events):
            yield i, events, history, decide(history, corrected[i], names, written[i], ours)


def decide(
    history: History, corrected: Standing, names: Names, written: Written, ours: Collection[str] = ()
) -> Decisions:
    """Read a thread's label changes and corrections. Of two people's decisions, the later stands.

    `ours` are the accounts that Triagebox is known to write under.
    """
    changes: dict[str, list[Entry]] = defaultdict(list)
    for entry in history.timeline:
        if entry.kind in ("labeled", "unlabeled"):
            for label in (names.meant if _is_deleted(entry) else names.labels)(_name(entry)):
                changes[label].append(entry)
    present: dict[str, list[str]] = defaultdict(list)
    for name in history.tracker_labels:
        for label in names.labels(name):
            present[label].append(name)
    sent = {label: at for subject, at in written.items() for label in names.about(subject)}
    said = {
        label: correction
        for (kind, subject), correction in corrected.items()
        if kind == "label"
        for label in names.about(subject)
    }

    by_people, by_bot, on_tracker, by_us = {}, {}, frozenset(present), set(sent)
    for label in sorted({*changes, *present, *sent, *said}):
        additions = [e for e in changes[label] if e.kind == "labeled" and is_bot(e.actor)]
        if additions or label in sent:
            by_bot[label] = additions[-1].at if additions else sent[label]
        # A history may come from before this store, which then knows the account only by its name.
        if any(account(e.actor) in ours or "triagebox" in account(e.actor) for e in additions):
            by_us.add(label)
        own = present[label], changes[label]
        decision = _kept(*own, is_written=label in sent) or _removed(*own)
        correction = said.get(label)
        if correction and not (decision and (decision.at or "") > correction.at):
            verb = "set" if correction.value else "rejected"
            decision = Decision(
                bool(correction.value), f"{verb} by {correction.actor}", correction.at, correction.actor
            )
        if decision:
            by_people[label] = decision
    return Decisions(by_people, by_bot, on_tracker, frozenset(by_us))


def _name(change: Entry) -> str:
    return str(change.details["label"])


def _is_deleted(change: Entry) -> bool:
    return bool(change.details.get("deleted"))


def _kept(present: list[str], changes: list[Entry], is_written: bool) -> Decision | None:
    """The label stands on the tracker under one of the names in `present`, and a person put it there."""
    for name in present:
        additions = [e for e in changes if e.kind == "labeled" and _name(e).lower() == name.lower()]
        actor, at = (additions[-1].actor, additions[-1].at) if additions else (None, None)
        if not (is_bot(actor) if actor else is_written):
            return Decision(True, f"labelled {name} on the tracker", at, actor)
    return None


def _removed(present: list[str], changes: list[Entry]) -> Decision | None:
    """A person took the label off. A bot that puts it back does not overrule them."""
    last = next((change for change in reversed(changes) if not is_bot(change.actor)), None)
    if last and last.kind == "unlabeled":
        return Decision(False, f"removed by {last.actor or 'someone'}", last.at, last.actor)
    if changes and changes[-1].kind == "labeled" and not present and not _is_deleted(changes[-1]):
        # A later list of the thread's labels lacks it, so the removal itself was missed.
        return Decision(False, "removed on the tracker", changes[-1].at)
    return None
