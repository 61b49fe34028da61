"""The vocabulary: what a source can say about a repository or one of its threads.

An event reports one source's words and draws no conclusion. Several events may be copies of one
happening; `app.lifecycle` merges them. None means "the source does not say".
"""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, TypeAlias

from app.times import Time

Source: TypeAlias = Literal["mail", "page", "export", "webhook", "api", "jira-csv", "jira-xml"]
ThreadKind: TypeAlias = Literal["issue", "pull"]
CommentKind: TypeAlias = Literal["comment", "review-comment", "review"]
Certainty: TypeAlias = Literal["confirmed", "stated", "inferred"]
CloseReason: TypeAlias = Literal["completed", "not_planned", "duplicate"]
Plan: TypeAlias = Literal["milestone", "assignees"]
BuildResult: TypeAlias = Literal["failed", "unstable", "passed"]

GITHUB_HOST = "github.com"
MAIL = "@mail"
"""The `tracker` of a list's mail that is no issue. Each is a thread of its own, which no list shows."""
UNNAMED = 0
"""The `comment_id` of a tombstone that knows its comment only by the text, as in Jira's mail."""
MAX_NUMBER = 2**63 - 1
"""The largest thread number or id that the store can hold."""


class Trust(IntEnum):
    """How hard a source is to forge. A lower level never overrides or erases a higher one."""

    POLLED = 1
    IMPORTED = 2
    GITHUB = 3
    """The tracker's own word: GitHub's about its threads, and Jira's API's about its tickets."""


@dataclass(frozen=True, slots=True)
class Repo:
    """A repository as one source names it."""

    name: str
    """`owner/repo`."""
    host: str = GITHUB_HOST
    github_id: int | None = None
    private: bool | None = None
    default_branch: str | None = None


@dataclass(frozen=True, slots=True)
class Ref:
    """A pointer to a thread or a commit."""

    number: int | None = None
    commit: str | None = None
    repo: str | None = None
    """`owner/repo`, or None for the repository in which the pointer was found."""
    tracker: str = ""
    """For a ticket, its project's key. No event's pointer is one."""

    @property
    def key(self) -> str | None:
        """A ticket's key."""
        return f"{self.tracker}-{self.number}" if self.tracker else None

    @classmethod
    def of_key(cls, key: str) -> "Ref":
        """The ticket with a key that is known to be well-formed."""
        tracker, _, number = key.rpartition("-")
        return cls(int(number), tracker=tracker)


@dataclass(frozen=True, slots=True, order=True)
class TicketLink:
    """One of Jira's links from a ticket to the ticket `key`."""

    type: str
    """The name of the link's type, such as `Duplicate` or `Problem/Incident`."""
    outward: bool
    """This ticket duplicates, causes or blocks the other, and not the other way round."""
    key: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """What every event has."""

    repo: Repo
    source: Source
    trust: Trust = Trust.IMPORTED
    actor: str | None = None
    """A login, without `@`. Bots that GitHub marks as such end in `[bot]`."""
    at: Time | None = None
    at_is_arrival: bool = False
    """`at` is when one copy reached an archive. It differs between copies, so is no part of the key."""
    sender_id: str | None = None
    """The sender's own identifier of the message, such as a Message-ID."""
    page: str | None = None
    """Identifies a page that shows events in order: a hash of its normalised text."""
    position: int | None = None
    """The place on `page`. Later happenings have larger positions, whichever way the page runs."""
    origin: str = field(default="", compare=False)
    """Where it was read, for people: a file and position, or a delivery. No part of the key."""
    key: str = field(default="", compare=False)
    """Set on an event that comes from the store, where it outlasts erased text. See `event_key`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RepoSeen(Event):
    """GitHub described the repository itself, as on a rename or a change of visibility."""

    former_name: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Committed(Event):
    """A commit reached a branch."""

    sha: str
    body: str
    """The commit message, or as much of it as is known."""
    branch: str | None = None
    parent: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ThreadEvent(Event):
    """What every event about an issue or pull request has."""

    number: int
    tracker: str = ""
    """The project key of another tracker's ticket (`KAFKA` for `KAFKA-4`); empty on GitHub."""
    thread_kind: ThreadKind | None = None
    title: str | None = None
    """The thread's title at the time of this event."""
    title_cut: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Opened(ThreadEvent):
    """`actor` opened the thread. GitBox says the same for a reopen; the fold tells them apart."""

    body: str | None = None
    truncated: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Snapshot(ThreadEvent):
    """The thread as it stood at `at` (GitHub's `updated_at`). `actor` is its author."""

    body: str | None = None
    created_at: Time | None = None
    state: Literal["open", "closed", "merged"] | None = None
    closed_at: Time | None = None
    """When it was closed or merged."""
    closed_by: str | None = None
    reason: CloseReason | None = None
    merge_unknown: bool = False
    """A closed pull request, from a source that does not say whether it was merged."""
    commit: str | None = None
    """The merge commit, only if `state` is merged."""
    base_branch: str | None = None
    labels: tuple[str, ...] | None = None
    association: str | None = None
    """GitHub's `author_association`."""
    was_reopened: bool = False
    """It is open, and GitHub's `state_reason` says that it had been closed."""
    edited: bool = False
    """It shows the result of an edit, so it follows another snapshot of the same second."""
    silent_on: tuple[Plan, ...] = field(default=(), compare=False)
    """What the object had no field for. Of the rest it had none, but for a `Planned`. No part of the key."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Planned(ThreadEvent):
    """The milestone and assignees that a snapshot of the same time showed, if it showed any."""

    milestone: str | None = None
    assignees: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class TicketShown(ThreadEvent):
    """Fields that only a Jira ticket has, as they stood at `at`. An empty value says that there was none."""

    site: str | None = None
    """The address of the Jira, such as https://issues.apache.org/jira, if the source gives it."""
    identity: str | None = None
    """What outlasts a move to another key: Jira's own id, with the month of the ticket's creation."""
    is_public: bool = False
    """The source gives security levels, and this ticket's restricts no one."""
    issue_type: str | None = None
    priority: str | None = None
    status: str | None = None
    resolution: str | None = None
    components: tuple[str, ...] | None = None
    affects_versions: tuple[str, ...] | None = None
    fix_versions: tuple[str, ...] | None = None
    links: tuple[TicketLink, ...] | None = None
    remote_links: tuple[str, ...] | None = None
    """The addresses that it links to outside Jira."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Rekeyed(ThreadEvent):
    """The ticket was moved, and was called `former_key` until then."""

    former_key: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Relayed(ThreadEvent):
    """GitBox copied activity of the GitHub thread `of` here. The copy itself is an event of that thread."""

    of: Ref


@dataclass(frozen=True, slots=True, kw_only=True)
class Commented(ThreadEvent):
    """One version of a comment. `actor` is its author."""

    body: str
    comment_id: int | None = None
    comment_kind: CommentKind = "comment"
    edited: bool = False
    """This version is an edit. `at` is still when the comment was first made, or None."""
    edited_at: Time | None = None
    truncated: bool = False
    path: str | None = None
    """The file that a review comment is on."""
    association: str | None = None
    fingerprint: str = ""
    """Stands in for `body` once that is erased, so that later copies are still recognised."""


@dataclass(frozen=True, slots=True, kw_only=True)
class CommentRemoved(ThreadEvent):
    """A comment's tombstone. `actor` is the comment's author."""

    comment_id: int
    comment_kind: CommentKind = "comment"
    body: str = ""
    """The removed text, if repeated. It finds copies that have no id, and is not kept."""
    fingerprint: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reviewed(ThreadEvent):
    """A review's verdict. Its text, if any, is a `Commented` of kind `review` with the same id."""

    verdict: Literal["approved", "changes_requested", "dismissed"]
    review_id: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Closed(ThreadEvent):
    """The thread was closed."""

    reason: CloseReason | None = None
    merge_unknown: bool = False
    """A pull request, from a source that words a merge and a plain close alike."""
    via: Ref | None = None
    """The closer that the source itself shows; the original, if `reason` is duplicate."""
    via_certainty: Certainty = "confirmed"


@dataclass(frozen=True, slots=True, kw_only=True)
class Merged(ThreadEvent):
    """The pull request was merged."""

    commit: str | None = None
    base_branch: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Reopened(ThreadEvent):
    """The thread was reopened."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Retitled(ThreadEvent):
    """The title changed from `old_title` to `title`."""

    old_title: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Labeled(ThreadEvent):
    """One of the tracker's own labels was added, or taken off if `removed`."""

    label: str
    removed: bool = False
    label_deleted: bool = False
    """Set on an event that comes from the store, if the repository has lost that label since."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Milestoned(ThreadEvent):
    """The thread was put into the milestone of this title, or taken out if `removed`."""

    milestone: str | None = None
    removed: bool = False
    milestone_deleted: bool = False
    """Set on an event that comes from the store, if the repository has lost that milestone since."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Assigned(ThreadEvent):
    """The thread was assigned to someone, or taken from them if `removed`."""

    assignee: str | None = None
    removed: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class LabelsShown(ThreadEvent):
    """A page ran label names and descriptions together. They are split against known names later."""

    run: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Transferred(ThreadEvent):
    """The issue moved to another repository."""

    to: Ref


@dataclass(frozen=True, slots=True, kw_only=True)
class Vanished(ThreadEvent):
    """The tracker no longer shows the thread, or not to all; or, if `is_back`, shows it again."""

    is_back: bool = False
    hides: bool = True
    """False if nothing says that its text was withdrawn. It stays listed then, and only is not open."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Deleted(ThreadEvent):
    """The thread's tombstone."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Posted(ThreadEvent):
    """`actor` wrote to a mailing list, under the subject `title`. Its `tracker` is `MAIL`."""

    body: str = ""
    list_id: str | None = None
    """Such as `dev.kafka.apache.org`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class BuildPosted(Posted):
    """A CI service mailed the result of a build. `body` is as much of its log as the mail has."""

    job: str
    result: BuildResult
    url: str | None = None
    commit: str | None = None
    branch: str | None = None
