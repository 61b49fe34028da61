"""People's decisions about threads. They outrank every conclusion, and outlast a rebuild."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from sqlalchemy import Connection, Row, insert, select

from app.events import Ref
from app.lifecycle.conclusions import Conclusions
from app.lifecycle.history import History
from app.lifecycle.remarks import Localise
from app.lifecycle.surroundings import Finding, Surroundings
from app.names import ThreadName
from app.store import dirty
from app.store.database import rows_in
from app.store.tables.decisions import corrections
from app.times import Time

IN_ORDER = select(corrections).order_by(corrections.c.at, corrections.c.id)
_DIGEST = re.compile("[0-9a-f]{64}")
_THREAD = re.compile(r"([\w.-]+/[\w.-]+)?#([1-9]\d{0,17})|([A-Z][A-Z0-9_]*)-(\d{1,18})", re.A)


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
    id: int | None = field(default=None, compare=False)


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


def subject_by_id(connection: Connection, thread_id: int, correction_id: int) -> str:
    """What one of a thread's corrections is about; empty if it has no such one."""
    same = corrections.c.thread_id == thread_id, corrections.c.id == correction_id
    return connection.scalar(select(corrections.c.subject).where(*same)) or ""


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
                row.kind, row.subject, row.value, row.actor, row.at, bool(row.on_shorter_names), id=row.id
            )
    return found


def standing(connection: Connection, thread_ids: Iterable[int]) -> dict[int, Standing]:
    """The decisions in force on each thread."""
    rows = defaultdict(list)
    for row in rows_in(connection, IN_ORDER, corrections.c.thread_id, thread_ids):
        rows[row.thread_id].append(row)
    return defaultdict(dict, {thread_id: in_force(own) for thread_id, own in rows.items()})


def subject_of(ref: Ref) -> str:
    """How a correction names the other thread: `#12`, `owner/repo#12` in another repository, or a key."""
    return ref.key or f"{ref.repo or ''}#{ref.number}"


def subject_for(name: ThreadName) -> str:
    return subject_of(Ref(name.number, None, name.repo, name.tracker))


def named_in(subject: str) -> ThreadName | None:
    """The thread that the subject of a `duplicate` decision names."""
    found = _THREAD.fullmatch(subject)
    return ThreadName(found[1], int(found[2] or found[4]), found[3] or "") if found else None


def pointed_at(said: Correction) -> tuple[str | None, ThreadName | None]:
    """The other repository, and the thread, that a decision names."""
    if said.kind == "closed-via":
        ref = Ref(**(said.value or {}))
        return ref.repo, ThreadName(ref.repo, ref.number) if ref.number else None
    name = named_in(said.subject) if said.kind == "duplicate" else None
    return name.repo if name else None, name


def rejected(decided: Standing) -> set[str]:
    """The threads that a maintainer has said this one does not duplicate."""
    return {subject for (kind, subject), said in decided.items() if kind == "duplicate" and not said.value}


def _set_by(correction: Correction, ref: Ref | None) -> Finding:
    return Finding(ref, "stated", f"set by {correction.actor}")


def precedes_reopen(said: Correction, history: History) -> bool:
    """Whether it was about an earlier close."""
    reopen = None if history.last_reopen is None else history.timeline[history.last_reopen]
    return reopen is not None and said.at < (reopen.at or reopen.not_after or "")


def corrected(
    found: Conclusions,
    history: History,
    own: ThreadName,
    decided: Standing,
    around: Surroundings,
    localise: Localise,
) -> Conclusions:
    """`found`, with each decision that a maintainer has made in place of ours, unless it is impossible."""
    for (kind, subject), said in decided.items():
        if kind == "duplicate" and (name := named_in(subject)):
            original = localise(Ref(name.number, None, name.repo, name.tracker))
            if said.value and replace(name, repo=original.repo) != own:
                outcome = found.outcome if found.closed_via or history.state != "closed" else "duplicate"
                found = replace(found, duplicate_of=_set_by(said, original), outcome=outcome)
            elif found.duplicate_of and found.duplicate_of.ref == original:
                outcome = None if found.outcome == "duplicate" else found.outcome
                found = replace(found, duplicate_of=None, outcome=outcome)
        elif kind == "ready" and found.ready and reason_digest(found.ready.reason) == subject:
            found = replace(found, ready=None)
    if history.ending is None:
        return found
    if (closer := decided.get(("closed-via", ""))) and not precedes_reopen(closer, history):
        ref = localise(Ref(**closer.value)) if closer.value else None
        if _can_have_closed(ref, history, own, around):
            kept = None if found.outcome == "fixed" else found.outcome
            outcome = "fixed" if ref and history.state != "merged" else kept
            found = replace(found, closed_via=_set_by(closer, ref) if ref else None, outcome=outcome)
    if (result := decided.get(("outcome", ""))) and not precedes_reopen(result, history):
        found = replace(found, outcome=result.value or None)
    return found


def _can_have_closed(ref: Ref | None, history: History, own: ThreadName, around: Surroundings) -> bool:
    """Release 0.1.0 took any closer, and one that was unknown may have been imported since."""
    if history.state == "merged":
        return ref is not None and ref.number is None
    if ref is None or ref.number is None:
        return True
    other = around.named.get(Ref(ref.number, repo=ref.repo))
    return ThreadName(ref.repo, ref.number) != own and not (other and other.cannot_have_closed)
