"""One mail as the readers see it, whether it came from an mbox or was shown on a page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypedDict

from app.events import CommentKind, Repo, Source, ThreadKind, Trust
from app.times import Time

REPO_NAME = r"[A-Za-z0-9_-]{1,100}/[A-Za-z0-9_.-]{1,100}"
LOGIN = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}(?:\[bot\])?"
NUMBER = r"[1-9][0-9]{0,17}(?![0-9])"
"""Short enough for the store's 64 bits."""

LINK = (
    rf"https?://(?:www\.)?github\.com/(?P<repo>{REPO_NAME})/(?P<kind>issues|pull)/(?P<number>{NUMBER})"
    r"(?:/files(?:/[0-9a-f.]{7,82})?)?/?(?:\?[^\s#>]{0,1000})?"
    rf"(?:#(?P<anchor>[a-z_-]{{1,30}})(?P<id>{NUMBER}))?"
)
"""A link to a thread, or to something in one. `Link.of` takes a match of it."""

COMMENT_KINDS: dict[str, CommentKind] = {
    "issuecomment-": "comment",
    "discussion_r": "review-comment",
    "r": "review-comment",
    "pullrequestreview-": "review",
}
"""What the anchor of a link to a comment starts with, for each kind."""
_PERSONAL_TOKEN = re.compile(
    r"(/notifications/(?:unsubscribe-auth|unsubscribe/one-click|unsubscribe|beacon)/|email_token=)[\w=%-]+"
    r"|\b((?:reply|unsub)\+)[\w-]{1,300}(?=@reply\.github\.com)"
)


@dataclass(frozen=True, slots=True)
class Link:
    """What a GitHub link points at."""

    repo: str
    kind: ThreadKind
    number: int
    comment_kind: CommentKind | None = None
    comment_id: int | None = None

    @classmethod
    def of(cls, match: re.Match[str]) -> "Link":
        """Build from a match of a pattern that contains `LINK`."""
        comment_kind = COMMENT_KINDS.get(match["anchor"])
        return cls(
            repo=match["repo"],
            kind="pull" if match["kind"] == "pull" else "issue",
            number=int(match["number"]),
            comment_kind=comment_kind,
            comment_id=int(match["id"]) if comment_kind else None,
        )


class EventFields(TypedDict):
    """What a message gives to every event in it."""

    repo: Repo
    source: Source
    trust: Trust
    at: Time | None
    at_is_arrival: bool
    sender_id: str | None
    page: str | None
    position: int | None
    origin: str


class ThreadFields(EventFields):
    """What a message gives to every event about a thread."""

    actor: str | None
    number: int
    thread_kind: ThreadKind
    title: str | None
    title_cut: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    """A decoded and cleaned mail. Archive pages show only some of these fields."""

    body: str
    origin: str
    subject: str = ""
    sender: str | None = None
    """The From header, where it shows an address."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """Those that `mime.headers` keeps, by lower-case name."""
    repo: str | None = None
    """The repository for mail that names none, such as Jira's, if whoever has it read gave one."""
    message_id: str | None = None
    at: Time | None = None
    at_is_arrival: bool = False
    trust: Trust = Trust.IMPORTED
    is_snippet: bool = False
    """The body is the start of the mail, flattened to one line."""
    page: str | None = None
    position: int | None = None

    def fields(self, repo: str) -> EventFields:
        """The fields of an event in `repo` that this message reports."""
        return EventFields(
            repo=Repo(repo),
            source="mail",
            trust=self.trust,
            at=self.at,
            at_is_arrival=self.at_is_arrival,
            sender_id=self.message_id,
            page=self.page,
            position=self.position,
            origin=self.origin,
        )

    def thread_fields(
        self, link: Link, actor: str | None, title: str | None, title_cut: bool = False
    ) -> ThreadFields:
        """The fields of an event on the thread of `link`."""
        return ThreadFields(
            **self.fields(link.repo),
            actor=actor,
            number=link.number,
            thread_kind=link.kind,
            title=title or None,
            title_cut=title_cut,
        )


def without_tokens(text: str) -> str:
    """Blank out the tokens of a quoted GitHub notification, with which anyone could act as its reader."""
    if "/notifications/" in text or "email_token=" in text or "@reply.github.com" in text:
        return _PERSONAL_TOKEN.sub(r"\1\2...", text)
    return text
