"""A maintainer's decision about a thread: keep it, show its effect at once, and carry it to GitHub."""

import uuid
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from app.bot import decision_rules, outbox, trusted, undo
from app.bot.outbox import Intent, Kind
from app.bot.write_rules import Refused, Target
from app.context import Context
from app.duplicates import update as duplicate_update
from app.labels import label_decisions
from app.pipeline import refresh
from app.store import repositories
from app.store.database import advisory_lock
from app.store.repositories import Repository
from app.threads import corrections, originals, page_views
from app.threads.corrections import Correction, PageView
from app.threads.sight import ELSEWHERE, MayRead, Sight
from app.times import Time


def decide(
    context: Context,
    repository: Repository,
    thread_id: int,
    kind: str,
    subject: str,
    value: Any,
    actor: str,
    view: PageView | None = None,
    may_read: MayRead | None = None,
) -> int | None:
    """Record a decision, as `Correction` describes them, or withdraw one with the value None.

    The caller has checked `actor`'s role, and `may_read` says which private repositories they may hear of.
    Returns the id of the action that this logs, if any. A repeated request changes nothing.
    Raises `Refused` and `Stale`.
    """
    with context.store.write() as connection:
        repositories.lock(connection, repository.id)
        target, now = Target.of(connection, thread_id), context.now()
        if target is None or target.repository.id != repository.id:
            raise Refused(f"{repository.name} has no such thread")
        sight = Sight(connection, repository, may_read)
        said = _with_known_subject(sight, target, Correction(kind, subject, value, actor, now, view=view))
        action_id = None
        if _is_due(connection, target, said):
            if undone := _overtaken_undo(sight, target, said):
                _record(sight, target, undone, now)
            action_id = _record(sight, target, said, now)
    show_effect(context, repository.id, thread_id)
    return action_id


def _is_due(connection: Connection, target: Target, said: Correction) -> bool:
    earlier = corrections.on_same_question(connection, target.thread_id, said)
    standing = list(corrections.in_force(earlier).values())
    if said.view is None and (not earlier or any(lapse(connection, target, each) for each in standing)):
        return True
    if not page_views.is_due(earlier, corrections.as_kept(said)):
        return False
    if said.view and (theirs := _done_on_github(connection, target, said)):
        page_views.check_github(said, theirs)
    return True


def _overtaken_undo(sight: Sight, target: Target, said: Correction) -> Correction | None:
    """The withdrawal of the thread's original, if `said` supersedes it."""
    # Without the script there are no steps, and no undo can be overtaken.
    if not (said.view and said.view.step and said.kind == "duplicate" and said.value):
        return None
    found = originals.decided(sight, target.summary, target.corrections(sight.connection))
    if found is None:
        return None
    rival = corrections.on_same_question(sight.connection, target.thread_id, found[1])
    return replace(said, subject=found[1].subject, value=None) if page_views.superseded(rival, said) else None


def lapse(connection: Connection, target: Target, said: Correction) -> str | None:
    """What has happened on GitHub to end a decision that was never withdrawn, if anything."""
    if said.kind in ("closed-via", "outcome"):
        history = trusted.history(connection, target.repository, target.thread_id)
        return "it was reopened since" if history and corrections.precedes_reopen(said, history) else None
    theirs = _done_on_github(connection, target, said)
    if theirs and theirs.value != said.value:
        return f"{theirs.actor} has since {'added' if theirs.value else 'removed'} it on GitHub"
    return None


def _done_on_github(connection: Connection, target: Target, said: Correction) -> Correction | None:
    """What a person did on GitHub to the label that `said` is about, if that is the last word on it."""
    if said.kind != "label":
        return None
    for *_, found in label_decisions.read(connection, target.repository, [target.thread_id]):
        last, own = (
            found.by_people.get(said.subject),
            target.corrections(connection).get(("label", said.subject)),
        )
        if last and last.at and not (own and own.at >= last.at):
            return Correction("label", said.subject, last.wanted, last.actor or "someone", last.at)
    return None


def _with_known_subject(sight: Sight, target: Target, said: Correction) -> Correction:
    """`said`, with a label as it is configured, and an original under its repository's present name."""
    if said.value is None and corrections.on_same_question(sight.connection, target.thread_id, said):
        return said
    if said.kind == "label":
        return replace(said, subject=target.rules.config.label_named(said.subject) or said.subject)
    if said.kind == "duplicate" and (named := corrections.named_in(said.subject)):
        return replace(said, subject=corrections.subject_for(sight.local(named)))
    return said


def show_effect(context: Context, repository_id: int, thread_id: int) -> None:
    """Bring a thread's projections up to date with a decision."""
    refresh.refresh_threads(context, repository_id, [thread_id])
    duplicate_update.rank(context, repository_id, [thread_id])


def record(sight: Sight, target: Target, said: Correction, now: Time) -> int | None:
    """Keep a decision and queue its write, in the transaction of `sight`. Raises `Refused`."""
    return _record(sight, target, _with_known_subject(sight, target, said), now)


def _record(sight: Sight, target: Target, said: Correction, now: Time) -> int | None:
    connection = sight.connection
    if said.kind == "duplicate":
        # A circle can pass through other repositories, whose locks are not held.
        advisory_lock(connection, "originals")
    standing = target.corrections(connection)
    decision_rules.check(sight, target, standing, said)
    corrections.record(connection, target.repository.id, target.thread_id, said)
    # An undo that overtook its decision is kept, so that the decision is known to be late.
    is_empty_undo = said.value is None and (said.kind, said.subject) not in standing
    if is_empty_undo or not target.is_on_github or said.kind not in ("label", "duplicate"):
        return None
    if said.kind == "label" and said.value is None:
        return _take_back(connection, target, said, now)
    if said.kind == "label":
        kind: Kind = "add-label" if said.value else "remove-label"
        intent = request(target, kind, said.subject, said.actor, _reason(said))
        return outbox.add(connection, intent, now, target.rules.withheld(target.label_switch, said.at))
    # Only a yes starts a comment. Anything else corrects the one that is there.
    if said.value or outbox.on_thread(connection, target.thread_id, "comment"):
        intent = request(target, "comment", "related" if said.value else "", said.actor, _reason(said))
        return outbox.add(connection, intent, now, target.rules.withheld("duplicate_comments", said.at))
    return None


def request(target: Target, kind: Kind, subject: str, actor: str, reason: str) -> Intent:
    """A write that a person has asked for. Each request counts, however like an earlier one."""
    key = f"asked {uuid.uuid4().hex}"
    return replace(target.intent(kind, subject, "person", key=key, reason=reason), actor=actor)


def _reason(said: Correction) -> str:
    if said.kind == "label":
        return f"{said.actor} said that it is{'' if said.value else ' not'} {said.subject}"
    # Whoever may read this repository reads the log.
    original = ELSEWHERE if "/" in said.subject else said.subject
    if said.value is None:
        return f"{said.actor} withdrew the decision about {original}"
    return f"{said.actor} said that it {'repeats' if said.value else 'does not repeat'} {original}"


def _take_back(connection: Connection, target: Target, said: Correction, now: Time) -> int | None:
    """Stop or reverse the write that the withdrawn decision led to."""
    writes = outbox.on_thread(connection, target.thread_id, "add-label", "remove-label")
    latest = next((action for action in reversed(writes) if action.subject == said.subject), None)
    if latest is None or latest.cause != "person":
        return None
    return undo.reverse(connection, latest, said.actor, now)
