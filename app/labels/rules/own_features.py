"""The features of a thread for a tracker's own labels, from what is known when it is filed.

The built-in labels have a vocabulary, and read past pasted output. An own label can be about anything, so
every word counts. Stored models outlive releases: a changed feature gets a new name.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from app.evidence import prose
from app.labels.rules.cues import stem
from app.labels.rules.features import columns
from app.labels.rules.reasons import MAX_REASONS
from app.text import clean, one_line, shorten

_MAX_TITLE, _MAX_BODY, _MAX_SOURCE = 300, 3_000, 8_000
_MAX_FORM_LINES, _FORM_LETTERS = 12, 40
_CONTEXT_WORDS, _MAX_PHRASE = 3, 120

# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(
    r"[A-Z]?[a-z]+(?:\d[a-z]+)?|[A-Z]+(?:\d[A-Z]+)?(?![a-z])|[\u3040-\u9fff]|[^\W\d_A-Za-z\u3040-\u9fff]+"
)
_TOKEN = re.compile(r"\w+(?:[-./:]{1,3}\w+)*")
_UNSPACED = re.compile(r"\S+")
_JOINT = re.compile(r"[-./:_]|[a-z][A-Z]")
_PREFIX = re.compile(r"(?: ?\[[^\]]{1,30}\]){1,5}|[^:]{1,30}:(?!:)")

# Each group of features is scaled to one length, as if it had at least so many members.
_GROUPS = {
    "title": (0.5, 1),
    "pair": (0.2, 1),
    "prefix": (0.4, 1),
    "letters": (0.5, 10),
    "issue": (0.4, 1),
    "pull": (0.4, 1),
    "word": (1.2, 10),
    "name": (0.3, 10),
    "form": (0.3, 1),
    "kind": (0.3, 1),
}

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Reading:
    """A thread's features, and where in `text` each was first said, if it can be quoted."""

    text: str
    columns: NDArray[np.int64]
    values: NDArray[np.float64]
    spans: list[Span | None]

    def quote(self, gains: NDArray[np.float64]) -> tuple[str, ...]:
        """The passages whose features have the highest `gains`, without what is weak beside the first."""
        by_span: dict[Span, float] = {}
        for span, gain in zip(self.spans, gains.tolist(), strict=True):
            if span:
                by_span[span] = by_span.get(span, 0) + gain
        floor = max(0, *by_span.values(), 0) / 4
        passages: list[Span] = []
        for span in sorted((span for span in by_span if by_span[span] > floor), key=lambda s: -by_span[s]):
            start, end = self._around(span)
            if all(end <= first or last <= start for first, last in passages):
                passages.append((start, end))
            if len(passages) == MAX_REASONS:
                break
        phrases = (self.text[start:end].strip(".,:;!?*#- ") for start, end in passages)
        return tuple(dict.fromkeys(shorten(phrase, _MAX_PHRASE) for phrase in phrases if phrase))

    def _around(self, span: Span) -> Span:
        """`span` with a few words of its line on either side."""
        start, end = span
        reach = max(_MAX_PHRASE - (end - start), 0) // 2
        before = self.text[max(start - reach, 0) : start].rpartition("\n")[2]
        after = self.text[end : end + reach].partition("\n")[0]
        before_words, after_words = before.split(" "), after.split(" ")
        # A word that the reach has cut is left out.
        first = max(len(before_words) - _CONTEXT_WORDS - 1, len(before) == reach and len(before_words) > 1)
        last = min(_CONTEXT_WORDS + 1, len(after_words) - (len(after) == reach and len(after_words) > 1))
        return start - len(" ".join(before_words[first:])), end + len(" ".join(after_words[:last]))


def read(title: str, body: str, is_pull: bool) -> Reading:
    """The features of a title and description."""
    title, source = one_line(title[:_MAX_TITLE]), clean(body[: 2 * _MAX_SOURCE])[:_MAX_SOURCE]
    text = title + "\n" + prose.HIDDEN.sub("\n", source)[:_MAX_BODY]
    kind = "pull" if is_pull else "issue"
    in_title, prefix = list(_words(title)), _PREFIX.match(title)
    lines = (line.strip() for line in source.split("\n"))
    form = [line[:_FORM_LETTERS].lower() for line in lines if line.startswith(("#", "**", "<!--"))]
    groups: dict[str, list[tuple[str, Span | None]]] = {
        "title": [*in_title],
        "pair": [(f"{a} {b}", span) for (a, _), (b, span) in pairwise([("^", (0, 0)), *in_title])],
        "prefix": [*_words(prefix[0] if prefix else "")] or [("", None)],
        "letters": [*_letters(title)],
        kind: [*in_title],
        "word": [*_words(text)],
        "name": [
            (found[0].lower(), found.span()) for found in _TOKEN.finditer(text) if _JOINT.search(found[0])
        ],
        "form": [(line, None) for line in form[:_MAX_FORM_LINES] or [""]],
        "kind": [(kind, None)],
    }
    names: list[str] = []
    values: list[float] = []
    spans: list[Span | None] = []
    for group, terms in groups.items():
        firsts, (length, least) = dict(reversed(terms)), _GROUPS[group]
        names += [f"{group} {term}" for term in firsts]
        values += [length / max(len(firsts), least) ** 0.5] * len(firsts)
        spans += firsts.values()
    return Reading(text, columns(names), np.array(values), spans)


def naming(label: str) -> NDArray[np.int64]:
    """The columns that show that a text says a word of the label's name."""
    words = [word for word, _ in _words(label) if len(word) > 1]
    return columns(f"{group} {word}" for group in ("title", "word") for word in words)


def _words(text: str) -> Iterator[tuple[str, Span]]:
    return ((stem(found[0].lower()), found.span()) for found in _WORD.finditer(text))


def _letters(title: str) -> Iterator[tuple[str, Span]]:
    """Runs of a few letters, which join a word to its compounds and misspellings."""
    for found in _UNSPACED.finditer(title):
        word = f" {found[0].lower()} "
        for size in (3, 4, 5):
            yield from ((word[at : at + size], found.span()) for at in range(len(word) - size + 1))
