"""What the readers of all formats share: the elements as they stream past, with little of their text."""

import hashlib
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from app import times
from app.sources.reports.cases import Case, Result
from app.text import clean
from app.times import Time

MAX_CASES = 500_000
MAX_DEPTH = 100
MAX_NAME = 1_000
"""Characters kept of a name or a message."""
MAX_TEXT = 8_000
"""Characters kept of a stack trace (its start) or of output (its end)."""

_ESCAPE = "\ufdd0"
"""Carries an escape past the parser, so that its whole sequence can go. Unicode keeps it for such uses."""
_COLOUR = re.compile(_ESCAPE + r"(?:\[[0-?]{0,40}[@-~])?")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCE = re.compile(r"&#(?:x([0-9a-fA-F]{1,8})|([0-9]{1,8}));")
_OPEN_REFERENCE = re.compile(r"&(?:#x?[0-9a-fA-F]{0,8})?\Z")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(\.\d+)?")


class Refused(Exception):
    """Well-formed XML that will not be read. The parser adds where."""


@dataclass(slots=True)
class Element:
    tag: str
    attributes: dict[str, str]
    first_case: int = 0
    """How many cases had been gathered when it opened."""
    text: str = ""
    texts: dict[str, str] = field(default_factory=dict)
    """The text of the first element of each kind within it, as far as a reader hands them up."""
    children: list["Element"] = field(default_factory=list)
    """Those that a reader keeps until this one closes."""
    entries: list[Case] = field(default_factory=list)

    def get(self, name: str) -> str:
        value = self.attributes.get(name)
        return plain(value[:MAX_NAME]) if value else ""

    def number(self, *names: str) -> int:
        """The sum of those of these attributes that are counts."""
        return sum(int(value) for name in names if (value := self.get(name)[:12]).isdecimal())

    def seconds(self, name: str) -> float | None:
        """A duration, or None for nonsense and for `1,234`, which two locales read differently."""
        text = self.get(name)
        if "," in text and (grouped := _THOUSANDS.fullmatch(text)):
            text = text.replace(",", "") if grouped[1] else ""
        try:
            parts = [float(part) for part in text.replace(",", ".").removesuffix("s").split(":", 2)]
        except ValueError:
            return None
        seconds = sum(part * 60.0**power for power, part in enumerate(reversed(parts)))
        return seconds if math.isfinite(seconds) and 0 <= seconds < 365 * times.DAY_SECONDS else None


class Reader:
    """The handlers of an XML parser, and what they have gathered. A format fills in `closed`."""

    CASES: ClassVar[tuple[str, ...]] = ()
    """The elements that count towards `MAX_CASES`."""
    TEXTS: ClassVar[tuple[str, ...]] = ()
    """The elements whose text's start is kept."""
    OUTPUTS: ClassVar[tuple[str, ...]] = ()
    """The elements whose text's end is kept."""

    def __init__(self) -> None:
        self.cases: list[Case] = []
        self.timestamp: Time | None = None
        self.declared = 0
        """The most tests that any header claims."""
        # Of the content and not the bytes: encoding, line ends and indentation leave it alone.
        self.digest = hashlib.sha256()
        self.open: list[Element] = []
        self._entries = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        """An element opens."""
        tag = tag.rpartition(":")[2]
        if len(self.open) >= MAX_DEPTH:
            raise Refused(f"elements are nested more than {MAX_DEPTH} deep")
        self._entries += tag in self.CASES
        if self._entries > MAX_CASES:
            raise Refused(f"more than {MAX_CASES:,} test cases; split the report")
        self.digest.update("".join(f"\0{tag}{sorted(attributes.items())}".split()).encode())
        self.open.append(Element(tag, attributes, len(self.cases)))

    def text(self, text: str) -> None:
        """A piece of the open element's text."""
        self.digest.update("".join(text.split()).encode())
        element = self.open[-1]
        if element.tag in self.OUTPUTS:
            element.text = (element.text + text)[-MAX_TEXT:]
        elif element.tag in self.TEXTS:
            element.text += text[: MAX_TEXT - len(element.text)]

    def comment(self, text: str) -> None:
        """A comment."""

    def end(self, _tag: str) -> None:
        """The open element closes."""
        self.digest.update(b"\1")
        element = self.open.pop()
        self.closed(element, self.open[-1] if self.open else Element("", {}))
        if not self.open and not self.cases and self.declared:
            raise Refused(f"it declares {self.declared:,} tests, but shows none")

    def closed(self, element: Element, parent: Element) -> None:
        """Take what a whole element says. `open` holds those around it."""
        raise NotImplementedError

    def has_failure_in(self, element: Element) -> bool:
        """Whether any case within `element` has a failed attempt."""
        return any(self.cases[index].failure for index in range(element.first_case, len(self.cases)))

    def started(self, text: str) -> None:
        """Note when a part of the run began."""
        try:
            time = times.parse(text.removesuffix("UTC").removesuffix("GMT"))
        except ValueError:
            return
        # Producers without a clock write the year 1 or 1970.
        if time >= "1971":
            self.timestamp = min(time, self.timestamp or time)


def outcomes(**words: str) -> dict[str, Result]:
    """A format's words for outcomes, given in lower case and with spaces between them for each result."""
    results: tuple[Result, ...] = ("passed", "failed", "error", "skipped")
    return {word: result for result in results for word in words[result].split()}


def result_of(word: str, known: Mapping[str, Result]) -> Result:
    """What a format's word for an outcome means. One that is unknown may well be a failure."""
    if result := known.get(word.lower()):
        return result
    raise Refused(f'a test has the unknown outcome "{word[:50]}"' if word else "a test has no outcome")


def plain(text: str) -> str:
    """Text from the report, without colours."""
    return clean(_COLOUR.sub("", text) if _ESCAPE in text else text).strip()


def whole_lines(output: str) -> str:
    """Output that was cut may begin with a secret whose key is gone, so that nothing could redact it."""
    return plain(output.partition("\n")[2] if len(output) == MAX_TEXT else output)


def well_formed(chunks: Iterable[str]) -> Iterator[str]:
    """`chunks` without the characters that XML forbids, which producers copy from tests' output."""
    held = ""
    for chunk in chunks:
        text = held + chunk
        cut = match.start() if (match := _OPEN_REFERENCE.search(text, max(len(text) - 12, 0))) else len(text)
        text, held = text[:cut], text[cut:]
        yield _FORBIDDEN.sub(lambda found: _instead_of(found[0]), _REFERENCE.sub(_allowed, text))
    yield held


def _allowed(reference: re.Match[str]) -> str:
    character = chr(min(int(reference[1], 16) if reference[1] else int(reference[2]), 0x10FFFF))
    return character if _FORBIDDEN.match(character) else reference[0]


def _instead_of(character: str) -> str:
    return _ESCAPE if character == "\x1b" else "\ufffd"
