"""What the ranker keeps of an issue: hashes and counts, and no readable text."""

import struct
from dataclasses import dataclass
from enum import IntFlag

import numpy as np
from numpy.typing import NDArray

from app.duplicates.rules import marks, words
from app.evidence import prose
from app.evidence.catalogue import UNKNOWN, Catalogue
from app.text import clean

VERSION = 3
"""Raised whenever `describe` changes. Documents stored under another version must be made again."""

MAX_TITLE = 1_000
MAX_BODY = 20_000

TERM = np.dtype([("hash", "<u4"), ("weight", "<f2"), ("fields", "u1")])
"""A term, how much the issue is about it, and the `Field`s that it stands in."""

_TITLE_SHARE = 0.6
_REPETITION = 0.3
"""A term counts by this power of its count: a stack trace repeats its package name fifty times."""
_OPENING_TERMS = 25
"""People say what is wrong first, and paste their environment last. Terms past this many fade."""
_HEADER = struct.Struct("<HIHH")


class Field(IntFlag):
    """A part of an issue."""

    TITLE = 1
    PROSE = 2
    PASTED = 4
    """Code, logs and quotations."""


@dataclass(frozen=True, slots=True)
class Document:
    """The features of one issue."""

    terms: bytes
    """Packed `TERM` records, sorted by hash."""
    tests: tuple[int, ...] = ()
    """Hashes of the tests that the issue is about."""
    signatures: tuple[int, ...] = ()
    """Hashes of the errors that it shows."""

    def to_bytes(self) -> bytes:
        """The form to store."""
        header = _HEADER.pack(VERSION, len(self.terms), len(self.tests), len(self.signatures))
        return header + self.terms + np.array(self.tests + self.signatures, dtype="<u8").tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Document":
        """Undo `to_bytes`. Raises ValueError if `data` is damaged or of another `VERSION`."""
        if len(data) < _HEADER.size:
            raise ValueError("the stored document is cut short")
        version, size, tests, signatures = _HEADER.unpack_from(data)
        if version != VERSION:
            raise ValueError(f"the stored document is of version {version}, not {VERSION}")
        end = _HEADER.size + size
        if size % TERM.itemsize or len(data) != end + 8 * (tests + signatures):
            raise ValueError("the stored document has the wrong length")
        marks = tuple(np.frombuffer(data[end:], dtype="<u8").tolist())
        return cls(bytes(data[_HEADER.size : end]), marks[:tests], marks[tests:])


def describe(title: str, body: str, known: Catalogue = UNKNOWN) -> Document:
    """The features of an issue with this title and description."""
    title, body = clean(title[:MAX_TITLE]), clean(body[: 2 * MAX_BODY])[:MAX_BODY]
    parts = prose.split(body)
    heading, own = words.terms(title), words.terms(parts.prose)
    pasted = words.terms(f"{parts.code}\n{parts.quoted}")
    hashes, places = np.unique(np.array(heading + own + pasted, np.uint32), return_inverse=True)

    terms = np.zeros(len(hashes), TERM)
    terms["hash"] = hashes
    in_title, in_body = places[: len(heading)], places[len(heading) :]
    terms["weight"] = _TITLE_SHARE * _weights(in_title, len(hashes), 2) + _weights(in_body, len(hashes), 3)
    terms["fields"][in_title] |= Field.TITLE.value
    terms["fields"][in_body[: len(own)]] |= Field.PROSE.value
    terms["fields"][in_body[len(own) :]] |= Field.PASTED.value
    return Document(terms.tobytes(), *marks.find(title, body, known))


def _weights(places: NDArray[np.intp], size: int, least_length: float) -> NDArray[np.float64]:
    """Weights of unit length, so that a long log cannot drown a title. A text of a few words gets less."""
    found, first, counts = np.unique(places, return_index=True, return_counts=True)
    weights = np.zeros(size)
    weights[found] = counts**_REPETITION / np.sqrt(1 + first / _OPENING_TERMS)
    return weights / max(float(np.linalg.norm(weights)), least_length)
