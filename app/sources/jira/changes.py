"""The events in one edit of a ticket, as its changelog or a notification tells it."""

import re
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from app.events import Assigned, Closed, Event, Labeled, Rekeyed, Reopened, Retitled
from app.sources.jira.tickets import DONE, KEY, NOT_DONE, Where
from app.times import Time

Edit: TypeAlias = Mapping[str, tuple[str, str]]
"""The old and the new value of each field, by its name in lower case."""


def events(edit: Edit, place: Where, actor: str | None, at: Time | None) -> Iterator[Event]:
    if (change := _change_of_state(edit)) is not None:
        yield change(**place, actor=actor, at=at)
    old, new = edit.get("summary", ("", ""))
    if new:
        yield Retitled(**place, actor=actor, at=at, title=new, old_title=old or None)
    before, after = (set(names.split()) for names in edit.get("labels", ("", "")))
    for label in sorted(before ^ after):
        yield Labeled(**place, actor=actor, at=at, label=label, removed=label in before)
    old, new = edit.get("assignee", ("", ""))
    if old or new:
        yield Assigned(**place, actor=actor, at=at, assignee=new or old, removed=not new)
    yield from move(edit, place, actor, at)


def move(edit: Edit, place: Where, actor: str | None, at: Time | None) -> Iterator[Rekeyed]:
    old, _ = edit.get("key", ("", ""))
    if re.fullmatch(KEY, old):
        yield Rekeyed(**place, actor=actor, at=at, former_key=old)


def _change_of_state(edit: Edit) -> type[Closed | Reopened] | None:
    """From Resolved to Closed is none: that often follows months later, with the release."""
    if "status" not in edit:
        return None
    old, new = (status.lower() for status in edit["status"])
    was_resolved, is_resolved = map(bool, edit.get("resolution", ("", "")))
    if old not in DONE and not was_resolved and (new in DONE or (is_resolved and new not in NOT_DONE)):
        return Closed
    is_undone = (was_resolved and not is_resolved and new not in DONE) or (old in DONE and new in NOT_DONE)
    return Reopened if is_undone else None
