"""Turn a report into named features, and names into the hashed columns that a model stores.

Stored models outlive releases, so a name keeps its meaning for good: a changed feature gets a new name.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, combinations, pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from app.labels.rules.concepts import find_concepts
from app.labels.rules.reading import MAX_LINE, Opening
from app.labels.rules.signs import find_signs
from app.labels.rules.vocabulary import STATEMENTS
from app.text import one_line, shorten

COLUMNS = 1 << 18
FORM = "form="
"""Begins the name of a template's line. It helps to adapt to a tracker, and is no reason to show."""

_WORD = re.compile(r"[A-Z]?[a-z]+(?:['’]t\b|2e\b)?|[A-Z]+(?![a-z])|\d+(?:\.\d+)*")
_JOINT = re.compile(r"[A-Z](?:(?<=[a-z].)|(?<=[A-Z].)[a-z])|_|\.[a-z]")
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_ENDING = re.compile(r"(?<=...)(?:ations?|ing|ed|es|(?<!s)s|e)$")
_PAIR_REACH = 12
_MAX_PHRASE = 120
_STATEMENT_OF = {part: name for name, parts in STATEMENTS.items() for part in parts.split()}


# What a feature is worth when present. Words are many, so each group of them is scaled to one length.
_GROUP_LENGTH = {"title": 0.8, "prose": 0.8, "error": 0.4, "any": 1.2}
_CONCEPT_VALUE = {"title": 0.4, "prose": 0.2, "error": 0.12, "any": 0.15}
_PAIR_VALUE = {"title": 0.2, "prose": 0.15, "error": 0.05, "any": 0.1}
_STATEMENT_VALUE = {"title": 0.8, "prose": 0.5, "error": 0.4, "any": 0.4, "lead": 0.3}
_BARE_VALUE = 0.5
_SIGN_VALUE = 0.5
_FORM_VALUE = 0.35
_FORM_LETTERS = 40
_SIGN_WORDS = 8
_LEAD_SENTENCES = 2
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


@dataclass(frozen=True, slots=True)
class Features:
    """Every feature of one text by name, and where those of the vocabulary were said."""

    values: dict[str, float]
    cues: dict[str, Cue]


def describe(title: str, opening: Opening) -> Features:
    """The features of a report, apart for title, prose and errors, and for title and prose as one."""
    features = Features({}, {})
    stems: dict[str, list[str]] = {}
    for field, sentences in _fields(title, opening).items():
        stems[field] = []
        for number, sentence in enumerate(sentences):
            words = _words(sentence)
            stems[field] += map(_stem, words)
            _add_cues(features, field, sentence, words, leads=field == "prose" and number < _LEAD_SENTENCES)
    stems["any"] = stems["title"] + stems["prose"]
    stems["title"] += [f"{one} {other}" for one, other in pairwise(stems["title"])]
    for group, terms in stems.items():
        names = dict.fromkeys(map(f"{group} ".__add__, terms))
        # Count at least 10 words, so that those of a very short text don't weigh too much.
        features.values.update(dict.fromkeys(names, _GROUP_LENGTH[group] / max(len(names), 10) ** 0.5))
    for kind, passage in (*opening.signs, *find_signs(title[:MAX_LINE])):
        cue = Cue(passage, 0, min(len(_words(passage)), _SIGN_WORDS))
        features.values[f"shows:{kind}"], features.cues[f"shows:{kind}"] = _SIGN_VALUE, cue
    for line in opening.form:
        features.values[FORM + line[:_FORM_LETTERS].lower()] = _FORM_VALUE
    if not opening.prose:
        # A title that stands alone has no sentences to back it, so what it says gets a second weight.
        for name in [name for name in features.cues if name.startswith("title!")]:
            features.values[f"bare {name}"], features.cues[f"bare {name}"] = _BARE_VALUE, features.cues[name]
    return features


def describe_remark(opening: Opening) -> Features:
    """The vocabulary's features in a comment's own sentences, as if they had opened the report."""
    features = Features({}, {})
    for number, sentence in enumerate(_sentences(opening.prose)):
        _add_cues(features, "prose", sentence, _words(sentence), leads=number < _LEAD_SENTENCES)
    return features


def find_words(names: Iterable[str], title: str, opening: Opening) -> Iterator[tuple[str, Cue]]:
    """Where each of the features `names` was first said, for those that are words."""
    wanted = {name.partition(" ")[2].split(" ")[0]: name for name in names}
    for sentence in chain.from_iterable(_fields(title, opening).values()):
        for at, stem in enumerate(map(_stem, _words(sentence))):
            if stem in wanted:
                yield wanted.pop(stem), Cue(sentence, at, at + 1)
        if not wanted:
            return


def columns(names: Iterable[str]) -> NDArray[np.int64]:
    """The column of each feature name."""
    return np.fromiter(map(crc32, map(str.encode, names)), np.int64) % COLUMNS


def _fields(title: str, opening: Opening) -> dict[str, Sequence[str]]:
    return {
        "title": [one_line(title[:MAX_LINE])],
        "prose": _sentences(opening.prose),
        "error": opening.errors,
    }


def _add_cues(features: Features, field: str, sentence: str, words: list[str], *, leads: bool) -> None:
    groups = (field,) if field == "error" else (field, "any")
    for said, cue in _cues(sentence, words, len(words) if field == "title" else _PAIR_REACH):
        worth = _PAIR_VALUE if "+" in said else _CONCEPT_VALUE
        named = [(f"{group}:{said}", worth[group]) for group in groups]
        if statement := _STATEMENT_OF.get(said):
            named += [
                (f"{group}!{statement}", _STATEMENT_VALUE[group]) for group in groups + ("lead",) * leads
            ]
        for name, value in named:
            if name not in features.values:
                features.values[name], features.cues[name] = value, cue


@lru_cache(maxsize=1 << 16)
def _plain(word: str) -> str:
    """`word` as the vocabulary spells it. Maven's integration tests end in `IT`."""
    if word[0].isdigit():
        return "0"
    return "itest" if word == "IT" else word.lower().replace("’", "'")


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)[:8]


def _sentences(lines: Iterable[str]) -> list[str]:
    return [sentence for line in lines for sentence in _SENTENCE_END.split(line)]


def _words(sentence: str) -> list[str]:
    return list(map(_plain, _WORD.findall(sentence)))


def _cues(sentence: str, words: list[str], reach: int) -> Iterator[tuple[str, Cue]]:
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

    concepts = sorted(find_concepts(words, in_name).items())
    for concept, (start, end) in concepts:
        yield concept, Cue(sentence, start, end)
    for (one, here), (other, there) in combinations(concepts, 2):
        start, end = min(here[0], there[0]), max(here[1], there[1])
        if end - start <= reach:
            yield f"{one}+{other}", Cue(sentence, start, end)
