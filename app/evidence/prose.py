"""Tell an author's own words from what they quoted or pasted, in Markdown and Jira markup."""

import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from app import memo

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_CHARACTERS = 200_000
"""Only this much of a text is split: three times what GitHub lets anyone write."""

_MAY_NEST = re.compile(r" {4}| *\t|[ \t*+\d.)-]+(?:>|```|~~~| {4}|\t)|~~~")
_FENCE = re.compile(r"(`{3,})[^`]*")
HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_JIRA_BLOCK = re.compile(r"\{(code|noformat|quote)(?::[^}\n]{0,200})?\}(.*?)(?:\{\1\}|\Z)", re.S)
_JIRA_QUOTED_LINE = re.compile(r"^ *(bq)\. ([^\n]*)", re.M)
_HTML_BLOCK = re.compile(r"<(pre|blockquote)\b[^>\n]{0,200}>(.*?)(?:</\1>|\Z)", re.S | re.I)
# A page that flattens a comment to one line leaves its fences in the middle of that line.
_FLATTENED_FENCE = re.compile(r"(```)(.*?)(?:```|\Z)", re.S)
_MAIL_REPLY = re.compile(
    r"^(?:On [^\n]{5,200}(?:\n[^\n]{0,200})?wrote: *|-{2,} ?(?:Original|Forwarded) [Mm]essage ?-{2,})$", re.M
)
_INLINE_CODE = re.compile(r"`[^`\n]{1,500}`|\{\{[^}\n]{1,500}\}\}")


@dataclass(frozen=True, slots=True)
class Parts:
    """A text, split by who wrote each part. Template instructions in HTML comments belong to no part."""

    prose: str
    """The author's own sentences, inline code included."""
    code: str
    """Code blocks and pasted logs."""
    quoted: str
    """Other people's words."""


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "text_join", "html_block", "reference"])


@memo.by_text
def split(text: str) -> Parts:
    """Split `text`, which has LF line ends, into prose, code and quotations."""
    code: list[str] = []
    quoted: list[str] = []

    def lift(match: re.Match[str]) -> str:
        (quoted if match[1].lower().endswith(("quote", "bq")) else code).append(match[2])
        return "\n"

    text = _JIRA_BLOCK.sub(lift, text[:MAX_CHARACTERS])
    if "```" in text or "~~~" in text or ">" in text or "    " in text or "\t" in text:
        plain = _lift_plain_blocks(text, code, quoted)
        text = _lift_markdown_blocks(text, code, quoted) if plain is None else plain
    for pattern in (_HTML_BLOCK, _FLATTENED_FENCE):
        text = pattern.sub(lift, text)
    if "bq. " in text:
        text = _JIRA_QUOTED_LINE.sub(lift, text)
    text = HIDDEN.sub("", text)
    if "wrote:" in text or "essage" in text:
        text = _MAIL_REPLY.sub("", text)
    return Parts(text.strip(), "\n".join(code), "\n".join(quoted))


def _lift_plain_blocks(text: str, code: list[str], quoted: list[str]) -> str | None:
    """Lift fences and quotations that stand at the margin, as nearly all do, at a tenth of the parser's cost.

    None, with nothing lifted, if the text has other blocks.
    """
    lines = text.split("\n")
    blocks: list[list[str]] = []
    quotes: list[str] = []
    fence = ""
    for number, line in enumerate(lines):
        if fence:
            if fence in line and line.strip(" \t`") == "" and line.lstrip(" ").startswith(fence):
                if line.startswith("    ") or " " in line.strip() or "\t" in line.strip():
                    return None
                fence = ""
            else:
                blocks[-1].append(line)
        elif line.startswith(">"):
            quotes.append(line.lstrip(" \t>"))
        elif opening := _FENCE.fullmatch(line):
            fence = opening[1]
            blocks.append([])
        elif line.strip(" \t") and _MAY_NEST.match(line):
            return None
        else:
            continue
        lines[number] = ""
    if fence:
        return None
    code += ["".join(f"{line}\n" for line in block) for block in blocks]
    quoted += quotes
    return "\n".join(lines)


def _lift_markdown_blocks(text: str, code: list[str], quoted: list[str]) -> str:
    lines = text.split("\n")
    quote_depth = 0
    for token in _block_parser().parse(text):
        if token.type == "blockquote_close":
            quote_depth -= 1
        elif token.type == "blockquote_open" and token.map:
            quote_depth += 1
            # Markdown would pull an unmarked next line into the quote; people mean it as their answer.
            for number in range(*token.map):
                if lines[number].lstrip(" \t-*+").startswith(">"):
                    quoted.append(lines[number].lstrip(" \t>"))
                    lines[number] = ""
        elif token.type in ("fence", "code_block") and token.map and not quote_depth:
            code.append(token.content)
            start, end = token.map
            lines[start:end] = [""] * (end - start)
    return "\n".join(lines)


def own_words(text: str) -> str:
    """The prose of `text` without its inline code."""
    return _INLINE_CODE.sub(" ", split(text).prose)
