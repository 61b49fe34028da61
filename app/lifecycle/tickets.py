"""What is particular to a Jira ticket's history: its own fields, and what a CSV export leaves unsaid."""

from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import timedelta
from typing import Any

from app import times
from app.events import Closed, Commented, Event, Opened, Rekeyed, Relayed, Snapshot, TicketShown
from app.lifecycle.comments import Copies
from app.lifecycle.copies import ZONES_APART, exactness, near
from app.lifecycle.history import Ticket
from app.times import Time

_SHOWN = [field.name for field in fields(Ticket) if hasattr(TicketShown, field.name)]
_ZONE_STEP = 900
_SUMMER_TIME = 3600 + 600


def fold(events: Sequence[Event]) -> Ticket:
    """What the events of one ticket say of it. Each field comes from the best and latest that gives it."""
    shown = [event for event in events if isinstance(event, TicketShown)]
    latest: dict[str, Any] = {}
    for event in sorted(shown, key=lambda event: (event.trust, event.at or "", exactness(event))):
        latest |= {name: value for name in _SHOWN if (value := getattr(event, name)) is not None}
    relays = [event for event in events if isinstance(event, Relayed)]
    return Ticket(
        **{name: value for name, value in latest.items() if value},
        relayed=tuple(
            sorted({each.of for each in relays}, key=lambda ref: (ref.repo or "", ref.number or 0))
        ),
        relayed_since=min((each.at or "" for each in relays), default=""),
        former_keys=tuple(sorted({event.former_key for event in events if isinstance(event, Rekeyed)})),
    )


def shown(comments: list[Copies], events: Sequence[Event]) -> list[Copies]:
    """The comments that stand. Nothing tells of one that is gone, since it may be restricted.

    Exports and mail may have what is restricted, or has become so. It goes once the API has left it out.
    """
    listed_at = max(
        (e.at or "" for e in events if isinstance(e, Snapshot) and e.source == "api"), default=None
    )

    def stands(version: Commented) -> bool:
        return version.source == "api" or listed_at is None or (version.at or "") > listed_at

    return [each for each in comments if any(stands(v) and not each.is_removed(v) for v in each.versions)]


def on_one_clock(events: list[Event]) -> list[Event]:
    """`events`, with the times of a CSV export, which has no zone, set by any source that has one."""
    exported = [event for event in events if event.source == "jira-csv"]
    if not exported:
        return events
    exact = [event for event in events if event.source != "jira-csv"]
    # A cell that was imported again with its zone replaces what was read as UTC.
    zoned = {event.sender_id for event in exported if event.page != "UTC"}
    exported = [event for event in exported if event.page != "UTC" or event.sender_id not in zoned]
    created = _created(exact)
    by_zone = {
        event.page: _offset(event.created_at, created) for event in exported if isinstance(event, Snapshot)
    }
    closes = [e.at for e in exact if isinstance(e, Closed)] + [
        e.closed_at for e in exact if isinstance(e, Snapshot)
    ]
    return [
        *exact,
        *(_set(event, by_zone.get(event.page), sorted(filter(None, closes))) for event in exported),
    ]


def _created(events: Sequence[Event]) -> Time | None:
    said = [e.created_at for e in events if isinstance(e, Snapshot)] + [
        e.at for e in events if isinstance(e, Opened)
    ]
    return min((at for at in said if at and not times.is_day(at)), default=None)


def _offset(shown: Time | None, real: Time | None) -> timedelta | None:
    if not (shown and real) or times.is_day(shown) or not near(shown, real, ZONES_APART):
        return None
    return timedelta(seconds=round(times.seconds_between(shown, real) / _ZONE_STEP) * _ZONE_STEP)


def _set(event: Event, offset: timedelta | None, closes: list[Time]) -> Event:
    def moved(at: Time | None) -> Time | None:
        return times.shifted(at, offset) if at and offset and not times.is_day(at) else at

    if isinstance(event, Commented):
        return replace(event, at=moved(event.at), edited_at=moved(event.edited_at))
    if not isinstance(event, Snapshot):
        return replace(event, at=moved(event.at))
    if closed_at := moved(event.closed_at):
        same = [at for at in closes if near(at, closed_at, ZONES_APART if offset is None else _SUMMER_TIME)]
        closed_at = min(
            same, key=lambda at: abs(times.seconds_between(at, closed_at or at)), default=closed_at
        )
    return replace(event, at=moved(event.at), created_at=moved(event.created_at), closed_at=closed_at)
