"""Read each event's report of a close, merge or reopen. `states` puts the reports together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from app import times
from app.events import (
    Certainty,
    Closed,
    CloseReason,
    Commented,
    Committed,
    Event,
    Merged,
    Opened,
    Ref,
    Reopened,
    Snapshot,
    Transferred,
)
from app.lifecycle.copies import MAIL_DELAY, near
from app.times import Time

Change: TypeAlias = Literal["closed", "merged", "reopened"]

_MAIL_JITTER = 5
"""Seconds by which two mails about one thread may be out of order."""


@dataclass(frozen=True, slots=True)
class Report:
    """One source's report that the state changed."""

    change: Change
    event: Event
    at: Time | None
    actor: str | None
    not_after: Time | None = None
    reason: CloseReason | None = None
    via: Ref | None = None
    via_certainty: Certainty = "confirmed"
    merge_unknown: bool = False

    @property
    def when(self) -> Time | None:
        """The time to order it by."""
        return self.at or self.not_after


def reports(events: Sequence[Event], reopenings: Sequence[Opened]) -> Iterator[Report]:
    """Every report among `events`. Commits among them must be merges of this thread."""
    for event in events:
        match event:
            case Closed():
                yield Report(
                    "closed",
                    event,
                    event.at,
                    event.actor,
                    reason=event.reason,
                    via=event.via,
                    via_certainty=event.via_certainty,
                    merge_unknown=event.merge_unknown,
                )
            case Merged():
                yield Report("merged", event, event.at, event.actor, via=_commit(event.commit))
            case Committed():
                yield Report("merged", event, event.at, event.actor, via=_commit(event.sha))
            case Reopened():
                yield Report("reopened", event, event.at, event.actor)
            case Snapshot(state="closed" | "merged" as change):
                yield Report(
                    change,
                    event,
                    event.closed_at,
                    event.closed_by,
                    not_after=event.at,
                    reason=event.reason,
                    via=_commit(event.commit),
                    merge_unknown=event.merge_unknown,
                )
    for opening in reopenings:
        # The mail names the author, not whoever reopened.
        yield Report("reopened", opening, opening.at, None)


def _commit(sha: str | None) -> Ref | None:
    return Ref(commit=sha) if sha else None


def reopenings(events: Sequence[Event]) -> list[Opened]:
    """The openings that are really reopens: GitBox sends the same mail for both."""
    openings = [event for event in events if isinstance(event, Opened) and not event.tracker]
    return [opening for opening in openings if _follows_earlier_life(opening, openings, events)]


def _follows_earlier_life(opening: Opened, openings: list[Opened], events: Sequence[Event]) -> bool:
    closes = [event for event in events if isinstance(event, Closed | Transferred)]
    if opening.page and any(
        close.page == opening.page and (close.position or 0) < (opening.position or 0) for close in closes
    ):
        return True
    at = opening.at
    if at is None:
        return False
    closed = [close.at for close in closes if close.at and close.at <= at]
    if any(other.at and other.at < at and any(other.at <= t for t in closed) for other in openings):
        return True
    created = [event.created_at for event in events if isinstance(event, Snapshot) and event.created_at]
    if created:
        return not any(near(t, at) or t > at for t in created)
    if times.is_day(at):
        return any(t[:10] < at for t in closed)
    earlier = [event.at for event in events if isinstance(event, Opened | Commented) and event.at]
    return any(times.seconds_between(t, at) > _MAIL_JITTER for t in closed if not times.is_day(t)) or any(
        t < at and not near(t, at, MAIL_DELAY) for t in earlier
    )
