"""GitHub's JSON objects as events, for webhooks and exports alike.

Each field is read under its REST name and under the name that `gh --json` gives it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict, get_args
from urllib.parse import urlsplit

from pydantic import AliasChoices, AliasPath, BeforeValidator, Field

from app.events import (
    GITHUB_HOST,
    Assigned,
    CloseReason,
    Commented,
    CommentKind,
    Event,
    Labeled,
    Milestoned,
    Plan,
    Planned,
    Repo,
    Reviewed,
    Snapshot,
    Source,
    ThreadKind,
    Trust,
)
from app.names import DIGEST_MARKER
from app.sources.json_fields import (
    Body,
    Labels,
    Lenient,
    Line,
    Login,
    Logins,
    MilestoneTitle,
    Number,
    RepoName,
    When,
)
from app.sources.mail.message import COMMENT_KINDS
from app.times import Time

_THREAD_URL = re.compile(
    r"https?://(?:www\.|api\.)?(?P<host>[\w.:-]{1,200})/(?:(?:api/v3/)?repos/)?"
    r"(?P<repo>[\w.-]{1,100}/[\w.-]{1,100})/(?P<kind>issues|pulls?)/(?P<number>\d{1,18})\b",
    re.A,
)
_REPOSITORY = re.compile(
    r"(?:https://(?:api\.github\.com/repos|github\.com)/)?([\w.-]{1,100}/[\w.-]{1,100})", re.A
)
_ANCHOR = re.compile(r"#(issuecomment-|discussion_r|r|pullrequestreview-)(\d{1,18})$", re.A)
_PLANS: tuple[Plan, ...] = get_args(Plan)
_VERDICTS: dict[str, Literal["approved", "changes_requested", "dismissed"]] = {
    "approved": "approved",
    "changes_requested": "changes_requested",
    "dismissed": "dismissed",
}


def _any_of(*names: str | AliasPath) -> Any:
    return Field(None, validation_alias=AliasChoices(*names))


class Where(TypedDict):
    """The fields that all events from one object about one thread share."""

    repo: Repo
    source: Source
    trust: Trust
    origin: str
    number: int
    thread_kind: ThreadKind | None


@dataclass(frozen=True)
class Address:
    """The thread that a web or API URL points at."""

    repo: Repo
    number: int
    kind: ThreadKind

    def where(self, *, source: Source, trust: Trust, origin: str) -> Where:
        return Where(
            repo=self.repo,
            source=source,
            trust=trust,
            origin=origin,
            number=self.number,
            thread_kind=self.kind,
        )


def address(url: str | None) -> Address | None:
    """Read a thread's web or API URL."""
    match = _THREAD_URL.match(url or "")
    if not match:
        return None
    kind: ThreadKind = "issue" if match["kind"] == "issues" else "pull"
    return Address(Repo(match["repo"], host=match["host"].lower()), int(match["number"]), kind)


def repository_named_in(thread: dict[str, Any]) -> str | None:
    """The `owner/repo` in a thread's `repository` or `repository_url`, as searches and lists give them."""
    named = thread.get("repository") or thread.get("repository_url")
    if isinstance(named, dict):
        named = named.get("full_name") or named.get("nameWithOwner")
    found = _REPOSITORY.fullmatch(str(named))
    return found[1] if found else None


def added_or_removed(
    action: str | None,
    where: Where,
    actor: str | None,
    at: Time | None,
    *,
    label: str | None,
    milestone: str | None,
    assignee: str | None,
) -> Event | None:
    """The change of label, milestone or assignee that a webhook or a timeline calls `action`, if any."""
    if action in ("labeled", "unlabeled") and label:
        return Labeled(**where, actor=actor, at=at, label=label, removed=action == "unlabeled")
    if action in ("milestoned", "demilestoned"):
        return Milestoned(**where, actor=actor, at=at, milestone=milestone, removed=action == "demilestoned")
    if action in ("assigned", "unassigned"):
        return Assigned(**where, actor=actor, at=at, assignee=assignee, removed=action == "unassigned")
    return None


class Repository(Lenient):
    """A repository, whole or in brief."""

    id: Number | None = None
    full_name: RepoName
    html_url: Line | None = None
    private: bool | None = None
    default_branch: Line | None = None
    updated_at: When = None

    def to_repo(self) -> Repo:
        host = urlsplit(self.html_url or "").netloc.lower()[:200] or GITHUB_HOST
        return Repo(self.full_name, host, self.id, self.private, self.default_branch)


class Thread(Lenient):
    """An issue or a pull request."""

    number: Number | None = None
    title: Line | None = None
    body: Body = ""
    url: Line | None = _any_of("html_url", "url")
    author: Login = _any_of("user", "author")
    association: Line | None = _any_of("author_association", "authorAssociation")
    state: Line | None = None
    state_reason: Line | None = _any_of("state_reason", "stateReason")
    labels: Labels = None
    milestone: MilestoneTitle = None
    assignees: Logins = Field((), validation_alias=AliasChoices("assignees", "assignee"))
    created_at: When = _any_of("created_at", "createdAt", "opened_at")
    updated_at: When = _any_of("updated_at", "updatedAt")
    closed_at: When = _any_of("closed_at", "closedAt")
    closed_by: Login = None
    merged: bool | None = None
    merged_at: When = _any_of("merged_at", "mergedAt", AliasPath("pull_request", "merged_at"))
    merged_by: Login = _any_of("merged_by", "mergedBy")
    commit: Line | None = _any_of("merge_commit_sha", AliasPath("mergeCommit", "oid"))
    base_branch: Line | None = _any_of(AliasPath("base", "ref"), "baseRefName")
    repository: Repository | None = _any_of(AliasPath("base", "repo"))
    pull_marker: Any = _any_of("pull_request", "head", "headRefName", "isPullRequest")

    @property
    def is_merged(self) -> bool:
        return bool(self.merged or self.merged_at or (self.state or "").lower() == "merged")

    @property
    def reason(self) -> CloseReason | None:
        said = (self.state_reason or "").lower()
        return next((reason for reason in get_args(CloseReason) if reason == said), None)

    @property
    def kind(self) -> ThreadKind:
        if self.pull_marker not in (None, False, "") or self.base_branch or self.is_merged:
            return "pull"
        place = address(self.url)
        return place.kind if place else "issue"

    @property
    def _own_words(self) -> str:
        """The bot's digest only repeats what other threads say."""
        is_digest = (self.author or "").endswith("[bot]") and self.body.startswith(DIGEST_MARKER)
        return f"{DIGEST_MARKER}-->" if is_digest else self.body

    def snapshot(self, where: Where) -> Snapshot:
        """The thread as this object shows it."""
        said = (self.state or "").lower()
        state: Literal["open", "closed", "merged"] | None = None
        if self.is_merged:
            state = "merged"
        elif said == "open":
            state = "open"
        elif said == "closed" or self.closed_at:
            state = "closed"
        ended = state in ("closed", "merged")
        # Older issue objects do not say whether a pull request was merged. gh's CLOSED does.
        says_unmerged = self.state == "CLOSED" or {"merged", "merged_at"} & self.model_fields_set
        return Snapshot(
            **where,
            at=self.updated_at,
            actor=self.author,
            association=self.association,
            title=self.title,
            body=self._own_words if "body" in self.model_fields_set else None,
            created_at=self.created_at,
            state=state,
            closed_at=(self.merged_at or self.closed_at) if ended else None,
            closed_by=(self.merged_by or self.closed_by) if ended else None,
            reason=self.reason if ended else None,
            was_reopened=state == "open" and (self.state_reason or "").lower() == "reopened",
            merge_unknown=state == "closed" and where["thread_kind"] == "pull" and not says_unmerged,
            # Until the merge, `merge_commit_sha` is only GitHub's trial merge.
            commit=self.commit if self.is_merged else None,
            base_branch=self.base_branch,
            labels=None if self.labels is None else tuple(sorted(self.labels)),
            silent_on=tuple(plan for plan in _PLANS if plan not in self.model_fields_set),
        )

    def plans(self, where: Where) -> Iterator[Planned]:
        """What goes with its snapshot, if it has a milestone or an assignee."""
        if self.milestone or self.assignees:
            logins = tuple(sorted(set(self.assignees)))
            yield Planned(**where, at=self.updated_at, milestone=self.milestone, assignees=logins)


class Comment(Lenient):
    """A comment, a review comment or a review."""

    # gh gives a node id here, and the number in the URL.
    id: Annotated[Number | None, BeforeValidator(lambda id: id if str(id).isdigit() else None)] = None
    url: Line | None = _any_of("html_url", "url")
    thread_url: Line | None = _any_of("issue_url", "pull_request_url")
    body: Body = ""
    author: Login = _any_of("user", "author", "actor")
    association: Line | None = _any_of("author_association", "authorAssociation")
    created_at: When = _any_of("created_at", "createdAt", "submitted_at", "submittedAt", "at")
    updated_at: When = _any_of("updated_at", "updatedAt")
    was_edited: bool | None = _any_of("includesCreatedEdit")
    path: Line | None = None
    state: Line | None = None

    @property
    def identity(self) -> tuple[CommentKind, int | None]:
        """The kind of comment and its id."""
        if anchor := _ANCHOR.search(self.url or ""):
            return COMMENT_KINDS[anchor[1]], self.id or int(anchor[2])
        return "review-comment" if self.path else "review" if self.state else "comment", self.id

    def events(
        self, where: Where, *, edited_at: str | None = None, had_text: bool = False
    ) -> Iterator[Event]:
        """The comment, and its verdict if it is a review. A review has no edit time of its own."""
        kind, comment_id = self.identity
        state = (self.state or "").lower()
        if state == "pending":
            return
        if verdict := _VERDICTS.get(state):
            yield Reviewed(
                **where, at=self.created_at, actor=self.author, verdict=verdict, review_id=comment_id
            )
        if kind == "review" and not (self.body or had_text):
            return
        if self.updated_at and self.updated_at != self.created_at:
            edited_at = self.updated_at
        yield Commented(
            **where,
            at=self.created_at,
            actor=self.author,
            association=self.association,
            body=self.body,
            comment_id=comment_id,
            comment_kind=kind,
            edited=bool(edited_at or self.was_edited),
            edited_at=edited_at,
            path=self.path,
        )
