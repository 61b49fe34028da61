"""Fold a thread's events into its history. The result depends on their set, not their order or number."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from itertools import groupby
from operator import attrgetter

from app.events import (
    Commented,
    Committed,
    Event,
    Merged,
    Opened,
    Posted,
    Snapshot,
    ThreadEvent,
    ThreadKind,
    TicketShown,
    Transferred,
    Trust,
    Vanished,
)
from app.lifecycle import (
    comment_groups,
    comments,
    commits,
    details,
    erasure,
    plans,
    states,
    tickets,
    timeline,
    transitions,
)
from app.lifecycle.copies import best_actor, best_time, in_fixed_order
from app.lifecycle.history import Ending, Entry, History, State, places_of, sources_of

_SHOWN = attrgetter(*(field.name for field in fields(Snapshot) if field.name not in ("at", "origin", "key")))


def fold(given: Iterable[Event], default_branch: str | None = None) -> History | None:
    """The history of the thread that `given` is about, which may include commits that name it.

    None if the thread was deleted, or is only named by commits.
    """
    events = _without_repeated_snapshots(tickets.on_one_clock(_admitted(in_fixed_order(given))))
    own = [event for event in events if isinstance(event, ThreadEvent)]
    if not any(map(_describes, own)):
        return None
    number, kind = own[0].number, _kind(own)
    merges = commits.merges(number, events, default_branch) if kind == "pull" else []
    reopenings = transitions.reopenings(own)
    groups = comment_groups.gather(own)
    said = tickets.shown(groups, own) if own[0].tracker else groups
    others = [entry for copies in said for entry in comments.entries(copies)]
    title, original_title = details.titles(own)
    rest = [event for event in own if not isinstance(event, Commented)]
    changes = states.transitions(list(transitions.reports([*rest, *merges], reopenings)), rest)

    descriptions = [event for event in rest if isinstance(event, Opened | Snapshot)]
    opening = _opening([event for event in descriptions if event not in reopenings])
    description = details.description(rest)
    labels, label_run = details.tracker_labels(rest)
    others += timeline.minor_entries(plans.with_last_named(rest))
    transfer = next((event for event in rest if isinstance(event, Transferred)), None)

    # Jira's mail quotes the ticket, whether that is open or closed.
    is_quoted = all(isinstance(e, Snapshot) and e.source == "mail" and not e.state for e in descriptions)
    state: State = "unknown" if is_quoted else "open"
    ending = None
    if changes:
        change = changes[-1].change
        state, ending = ("open", None) if change == "reopened" else (change, changes[-1].ending())
    if transfer and ending is None:
        state, ending = "closed", Ending(transfer.at, transfer.actor)
    absence = absences(rest)
    if absence and state == "open":
        state = "unknown"

    entries = timeline.arrange(opening, [change.entry() for change in changes], others)
    bases = [event for event in rest if isinstance(event, Snapshot | Merged) and event.base_branch]
    return History(
        number=number,
        kind=kind,
        title=title,
        original_title=original_title,
        body=(description.body or "") if description else "",
        body_truncated=isinstance(description, Opened) and description.truncated,
        author=best_actor(descriptions),
        opened_at=opening.at if opening else None,
        state=state,
        ending=ending,
        was_reopened=any(isinstance(event, Snapshot) and event.was_reopened for event in rest),
        base_branch=max(bases, key=lambda e: (e.trust, e.at or "")).base_branch if bases else None,
        tracker_labels=labels,
        label_run=label_run,
        milestone=plans.milestone(rest),
        assignees=plans.assignees(rest),
        timeline=entries,
        transferred_to=transfer.to if transfer else None,
        unseen_since=min((event.at for event in absence if event.at), default=None),
        vanished=any(event.hides for event in absence),
        active_at=max((entry.at for entry in entries if entry.at), default=None),
        trust=description.trust if description else max(e.trust for e in filter(_describes, own)),
        tracker=own[0].tracker,
        ticket=tickets.fold(rest) if own[0].tracker else None,
    )


def absences(events: Sequence[Event]) -> list[Vanished]:
    """Each time that the tracker would not show the thread, since a source that is as good last did."""
    gone = [event for event in events if isinstance(event, Vanished) and not event.is_back]
    if not gone:
        return []
    seen = max(filter(None, map(_shown_at, events)), default=(0, ""))
    return [event for event in gone if (event.trust, event.at or "") >= seen]


def _shown_at(event: Event) -> tuple[int, str] | None:
    match event:
        case Vanished(is_back=True) | TicketShown(is_public=True) | Snapshot(tracker=""):
            return event.trust, event.at or ""
        case Snapshot():
            # Whoever exported a ticket may see restricted ones. That it is later does not make it public.
            return event.trust, ""
    return None


def _admitted(events: list[Event]) -> list[Event]:
    deleted = erasure.deletion_trust(events)
    events = [event for event in events if event.trust > deleted]
    if any(event.trust == Trust.GITHUB and _describes(event) for event in events):
        # Anyone can forge a mail. Where GitHub itself reports, polled mail can only add comments.
        return [event for event in events if event.trust > Trust.POLLED or isinstance(event, Commented)]
    return events


def _describes(event: Event) -> bool:
    return not isinstance(event, Committed | Posted) and not (isinstance(event, Vanished) and not event.hides)


def _without_repeated_snapshots(events: list[Event]) -> list[Event]:
    """Each comment's webhook repeats the thread. Of equal snapshots in a row, keep only the ends."""
    dated = sorted((e for e in events if isinstance(e, Snapshot) and e.at), key=attrgetter("at"))
    repeats = {id(inner) for _, run in groupby(dated, _SHOWN) for inner in list(run)[2:-1]}
    return [event for event in events if id(event) not in repeats] if repeats else events


def _kind(events: Sequence[ThreadEvent]) -> ThreadKind:
    # A pull request is often called an issue; never the other way round.
    known = [event for event in events if event.thread_kind or isinstance(event, Merged)]
    best = max((event.trust for event in known), default=None)
    is_pull = any(e.trust == best and (e.thread_kind == "pull" or isinstance(e, Merged)) for e in known)
    return "pull" if is_pull else "issue"


def _opening(copies: Sequence[Opened | Snapshot]) -> Entry | None:
    if not copies:
        return None
    at = best_time((copy, copy.at if isinstance(copy, Opened) else copy.created_at) for copy in copies)
    return Entry("opened", best_actor(copies), at, sources_of(copies), places=places_of(copies))
