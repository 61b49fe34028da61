"""`/triage` commands in a comment."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from markdown_it import MarkdownIt

from app.evidence import prose
from app.text import clean

Verb: TypeAlias = Literal["label", "unlabel", "duplicate", "not-duplicate", "explain", "unknown"]

MAX_COMMANDS = 10
_MAX_LINE = 300
_LINE = re.compile(r"/triage(?: (?P<verb>\S+)(?: (?P<rest>.+))?)?", re.I)
_NUMBER = re.compile(r"(?:of )?#?([1-9]\d{0,17})\.?", re.I | re.A)
_HTML_CODE = re.compile(r"<(code|samp|tt)\b[^>\n]{0,200}>.*?(?:</\1>|\Z)", re.S | re.I)


@dataclass(frozen=True, slots=True)
class Command:
    """One command. `label` is as the person wrote it."""

    verb: Verb
    label: str | None = None
    number: int | None = None


def parse(body: str, number_of: Callable[[str], int | None] = lambda _: None) -> list[Command]:
    """The commands that begin a line of the author's own words: not of a quote, code or a hidden note.

    `number_of` reads a thread that is not given as a plain number.
    """
    text = clean(body)
    if "/triage" not in text.lower():
        return []
    # One reading knows HTML and mail replies; the other, what GitHub shows as a plain paragraph.
    own = {" ".join(line.split()) for line in prose.split(_HTML_CODE.sub("\n", text)).prose.split("\n")}
    lines = [line for line in _paragraph_lines(text) if line in own and len(line) <= _MAX_LINE]
    found = [_command(match, number_of) for line in lines if (match := _LINE.fullmatch(line))]
    return found[:MAX_COMMANDS]


def _paragraph_lines(text: str) -> list[str]:
    """The lines of top-level paragraphs, but for those that begin inside a code span."""
    lines = []
    for token in MarkdownIt("commonmark").disable(["inline", "text_join"]).parse(text):
        if token.type == "inline" and token.level == 1:
            fence = None
            for line in token.content.split("\n"):
                if fence is None:
                    lines.append(" ".join(line.split()))
                for run in re.findall("`+", line):
                    fence = run if fence is None else None if run == fence else fence
    return lines


def _command(match: re.Match[str], number_of: Callable[[str], int | None]) -> Command:
    verb, rest = (match["verb"] or "").lower(), match["rest"] or ""
    label = rest.strip("`\"'“” ")
    number = int(found[1]) if (found := _NUMBER.fullmatch(rest)) else number_of(rest.removeprefix("of "))
    match verb:
        case "label" if label:
            return Command("label", label)
        case "unlabel" if label:
            return Command("unlabel", label)
        case "duplicate" if number:
            return Command("duplicate", number=number)
        case "not-duplicate" if number or not rest:
            return Command("not-duplicate", number=number)
        case "explain" if not rest:
            return Command("explain")
    return Command("unknown")
