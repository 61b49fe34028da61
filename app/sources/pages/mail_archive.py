"""mail-archive.com's listings, search results and message pages, and bare bodies copied from anywhere.

A mail is found by its byline where the page has them, and otherwise by the first words of its body.
Its subject is the line above.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from app import times
from app.sources import gitbox
from app.sources.mail import commits, early_relays, mime, senders
from app.sources.mail.message import Message
from app.sources.outcomes import Outcome, Skipped
from app.sources.pages.saved import page_id, shown_time
from app.text import one_line

_SEARCH_BYLINE = re.compile(
    r"^ {0,8}(?P<day>[0-9]{4}-[0-9]{2}-[0-9]{2})\s{0,8}Thread(?:\b|(?=via |GitBox))"
    r"(?:\n(?=via |GitBox))?.{0,200}$",
    re.MULTILINE,
)
_MESSAGE_BYLINE = re.compile(
    r"^(?P<sender>.{0,100}?)(?P<date>(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun), [0-9]{1,2} [A-Z][a-z]{2} [0-9]{4} "
    r"[0-9:]{8} [-+][0-9]{4}) *$"
)
_BODY_STARTS = (gitbox.ACTION_LINE.pattern, early_relays.MIRROR_ACTION_LINE.pattern)
_BODY = re.compile(
    "^(?:{}|{}|{})".format(
        *(re.sub(r"\(\?P<\w+>", "(?:", start) for start in _BODY_STARTS), commits.INTRODUCTION
    ),
    re.MULTILINE,
)
_FLATTENED = re.compile(r".*(?: URL: http|: https://github\.com/\S+(?: |$)|repository\. \S+ pushed)")
_GITHUB_LINK = re.compile(r"https?://(?:github\.com|gitbox\.apache\.org)/")


@dataclass(frozen=True, slots=True)
class _Shown:
    """One mail as the page shows it."""

    subject: str
    body: str
    at: times.Time | None = None
    is_snippet: bool = False


def recognises(head: str) -> bool:
    """Whether a text that starts with `head` shows mail in one of these ways."""
    return bool(_SEARCH_BYLINE.search(head) or (_BODY.search(head) and _GITHUB_LINK.search(head)))


def read(text: str, *, origin: str, repo: str | None = None) -> Iterator[Outcome]:
    """The outcomes of the mails on the page."""
    mails = list(_by_bylines(text) if _SEARCH_BYLINE.search(text) else _by_bodies(text))
    direction = _direction(mails)
    page = page_id(text) if direction else None
    for index, mail in enumerate(mails):
        where = f"{origin}, message {index + 1}"
        if not mail.body:
            yield Skipped(where)
            continue
        yield from senders.read(
            Message(
                body=one_line(mail.body) if mail.is_snippet else mail.body + "\n",
                origin=where,
                subject=one_line(mail.subject),
                repo=repo,
                at=mail.at,
                is_snippet=mail.is_snippet,
                page=page,
                position=(index if direction > 0 else len(mails) - 1 - index) if direction else None,
            )
        )


def _direction(mails: list[_Shown]) -> int:
    """-1 for newest first, as listings are; 1 for oldest first; 0 for one mail, or results by relevance."""
    days = [mail.at for mail in mails if mail.at]
    if len(mails) < 2:
        return 0
    return -1 if days == sorted(days, reverse=True) else 1 if days == sorted(days) else 0


def _by_bylines(text: str) -> Iterator[_Shown]:
    bylines = list(_SEARCH_BYLINE.finditer(text))
    subject = _split_last_line(text[: bylines[0].start()])[1]
    for byline, following in zip_longest(bylines, bylines[1:]):
        body, next_subject = text[byline.end() : following.start() if following else None], ""
        if following:
            body, next_subject = _split_last_line(body)
        body = body.strip()
        is_snippet = _FLATTENED.match(body[:2000]) is not None
        yield _Shown(
            subject, body.partition("\n\n")[0] if is_snippet else body, shown_time(byline["day"]), is_snippet
        )
        subject = next_subject


def _by_bodies(text: str) -> Iterator[_Shown]:
    starts = [start.start() for start in _BODY.finditer(text)]
    _, subject, at = _split_heading(text[: starts[0]] if starts else "")
    # Where blank lines set the entries apart, a snippet may be wrapped over several lines.
    gap = "\n\n" if starts and text.endswith("\n\n", 0, starts[-1]) else "\n"
    for start, end in zip_longest(starts, starts[1:]):
        body, next_subject, next_at = text[start:end], "", None
        if end is not None:
            body, next_subject, next_at = _split_heading(body)
        if _FLATTENED.match(body[:2000]):
            snippet, _, rest = body.partition(gap)
            yield _Shown(subject, snippet, at, is_snippet=True)
            # Up to the next automated mail there are people's, a subject and a snippet each.
            others = sum(1 for entry in rest.split(gap) if entry.strip()) // 2 if end is not None else 0
            yield from [_Shown("", "")] * others
        else:
            yield _Shown(subject, body, at)
        subject, at = next_subject, next_at


def _split_heading(text: str) -> tuple[str, str, times.Time | None]:
    """Take a subject, and on a message page the sender and date below it, off the end of `text`."""
    rest, line = _split_last_line(text)
    if not rest and _BODY.match(line):
        return text, "", None
    byline = _MESSAGE_BYLINE.match(line)
    if byline is None:
        return rest, line, None
    if not byline["sender"].strip():
        rest, _ = _split_last_line(rest)
    return *_split_last_line(rest), mime.parse_date(byline["date"])


def _split_last_line(text: str) -> tuple[str, str]:
    rest, _, line = text.rstrip().rpartition("\n")
    return rest, line
