"""A Jira ticket's own fields, each from the best and latest source that gives it."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from app.events import Event, Rekeyed, Relayed, TicketShown
from app.lifecycle.copies import exactness
from app.lifecycle.history import Ticket

_SHOWN = [field.name for field in fields(Ticket) if hasattr(TicketShown, field.name)]


def fold(events: Sequence[Event]) -> Ticket:
    """What the events of one ticket say of it."""
    shown = [event for event in events if isinstance(event, TicketShown)]
    latest: dict[str, Any] = {}
    for event in sorted(shown, key=lambda event: (event.trust, event.at or "", exactness(event))):
        latest |= {name: value for name in _SHOWN if (value := getattr(event, name)) is not None}
    relayed = {event.of for event in events if isinstance(event, Relayed)}
    return Ticket(
        **{name: value for name, value in latest.items() if value},
        relayed=tuple(sorted(relayed, key=lambda ref: (ref.repo or "", ref.number or 0))),
        former_keys=tuple(sorted({event.former_key for event in events if isinstance(event, Rekeyed)})),
    )
