"""The issues that a report points at: "this may be #123" is often right."""

import re

from app.duplicates.rules.boilerplate import opening
from app.evidence import prose, references
from app.names import slug

MAX_MENTIONS = 10
"""A text that points at more is a tracking list, and says nothing of duplicates."""

_BUGZILLA = re.compile(r"(?:\b[Bb]ug |show_bug\.cgi\?id=)(\d{1,9})\b")


def mentioned_numbers(title: str, body: str, repo: str | None = None) -> set[int]:
    """The numbers of the issues of `repo` that the author's own words mention."""
    text = f"{title}\n{prose.split(opening(body)).prose}"
    refs = [reference.ref for reference in references.find(text)]
    numbers = {
        ref.number for ref in refs if ref.number and (not ref.repo or slug(ref.repo) == slug(repo or ""))
    }
    numbers |= {int(number) for number in _BUGZILLA.findall(text)}
    return numbers if len(numbers) <= MAX_MENTIONS else set()
