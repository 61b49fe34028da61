"""A thread's milestone and assignees: the latest listing of each, with the changes since."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from app.events import Assigned, Event, Milestoned, Plan, Planned, Snapshot
from app.lifecycle.details import follows


def _latest(events: Sequence[Event], plan: Plan) -> Planned | Snapshot | None:
    """The listing that stands. A snapshot that has no `Planned` beside it shows that there was none."""
    snapshots = [
        e for e in events if isinstance(e, Snapshot) and (e.tracker or e.source not in ("page", "mail"))
    ]
    listings: list[Planned | Snapshot] = [e for e in snapshots if plan not in e.silent_on]
    listings += [e for e in events if isinstance(e, Planned) and getattr(e, plan)]
    # Within one second, the API shows the result and each delivery a step.
    return max(
        listings, key=lambda e: (e.trust, e.at or "", e.source == "api", isinstance(e, Planned)), default=None
    )


def _in_order(change: Milestoned | Assigned) -> tuple[str, bool]:
    # A move to another milestone is a removal and an addition in the same second.
    return change.at or "", not change.removed


def milestone(events: Sequence[Event]) -> str | None:
    """The title of the thread's milestone; None if it has none, or nothing says which."""
    listing = _latest(events, "milestone")
    title = listing.milestone if isinstance(listing, Planned) else None
    for change in sorted((e for e in events if isinstance(e, Milestoned)), key=_in_order):
        if listing and not follows(change, listing):
            continue
        if listing and change.at == listing.at and change.milestone is None:
            continue
        if not change.removed:
            title = None if change.milestone_deleted else change.milestone
        elif change.milestone in (None, title):
            title = None
    return title


def assignees(events: Sequence[Event]) -> tuple[str, ...]:
    """The logins of those whom the thread is known to be assigned to."""
    listing = _latest(events, "assignees")
    logins = set(listing.assignees) if isinstance(listing, Planned) else set()
    for change in sorted((e for e in events if isinstance(e, Assigned)), key=_in_order):
        # Jira lists the assignee beside every change, and not always under the same name.
        if listing and (listing.tracker or not follows(change, listing)):
            continue
        if change.assignee:
            (logins.discard if change.removed else logins.add)(change.assignee)
        elif change.removed and not (listing and change.at == listing.at):
            logins.clear()
    return tuple(sorted(logins, key=str.lower))


def with_last_named(events: Sequence[Event]) -> Iterable[Event]:
    """`events`, in which a last `Milestoned` that names no milestone has the one that was listed after it."""
    changes = [event for event in events if isinstance(event, Milestoned)]
    last = max(changes, key=_in_order, default=None)
    if last is None or last.removed or last.milestone or not last.at:
        return events
    after = (e for e in events if isinstance(e, Planned) and e.source == last.source and e.milestone)
    listing = min((e for e in after if (e.at or "") >= last.at), key=lambda e: e.at or "", default=None)
    return [replace(last, milestone=listing.milestone) if listing and e is last else e for e in events]
