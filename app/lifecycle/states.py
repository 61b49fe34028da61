"""The state machine: reports of closes, merges and reopens become one sequence, whose end is the state."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from app import times
from app.events import Committed, Event, Snapshot, Trust
from app.lifecycle.copies import best_time, exactness, near, shown_apart
from app.lifecycle.history import Ending, Entry, places_of, sources_of
from app.lifecycle.transitions import Change, Report
from app.times import Time

_SETTLING_SECONDS = 2
"""A payload sent this soon after a close may still show the thread as open."""
_CERTAINTY = {"inferred": 0, "stated": 1, "confirmed": 2}


@dataclass
class Transition:
    """One change of state, with every report of it."""

    change: Change
    reports: list[Report] = field(default_factory=list)

    @property
    def trust(self) -> Trust:
        return max(report.event.trust for report in self.reports)

    @property
    def at(self) -> Time | None:
        # A commit's own time may be long before its merge.
        direct = [r for r in self.reports if r.at and not isinstance(r.event, Committed)] or self.reports
        return best_time((report.event, report.at) for report in direct)

    @property
    def when(self) -> Time | None:
        return self.at or min((report.not_after for report in self.reports if report.not_after), default=None)

    def _best_first(self) -> list[Report]:
        return sorted(
            self.reports,
            key=lambda r: (-r.event.trust, isinstance(r.event, Committed), -exactness(r.event), r.at or "~"),
        )

    def entry(self) -> Entry:
        events = [report.event for report in self.reports]
        return Entry(
            self.change,
            self.ending().actor,
            self.at,
            sources_of(events),
            places=places_of(events),
            not_after=self.when,
            trust=self.trust,
        )

    def ending(self) -> Ending:
        reports = self._best_first()
        shown = [r for r in reports if r.via and (self.change != "merged" or r.change == "merged")]
        closer = max(shown, key=lambda r: (r.event.trust, _CERTAINTY[r.via_certainty]), default=None)
        return Ending(
            at=self.at,
            actor=next((report.actor for report in reports if report.actor), None),
            reason=next((report.reason for report in reports if report.reason), None),
            via=closer.via if closer else None,
            via_certainty=closer.via_certainty if closer else "confirmed",
            merge_unknown=self.change == "closed" and all(report.merge_unknown for report in reports),
        )


def transitions(reports: Sequence[Report], events: Sequence[Event]) -> list[Transition]:
    """The changes of state, in order."""
    seen_open = [event for event in events if isinstance(event, Snapshot) and _shows_it_stayed_open(event)]
    merges = [r for r in reports if r.change == "merged" and not _merge_is_denied(r, reports, seen_open)]
    others = [report for report in reports if report.change != "merged"]
    sequence = _in_order(_merge_dated([report for report in others if report.when]))
    _add_undated(sequence, [report for report in others if not report.when], seen_open)
    if merges:
        # A merge is final, and many sources word it as a close.
        worded_as_close = sequence.pop().reports if sequence and sequence[-1].change == "closed" else []
        return [*sequence, Transition("merged", merges + worded_as_close)]
    if sequence and sequence[-1].change == "closed":
        sequence += _unseen_reopen(sequence[-1], seen_open)
    return sequence


def _shows_it_stayed_open(snapshot: Snapshot) -> bool:
    return snapshot.state == "open" and snapshot.at is not None and snapshot.at != snapshot.created_at


def _merge_is_denied(merge: Report, reports: Sequence[Report], seen_open: list[Snapshot]) -> bool:
    unmerged = [(r.event, r.when) for r in reports if r.change == "closed" and not r.merge_unknown]
    unmerged += [(snapshot, snapshot.at) for snapshot in seen_open]
    return any(
        event.trust > merge.event.trust and (near(at, merge.when) or (at or "") > (merge.when or ""))
        for event, at in unmerged
        if isinstance(event, Snapshot) or near(at, merge.when)
    )


def _merge_dated(reports: list[Report]) -> list[Transition]:
    merged: list[Transition] = []
    for report in sorted(reports, key=lambda r: (-r.event.trust, r.at is None, -exactness(r.event), r.when)):
        alike = [transition for transition in merged if _is_copy(report, transition, reports)]
        if alike:
            nearest = min(
                alike, key=lambda same: abs(times.seconds_between(same.when or "", report.when or ""))
            )
            nearest.reports.append(report)
        else:
            merged.append(Transition(report.change, [report]))
    return merged


def _is_copy(report: Report, transition: Transition, reports: list[Report]) -> bool:
    first = transition.reports[0]
    if report.change != transition.change or any(
        shown_apart(report.event, r.event) for r in transition.reports
    ):
        return False
    if report.at and not near(report.at, first.when):
        return False
    if report.at and first.event.source != report.event.source:
        return True
    start, end = sorted([first.when or "", report.when or ""])
    return not any(
        other.change != report.change
        and other.event.source == report.event.source
        and start < (other.when or "") < end
        for other in reports
    )


def _in_order(unordered: list[Transition]) -> list[Transition]:
    """Order by time, then by page. Within one second, closes and reopens must take turns."""
    waiting = sorted(unordered, key=_order)
    sequence: list[Transition] = []
    while waiting:
        is_closed = bool(sequence) and sequence[-1].change == "closed"
        tied = [transition for transition in waiting if _order(transition) == _order(waiting[0])]
        following = next((t for t in tied if (t.change == "reopened") == is_closed), tied[0])
        waiting.remove(following)
        sequence.append(following)
    return sequence


def _order(transition: Transition) -> tuple[Time, int]:
    when = transition.when or ""
    return when, (transition.reports[0].event.position or 0) if times.is_day(when) else 0


def _add_undated(sequence: list[Transition], undated: list[Report], seen_open: list[Snapshot]) -> None:
    """Match each page's undated reports, in order, with `sequence`, and append those that match nothing."""
    pages: dict[str, list[Report]] = defaultdict(list)
    for report in undated:
        # A page's badge shows the state at its end, whatever its place.
        pages["" if isinstance(report.event, Snapshot) else report.event.page or ""].append(report)
    for page in sorted(pages, reverse=True):
        start = 0
        for report in sorted(
            pages[page], key=lambda r: r.event.position or 0 if page else r.change == "closed"
        ):
            same = next((i for i in range(start, len(sequence)) if sequence[i].change == report.change), None)
            if same is not None:
                sequence[same].reports.append(report)
                start = same + bool(page)
            elif report.change == "closed" and not start and sequence and sequence[0].when:
                # Only reopens are known, and they follow a close.
                sequence.insert(0, Transition("closed", [report]))
                start = bool(page)
            elif report.change == "reopened" and not page:
                sequence.insert(0, Transition("reopened", [report]))
            elif not _is_overruled(report, sequence, seen_open):
                sequence.append(Transition(report.change, [report]))
                start = len(sequence) - (not page)


def _is_overruled(report: Report, sequence: list[Transition], seen_open: list[Snapshot]) -> bool:
    trusts = [transition.trust for transition in sequence] + [snapshot.trust for snapshot in seen_open]
    return any(trust > report.event.trust for trust in trusts)


def _unseen_reopen(close: Transition, seen_open: list[Snapshot]) -> list[Transition]:
    """A thread seen open after its last close was reopened, by someone, some time before."""
    closed_at = max((r.not_after for r in close.reports if r.not_after), default=close.when)
    if closed_at is None:
        return []
    slack = times.DAY_SECONDS * 2 if times.is_day(closed_at) else _SETTLING_SECONDS
    later = [
        s
        for s in seen_open
        if s.trust >= close.trust and times.seconds_between(closed_at, s.at or "") > slack
    ]
    if not later:
        return []
    return [Transition("reopened", [Report("reopened", s, None, None, not_after=s.at) for s in later])]
