"""Jira's wiki markup as HTML. `markdown.render` checks and balances the result."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from itertools import groupby

_VERBATIM = re.compile(r"(?<!\\)\{(code|noformat)(?::[^}\n]{0,200})?\}(.*?)(?:\{\1\}|\Z)", re.S)
_BOX = re.compile(r"(?<!\\)\{(quote|panel)(?::[^}\n]{0,200})?\}")
_HEADING = re.compile(r"h[1-6]\. +")
_BULLET = re.compile(r"([*#]{1,8}|-) +")
_CELL = re.compile(r"(\|\|?)((?:\[[^\[\]]{1,2000}\]|\{\{.{1,200}?\}\}|\\.|[^|])*+)")
_CODE = re.compile(r"\{\{(.{1,500}?)\}\}")
_EFFECTS = {"*": "strong", "_": "em", "-": "del"}
_INLINE = re.compile(
    r"""(?P<url>https?://[^\s<>"|\[\]{}]{1,2000})
    | \{\{(?P<code>.{1,500}?)\}\}(?!\})
    | \[~(?:accountid:)?(?P<person>[^\[\]]{1,200})\]
    | \[(?:(?P<words>[^\[\]|]{1,500})\|)?(?P<address>https?://[^\s\[\]|]{1,2000})(?:\|[^\[\]]{0,200})?\]
    | \[\^(?P<file>[^\[\]]{1,200})\]
    | !(?P<image>https?://[^\s!|]{1,2000}|[^\s!|][^!|]{0,200}\.(?i:png|jpe?g|gif|svg))
      (?:\|[^!]{0,200})?!
    | (?P<nothing>\{(?:color|anchor)(?::[^}]{0,50})?\}|\{\})
    | (?P<newline>(?<![\w:\\])\\\\(?![\w\\]))
    | \\(?P<escaped>[][{}*_!|#+?^~-])
    | \{(?P<braced>[*_])\}(?P<within>.{1,500}?)\{(?P=braced)\}
    | (?<![\w*-])(?P<mark>[*_]|(?<!\S)-(?=\w))
      (?P<marked>[^\s*_-](?:.{0,300}?[^\s*_-])??)(?P=mark)(?![\w*/-])""",
    re.X,
)


@dataclass(frozen=True)
class Renderer:
    """Each function makes HTML of plain text."""

    words: Callable[[str], str]
    code_block: Callable[[str], str]
    image: Callable[[str], str]

    def render(self, text: str) -> str:
        html, open_boxes = [], list[str]()
        parts = _VERBATIM.split(text)
        for prose, code in zip(parts[::3], [*parts[2::3], None], strict=True):
            for place, piece in enumerate(_BOX.split(prose)):
                if place % 2 == 0:
                    html.append(self._lines(piece))
                elif piece in open_boxes:
                    open_boxes.remove(piece)
                    html.append("</blockquote>")
                else:
                    open_boxes.append(piece)
                    html.append("<blockquote>")
            html += [] if code is None else [self.code_block(code)]
        return "".join(html)

    def _lines(self, text: str) -> str:
        html = []
        for kind, same in groupby((line.strip() for line in text.split("\n")), _kind):
            lines = list(same)
            if kind == "table":
                html.append(f"<table>{''.join(map(self._row, lines))}</table>")
            elif kind == "list":
                html.append(self._list(lines))
            elif kind == "hr":
                html.append("<hr>")
            elif kind == "p":
                html.append(f"<p>{'<br>'.join(map(self._inline, lines))}</p>")
            elif kind:
                html += [f"<{kind}>{self._inline(line[3:].lstrip())}</{kind}>" for line in lines]
        return "".join(html)

    def _row(self, line: str) -> str:
        cells = [("th" if bars == "||" else "td", text) for bars, text in _CELL.findall(line)]
        cells = cells if cells[-1][1].strip() else cells[:-1]
        return f"<tr>{''.join(f'<{tag}>{self._inline(text.strip())}</{tag}>' for tag, text in cells)}</tr>"

    def _list(self, lines: list[str]) -> str:
        html, opened = [], list[str]()
        for line in lines:
            marks, _, text = line.partition(" ")
            tags = ["ol" if mark == "#" else "ul" for mark in marks]
            while opened != tags[: len(opened)]:
                html.append(f"</{opened.pop()}>")
            html += [f"<{tag}>" for tag in tags[len(opened) :]]
            opened = tags
            html.append(f"<li>{self._inline(text.lstrip())}")
        return "".join([*html, *(f"</{tag}>" for tag in reversed(opened))])

    def _inline(self, text: str) -> str:
        html, done = [], 0
        for found in _INLINE.finditer(text):
            if not found["url"]:
                html += [self.words(text[done : found.start()]), self._element(found)]
                done = found.end()
        return "".join([*html, self.words(text[done:])])

    def _element(self, found: re.Match[str]) -> str:
        if code := found["code"]:
            return f"<code>{escape(code.removeprefix('{}').removesuffix('{}'))}</code>"
        if address := found["address"]:
            words = _CODE.sub(r"<code>\1</code>", escape(found["words"] or address))
            return f'<a href="{escape(address)}">{words}</a>'
        if image := found["image"]:
            return self.image(image)
        if mark := found["mark"] or found["braced"]:
            return f"<{_EFFECTS[mark]}>{self._inline(found['marked'] or found['within'])}</{_EFFECTS[mark]}>"
        if person := found["person"]:
            return f"@{escape(person)}"
        return "<br>" if found["newline"] else escape(found["escaped"] or found["file"] or "")


def _kind(line: str) -> str:
    """The element that a line is part of; none for an empty one."""
    if line.startswith("|"):
        return "table"
    if line.startswith("bq. "):
        return "blockquote"
    if line == "----":
        return "hr"
    # A comment's headings must not outrank the page's own.
    return "h3" if _HEADING.match(line) else "list" if _BULLET.match(line) else "p" if line else ""
