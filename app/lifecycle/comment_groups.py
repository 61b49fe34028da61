"""Which events are of one comment. Most have its id; the rest are placed by author, text and time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from app import times
from app.events import UNNAMED, Commented, CommentKind, CommentRemoved, Event, ThreadEvent
from app.lifecycle.comments import Copies, fingerprint
from app.lifecycle.copies import MAIL_DELAY, ZONES_APART, near, shown_apart
from app.lifecycle.people import account, same_person
from app.times import Time

_RESEND_SECONDS = 5
"""A sender that says the same again within this time has sent one comment twice."""
_RELAY_SECONDS = 60
"""The time by which two copies from one kind of source may differ if they came by different ways."""


def gather(events: Sequence[Event]) -> list[Copies]:
    """Group comment events by kind and id, and those without an id by author and text."""
    by_id: dict[tuple[CommentKind, int], Copies] = {}
    nameless: list[Commented] = []
    for event in events:
        if not isinstance(event, Commented | CommentRemoved):
            continue
        if event.comment_id is not None:
            identity = event.comment_kind, event.comment_id
            copies = by_id.get(identity) or by_id.setdefault(identity, Copies(identity))
            if isinstance(event, Commented):
                copies.versions.append(event)
            else:
                copies.tombstones.append(event)
        elif isinstance(event, Commented):
            nameless.append(event)
    groups = [by_id[identity] for identity in sorted(by_id)]
    if not any(isinstance(event, ThreadEvent) and event.tracker for event in events):
        return groups + _place_nameless(nameless, groups) if nameless else groups
    groups += _place_by_time(_place_nameless([v for v in nameless if v.source != "jira-csv"], groups), groups)
    groups += _place_cells([version for version in nameless if version.source == "jira-csv"], groups)
    if unnamed := by_id.get(("comment", UNNAMED)):
        for group in groups:
            texts = set(map(fingerprint, group.versions))
            group.tombstones += [stone for stone in unnamed.tombstones if fingerprint(stone) in texts]
    return groups


def _place_by_time(unplaced: list[Copies], groups: list[Copies]) -> list[Copies]:
    """Jira mails a comment within a minute or two. An export may have it edited, or rendered."""
    unmailed = [group for group in groups if all(event.source != "mail" for event in group.events)]
    left = []
    for mailed in unplaced:
        at = mailed.versions[0].at if mailed.versions[0].source == "mail" else None
        waits = [
            (wait, place)
            for place, group in enumerate(unmailed)
            for event in group.events
            if at and event.at and 0 <= (wait := times.seconds_between(event.at, at)) <= 2 * _RELAY_SECONDS
        ]
        if waits:
            unmailed.pop(min(waits)[1]).versions += mailed.versions
        else:
            left.append(mailed)
    return left


def _place_cells(cells: list[Commented], groups: list[Copies]) -> list[Copies]:
    """Jira's CSV gives a comment no id, and its time no zone."""
    by_cell: dict[tuple[str, int, str], list[Commented]] = defaultdict(list)
    for cell in cells:
        by_cell[cell.sender_id or "", cell.position or 0, cell.actor or ""].append(cell)
    free = {id(group): group for group in groups}
    alike: dict[tuple[str, str], list[Copies]] = defaultdict(list)
    for group in groups if cells else ():
        for opening in set(map(_opening_of, group.events)):
            alike[opening].append(group)
    unplaced, added = [], []
    for _, versions in sorted(by_cell.items()):
        fitting = [g for version in versions for g in alike[_opening_of(version)] if id(g) in free]
        same = min(fitting, key=partial(_seconds_apart, versions[0]), default=None)
        if same and _seconds_apart(versions[0], same) <= ZONES_APART:
            free.pop(id(same)).versions += versions
        else:
            unplaced.append(versions)
    for versions in unplaced:
        # One that was edited between two exports still has its author and its minute.
        own = (g for g in free.values() if any(same_person(e.actor, versions[0].actor) for e in g.events))
        if same := next((g for g in own if _seconds_apart(versions[0], g) < _RELAY_SECONDS), None):
            free.pop(id(same)).versions += versions
        else:
            added.append(Copies(None, versions))
    return added


def _seconds_apart(cell: Commented, group: Copies) -> float:
    others = (event.at for event in group.events if event.at)
    return min((abs(times.seconds_between(cell.at, at)) for at in others if cell.at), default=ZONES_APART)


def _opening_of(event: Commented | CommentRemoved) -> tuple[str, str]:
    # Jira's mail gives a person's name where its exports give their login.
    return "" if event.tracker else account(event.actor), fingerprint(event).partition(".")[0]


class _Alike:
    """A group with one version of each sort, or two from different senders: more would decide nothing."""

    def __init__(self, group: Copies) -> None:
        self.group, self.versions = group, list[Commented]()
        self.by_way: dict[object, list[Commented]] = defaultdict(list)
        self._senders: dict[tuple[object, ...], set[str | None]] = defaultdict(set)
        for version in group.versions:
            self._note(version)

    def add(self, version: Commented) -> None:
        self.group.versions.append(version)
        self._note(version)

    def _note(self, v: Commented) -> None:
        place = v.position if v.page is not None else None
        sort = _way(v), place, v.at, v.actor, v.path, v.comment_id, v.truncated, fingerprint(v)
        if len(senders := self._senders[sort]) < 2 and v.sender_id not in senders:
            senders.add(v.sender_id)
            self.versions.append(v)
            self.by_way[_way(v)].append(v)

    def dated(self) -> Iterator[Commented]:
        """The last added first, which are the likeliest to be near the next."""
        return (version for version in reversed(self.versions) if version.at)


def _place_nameless(nameless: list[Commented], groups: list[Copies]) -> list[Copies]:
    alike: dict[tuple[str, str], list[_Alike]] = defaultdict(list)
    for each in map(_Alike, groups):
        for opening in set(map(_opening_of, each.group.events)):
            alike[opening].append(each)
    added: list[Copies] = []
    recent = {opening: list(found) for opening, found in alike.items()}
    for version in sorted(nameless, key=lambda v: (v.at is None, v.at or "", v.position or 0)):
        opening = _opening_of(version)
        candidates = recent.setdefault(opening, [])
        if version.at and not times.is_day(version.at):
            # Versions come in the order of time, so what is too old for this one is for the rest.
            candidates[:] = [group for group in candidates if not _is_long_before(group, version.at)]
        else:
            candidates = alike[opening]
        same = next((group for group in candidates if _belongs(version, group)), None)
        if same is None:
            same = _Alike(Copies(None))
            alike[opening].append(same)
            recent[opening].append(same)
            added.append(same.group)
        same.add(version)
    return added


def _is_long_before(group: _Alike, at: Time) -> bool:
    return any(group.dated()) and all(
        (other.at or "") < at and not near(at, other.at) for other in group.dated()
    )


def _belongs(version: Commented, group: _Alike) -> bool:
    if not group.versions:
        return True
    # Outside pages and tickets, only one that came the same way can show that they are two.
    is_plain = version.page is None and not version.tracker
    telling = group.by_way.get(_way(version), []) if is_plain else group.versions
    if any(shown_apart(version, other) or _said_twice(version, other) for other in telling):
        return False
    if (
        version.at
        and any(group.dated())
        and not any(
            near(version.at, other.at, _RELAY_SECONDS if other.source == version.source else MAIL_DELAY)
            for other in group.dated()
        )
    ):
        return False
    return any(_same_words(version, other) for other in group.versions)


def _said_twice(one: Commented, other: Commented) -> bool:
    """Whether the two came the same way at different times, which makes them two comments."""
    if one.tracker and one.source == other.source and account(one.actor) != account(other.actor):
        return True
    is_one_mail = one.at_is_arrival and one.sender_id == other.sender_id
    if _way(one) != _way(other) or is_one_mail or not (one.at and other.at):
        return False
    # Only a page shows the day in its reader's time zone.
    if one.source != "page" and times.is_day(one.at) and times.is_day(other.at):
        return one.at != other.at
    return not near(one.at, other.at, _RESEND_SECONDS)


def _way(version: Commented) -> tuple[str, str | None, str]:
    """A relay, such as Jira, shows itself by the host in the Message-ID that it gives its copy."""
    return version.source, version.page, (version.sender_id or "").partition("@")[2].lower()


def _same_words(version: Commented, other: Commented) -> bool:
    if version.path and other.path and version.path != other.path:
        return False
    if (
        version.comment_kind == "review-comment"
        and other.comment_id
        and version.source == other.source == "mail"
    ):
        # In a mail of several review comments only the first has an id; the rest are other comments.
        return False
    is_partial = any(copy.truncated or copy.source in ("page", "jira-xml") for copy in (version, other))
    return is_partial or fingerprint(version) == fingerprint(other)
