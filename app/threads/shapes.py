"""A thread's JSON, as commands print it and the API sends it."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from app.events import Certainty, CommentKind, Source, ThreadKind
from app.lifecycle.history import State
from app.lifecycle.outcomes import Outcome
from app.shapes import Shape
from app.times import Time


class Pointer(Shape):
    repo: str
    number: int | None
    commit: str | None


class Finding(Pointer):
    """The pull request or commit that a conclusion points to."""

    certainty: Certainty
    """Confirmed by GitHub's own record, stated by a person, or inferred by Triagebox."""
    reason: str
    comment: int | None
    """The id of the comment that it rests on."""


class Link(Pointer):
    """A related thread, commit or ticket. Only a thread of the same repository has `title` and `state`."""

    type: str
    """Such as `duplicate`, `possible-duplicate`, `proposed-fix` or `mention`."""
    key: str | None
    score: float | None
    """Orders possible duplicates, from 0 to 1. It is no probability."""
    confident: bool
    inverse: bool
    reasons: list[str]
    title: str | None
    state: State | None


class Label(Shape):
    """A label that Triagebox looks after, on a thread."""

    name: str
    """`flaky-test`, `performance`, `build-failure`, or one of the tracker's own as it is configured."""
    source: Literal["model", "maintainer"]
    score: float | None
    reasons: list[str]


class ThreadTitle(Shape):
    repo: str
    number: int
    key: str | None
    url: str | None
    title: str


class ThreadSummary(ThreadTitle):
    """An issue or pull request, as a list has it. A time is ISO 8601 in UTC, a date alone, or null.

    Only a ticket of another tracker has a `key`, such as KAFKA-4. `state` is unknown when only comments were
    seen, or GitHub has stopped showing a thread that was open. `tracker_labels` are as named on the tracker.
    """

    kind: ThreadKind
    state: State
    opened_at: Time | None
    closed_at: Time | None
    outcome: Outcome | None
    """Null if it is open, a merged pull request, unclear, or its fix was reverted."""
    author: str | None
    active_at: Time | None
    labels: list[Label]
    suggested_labels: list[Label]
    closed_via: Finding | None
    ready_to_close: bool
    ready_because: Finding | None
    tracker_labels: list[str]
    milestone: str | None
    """Its title. Null if there is none, or no source has said."""
    assignees: list[str]
    comment_count: int


class CommentText(Shape):
    id: int | None
    body: str
    truncated: bool
    path: str | None


class Comment(CommentText):
    """A comment that has not been removed."""

    kind: CommentKind
    author: str | None
    at: Time | None
    edited: bool


_Retitle = TypedDict("_Retitle", {"from": str | None, "to": str}, total=False)


class TimelineEntry(Shape, _Retitle):
    """One step of a thread's life. Only some kinds have `from`, `to` and the fields after `sources`."""

    kind: str
    """Such as `opened`, `commented`, `labeled`, `milestoned`, `assigned`, `closed` or `merged`."""
    actor: str | None
    at: Time | None
    sources: list[Source]
    comment: NotRequired[int | None]
    label: NotRequired[str]
    milestone: NotRequired[str | None]
    """Null if the source does not say which, as with `assignee`."""
    assignee: NotRequired[str | None]
    key: NotRequired[str]
    """The key that a ticket had before it was `moved`."""
    deleted: NotRequired[bool]
    """The repository no longer has this label or milestone."""
    repo: NotRequired[str | None]
    number: NotRequired[int | None]


class Timing(Shape):
    """A measurement that the thread reports. Labels and allocations appear only where they are known."""

    name: str
    before: float | None
    after: float
    unit: str
    ratio: float | None
    tool: str
    ordered: bool
    before_label: NotRequired[str]
    after_label: NotRequired[str]
    before_allocations: NotRequired[int]
    after_allocations: NotRequired[int]


class Destination(Shape):
    repo: str | None
    number: int | None


class TicketLink(Shape):
    type: str
    """Jira's name for it, such as `Duplicate`."""
    outward: bool
    """This ticket duplicates, causes or blocks the other, and not the other way round."""
    key: str


class Ticket(Shape):
    """What only a Jira ticket has. Null, or nothing, also stands for what no source has said."""

    type: str | None
    priority: str | None
    status: str | None
    resolution: str | None
    components: list[str]
    affects_versions: list[str]
    fix_versions: list[str]
    links: list[TicketLink]
    former_keys: list[str]


class Thread(ThreadSummary):
    """An issue or pull request, whole: the fields of a summary, and its texts."""

    ticket: Ticket | None
    original_title: str
    body: str
    body_truncated: bool
    transferred_to: Destination | None
    unseen_since: Time | None
    """When GitHub was found not to show it, unless it has done so again."""
    comments: list[Comment]
    timeline: list[TimelineEntry]
    links: list[Link]
    tests: list[str]
    timings: list[Timing]
