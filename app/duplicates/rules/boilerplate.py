"""What a repository's issues keep repeating: its forms, checklists, version output and log preambles.

Nothing here knows any template. A text is cut into phrases, and a phrase is boilerplate to the degree that
earlier issues have it too.
"""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from zlib import crc32

from app.evidence import prose
from app.text import clean

MAX_BODY = 20_000
WINDOW = 200
"""How many of the issues before it tell which phrases an issue has from a template."""

_LEAST_ISSUES, _LEAST_SHARE = 2, 0.03
# A form's label ends at a colon, and its answer is another phrase.
_BREAK = re.compile(r"\n|(?<=[.:?!])[*_]{0,3}[ \t]++")
_NUMBER = re.compile(r"\b(?:0x|v)?[a-f]*+\d[\da-f]*+\b")
_WORD = re.compile(r"[^\W\d_]{2,}")


@dataclass(frozen=True, slots=True)
class Phrase:
    """A line, a sentence, or a form's label or answer."""

    text: str
    shape: int
    """A hash of its words, which is the same for `[x] version 1.2` and `[ ] Version 3.0`."""
    is_pasted: bool


def opening(body: str) -> str:
    """The part of a description that is read."""
    return clean(body[: 2 * MAX_BODY])[:MAX_BODY]


def phrases(body: str) -> Iterator[Phrase]:
    """The phrases of a description: the author's own, then those of code, logs and quotations."""
    parts = prose.split(opening(body))
    for is_pasted, part in ((False, parts.prose), (True, f"{parts.code}\n{parts.quoted}")):
        for text in filter(None, map(str.strip, _BREAK.split(part))):
            shape = " ".join(_WORD.findall(_NUMBER.sub(" ", text.lower())))
            yield Phrase(text, crc32(shape.encode()), is_pasted)


class Recent:
    """The shapes of the last `WINDOW` issues. It contains those that are boilerplate."""

    def __init__(self, issues: Iterable[frozenset[int]] = ()) -> None:
        self._issues: deque[frozenset[int]] = deque()
        self._counts: Counter[int] = Counter()
        for shapes in issues:
            self.add(shapes)

    def add(self, shapes: frozenset[int]) -> None:
        """Add the next issue."""
        self._issues.append(shapes)
        self._counts.update(shapes)
        for shape in self._issues.popleft() if len(self._issues) > WINDOW else ():
            self._counts[shape] -= 1
            if not self._counts[shape]:
                del self._counts[shape]

    def __contains__(self, shape: object) -> bool:
        least = max(_LEAST_ISSUES, _LEAST_SHARE * len(self._issues))
        return isinstance(shape, int) and self._counts[shape] >= least
