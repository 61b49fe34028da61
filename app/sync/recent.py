"""Read what deliveries would have told of the last days, however far the backfill has come."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from pydantic import AliasPath, Field
from sqlalchemy import Connection

from app import tasks, times
from app.events import Event, Labeled, Source, Trust
from app.sources.json_fields import LabelName, Lenient, Login, Number, When
from app.sync import listings, reconciliation
from app.sync.turns import Turn
from app.tasks import AT_ONCE
from app.times import Time

LOOK_BACK = timedelta(days=3)
LABELS_LOOK_BACK = timedelta(days=90)
_EVENTS = "issues/events"


class _LabelChange(Lenient):
    number: Number = Field(validation_alias=AliasPath("issue", "number"))
    label: LabelName
    actor: Login = None
    created_at: When = None


def _label_changes(turn: Turn, items: Sequence[Any]) -> None:
    """An issue shows its labels, but not whether a person or the bot put them there."""

    def read(item: Any, *, origin: str, source: Source, trust: Trust) -> Iterator[Event]:
        change = _LabelChange.model_validate(item)
        yield Labeled(
            repo=turn.repo,
            source=source,
            trust=trust,
            origin=origin,
            number=change.number,
            actor=change.actor,
            at=change.created_at,
            label=change.label,
            removed=item["event"] == "unlabeled",
        )

    changes = [item for item in items if item.get("event") in ("labeled", "unlabeled") and item.get("issue")]
    reconciliation.store(turn, changes, read)


def _begin(turn: Turn) -> bool:
    turn.read_repository()
    since = times.shifted(turn.state["started"], -LOOK_BACK)
    for name in ("issues", "issues/comments", _EVENTS):
        mark = turn.state.setdefault(name, {})
        mark["newest"] = max(mark.get("newest", ""), since)
    return True


_LABEL_CHANGES = {"label changes": partial(listings.backward, name=_EVENTS, take=_label_changes)}
# In this order, no issue shows a label whose event is still to come.
_STEPS: reconciliation.Steps = {
    "repository": _begin,
    "issues": partial(listings.backward, name="issues", take=reconciliation.take_issues, state="all"),
    "comments": partial(listings.backward, name="issues/comments", take=reconciliation.take_comments),
    **_LABEL_CHANGES,
    "labels": reconciliation.read_labels,
}


def want(connection: Connection, repository_id: int, now: Time) -> None:
    tasks.add(connection, now, "recent", repository_id, finished=None)


def advance(turn: Turn) -> timedelta | None:
    if not reconciliation.go_on(turn, _STEPS):
        return AT_ONCE
    del turn.state["pass"]
    # In a listing that failed as a whole there may be a command that forbids a write.
    gaps = turn.state.get("gaps", {})
    if all(gap["until"] for part in ("issues", "comments") for gap in gaps.get(part, ())):
        turn.state["finished"] = turn.state["started"]
    return None


def read_until(connection: Connection, repository_id: int) -> Time | None:
    """The time up to which all has been read."""
    found = tasks.find(connection, tasks.named("recent", repository_id))
    return found[0].state["finished"] if found else None


def want_labels(connection: Connection, repository_id: int, since: Time, now: Time) -> None:
    """Have it read, once, who changed labels in the weeks before."""
    mark: dict[str, Any] = {_EVENTS: {"newest": max(since, times.shifted(now, -LABELS_LOOK_BACK))}}
    tasks.add(connection, now, "old-labels", repository_id, once=True, **mark)


def advance_labels(turn: Turn) -> timedelta | None:
    return None if reconciliation.go_on(turn, _LABEL_CHANGES) else AT_ONCE
