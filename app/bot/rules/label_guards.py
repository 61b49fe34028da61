"""Whether a label may be added or removed, given what people have done with it on the thread."""

from collections.abc import Sequence

from app.github.writes import LabelEvent
from app.times import Time


def against_adding(events: Sequence[LabelEvent], asked_at: Time | None = None) -> str | None:
    """Why the label of `events` must stay off, if so. Only a later request overrides a removal."""
    removals = [event for event in events if not event.added and not event.by_us]
    if removals and (asked_at is None or removals[-1].at >= asked_at):
        return f"{removals[-1].actor} removed this label"
    return None


def against_removing(events: Sequence[LabelEvent], asked_at: Time | None = None) -> str | None:
    """Why the label of `events` must stay on, if so. Only a later request overrides a person."""
    additions = [event for event in events if event.added]
    if not additions:
        return None if asked_at else "nothing shows that the bot added this label"
    if not additions[-1].by_us and (asked_at is None or additions[-1].at >= asked_at):
        return f"{additions[-1].actor} added this label"
    return None
