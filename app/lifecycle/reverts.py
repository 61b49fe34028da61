"""Whether a merged change still stands."""

import zlib
from collections.abc import Iterable
from dataclasses import replace

from app.events import Trust
from app.evidence import reverts
from app.lifecycle.history import History
from app.lifecycle.surroundings import Other
from app.times import Time


def announced(history: History) -> Time | None:
    """When a merged pull request's own thread said that it has been reverted; empty if undated."""
    at = None
    for entry in reversed(history.timeline):
        if entry.kind in ("merged", "closed"):
            break
        if entry.comment and entry.comment.trust > Trust.POLLED and reverts.is_announced(entry.comment.body):
            at = entry.at or ""
    # A merge bot reopens what it reverts, and leaves its label on what lands again.
    is_labelled = history.last_reopen is None and "reverted" in map(str.lower, history.tracker_labels)
    return "" if at is None and is_labelled else at


def subject(title: str | None) -> str | None:
    """A short stand-in for a title, by which a revert may name a change. It is no commit's hash."""
    return f"t{zlib.crc32(title.strip().lower().encode(errors='replace')):08x}" if title else None


def as_it_stands(change: Other, undoing: Iterable[Other]) -> Other:
    """`change`, marked if one of `undoing` was merged after it and has not been reverted in turn."""
    for revert in undoing:
        in_force = revert.state == "merged" and revert.on_default_branch and revert.reverted_at is None
        if in_force and change.state == "merged" and order(revert) > order(change):
            number = revert.ref.number if revert.ref.repo == change.ref.repo else None
            return replace(change, reverted_at=revert.closed_at or "", reverted_by=number)
    return change


def order(change: Other) -> tuple[str, int]:
    """Sorts a revert after what it reverts. Only the undated need their numbers for that."""
    return change.closed_at or "", change.ref.number or 0
