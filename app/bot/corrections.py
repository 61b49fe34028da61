"""A maintainer's decision about a thread: keep it, show its effect at once, and carry it to GitHub."""

import re
import uuid
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from app.bot import outbox, undo
from app.bot.outbox import Intent, Kind
from app.bot.write_rules import Refused, Target
from app.context import Context
from app.duplicates import update as duplicate_update
from app.lifecycle.outcomes import OUTCOMES
from app.pipeline import refresh
from app.store import event_log, repositories
from app.store.repositories import Repository
from app.threads import corrections, page_views
from app.threads.corrections import Correction, PageView
from app.times import Time

_THREAD = re.compile(r"(?:[\w.-]+/[\w.-]+)?#[1-9]\d{0,17}|[A-Z][A-Z0-9_]*-\d{1,18}", re.A)
_REF_PARTS = {
    "repo": (str, r"[\w.-]+/[\w.-]+"),
    "number": (int, r"[1-9]\d{0,17}"),
    "commit": (str, "[0-9a-f]{7,64}"),
}


def decide(
    context: Context,
    repository: Repository,
    thread_id: int,
    kind: str,
    subject: str,
    value: Any,
    actor: str,
    view: PageView | None = None,
) -> int | None:
    """Record a decision, as `Correction` describes them, or withdraw one with the value None.

    The caller has checked `actor`'s role. Returns the id of the action that this logs, if any.
    A repeated request changes nothing. Raises `Refused` and `Stale`.
    """
    with context.store.write() as connection:
        repositories.lock(connection, repository.id)
        target, now = Target.of(connection, thread_id), context.now()
        if target is None or target.repository.id != repository.id:
            raise Refused(f"{repository.name} has no such thread")
        said = _with_known_label(target, Correction(kind, subject, value, actor, now, view=view))
        is_due = _is_due(connection, target, said)
        action_id = record(connection, target, said, now) if is_due else None
    show_effect(context, repository.id, thread_id)
    return action_id


def _is_due(connection: Connection, target: Target, said: Correction) -> bool:
    earlier = corrections.on_same_question(connection, target.thread_id, said)
    if said.view is None and (
        not earlier or event_log.has_after(connection, target.thread_id, earlier[-1].at)
    ):
        # A removed label or a reopening may have ended the earlier decision, so this is no repetition.
        return True
    return page_views.is_due(earlier, corrections.as_kept(said))


def _with_known_label(target: Target, said: Correction) -> Correction:
    if said.kind != "label" or said.value is None:
        return said
    return replace(said, subject=target.rules.config.label_named(said.subject) or said.subject)


def show_effect(context: Context, repository_id: int, thread_id: int) -> None:
    """Bring a thread's projections up to date with a decision."""
    refresh.refresh_threads(context, repository_id, [thread_id])
    duplicate_update.rank(context, repository_id, [thread_id])


def record(connection: Connection, target: Target, said: Correction, now: Time) -> int | None:
    """Keep a decision and queue its write, in the caller's transaction. Raises `Refused`."""
    said = _with_known_label(target, said)
    # A decision can be withdrawn after its label has left the configuration.
    stands = (said.kind, said.subject) in target.corrections(connection)
    check(target, said, is_withdrawal=stands and said.value is None)
    corrections.record(connection, target.repository.id, target.thread_id, said)
    # An undo that overtook its decision is kept, so that the decision is known to be late.
    is_empty_undo = said.view is not None and said.value is None and not stands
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
    if said.value is None:
        return f"{said.actor} withdrew the decision about {said.subject}"
    return f"{said.actor} said that it {'repeats' if said.value else 'does not repeat'} {said.subject}"


def _take_back(connection: Connection, target: Target, said: Correction, now: Time) -> int | None:
    """Stop or reverse the write that the withdrawn decision led to."""
    writes = outbox.on_thread(connection, target.thread_id, "add-label", "remove-label")
    latest = next((action for action in reversed(writes) if action.subject == said.subject), None)
    if latest is None or latest.cause != "person":
        return None
    return undo.reverse(connection, latest, said.actor, now)


def check(target: Target, said: Correction, *, is_withdrawal: bool = False) -> None:
    """Raise `Refused` unless `said` is a decision that could be made about the thread."""
    value, is_yes_or_no = said.value, said.value is None or isinstance(said.value, bool)
    labels = target.rules.config.all_labels
    match said.kind:
        case "label" if not (is_withdrawal or said.subject in labels) or not is_yes_or_no:
            raise Refused(f"a label is one of {', '.join(labels)}, and is either on or off")
        case "duplicate" if not _THREAD.fullmatch(said.subject) or not is_yes_or_no:
            raise Refused("name the original as #12, owner/repo#12 or a ticket's key")
        case "duplicate" if said.subject == f"#{target.number}" and not target.summary["tracker"]:
            raise Refused("a thread cannot be a duplicate of itself")
        case "closed-via" if said.subject or not (value is None or _is_ref(value)):
            raise Refused("name what closed it by a pull request's number or a commit's hash")
        case "outcome" if said.subject or value not in (None, "", *OUTCOMES):
            raise Refused(f"an outcome is one of {', '.join(OUTCOMES)}")
        case "ready" if value is not None and value is not False:
            raise Refused("“ready to close” can only be dismissed: the bot closes nothing")
        case "label" | "duplicate" | "closed-via" | "outcome" | "ready":
            return
    raise Refused("a decision is about a label, duplicate, closed-via, outcome or ready")


def _is_ref(value: Any) -> bool:
    if not isinstance(value, dict) or not value.keys() <= _REF_PARTS.keys():
        return False
    given = {name: part for name, part in value.items() if part is not None}
    is_well_formed = all(
        type(part) is _REF_PARTS[name][0] and re.fullmatch(_REF_PARTS[name][1], str(part), re.A)
        for name, part in given.items()
    )
    return is_well_formed and (not value or bool(given.keys() - {"repo"}))
