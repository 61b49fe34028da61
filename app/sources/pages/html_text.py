"""HTML as the text that a reader would see, with code and quotations marked as in Markdown."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from app.sources import limits
from app.sources.limits import Unreadable
from app.text import clean

_START = re.compile(
    r"\s*(?:<\?xml[^>]{0,200}>\s*)?(?:<!--.{0,2000}?-->\s*){0,3}<(?:!doctype\s+html|html|head|body|meta|div)\b",
    re.IGNORECASE | re.DOTALL,
)
_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9-]{0,40})")
_NEEDS_NO_END = frozenset(
    ("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr")
) | {"dd", "dt", "li", "option", "p", "td", "th", "tr", "circle", "line", "path", "polygon", "rect", "use"}
_UNSEEN = frozenset(("head", "script", "style", "svg", "template", "noscript", "textarea", "select"))
_LINES = frozenset(("div", "li", "tr", "dt", "dd", "summary", "section", "article", "header", "nav", "form"))
_PARAGRAPHS = frozenset(("p", "hr", "ul", "ol", "table", "details", "h1", "h2", "h3", "h4", "h5", "h6"))
_TIMES = frozenset(("time", "relative-time", "time-ago", "local-time"))
_MARKS = {"code": "`", "li": "- "}
_SPACE = re.compile(r"\s+")


def recognises(head: str) -> bool:
    """Whether a text that starts with `head` is HTML."""
    return _START.match(head) is not None


def parse(html: str) -> LexborNode:
    """The root element of `html`. Raises `Unreadable` if it is nested too deeply."""
    open_elements: dict[str, int] = {}
    depth = 0
    for tag in _TAG.finditer(html):
        name = tag[2].lower()
        if name not in _NEEDS_NO_END and (not tag[1] or open_elements.get(name)):
            step = -1 if tag[1] else 1
            open_elements[name] = open_elements.get(name, 0) + step
            depth += step
            if depth > limits.MAX_HTML_DEPTH:
                raise Unreadable(f"its HTML is nested more than the limit of {limits.MAX_HTML_DEPTH} deep")
    root = LexborHTMLParser(html).root
    if root is None:
        raise Unreadable("its HTML is empty")
    return root


def render(root: LexborNode, *, markdown: bool = False) -> str:
    """The text under `root`. A time element reads as its exact `datetime`, not the local day it shows."""
    page = _Page()
    for node, entering in walk(root):
        tag = node.tag or ""
        if tag == "-text":
            page.write(node.text_content or "")
        elif tag in _TIMES:
            page.write(f" {node.attributes.get('datetime') or node.text()} ")
        elif tag == "br":
            page.new_line(page.breaks + entering)
        elif tag == "pre":
            page.new_line(2)
            code = node.text().strip("\n")
            page.write(f"```\n{code}\n```" if markdown else code, verbatim=True)
            page.new_line(2)
        elif tag == "blockquote":
            page.new_line(2)
            page.quotes += (1 if entering else -1) if markdown else 0
        elif tag in _LINES or tag in _PARAGRAPHS:
            page.new_line(1 if tag in _LINES else 2)
        elif tag in ("td", "th"):
            page.write(" ")
        if markdown and tag in _MARKS and (entering or tag == "code"):
            page.write(_MARKS[tag])
    return clean("".join(page.pieces))


def walk(root: LexborNode) -> Iterator[tuple[LexborNode, bool]]:
    """Each node on the way in, and each container on the way out. A loop, since pages nest deeply."""
    stack = [(root, True)]
    while stack:
        node, entering = stack.pop()
        if node.tag in _UNSEEN:
            continue
        yield node, entering
        if entering and node.tag not in ("-text", "pre") and node.tag not in _TIMES:
            stack.append((node, False))
            stack += ((child, True) for child in reversed(list(node.iter(include_text=True))))


class _Page:
    """Collects text, holding back spaces and line breaks until more text follows them."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.breaks = 0
        self.quotes = 0
        self._space = False

    def new_line(self, breaks: int) -> None:
        self.breaks = max(self.breaks, breaks)

    def write(self, text: str, *, verbatim: bool = False) -> None:
        words = text if verbatim else _SPACE.sub(" ", text).strip()
        self._space = self._space or text[:1].isspace()
        if not words:
            return
        margin = "> " * min(self.quotes, 10)
        if not self.pieces or self.breaks:
            self.pieces.append("\n" * (self.breaks if self.pieces else 0) + margin)
        elif self._space:
            self.pieces.append(" ")
        self.pieces.append(words.replace("\n", "\n" + margin))
        self.breaks, self._space = 0, text[-1].isspace()
