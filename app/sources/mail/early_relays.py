"""The two relays that ran beside GitBox: the mirror bot (until 2019), and a short-lived one of 2018."""

import re

from app.events import Closed, Commented, Event, Opened
from app.sources.mail import frame, subjects
from app.sources.mail.message import LINK, LOGIN, Link, Message, ThreadFields, without_tokens
from app.text import one_line

MIRROR_ACTION_LINE = re.compile(
    rf"Git[Hh]ub user (?P<actor>{LOGIN}) (?P<action>(?:re)?opened a pull request|closed the pull request at"
    r"|commented on (?:the issue|the pull request|a diff in the pull request)):"
)
_MIRROR_OPENING = re.compile(rf"{MIRROR_ACTION_LINE.pattern}\s{{1,20}}{LINK}")
_MIRROR_INDENT = 4
_MERGE_ADVICE = "You can merge this pull request into a Git repository"
_DIFF_PATH = re.compile(r"Diff:\s{1,3}(\S.{0,4096}?)\s{1,3}---")
_DIFF_END = "--- End diff --"

_SIDE_SUBJECT = re.compile(
    rf"\[GitHub\] (?:\[[\w.-]{{1,100}}\] )?(?P<actor>{LOGIN}) (?P<verb>opened|reopened|closed|commented) "
)
_SIDE_LINK = re.compile(rf"\[ Full content available at:\s{{1,3}}{LINK}")
_SIDE_CLOSE = re.compile(rf"\[ (?:issue|pull request) closed by ({LOGIN}) \]")


def events(message: Message) -> list[Event]:
    """The event of a mail from either relay, or none if it is something else."""
    body = message.body.lstrip()
    if opening := _MIRROR_OPENING.match(body):
        return [_mirror_event(message, opening, body[opening.end() :])]
    subject = _SIDE_SUBJECT.match(message.subject)
    if subject and (link := _SIDE_LINK.match(body, max(body.rfind("[ Full content available"), 0))):
        return [_side_event(message, subject, Link.of(link), body[: link.start()])]
    return []


def _mirror_event(message: Message, opening: re.Match[str], text: str) -> Event:
    link = Link.of(opening)
    fields = message.thread_fields(link, opening["actor"], *subjects.mirror_bot_title(message.subject))
    if opening["action"].startswith("closed"):
        return Closed(**fields, merge_unknown=True)
    if "opened" in opening["action"]:
        return _mirror_opened(message, fields, text)
    text, whole = _cut_mirror_footer(text, message.is_snippet)
    path = None
    if on_diff := "diff" in opening["action"]:
        diff, _, text = text.partition(_DIFF_END)
        path = match[1] if (match := _DIFF_PATH.search(diff, 0, 5_000)) else None
    return Commented(
        **fields,
        body=frame.user_text(text, _MIRROR_INDENT),
        comment_id=link.comment_id,
        comment_kind=link.comment_kind or ("review-comment" if on_diff else "comment"),
        truncated=not whole,
        path=path,
    )


def _mirror_opened(message: Message, fields: ThreadFields, text: str) -> Opened:
    # The advice holds a sample "This closes #N" and the commit log, which nobody wrote as a description.
    before, advice, _ = text.partition(_MERGE_ADVICE if message.is_snippet else "\n" + _MERGE_ADVICE)
    text, whole = (before, True) if advice else _cut_mirror_footer(text, message.is_snippet)
    text = frame.user_text(text, _MIRROR_INDENT)
    if not message.is_snippet:
        title, _, text = text.partition("\n")
        fields["title"], fields["title_cut"] = one_line(title) or None, False
    elif fields["title"] and not fields["title_cut"]:
        text = text.removeprefix(fields["title"])
    return Opened(**fields, body=text.strip(), truncated=not whole)


def _cut_mirror_footer(text: str, is_snippet: bool) -> tuple[str, bool]:
    gap = " " if is_snippet else "\n"
    for footer in (f"{gap}---{gap}If your project is set up", f"{gap}---{gap}"):
        before, found, _ = (text + gap).rpartition(footer)
        if found and not (is_snippet and _DIFF_END not in before and "Diff:" in text):
            return before, True
    return text, not is_snippet and text.endswith("\n")


def _side_event(message: Message, subject: re.Match[str], link: Link, text: str) -> Event:
    fields = message.thread_fields(link, subject["actor"], subjects.title(message.subject, link))
    text = without_tokens(text.strip())
    if subject["verb"] == "closed":
        if closer := _SIDE_CLOSE.search(text):
            fields["actor"] = closer[1]
        return Closed(**fields, merge_unknown=link.kind == "pull")
    if subject["verb"] == "commented":
        kind = link.comment_kind or "comment"
        return Commented(**fields, body=text, comment_id=link.comment_id, comment_kind=kind)
    return Opened(**fields, body=text)
