"""A thread's conclusions: what closed it, how it came out, and whether it could be closed."""

from dataclasses import dataclass, replace

from app.events import Ref
from app.lifecycle import closers, landing, outcomes, readiness, ticket_endings
from app.lifecycle.discussion import Discussion
from app.lifecycle.fixes import Fixes, quoted
from app.lifecycle.history import History, Ticket
from app.lifecycle.outcomes import Outcome
from app.lifecycle.remarks import Remark
from app.lifecycle.surroundings import Finding, Surroundings


@dataclass(frozen=True, slots=True)
class Conclusions:
    """What follows from a thread's history and its surroundings."""

    closed_via: Finding | None = None
    outcome: Outcome | None = None
    ready: Finding | None = None
    """Why an open thread could be closed. Its `ref` is the fix, where one is named."""
    duplicate_of: Finding | None = None


def conclude(history: History, remarks: list[Remark], around: Surroundings) -> Conclusions:
    """Draw a thread's conclusions."""
    fixes = Fixes(Discussion(history, remarks), around)
    return _of_ticket(fixes, history.ticket) if history.ticket else _by_words_and_times(fixes)


def _of_ticket(fixes: Fixes, ticket: Ticket) -> Conclusions:
    """Jira's resolution and links come before what anyone says."""
    history, resolved = fixes.talk.history, ticket_endings.resolved_as(ticket)
    original = ticket_endings.original(fixes, ticket, Ref(history.number, tracker=history.tracker))
    if history.ending and resolved not in (None, "fixed"):
        return Conclusions(
            outcome=resolved, duplicate_of=original or _original(fixes, is_one=resolved == "duplicate")
        )
    if history.ending and (closer := ticket_endings.closer(fixes, ticket)):
        outcome = outcomes.of_closer(fixes, closer)
        is_plain = resolved is None or outcome in (None, "test-disabled")
        return Conclusions(closer, outcome if is_plain else resolved, duplicate_of=original)
    if history.ending and resolved:
        is_disabled = outcomes.without_closer(fixes) == "test-disabled"
        return Conclusions(outcome="test-disabled" if is_disabled else resolved)
    found = _by_words_and_times(fixes)
    return replace(found, duplicate_of=original or found.duplicate_of)


def _by_words_and_times(fixes: Fixes) -> Conclusions:
    talk, history = fixes.talk, fixes.talk.history
    ending = history.ending
    if ending is None:
        return Conclusions(ready=readiness.find(fixes), duplicate_of=_original(fixes))
    if history.transferred_to:
        return Conclusions(outcome="moved")
    if history.kind == "pull":
        closer = landing.find(fixes)
        if landing.has_landed(talk, closer):
            return Conclusions(closer, None if history.state == "merged" else "fixed")
        if closer:
            return Conclusions(closer, "superseded")
    elif closer := closers.find(fixes):
        return Conclusions(closer, outcomes.of_closer(fixes, closer))
    if ending.reason == "duplicate" and ending.via:
        original = Finding(ending.via, ending.via_certainty, "GitHub's record of the close")
        return Conclusions(outcome="duplicate", duplicate_of=original)
    outcome = "duplicate" if ending.reason == "duplicate" else outcomes.without_closer(fixes)
    return Conclusions(outcome=outcome, duplicate_of=_original(fixes, is_one=outcome == "duplicate"))


def _original(fixes: Fixes, *, is_one: bool = False) -> Finding | None:
    """The thread that someone says this one repeats. A guess is enough if it `is_one` by its outcome."""
    talk = fixes.talk
    said = talk.closed_on("duplicate", "superseded") if talk.history.ending else talk.standing("duplicate")
    for remark in said:
        is_original = remark.said.ref and outcomes.of_successor(fixes, remark) == "duplicate"
        if is_original and (remark.said.firm or is_one):
            return quoted(remark, "stated" if remark.said.firm else "inferred")
    return None
