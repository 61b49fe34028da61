"""How alike the words of issues are: TF-IDF cosines, with rarity and boilerplate judged from the past."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from app.duplicates.rules.documents import TERM, Document, Field
from app.duplicates.rules.rarity import Floats, Hashes, Rarity, Texts

_TITLE_SHARE = 0.55
_REPETITION = 0.3
"""A term counts by this power of its count: a stack trace repeats its package name fifty times."""
_OPENING_TERMS = 100
"""People say what is wrong first. Past this many terms of their own, the rest fades."""


class _Bags:
    """An entry for each hash and document that has it. The first document is compared with the others."""

    def __init__(self, hashes: Hashes, owners: NDArray[np.intp], size: int, rarity: Rarity) -> None:
        keys = np.sort(hashes.astype(np.uint64) << np.uint64(32) | np.arange(len(hashes), dtype=np.uint64))
        self._order = keys.astype(np.uint32).astype(np.intp)
        hashes, owners = hashes[self._order], owners[self._order]
        is_new_hash = np.ones(len(keys), bool)
        is_new_hash[1:] = hashes[1:] != hashes[:-1]
        is_new = is_new_hash.copy()
        is_new[1:] |= owners[1:] != owners[:-1]
        starts = np.flatnonzero(is_new)
        self._entries = is_new.cumsum() - 1
        self._size = size
        self.hashes, self.owners = hashes[starts], owners[starts]
        heads, columns = np.flatnonzero(is_new_hash[starts]), is_new_hash[starts].cumsum() - 1
        self.idf = rarity.idf(self.hashes[heads])[columns]
        # The entries whose hash the first document has too, and its own entry for each.
        self._shared = np.flatnonzero((self.owners[heads] == 0)[columns])
        self._mine = heads[columns[self._shared]]

    def total(self, values: Floats) -> Floats:
        """From a value for each term to their sum for each entry."""
        return np.bincount(self._entries, values[self._order], len(self.hashes)).astype(float, copy=False)

    def weights(self, in_title: Floats, in_body: Floats, title_share: float) -> Floats:
        """Title and body have unit length each, so a long log cannot drown a title. A few words get less."""
        title, body = self.total(in_title).clip(max=1), self.total(in_body)
        most = np.zeros(len(body))
        np.maximum.at(most, self._entries, in_body[self._order])
        body = most * (body / most.clip(min=1e-9)) ** _REPETITION
        lengths = [self.sums(title * title).clip(min=4) ** 0.5, self.sums(body * body).clip(min=9) ** 0.5]
        weights: Floats = title * (title_share / lengths[0])[self.owners] + body / lengths[1][self.owners]
        return weights

    def sums(self, values: Floats) -> Floats:
        """From a value for each entry to their sum for each document."""
        return np.bincount(self.owners, values, self._size).astype(float, copy=False)

    def dots(self, mine: Floats, theirs: Floats) -> Floats:
        """The dot product of the first document with each other one."""
        products = mine[self._mine] * theirs[self._shared]
        return np.bincount(self.owners[self._shared], products, self._size)[1:].astype(float, copy=False)

    def cosines(self, values: Floats) -> Floats:
        """The cosine of the first document with each other one. It is 0 where either is empty."""
        squares = self.sums(values * values)
        cosines: Floats = self.dots(values, values) / np.sqrt(squares[0] * squares[1:]).clip(min=1e-9)
        return cosines.clip(max=1)


class Comparison:
    """One issue beside several others."""

    def __init__(self, document: Document, others: Sequence[Document], rarity: Rarity) -> None:
        texts = self._texts = Texts([document, *others])
        self._rarity = rarity
        self._in_title = (texts.fields == Field.TITLE).astype(float)
        self._in_body = np.repeat(rarity.originality(texts.shapes), texts.lengths) * (1 - self._in_title)
        own_terms = np.concatenate([[0], self._in_body.cumsum()])
        place = own_terms[:-1] - own_terms[texts.owners.searchsorted(np.arange(texts.size))][texts.owners]
        terms = self._terms = _Bags(texts.terms, texts.owners, texts.size, rarity)
        faded = self._in_body / np.sqrt(1 + place / _OPENING_TERMS)
        self._idf = terms.idf**0.85
        self._weights = terms.weights(self._in_title, faded, _TITLE_SHARE) * self._idf
        self._titles = terms.total(self._in_title).clip(max=1)

    def search_terms(self) -> tuple[Hashes, Floats]:
        """The issue's terms, and what each adds to its product with an issue that has it."""
        own = self._terms.owners == 0
        return self._terms.hashes[own], (self._weights * self._idf)[own]

    def words(self) -> Floats:
        """The cosine of the whole issues."""
        return self._terms.cosines(self._weights)

    def wording(self) -> Floats:
        """The cosine of their pairs of neighbouring terms, in which the rare ones decide."""
        hashes, places = self._texts.pairs()
        pairs = _Bags(hashes, self._texts.owners[places], self._texts.size, self._rarity)
        weights = pairs.weights(self._in_title[places], self._in_body[places], _TITLE_SHARE / 2)
        return pairs.cosines(weights * pairs.idf**2)

    def title(self) -> Floats:
        """The cosine of the titles."""
        return self._terms.cosines(self._titles * self._idf)

    def prose(self) -> Floats:
        """The cosine of the authors' own words in the descriptions."""
        held = self._terms.total(self._in_body * (self._texts.fields == Field.PROSE)).clip(max=1)
        return self._terms.cosines(held * self._idf)

    def title_differences(self) -> tuple[Floats, Floats]:
        """How many terms of this title each other title lacks, and how many of theirs this one lacks."""
        shared, counts = self._terms.dots(self._titles, self._titles), self._terms.sums(self._titles)
        return counts[0] - shared, counts[1:] - shared

    def own_differences(self) -> tuple[Floats, Floats]:
        """How many terms of this title and prose each other issue has nowhere; and the reverse."""
        terms = self._terms
        own = terms.total((self._texts.fields != Field.PASTED).astype(float)).clip(max=1)
        anywhere, counts = np.ones(len(own)), terms.sums(own)
        return counts[0] - terms.dots(own, anywhere), counts[1:] - terms.dots(anywhere, own)

    def titles_found(self) -> tuple[Floats, Floats]:
        """The share of this title, by rarity, that each other issue has anywhere; and the reverse."""
        titles, anywhere = self._titles * self._terms.idf**2, np.ones(len(self._titles))
        totals = self._terms.sums(titles).clip(min=1e-9)
        return self._terms.dots(titles, anywhere) / totals[0], self._terms.dots(anywhere, titles) / totals[1:]

    def least_sizes(self) -> tuple[Floats, Floats]:
        """How many terms the shorter title of each pair has, and the shorter body without boilerplate."""
        title, body = (
            np.bincount(self._texts.owners, each, self._texts.size)
            for each in (self._in_title, self._in_body)
        )
        return np.minimum(title[0], title[1:]), np.minimum(body[0], body[1:])


def posted(document: Document) -> tuple[Hashes, Floats]:
    """An issue's terms with rough weights that depend on no other issue, by which to shortlist it."""
    hashes, first = np.unique(np.frombuffer(document.terms, TERM), return_index=True)
    in_title = first < document.title_length
    weights = (1 + 2 * in_title) / np.sqrt(1 + first / _OPENING_TERMS)
    return hashes, weights / max(float(np.sqrt(weights @ weights)), 3)
