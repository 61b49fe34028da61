"""Strips what GitBox adds around a person's text: footers, indents and quoted diffs."""

import re
from dataclasses import dataclass

from app.sources.mail.message import without_tokens

FOOTER = "This is an automated message from the Apache Git Service."
_FOOTER_STARTS = [" ".join(FOOTER.split()[:count]) for count in range(len(FOOTER.split()), 0, -1)]
_LIST_FOOTER = "-\nTo unsubscribe, e-mail:"
_SNIPPET_WITH_RULE = 240
"""A listing cuts a body at about 300 characters, and then drops the 64 hyphens above the footer."""

_FILE_HEADING = re.compile(
    r"^ ?#{10} *\n+ ?(?:File path:\s{1,3}(?P<old>.{1,4096})|(?P<new>.{1,4096}):) *\n+ ?#{10} *$", re.MULTILINE
)
_REVIEW_MARKER = re.compile(r"^ ?Review [Cc]omment: *$", re.MULTILINE)
_FLAT_FILE_HEADING = re.compile(r" ?#{2,10} (?:File path: )?(\S+?):?(?: #{2,10}|$)")
_FLAT_REVIEW_MARKER = re.compile(r" Review [Cc]omment:")


@dataclass(frozen=True, slots=True)
class Remark:
    """One comment on a diff."""

    path: str | None
    text: str


def cut_footer(text: str) -> tuple[str, bool]:
    """Return `text` up to its footer, and whether there was one to prove it whole."""
    # A person's copy of the footer is indented, or else comes before the real one.
    for footer in ("\n" + FOOTER, _LIST_FOOTER):
        if (start := text.rfind(footer)) >= 0:
            return _without_rule(text[:start]), True
    return text, False


def cut_flat_footer(text: str, snippet_length: int) -> tuple[str, bool]:
    """Like `cut_footer`, for a snippet, which may stop after any word of the footer."""
    before, found, _ = text.rpartition(FOOTER)
    if not found:
        found = next((start for start in _FOOTER_STARTS if text.endswith(" " + start)), "")
        before = text.removesuffix(found)
        # People write "This is" too. So few words count as the footer only below its line of hyphens.
        has_rule = before.endswith("-- ") or snippet_length <= _SNIPPET_WITH_RULE
        if not found or (found.count(" ") < 2 and not has_rule):
            return text, False
    rest, _, last = before.rstrip().rpartition(" ")
    return (before if last.strip("-") else rest), True


def user_text(text: str, indent: int = 3) -> str:
    """Undo the indent, and the wrapping of an archive page, whose continuation lines have none."""
    margin = " " * indent
    lines = text.split("\n")
    if not next((line for line in lines if line.strip()), "").startswith(margin):
        return without_tokens(text.strip())
    pieces = []
    previous = ""
    for line in lines:
        continues = previous.endswith(" ") and line[:1].strip()
        pieces.append(line if continues else "\n" + line.removeprefix(margin))
        previous = line
    return without_tokens("".join(pieces).strip())


def remarks(text: str) -> list[Remark]:
    """The comments of a diff mail, without their hunks. One that was cut off has no text."""
    headings = list(_FILE_HEADING.finditer(text))
    if not headings:
        return [Remark(None, user_text(_REVIEW_MARKER.split(text)[-1]))]
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    found = []
    for heading, end in zip(headings, ends, strict=True):
        # The hunk can hold anything, even the marker; the comment below it is indented.
        _, *after = _REVIEW_MARKER.split(text[heading.end() : end])
        path = (heading["old"] or heading["new"]).strip()
        found.append(Remark(path, user_text(after[-1]) if after else ""))
    return found


def flat_remark(text: str) -> Remark:
    """The first comment of a diff mail's snippet, which mostly stops inside the hunk."""
    heading = _FLAT_FILE_HEADING.match(text.removesuffix(" File path:").removesuffix(" File"))
    _, *after = _FLAT_REVIEW_MARKER.split(text, maxsplit=1)
    return Remark(heading[1] if heading else None, user_text(after[0]) if after else "")


def _without_rule(text: str) -> str:
    rest, _, last = text.rstrip("\n").rpartition("\n")
    return text if last.rstrip().strip("-") else rest
