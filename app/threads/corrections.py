"""People's decisions about threads. They outrank every conclusion, and outlast a rebuild."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from sqlalchemy import Connection, Row, insert, select

from app.events import Ref
from app.lifecycle.conclusions import Conclusions
from app.lifecycle.history import History
from app.lifecycle.remarks import Localise
from app.lifecycle.surroundings import Finding
from app.store import dirty
from app.store.database import rows_in
from app.store.tables.decisions import corrections
from app.times import Time

IN_ORDER = select(corrections).order_by(corrections.c.at, corrections.c.id)
_DIGEST = re.compile("[0-9a-f]{64}")


@dataclass(frozen=True, slots=True)
class PageView:
    """One loading of the page on which a decision was made. See `page_views`."""

    id: str
    seen: int
    """The newest correction that the page could show."""
    at: Time
    step: int
    """Counts up with each decision on the page."""


@dataclass(frozen=True, slots=True)
class Correction:
    """One decision.

    | kind | subject | value |
    |---|---|---|
    | `label` | the label | true to apply it, false to keep it off |
    | `duplicate` | `#12`, `owner/repo#12` or a key | true if this thread duplicates it, false if not |
    | `closed-via` | empty | a `Ref` as an object; an empty one for "nothing" |
    | `outcome` | empty | an outcome; empty for none |
    | `ready` | the reason that was dismissed, kept as its digest | false |

    A value of None withdraws the earlier decision.
    """

    kind: str
    subject: str
    value: Any
    actor: str
    at: Time
    on_shorter_names: bool = False
    view: PageView | None = None


Standing: TypeAlias = dict[tuple[str, str], Correction]
"""The decisions in force on one thread, by kind and subject, oldest first."""


def reason_digest(reason: str) -> str:
    """What is kept of a dismissed reason, which may quote a comment that is later removed."""
    return reason if _DIGEST.fullmatch(reason) else hashlib.sha256(reason.encode()).hexdigest()


def as_kept(said: Correction) -> Correction:
    return replace(said, subject=reason_digest(said.subject)) if said.kind == "ready" else said


def on_same_question(connection: Connection, thread_id: int, said: Correction) -> Sequence[Row[Any]]:
    """The rows of the thread's corrections that `said` would follow, oldest first."""
    same = corrections.c.kind == said.kind, corrections.c.subject == as_kept(said).subject
    return connection.execute(IN_ORDER.where(corrections.c.thread_id == thread_id, *same)).all()


def record(connection: Connection, repository_id: int, thread_id: int | None, correction: Correction) -> None:
    """Keep a decision about a thread, or with None about something else in the repository."""
    values = {name: getattr(correction, name) for name in ("kind", "subject", "value", "actor", "at")}
    values["subject"] = as_kept(correction).subject
    if correction.view:
        values |= {"page_view": correction.view.id, "step": correction.view.step}
    connection.execute(insert(corrections).values(repository_id=repository_id, thread_id=thread_id, **values))
    dirty.mark(connection, [] if thread_id is None else [thread_id])


def in_force(rows: Iterable[Row[*tuple[Any, ...]]]) -> Standing:
    """The decisions that are left of these rows of `IN_ORDER`, once later ones have replaced earlier ones."""
    found: Standing = {}
    for row in rows:
        found.pop((row.kind, row.subject), None)
        if row.value is not None:
            found[row.kind, row.subject] = Correction(
                row.kind, row.subject, row.value, row.actor, row.at, bool(row.on_shorter_names)
            )
    return found


def standing(connection: Connection, thread_ids: Iterable[int]) -> dict[int, Standing]:
    """The decisions in force on each thread."""
    rows = defaultdict(list)
    for row in rows_in(connection, IN_ORDER, corrections.c.thread_id, thread_ids):
        rows[row.thread_id].append(row)
    return defaultdict(dict, {thread_id: in_force(own) for thread_id, own in rows.items()})


def subject_of(ref: Ref) -> str:
    """How a correction names the other thread: `#12`, or `owner/repo#12` in another repository."""
    return f"{ref.repo or ''}#{ref.number}"


def _ref_of(subject: str) -> Ref | None:
    repo, _, number = subject.rpartition("#")
    return Ref(int(number), repo=repo or None) if number.isdigit() else None


def rejected(decided: Standing) -> set[str]:
    """The threads that a maintainer has said this one does not duplicate."""
    return {subject for (kind, subject), said in decided.items() if kind == "duplicate" and not said.value}


def _set_by(correction: Correction, ref: Ref | None) -> Finding:
    return Finding(ref, "stated", f"set by {correction.actor}")


def corrected(found: Conclusions, history: History, decided: Standing, localise: Localise) -> Conclusions:
    """`found`, with each decision that a maintainer has made in place of ours."""
    is_closed = history.ending is not None
    for (kind, subject), said in decided.items():
        original = _ref_of(subject) if kind == "duplicate" else None
        if original and said.value and localise(original) != Ref(history.number):
            outcome = found.outcome if found.closed_via or history.state != "closed" else "duplicate"
            found = replace(found, duplicate_of=_set_by(said, localise(original)), outcome=outcome)
        elif original and found.duplicate_of and found.duplicate_of.ref == localise(original):
            outcome = None if found.outcome == "duplicate" else found.outcome
            found = replace(found, duplicate_of=None, outcome=outcome)
        elif kind == "ready" and found.ready and reason_digest(found.ready.reason) == subject:
            found = replace(found, ready=None)
    reopen = None if history.last_reopen is None else history.timeline[history.last_reopen]
    reopened_at = (reopen.at or reopen.not_after or "") if reopen else ""
    if is_closed and (closer := decided.get(("closed-via", ""))) and closer.at >= reopened_at:
        via = _set_by(closer, localise(Ref(**closer.value))) if closer.value else None
        kept = None if found.outcome == "fixed" else found.outcome
        found = replace(found, closed_via=via, outcome="fixed" if via else kept)
    if is_closed and (result := decided.get(("outcome", ""))) and result.at >= reopened_at:
        found = replace(found, outcome=result.value or None)
    return found
