"""How alike the words of two issues are: TF-IDF cosines, with rarity judged from the issues so far."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from app.duplicates.rules.documents import TERM, Document, Field

Floats: TypeAlias = NDArray[np.float64]
Terms: TypeAlias = NDArray[np.void]

_BUCKETS = 1 << 20
_IMAGINED_ISSUES = 20
"""Added to a repository's size, so that in a young one a word is not called common for appearing twice."""
_IDF_POWER = 0.85


def unpack(documents: Sequence[Document]) -> Terms:
    """The terms of `documents`, end to end."""
    return np.frombuffer(b"".join([document.terms for document in documents]), TERM)


class Rarity:
    """In how many of a set of issues each term occurs."""

    def __init__(self) -> None:
        self._issues = 0
        self._counts = np.zeros(_BUCKETS, np.int32)

    def count(self, documents: Sequence[Document], change: int) -> None:
        """Add `documents` to the set (`change` is 1) or take them out (-1)."""
        self._issues += change * len(documents)
        for start in range(0, len(documents), 1_000):
            hashes = unpack(documents[start : start + 1_000])["hash"]
            np.add.at(self._counts, hashes % _BUCKETS, np.int32(change))

    def idf(self, terms: Terms) -> Floats:
        """The inverse document frequency of each term."""
        issues = self._issues + _IMAGINED_ISSUES
        # Terms that share a bucket add up, and may seem to be in more issues than there are.
        counts = self._counts[terms["hash"] % _BUCKETS].clip(max=self._issues)
        weights: Floats = np.log(issues / (counts + 1)) ** _IDF_POWER
        return weights


class Comparison:
    """One issue beside several others."""

    def __init__(self, document: Document, others: Sequence[Document], rarity: Rarity) -> None:
        self._mine, self._theirs = unpack([document]), unpack(others)
        self._my_idf, self._their_idf = rarity.idf(self._mine), rarity.idf(self._theirs)
        self._size = len(others)
        self._owners = np.repeat(np.arange(self._size), [len(o.terms) // TERM.itemsize for o in others])
        places = self._mine["hash"].searchsorted(self._theirs["hash"])
        padded = np.append(self._mine["hash"].astype(np.int64), -1)
        self._their_shared = np.flatnonzero(padded[places] == self._theirs["hash"])
        self._my_shared = places[self._their_shared]

    def words(self) -> Floats:
        """The cosine of the whole issues."""
        return self._cosine(self._mine["weight"] * self._my_idf, self._theirs["weight"] * self._their_idf)

    def field(self, field: Field) -> Floats:
        """The cosine of one part, whose terms count by their rarity alone. It is 0 where either is empty."""
        mine, theirs = ((terms["fields"] & field.value) > 0 for terms in (self._mine, self._theirs))
        return self._cosine(mine * self._my_idf, theirs * self._their_idf)

    def title_differences(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """How many terms of this title each other title lacks, and how many of theirs this one lacks."""
        mine, theirs = ((terms["fields"] & Field.TITLE.value) > 0 for terms in (self._mine, self._theirs))
        in_both = mine[self._my_shared] & theirs[self._their_shared]
        shared = np.bincount(self._owners[self._their_shared[in_both]], minlength=self._size)
        return mine.sum() - shared, np.bincount(self._owners[theirs], minlength=self._size) - shared

    def _cosine(self, mine: Floats, theirs: Floats) -> Floats:
        products = mine[self._my_shared] * theirs[self._their_shared]
        dots = np.bincount(self._owners[self._their_shared], products, self._size)
        norms = np.sqrt(np.bincount(self._owners, theirs * theirs, self._size) * (mine @ mine))
        cosines: Floats = (dots / np.maximum(norms, 1e-9)).clip(max=1)
        return cosines
