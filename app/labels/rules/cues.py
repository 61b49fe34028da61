"""A sentence as words and stems, and the places where it says something of the vocabulary."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from app.labels.rules.concepts import find_concepts
from app.text import shorten

_WORD = re.compile(r"[A-Z]?[a-z]+(?:['’]t\b|2e\b)?|[A-Z]+(?![a-z])|\d+(?:\.\d+)*")
_JOINT = re.compile(r"[A-Z](?:(?<=[a-z].)|(?<=[A-Z].)[a-z])|_|\.[a-z]")
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_ENDING = re.compile(r"(?<=...)(?:ations?|ing|ed|es|(?<!s)s|e)$")
_MAX_PHRASE = 120
_CONTEXT_WORDS = 3


class Cue(NamedTuple):
    """The words of a sentence, by position, that gave a feature."""

    sentence: str
    start: int
    end: int

    def phrase(self) -> str:
        """The words as they were written, with a few on either side."""
        spans = [word.span() for word in _WORD.finditer(self.sentence)]
        first = self.sentence.count(" ", 0, spans[self.start][0])
        last = self.sentence.count(" ", 0, spans[self.end - 1][1])
        pieces = self.sentence.split(" ")
        for context in range(_CONTEXT_WORDS, -1, -1):
            phrase = " ".join(pieces[max(first - context, 0) : last + context + 1]).strip(".,:;!?*#- ")
            if len(phrase) <= _MAX_PHRASE:
                break
        return shorten(phrase, _MAX_PHRASE)


def sentences_of(lines: Iterable[str]) -> list[str]:
    return [sentence for line in lines for sentence in _SENTENCE_END.split(line)]


def words_of(sentence: str) -> list[str]:
    return list(map(_plain, _WORD.findall(sentence)))


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    return _ENDING.sub("", word)[:8]


def find_cues(sentence: str, words: list[str], reach: int, test: str = "") -> Iterator[tuple[str, Cue]]:
    """Each concept of the sentence, and each pair within `reach` words. `test` is a test's name in it."""
    spans: list[tuple[int, int]] = []

    def in_name(at: int) -> bool:
        if not spans:
            if not _JOINT.search(sentence):
                return False
            spans.extend(map(re.Match.span, _WORD.finditer(sentence)))
        start, end = spans[at]
        # `torch.compile` is a name, and no build.
        if start > 1 and sentence[start - 1] == "." and sentence[start - 2].isalpha():
            return sentence[start].islower()
        return any(c.isalpha() or c == "_" for c in sentence[start - 1 : start] + sentence[end : end + 1])

    found = find_concepts(words, in_name)
    if test:
        start, end = (len(words_of(sentence[: sentence.find(test) + length])) for length in (0, len(test)))
        found = ({"test-name": (start, end)} if start < end <= len(words) else {}) | found
    concepts = sorted(found.items())
    for concept, (start, end) in concepts:
        yield concept, Cue(sentence, start, end)
    for (one, here), (other, there) in combinations(concepts, 2):
        start, end = min(here[0], there[0]), max(here[1], there[1])
        if end - start <= reach:
            yield f"{one}+{other}", Cue(sentence, start, end)


@lru_cache(maxsize=1 << 16)
def _plain(word: str) -> str:
    """`word` as the vocabulary spells it. Maven's integration tests end in `IT`."""
    if word[0].isdigit():
        return "0"
    return "itest" if word == "IT" else word.lower().replace("’", "'")
