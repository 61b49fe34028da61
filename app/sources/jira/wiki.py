"""Cloud's documents, and the HTML of the XML export, as wiki markup. Every ticket's text is kept in that."""

import re
from html import escape
from typing import Any

from selectolax.lexbor import LexborNode

from app.sources.pages import html_text
from app.text import clean

_ELEMENTS = {
    "paragraph": "p",
    "codeBlock": "pre",
    "blockquote": "blockquote",
    **dict.fromkeys(("bulletList", "taskList", "decisionList"), "ul"),
    "orderedList": "ol",
    **dict.fromkeys(("listItem", "taskItem", "decisionItem"), "li"),
    "table": "table",
    "tableRow": "tr",
    "tableHeader": "th",
    "tableCell": "td",
    **dict.fromkeys(("panel", "expand", "nestedExpand", "blockCard", "embedCard"), "div"),
}
_EMPTY_ELEMENTS = {"hardBreak": "<br>", "rule": "<hr>", "media": "<img>", "mediaInline": "<img>"}
_MARKS = {"strong": "b", "em": "i", "code": "tt", "strike": "del"}
_AROUND = {"b": "**", "strong": "**", "i": "__", "em": "__", "del": "--", "tt": "{{}}", "code": "{{}}"}
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = ("p", "div", "table", "ul", "ol", "blockquote", "pre", "hr", *_HEADINGS)
_TAG = re.compile(r"\{(code|noformat|quote)\}")


def of_document(document: Any) -> str:
    """Raises ValueError. A kind of node that is not known gives the text that it holds."""
    try:
        return of_html(_as_html(document))
    except RecursionError:
        raise ValueError("its document is nested too deeply") from None


def _as_html(node: Any) -> str:
    if not isinstance(node, dict):
        return ""
    kind, attributes = str(node.get("type")), _attributes(node)
    inner = "".join(map(_as_html, _each(node, "content")))
    if kind == "text":
        inner = escape(str(node.get("text") or ""))
        for mark in _each(node, "marks"):
            if tag := _MARKS.get(str(mark.get("type"))):
                inner = f"<{tag}>{inner}</{tag}>"
            elif address := _attributes(mark).get("href"):
                inner = f'<a href="{escape(str(address))}">{inner}</a>'
    elif not inner:
        said = attributes.get("text") or attributes.get("url") or attributes.get("shortName") or ""
        inner = _EMPTY_ELEMENTS.get(kind) or escape(str(said))
    tag = f"h{attributes.get('level')}" if kind == "heading" else _ELEMENTS.get(kind)
    return f"<{tag}>{inner}</{tag}>" if tag in (*_HEADINGS, *_ELEMENTS.values()) else inner


def _attributes(node: dict[str, Any]) -> dict[str, Any]:
    return found if isinstance(found := node.get("attrs"), dict) else {}


def _each(node: dict[str, Any], name: str) -> list[dict[str, Any]]:
    return (
        [each for each in found if isinstance(each, dict)]
        if isinstance(found := node.get(name), list)
        else []
    )


def of_html(html: str) -> str:
    """Raises `Unreadable`."""
    writer = _Writer()
    for node, entering in html_text.walk(html_text.parse(f"<body>{clean(html)}")):
        writer.take(node, entering)
    return "".join(writer.pieces).strip()


class _Writer:
    """Holds back line breaks until more text follows them."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._breaks, self._lists, self._cells = 0, "", 0
        self._is_line_begun, self._last_cell = False, ""

    def take(self, node: LexborNode, entering: bool) -> None:
        tag = node.tag or ""
        if tag in ("ul", "ol"):
            self._lists = self._lists + ("*" if tag == "ul" else "#") if entering else self._lists[:-1]
        if tag in _BLOCKS:
            self._break(1 if self._lists else 2)
        if tag == "-text":
            text = re.sub(r"\s+", " ", node.text_content or "")
            self._write(
                _TAG.sub(r"\\{\1\\}", text if self._is_line_begun and not self._breaks else text.lstrip())
            )
        elif tag == "pre":
            name = "code" if "{noformat}" in (code := node.text().strip("\n")) else "noformat"
            self._write(f"{{{name}}}\n{code}\n{{{name}}}")
            self._break(2)
        elif tag in _AROUND:
            half = len(marks := _AROUND[tag]) // 2
            self._write(marks[:half] if entering else marks[half:])
        elif tag == "a":
            address = node.attributes.get("href") or ""
            if address.startswith("http") and node.text().strip() not in (
                address,
                address.rpartition("/")[2],
                "",
            ):
                self._write("[" if entering else f"|{address}]")
        elif tag == "blockquote":
            self._breaks = self._breaks if entering else 1
            self._write("{quote}")
            self._breaks, self._is_line_begun = 0 if entering else 2, False
            self.pieces += ["\n"] * entering
        else:
            self._structure(tag, entering)

    def _structure(self, tag: str, entering: bool) -> None:
        if tag in ("td", "th"):
            self._cells += 1 if entering else -1
        elif tag == "tr" and not entering:
            self._write("||" if self._last_cell == "th" else "|")
        if tag in ("br", "li", "tr") and (entering or tag == "tr"):
            self._breaks = 1 if self._breaks < 2 and not self._cells else self._breaks
        if not entering:
            return
        starts = {"li": f"{self._lists} ", "hr": "----", "td": "|", "th": "||", "img": "(image)"}
        if start := f"{tag}. " if tag in _HEADINGS else starts.get(tag):
            self._write(start)
            self._is_line_begun, self._last_cell = tag in ("hr", "img"), tag

    def _break(self, lines: int) -> None:
        """Within a table's cell, and straight after a list's bullet, a block starts no line."""
        if self._is_line_begun and not self._cells:
            self._breaks = max(self._breaks, lines)
        elif self._is_line_begun:
            self.pieces.append(" ")

    def _write(self, text: str) -> None:
        if text:
            if self._breaks and self.pieces:
                self.pieces[-1] = self.pieces[-1].rstrip(" ") + "\n" * self._breaks
            self.pieces.append(text)
            self._breaks, self._is_line_begun = 0, True
