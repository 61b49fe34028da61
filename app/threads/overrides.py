"""Put maintainers' corrections over a thread's conclusions."""

from dataclasses import replace

from app.events import Ref
from app.lifecycle.conclusions import Conclusions
from app.lifecycle.history import History
from app.lifecycle.remarks import Localise
from app.lifecycle.surroundings import Finding
from app.threads.corrections import Correction, Standing, reason_digest


def subject_of(ref: Ref) -> str:
    """How a correction names the other thread: `#12`, or `owner/repo#12` in another repository."""
    return f"{ref.repo or ''}#{ref.number}"


def _ref_of(subject: str) -> Ref | None:
    repo, _, number = subject.rpartition("#")
    return Ref(int(number), repo=repo or None) if number.isdigit() else None


def rejected(corrections: Standing) -> set[str]:
    """The threads that a maintainer has said this one does not duplicate."""
    return {
        subject for (kind, subject), said in corrections.items() if kind == "duplicate" and not said.value
    }


def _set_by(correction: Correction, ref: Ref | None) -> Finding:
    return Finding(ref, "stated", f"set by {correction.actor}")


def corrected(found: Conclusions, history: History, corrections: Standing, localise: Localise) -> Conclusions:
    """`found`, with each decision that a maintainer has made in place of ours."""
    is_closed = history.ending is not None
    for (kind, subject), said in corrections.items():
        original = _ref_of(subject) if kind == "duplicate" else None
        if original and said.value and localise(original) != Ref(history.number):
            outcome = found.outcome if found.closed_via or history.state != "closed" else "duplicate"
            found = replace(found, duplicate_of=_set_by(said, localise(original)), outcome=outcome)
        elif original and found.duplicate_of and found.duplicate_of.ref == localise(original):
            found = replace(
                found, duplicate_of=None, outcome=None if found.outcome == "duplicate" else found.outcome
            )
        elif kind == "ready" and found.ready and reason_digest(found.ready.reason) == subject:
            found = replace(found, ready=None)
    reopen = None if history.last_reopen is None else history.timeline[history.last_reopen]
    reopened_at = (reopen.at or reopen.not_after or "") if reopen else ""
    if is_closed and (closer := corrections.get(("closed-via", ""))) and closer.at >= reopened_at:
        via = _set_by(closer, localise(Ref(**closer.value))) if closer.value else None
        kept = None if found.outcome == "fixed" else found.outcome
        found = replace(found, closed_via=via, outcome="fixed" if via else kept)
    if is_closed and (result := corrections.get(("outcome", ""))) and result.at >= reopened_at:
        found = replace(found, outcome=result.value or None)
    return found
