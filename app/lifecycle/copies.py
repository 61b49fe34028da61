"""Helpers to merge several sources' copies of one event: are they near in time, and which is best?"""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from app import times
from app.event_keys import event_key
from app.events import Event
from app.times import Time

E = TypeVar("E", bound=Event)

MAIL_DELAY = 600
"""Seconds by which a mail may follow the happening that it reports."""
ZONES_APART = 14 * 3600 + MAIL_DELAY
"""Seconds by which a time without a zone may differ from another of the same happening."""

_EXACTNESS = {"page": 0, "jira-xml": 0, "mail": 1, "jira-csv": 1, "export": 2, "api": 2, "webhook": 2}


def in_fixed_order(events: Iterable[E]) -> list[E]:
    """`events` without repeats, in the order of their keys.

    Every later sort is stable, so this order is the last tie-break everywhere.
    """
    keyed: dict[str, E] = {}
    for event in events:
        other = keyed.setdefault(key := event_key(event), event)
        if (event.at or "") < (other.at or ""):
            keyed[key] = event
    return [keyed[key] for key in sorted(keyed)]


def exactness(event: Event) -> int:
    """GitHub's JSON has exact text and times. Mail is late and may be mangled; a page is rendered."""
    return _EXACTNESS[event.source]


def fidelity(event: Event) -> int:
    """The same for text alone, which Jira's CSV has as exactly as its JSON."""
    return _EXACTNESS["export" if event.source == "jira-csv" else event.source]


def near(one: Time | None, other: Time | None, seconds: float = MAIL_DELAY) -> bool:
    """Whether two times may be of one happening. An unknown time is near every other."""
    if one is None or other is None:
        return True
    if times.is_day(one) or times.is_day(other):
        # A page shows the day in its reader's time zone.
        return abs(times.seconds_between(one[:10], other[:10])) <= times.DAY_SECONDS
    return abs(times.seconds_between(one, other)) <= seconds


def best_time(reports: Iterable[tuple[Event, Time | None]]) -> Time | None:
    """The most trusted and precise of the times reported, and of those the earliest."""
    known = [(-event.trust, times.is_day(at), -exactness(event), at) for event, at in reports if at]
    return min(known)[-1] if known else None


def best_actor(copies: Sequence[Event]) -> str | None:
    """The actor according to the most trusted copy that names one."""
    if len(copies) == 1:
        return copies[0].actor
    named = [copy for copy in copies if copy.actor]
    return max(named, key=lambda copy: (copy.trust, exactness(copy))).actor if named else None


def shown_apart(one: Event, other: Event) -> bool:
    """Whether one page shows the two in different places, which makes them two happenings."""
    return one.page is not None and one.page == other.page and one.position != other.position
