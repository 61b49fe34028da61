"""How common each term, pair of terms and phrase is among a repository's issues so far."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from app.duplicates.rules.documents import PHRASE, TERM, Document

Floats: TypeAlias = NDArray[np.float64]
Hashes: TypeAlias = NDArray[np.uint32]

_BUCKETS = 1 << 21
_IMAGINED_ISSUES = 20
"""Added to a repository's size, so that in a young one a word is not called common for appearing twice."""
_HALVED_BY = 15
"""A phrase counts half once this many other issues have it, or a tenth of a young repository's."""


class Texts:
    """The terms of several documents, end to end. An `owner` is a document's place among them."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.size = len(documents)
        self.terms: Hashes = np.frombuffer(b"".join([each.terms for each in documents]), TERM)
        phrases = np.frombuffer(b"".join([each.phrases for each in documents]), PHRASE)
        self.shapes: Hashes = phrases["shape"]
        self.lengths = phrases["length"].astype(np.intp)
        self.shape_owners = np.repeat(
            np.arange(self.size), [len(each.phrases) // PHRASE.itemsize for each in documents]
        )
        self.owners = np.repeat(self.shape_owners, self.lengths)
        self.fields = np.repeat(phrases["field"], self.lengths)

    def pairs(self) -> tuple[Hashes, NDArray[np.intp]]:
        """A hash of each two terms that follow one another in a phrase, and the place of the first."""
        has_next = np.ones(len(self.terms), bool)
        has_next[self.lengths.cumsum()[self.lengths > 0] - 1] = False
        places = np.flatnonzero(has_next)
        return self.terms[places] * np.uint32(0x9E3779B1) + self.terms[places + 1], places


class Rarity:
    """In how many of a set of issues each thing occurs."""

    def __init__(self) -> None:
        self.issues = 0

    @cached_property
    def _counts(self) -> NDArray[np.int32]:
        return np.zeros(_BUCKETS, np.int32)

    def count(self, documents: Sequence[Document], change: int) -> None:
        """Add `documents` to the set (`change` is 1) or take them out (-1)."""
        self.issues += change * len(documents)
        for start in range(0, len(documents), 1_000):
            texts = Texts(documents[start : start + 1_000])
            pairs, places = texts.pairs()
            owners = np.concatenate([texts.owners, texts.owners[places], texts.shape_owners])
            held = np.sort(owners * _BUCKETS + np.concatenate([texts.terms, pairs, texts.shapes]) % _BUCKETS)
            np.add.at(self._counts, held[np.diff(held, prepend=-1) > 0] % _BUCKETS, np.int32(change))

    def holders(self, hashes: Hashes) -> NDArray[np.int32]:
        """How many issues have each. Things that share a bucket add up."""
        return self._counts[hashes % _BUCKETS]

    def idf(self, hashes: Hashes) -> Floats:
        """The inverse document frequency of each term or pair."""
        weights: Floats = np.log((self.issues + _IMAGINED_ISSUES) / (self.holders(hashes) + 1))
        return weights

    def originality(self, shapes: Hashes) -> Floats:
        """For each phrase, from 1 if at most one issue has it down to 0 for the headings of a form."""
        others = (self.holders(shapes) - 1).clip(min=0)
        weights: Floats = 1 / (1 + others / min(max(self.issues, 1) / 10, _HALVED_BY))
        return weights
