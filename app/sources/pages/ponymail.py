"""Pony Mail's plain thread page, as on lists.apache.org.

Only the first mail is dated and the others are in no order, so the events get no position.
"""

import html
import re
from collections.abc import Iterator
from itertools import zip_longest

from app.sources.mail import senders
from app.sources.mail.message import Message
from app.sources.outcomes import Outcome
from app.sources.pages.saved import shown_time
from app.text import one_line

_FIRST = re.compile(
    r"^ {0,40}Posted to \S{1,200} by (?P<sender>.{1,300}) on "
    r"(?P<time>[0-9]{4}[/-][0-9]{2}[/-][0-9]{2} [0-9:]{8}) UTC\s*(?P<subject>.*)",
    re.MULTILINE,
)
_LATER = re.compile(r"^Posted by (?P<sender>[^@\n]{0,300}@.{1,200})\. *$", re.MULTILINE)
_NOTICE = "You are viewing a plain text version of this content."
_HEADING = re.compile(r"<(h[12])>((?:(?!<h[12]>).){0,2000}?)</\1>", re.DOTALL)


def recognises(head: str) -> bool:
    """Whether a text that starts with `head` is a thread page."""
    return _FIRST.search(head) is not None


def escape_subjects(page: str) -> str:
    """Repair the HTML of a thread page: Pony Mail does not escape subjects, and a title may hold a tag."""
    if _NOTICE not in page:
        return page
    return _HEADING.sub(lambda h: f"<{h[1]}>{html.escape(html.unescape(h[2]))}</{h[1]}>", page)


def read(text: str, *, origin: str, repo: str | None = None) -> Iterator[Outcome]:
    """The outcomes of the mails on the page."""
    first = _FIRST.search(text)
    if first is None:
        return
    subject = first["subject"]
    bylines = [first, *_LATER.finditer(text, first.end())]
    for number, (byline, following) in enumerate(zip_longest(bylines, bylines[1:]), start=1):
        body, next_subject = text[byline.end() : following.start() if following else None], ""
        if following:
            # After the first mail, a subject stands above its byline.
            body, _, next_subject = body.rstrip().rpartition("\n")
        yield from senders.read(
            Message(
                body=body + "\n",
                origin=f"{origin}, message {number}",
                subject=one_line(subject),
                sender=byline["sender"],
                repo=repo,
                at=shown_time(first["time"].replace("/", "-")) if byline is first else None,
            )
        )
        subject = next_subject
