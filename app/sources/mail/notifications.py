"""The mails that GitHub itself sends to subscribers. Their footers hold personal tokens, and are dropped."""

import re
from typing import Literal

from app.events import Closed, Commented, Event, Merged, Opened, Reopened, Reviewed
from app.sources import closings
from app.sources.mail import banners
from app.sources.mail.message import (
    LINK,
    LOGIN,
    NUMBER,
    REPO_NAME,
    Link,
    Message,
    ThreadFields,
    without_tokens,
)

MESSAGE_ID = re.compile(
    rf"<(?P<repo>{REPO_NAME})/(?P<kind>issues?|pull)/(?P<number>{NUMBER})(?:/(?P<rest>[^@]*))?@github\.com>"
)
SENDER = re.compile(r"\b(?:notifications|no[a-z]{0,11}\.\.\.)(?:@| at )github\.com\b")

# What the Message-ID says after the number, and the anchor that the footer's link has for the same thing.
_ANCHORS = {"": "issuecomment-", "c": "issuecomment-", "r": "discussion_r", "review/": "pullrequestreview-"}
_ID_TAIL = re.compile(rf"(|c|r|review/|issue_event/)({NUMBER})")
_LINK = re.compile(LINK)
_FOOTER = re.compile(
    r"^(?:--|---|—) *\n+(?=You are receiving this because|Reply to this email directly)", re.MULTILINE
)
_SUBJECT = re.compile(rf"\[{REPO_NAME}\] (.+) \((?:Issue |PR )?#[0-9]+\)$")
_BYLINE = re.compile(rf"({LOGIN}) (?:left a comment|created an issue) \({REPO_NAME}#[0-9]+\)")
_PULL_SUMMARY = "You can view, comment on, or merge this pull request online at:"

_CLOSED = re.compile(rf"Closed #[0-9]+{closings.CLOSING}")
_MERGED = re.compile(r"Merged #[0-9]+(?: into (\S+?))?\.?$")
_REOPENED = re.compile("Reopened #")
_REVIEW = re.compile(rf"\**@?({LOGIN})\** (approved|requested changes on|commented on) this pull request\.")
_HUNK = re.compile(r"^> (?:@@|[-+ ]).*(?:\n.+)*", re.MULTILINE)
_VERDICTS: dict[str, Literal["approved", "changes_requested"]] = {
    "approved": "approved",
    "requested changes on": "changes_requested",
}


def is_notification(sender: str | None, message_id: str | None) -> bool:
    """Whether GitHub sent it. A list may rewrite the sender, and an archive page hides the Message-ID."""
    return bool(MESSAGE_ID.fullmatch(message_id or "") or SENDER.search(sender or ""))


def events(message: Message) -> list[Event]:
    """The events of a notification; none if it is about something else, like a push or a release."""
    footers = list(_FOOTER.finditer(message.body))
    end = footers[-1].start() if footers else len(message.body)
    target = _LINK.search(_link_in(message.message_id) or message.body[end:])
    if target is None:
        return []
    link = Link.of(target)
    text = without_tokens(message.body[:end].strip())
    actor = message.headers.get("x-github-sender")
    if (byline := banners.below(text, _BYLINE)) and (not byline.start() or byline[1] == actor):
        actor, text = actor or byline[1], text[byline.end() :].strip()
    subject = _SUBJECT.search(message.subject)
    fields = message.thread_fields(link, actor, subject[1] if subject else None)

    if link.comment_kind == "review":
        return _review(fields, link, text)
    if link.comment_kind is not None:
        if link.comment_kind == "review-comment":
            text = _HUNK.sub("", text, count=1).strip()
        return [Commented(**fields, body=text, comment_id=link.comment_id, comment_kind=link.comment_kind)]
    if target["anchor"] == "event-":
        return _change_of_state(fields, link, text)
    if target["anchor"] is None and "/files" not in target[0]:
        description = text.partition(_PULL_SUMMARY)[0].rstrip()
        return [Opened(**fields, body=description)]
    return []


def _link_in(message_id: str | None) -> str | None:
    """Spell a Message-ID as a link. Unlike the footer, it cannot have been pasted by a person."""
    match = MESSAGE_ID.fullmatch(message_id or "")
    if match is None:
        return None
    kind = "pull" if match["kind"] == "pull" else "issues"
    link = f"https://github.com/{match['repo']}/{kind}/{match['number']}"
    if match["rest"] is None:
        return link
    tail = _ID_TAIL.fullmatch(match["rest"])
    return f"{link}#{_ANCHORS.get(tail[1], 'event-')}{tail[2]}" if tail else f"{link}/files"


def _change_of_state(fields: ThreadFields, link: Link, text: str) -> list[Event]:
    if closed := banners.below(text, _CLOSED):
        return [
            Closed(**fields, reason=closings.reason(closed["reason"]), via=closings.via(closed, link.repo))
        ]
    if merged := banners.below(text, _MERGED):
        return [Merged(**fields, base_branch=merged[1])]
    return [Reopened(**fields)] if banners.below(text, _REOPENED) else []


def _review(fields: ThreadFields, link: Link, text: str) -> list[Event]:
    """A review's mail holds its verdict, its summary, and each line comment below a quoted hunk."""
    found: list[Event] = []
    if heading := banners.below(text, _REVIEW):
        fields["actor"] = fields["actor"] or heading[1]
        text = text[heading.end() :]
        if verdict := _VERDICTS.get(heading[2]):
            found.append(Reviewed(**fields, verdict=verdict, review_id=link.comment_id))
    summary, *remarks = (part.strip() for part in _HUNK.split(text))
    if summary:
        found.append(Commented(**fields, body=summary, comment_id=link.comment_id, comment_kind="review"))
    return found + [Commented(**fields, body=text, comment_kind="review-comment") for text in remarks if text]
