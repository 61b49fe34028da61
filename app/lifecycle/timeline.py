"""Put dated and undated happenings in the most likely order, and merge the copies of minor ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from app import times
from app.events import Assigned, Event, Labeled, Milestoned, Rekeyed, Retitled, Reviewed, Transferred
from app.lifecycle.copies import best_actor, best_time, near, shown_apart
from app.lifecycle.history import Entry, places_of, sources_of
from app.lifecycle.people import account

_Details = tuple[tuple[str, str | int | None], ...]
_STATE_CHANGES = ("closed", "merged", "reopened")


def _describe(event: Event) -> tuple[str, _Details] | None:
    match event:
        case Retitled():
            return "retitled", (("from", event.old_title), ("to", event.title))
        case Labeled():
            since = (("deleted", True),) * event.label_deleted
            return "unlabeled" if event.removed else "labeled", (("label", event.label), *since)
        case Milestoned():
            kind, since = "demilestoned" if event.removed else "milestoned", (("deleted", True),)
            return kind, (("milestone", event.milestone), *since * event.milestone_deleted)
        case Assigned():
            return "unassigned" if event.removed else "assigned", (("assignee", event.assignee),)
        case Reviewed():
            return {"dismissed": "review-dismissed"}.get(event.verdict, event.verdict.replace("_", "-")), ()
        case Rekeyed() if event.at:
            return "moved", (("key", event.former_key),)
        case Transferred():
            return "transferred", (("repo", event.to.repo), ("number", event.to.number))
    return None


def minor_entries(events: Iterable[Event]) -> Iterator[Entry]:
    """Retitles, changes of labels, milestone and assignees, review verdicts and transfers, each once."""
    alike: dict[tuple[str, _Details, str], list[list[Event]]] = defaultdict(list)
    for event in sorted(events, key=lambda event: (event.at is None, event.at or "")):
        if described := _describe(event):
            reviewer = account(event.actor) if isinstance(event, Reviewed) else ""
            groups = alike[(*described, reviewer)]
            same = next((group for group in groups if _is_copy(event, group)), None)
            if same is None:
                groups.append([event])
            else:
                same.append(event)
    for (kind, details, _), groups in alike.items():
        for copies in groups:
            at = best_time((copy, copy.at) for copy in copies)
            yield Entry(
                kind, best_actor(copies), at, sources_of(copies), dict(details), places=places_of(copies)
            )


def _is_copy(event: Event, group: list[Event]) -> bool:
    # Another time from the same source is another happening.
    again = any(
        other.source == event.source and other.at and event.at and other.at != event.at for other in group
    )
    return near(group[0].at, event.at) and not again and not shown_apart(group[0], event)


def arrange(opening: Entry | None, changes: Sequence[Entry], others: Iterable[Entry]) -> tuple[Entry, ...]:
    """One timeline. `changes` are the changes of state, which keep their order."""
    entries = [*others, *changes]
    placed = sorted((entry for entry in entries if entry.at or entry.not_after), key=_time_order)
    undated = [entry for entry in entries if not (entry.at or entry.not_after)]
    for entry in sorted(undated, key=lambda entry: (entry.sequence is None, entry.sequence or ("", 0))):
        placed.insert(_place_for(entry, placed), entry)
    in_turn = iter(changes)
    placed = [next(in_turn) if entry.kind in _STATE_CHANGES else entry for entry in placed]
    return (opening, *placed) if opening else tuple(placed)


def _time_order(entry: Entry) -> tuple[object, ...]:
    when = entry.at or entry.not_after or ""
    position = min(entry.places.values(), default=0) if times.is_day(when) else 0
    # "Close with comment" gives both the same second, as does a move from one milestone to the next.
    turn = entry.kind in _STATE_CHANGES, entry.kind == "milestoned"
    return when + "~" if times.is_day(when) else when, position, *turn


def _precedes(one: Entry, other: Entry) -> bool:
    if one.sequence and other.sequence and one.sequence[0] == other.sequence[0]:
        return (one.sequence[1], one.kind != "commented") < (other.sequence[1], other.kind != "commented")
    return any(
        page in other.places and position < other.places[page] for page, position in one.places.items()
    )


def _place_for(entry: Entry, placed: list[Entry]) -> int:
    earliest = next((i + 1 for i in reversed(range(len(placed))) if _precedes(placed[i], entry)), 0)
    for index in range(earliest, len(placed)):
        if _precedes(entry, placed[index]):
            return index
    ends_closed = len(placed) > earliest and placed[-1].kind in ("closed", "merged")
    return len(placed) - 1 if ends_closed and entry.kind not in _STATE_CHANGES else len(placed)
