"""The issues that a report points at: "this may be #123" is often right."""

import re
from zlib import crc32

from app.duplicates.rules.boilerplate import opening
from app.evidence import prose, references, tickets
from app.names import slug

MAX_MENTIONS = 10
"""A text that points at more is a tracking list, and says nothing of duplicates."""

_BUGZILLA = re.compile(r"(?:\b[Bb]ug |show_bug\.cgi\?id=)(\d{1,9})\b")
_TICKETS = 2**31


def issue_key(tracker: str, number: int) -> int:
    """A GitHub issue's number. Each other tracker's tickets have a range of their own, below zero."""
    return number % _TICKETS - (crc32(tracker.encode()) + 1) * _TICKETS if tracker else number


def mentioned_numbers(title: str, body: str, repo: str | None = None) -> set[int]:
    """The `issue_key` of each issue of `repo` that the author mentions.

    A whole address counts in a code block too, since some forms put every answer into one.
    """
    parts = prose.split(opening(body))
    text = f"{title}\n{parts.prose}"
    refs = [found.ref for found in references.find(text)]
    refs += [found.ref for found in references.find(parts.code) if parts.code.startswith("http", found.start)]
    numbers = {
        ref.number for ref in refs if ref.number and (not ref.repo or slug(ref.repo) == slug(repo or ""))
    }
    numbers |= {int(number) for number in _BUGZILLA.findall(text)}
    numbers |= {issue_key(key[1], int(key[2])) for key in tickets.keys(text)}
    return numbers if len(numbers) <= MAX_MENTIONS else set()
