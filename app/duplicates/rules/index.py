"""The in-memory index of one repository's issues. It is a cache: build it again from stored rows at will.

A query goes in two steps. Postings, vectors and marks give a shortlist; each issue on it is then compared
exactly. Everything is judged as of the query's time, so the answer does not depend on what was added later.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from app import times
from app.duplicates.rules import marks, similarity, vectors
from app.duplicates.rules.decision import Candidate
from app.duplicates.rules.documents import Document
from app.duplicates.rules.embeddings import Vector
from app.duplicates.rules.postings import Postings
from app.duplicates.rules.ranking import RELATED, SIGNALS, Signals
from app.duplicates.rules.rarity import Floats, Rarity
from app.times import Time

__all__ = ["RELATED", "Candidate", "Index"]

_SHORTLIST = 40
"""How many issues the words put on the shortlist. Vectors add as many, and each test or error a few."""
_PER_MARK = 10
_SEARCH_TERMS = 64
_CLOSED_SHARE = 0.1
"""Once this share of a repository's issues is known to be closed, the others are taken to be open."""

_ROW = np.dtype(
    [("key", "i8"), ("live", "?"), ("counted", "?"), ("created", "f8"), ("closed", "f8"), ("author", "i8")],
    align=True,
)
_NOBODY = -1

_Slots = NDArray[np.intp]
_Mask = NDArray[np.bool_]


def _day(time: Time | None) -> float:
    return times.to_datetime(time).timestamp() / times.DAY_SECONDS if time else math.nan


def _closing_day(time: Time | None) -> float:
    """A closing known only by its date is not surely past until that day is over."""
    return _day(time) + (1 if time and times.is_day(time) else 0)


def _person(login: str | None) -> int:
    return crc32(login.lower().encode(errors="replace")) if login else _NOBODY


class Index:
    """The issues of one repository, by keys of the caller's choice. Use it from one thread at a time."""

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._slots: dict[int, int] = {}
        self._documents: list[Document] = []
        self._rows = np.zeros(16, _ROW)
        self._postings = Postings()
        self._rarity = Rarity()
        self._vectors = vectors.Vectors()
        self._by_test: dict[int, list[int]] = defaultdict(list)
        self._by_signature: dict[int, list[int]] = defaultdict(list)

    def add(
        self,
        key: int,
        document: Document,
        *,
        created_at: Time | None = None,
        closed_at: Time | None = None,
        author: str | None = None,
        vector: Vector | None = None,
    ) -> None:
        """Add an issue, or replace the one with this key."""
        vectors.check(vector)
        facts = _day(created_at), _closing_day(closed_at), _person(author)
        slot = self._slots.get(key)
        if slot is None or self._documents[slot] != document:
            self.remove(key)
            slot = self._append(key, document)
        self._rows[slot] = (key, True, self._rows["counted"][slot], *facts)
        self._vectors.put(slot, vector)

    def remove(self, key: int) -> None:
        """Forget an issue, if it is there."""
        if (slot := self._slots.pop(key, None)) is not None:
            self._rows["live"][slot] = False
            if len(self._documents) > 2 * len(self._slots) + 100:
                self._compact()

    def rest(self) -> None:
        """Give back the room of the term counts, 8 MB however few the issues. The next query counts again."""
        self._rarity, self._rows["counted"] = Rarity(), False

    def compare(
        self,
        document: Document,
        *,
        at: Time | None = None,
        author: str | None = None,
        vector: Vector | None = None,
        exclude: Collection[int] = (),
        mentioned: Collection[int] = (),
        all_earlier: bool = False,
    ) -> Signals:
        """How an issue opened `at` compares with a shortlist of those created before it.

        An issue counts as earlier if either time is unknown, or if `all_earlier` says that all are.
        `exclude` holds keys to leave out, such as the issue's own; `mentioned`, those its text points at.
        """
        vectors.check(vector)
        rows, now = self._rows[: len(self._documents)], _day(at)
        past = rows["live"] & (all_earlier | ~(rows["created"] >= now))
        past[self._find(exclude)] = False
        if not past.any():
            return np.zeros(0, SIGNALS)
        self._count_only(past)

        closed = rows["closed"] <= now
        closings_known = np.count_nonzero(closed & past) > _CLOSED_SHARE * np.count_nonzero(past)
        # Days since an issue was closed, or else opened. The shortlist favours recent ones, like the score.
        idle = now - np.where(closed, rows["closed"], rows["created"])
        freshness = 1 - (0.05 * np.log1p(np.nan_to_num(idle).clip(0, 1e4))) * (closed | ~closings_known)
        meaning = self._vectors.cosines(vector, len(rows))
        tests = self._holders(self._by_test, map(marks.test_key, document.tests), past)
        errors = self._holders(self._by_signature, document.signatures, past)
        pointed_at = self._find(mentioned)
        found = [
            self._best(self._rough_words(document) * freshness * past),
            self._best(np.nan_to_num(meaning) * np.sqrt(freshness) * past),
            pointed_at[past[pointed_at]],
            *(self._newest(holders) for holders in (*tests.values(), *errors.values())),
        ]
        slots = np.unique(np.concatenate(found))

        signals = self._compare_texts(document, slots, tests, errors)
        signals["key"] = rows["key"][slots]
        signals["meaning"] = meaning[slots]
        signals["age"] = np.abs(now - rows["created"][slots])
        signals["closed_for"] = np.where(closed[slots], idle[slots], np.nan)
        signals["closings_known"] = closings_known
        if author:
            signals["same_author"] = rows["author"][slots] == _person(author)
            signals["other_author"] = ~signals["same_author"] & (rows["author"][slots] != _NOBODY)
        signals["mentioned"] = np.isin(slots, pointed_at)
        signals["refers"] = bool(mentioned)
        return signals

    def _compare_texts(
        self, document: Document, slots: _Slots, tests: dict[int, _Slots], errors: dict[int, _Slots]
    ) -> Signals:
        others = [self._documents[slot] for slot in slots.tolist()]
        comparison = similarity.Comparison(document, others, self._rarity)
        signals = np.zeros(len(slots), SIGNALS)
        signals["words"] = comparison.words()
        signals["wording"] = comparison.wording()
        signals["title"] = comparison.title()
        signals["prose"] = comparison.prose()
        signals["title_found"], signals["their_title_found"] = comparison.titles_found()
        signals["title_size"], signals["body_size"] = comparison.least_sizes()
        signals["title_added"], signals["title_dropped"] = comparison.title_differences()
        signals["own_added"], signals["own_dropped"] = comparison.own_differences()
        for place, other in enumerate(others if tests or errors else ()):
            if tests and other.tests:
                shared = [test for test in document.tests if marks.share_test([test], other.tests)]
                reports = min((len(tests[marks.test_key(test)]) for test in shared), default=0)
                signals["test_reports"][place], signals["other_tests"][place] = reports, not reports
            if errors and other.signatures:
                reports = min(
                    (len(errors[error]) for error in other.signatures if error in errors), default=0
                )
                signals["signature_reports"][place], signals["other_signatures"][place] = reports, not reports
                signals["same_first_error"][place] = document.signatures[0] == other.signatures[0]
        return signals

    def _rough_words(self, document: Document) -> Floats:
        terms, weights = similarity.Comparison(document, [], self._rarity).search_terms()
        telling = np.sort(np.argsort(-weights, kind="stable")[:_SEARCH_TERMS])
        return self._postings.dot(terms[telling], weights[telling], len(self._documents))

    def _best(self, values: Floats) -> _Slots:
        """The slots of the highest positive values. Ties go by key, not by the order of adding."""
        least = np.partition(values, -_SHORTLIST)[-_SHORTLIST] if len(values) > _SHORTLIST else 0
        slots = np.flatnonzero((values >= least) & (values > 0))
        return slots[np.lexsort((-self._rows["key"][slots], -values[slots]))[:_SHORTLIST]]

    def _newest(self, slots: _Slots) -> _Slots:
        return slots[np.lexsort((self._rows["key"][slots], self._rows["created"][slots]))[-_PER_MARK:]]

    def _find(self, keys: Iterable[int]) -> _Slots:
        return np.array([self._slots[key] for key in keys if key in self._slots], np.intp)

    @staticmethod
    def _holders(table: dict[int, list[int]], wanted: Iterable[int], past: _Mask) -> dict[int, _Slots]:
        holders = {mark: np.array(table.get(mark, ()), np.intp) for mark in wanted}
        return {mark: slots[past[slots]] for mark, slots in holders.items()}

    def _count_only(self, past: _Mask) -> None:
        """Make the term counts those of `past`. From one query to the next, few issues come or go."""
        counted = self._rows["counted"][: len(past)]
        for change, moved in ((1, past & ~counted), (-1, counted & ~past)):
            self._rarity.count([self._documents[slot] for slot in np.flatnonzero(moved)], change)
        counted[:] = past

    def _append(self, key: int, document: Document) -> int:
        slot = self._slots[key] = len(self._documents)
        if slot == len(self._rows):
            self._rows = np.concatenate([self._rows, np.zeros_like(self._rows)])
        self._documents.append(document)
        self._postings.add(slot, *similarity.posted(document))
        for test in set(map(marks.test_key, document.tests)):
            self._by_test[test].append(slot)
        for signature in document.signatures:
            self._by_signature[signature].append(slot)
        return slot

    def _compact(self) -> None:
        """Give back the room of removed and replaced issues."""
        slots, documents, rows, old_vectors = self._slots, self._documents, self._rows, self._vectors
        self._reset()
        for key, old in slots.items():
            slot = self._append(key, documents[old])
            self._rows[slot] = rows[old]
            self._vectors.put(slot, old_vectors.get(old))
        self._rows["counted"] = False
