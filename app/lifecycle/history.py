"""A thread's history: what its events say once their copies are merged."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from app.events import Certainty, CloseReason, CommentKind, Event, Ref, Source, ThreadKind, TicketLink, Trust
from app.times import Time

State: TypeAlias = Literal["open", "closed", "merged", "unknown"]


@dataclass(frozen=True, slots=True)
class Comment:
    """One comment, in its best known version."""

    id: int | None
    kind: CommentKind
    author: str | None
    body: str
    at: Time | None
    truncated: bool
    edited: bool
    path: str | None
    trust: Trust


@dataclass(frozen=True, slots=True)
class Entry:
    """One happening on a timeline."""

    kind: str
    actor: str | None
    at: Time | None
    sources: tuple[Source, ...]
    details: Mapping[str, str | int | None] = field(default_factory=dict)
    comment: Comment | None = None
    sequence: tuple[CommentKind, int] | None = None
    """A comment's kind and id. Ids of one kind grow with time."""
    places: Mapping[str, int] = field(default_factory=dict)
    """Its position on each ordered page that shows it."""
    not_after: Time | None = None
    """For an undated entry, a time by which it had happened."""
    trust: Trust = Trust.GITHUB
    """For a change of state, that of its best source."""


@dataclass(frozen=True, slots=True)
class Ending:
    """The close or merge that stands."""

    at: Time | None
    actor: str | None
    reason: CloseReason | None = None
    via: Ref | None = None
    via_certainty: Certainty = "confirmed"
    merge_unknown: bool = False


@dataclass(frozen=True, slots=True)
class Ticket:
    """What only a Jira ticket has. None, or nothing, also stands for what no source has said."""

    site: str | None = None
    issue_type: str | None = None
    priority: str | None = None
    status: str | None = None
    resolution: str | None = None
    components: tuple[str, ...] = ()
    affects_versions: tuple[str, ...] = ()
    fix_versions: tuple[str, ...] = ()
    links: tuple[TicketLink, ...] = ()
    remote_links: tuple[str, ...] = ()
    relayed: tuple[Ref, ...] = ()
    """The GitHub threads whose activity was copied to it."""
    relayed_since: Time = ""
    former_keys: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class History:
    """A thread as its own events tell it."""

    number: int
    kind: ThreadKind
    title: str
    original_title: str
    body: str
    body_truncated: bool
    author: str | None
    opened_at: Time | None
    state: State
    ending: Ending | None
    was_reopened: bool
    """A source says so, though the timeline may not show when."""
    base_branch: str | None
    tracker_labels: tuple[str, ...]
    label_run: str | None
    """Labels that a page ran together, where no source lists them apart."""
    milestone: str | None
    assignees: tuple[str, ...]
    timeline: tuple[Entry, ...]
    transferred_to: Ref | None
    unseen_since: Time | None
    """When GitHub was found not to show it, unless it has done so again."""
    vanished: bool
    """GitHub has withdrawn it. It may have moved to a private repository."""
    active_at: Time | None
    """The latest time that any event gives."""
    trust: Trust
    """The trust of the source of the title and body."""
    tracker: str = ""
    ticket: Ticket | None = None
    """None for a thread of GitHub."""

    @property
    def comments(self) -> list[Comment]:
        return [entry.comment for entry in self.timeline if entry.comment]

    @property
    def last_reopen(self) -> int | None:
        """The index on the timeline of the latest reopen."""
        return max((i for i, entry in enumerate(self.timeline) if entry.kind == "reopened"), default=None)


def sources_of(copies: Iterable[Event]) -> tuple[Source, ...]:
    """The kinds of source among `copies`."""
    return tuple(sorted({copy.source for copy in copies}))


def places_of(copies: Iterable[Event]) -> dict[str, int]:
    """The earliest position of `copies` on each ordered page."""
    places: dict[str, int] = {}
    for copy in copies:
        if copy.page and copy.position is not None:
            places[copy.page] = min(copy.position, places.get(copy.page, copy.position))
    return places
