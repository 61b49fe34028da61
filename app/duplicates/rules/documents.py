"""What the ranker keeps of an issue: hashes and counts, and no readable text."""

import struct
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from app.duplicates.rules import boilerplate, marks, words
from app.evidence.catalogue import UNKNOWN, Catalogue
from app.text import clean

VERSION = 5
"""Raised whenever `describe` changes. Documents stored under another version must be made again."""

MAX_TITLE = 1_000
MAX_TERMS = 1_500

TERM = np.dtype("<u4")
PHRASE = np.dtype([("shape", "<u4"), ("length", "<u2"), ("field", "u1")])
"""A phrase's `boilerplate` shape, how many of the terms are its own, and the `Field` that it stands in."""

_HEADER = struct.Struct("<HIIHH")


class Field(IntEnum):
    """A part of an issue."""

    TITLE = 0
    PROSE = 1
    PASTED = 2
    """Code, logs and quotations."""


@dataclass(frozen=True, slots=True)
class Document:
    """The features of one issue. It has no weights: those depend on the repository at the time of asking."""

    terms: bytes = b""
    """Packed `TERM` hashes, in the order of the text."""
    phrases: bytes = b""
    """Packed `PHRASE` records, which divide the terms."""
    tests: tuple[int, ...] = ()
    """Hashes of the tests that the issue is about."""
    signatures: tuple[int, ...] = ()
    """Hashes of the errors that it shows."""

    @property
    def title_length(self) -> int:
        """How many of the terms are the title's, which is the first phrase."""
        return int(np.frombuffer(self.phrases, PHRASE)["length"][0]) if self.phrases else 0

    @property
    def shapes(self) -> frozenset[int]:
        """The shapes of its phrases."""
        return frozenset(np.frombuffer(self.phrases, PHRASE)["shape"].tolist())

    def to_bytes(self) -> bytes:
        """The form to store."""
        header = _HEADER.pack(VERSION, *map(len, (self.terms, self.phrases, self.tests, self.signatures)))
        return header + self.terms + self.phrases + np.array(self.tests + self.signatures, "<u8").tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Document":
        """Undo `to_bytes`. Raises ValueError if `data` is damaged or of another `VERSION`."""
        if len(data) < _HEADER.size:
            raise ValueError("the stored document is cut short")
        version, terms, phrases, tests, signatures = _HEADER.unpack_from(data)
        if version != VERSION:
            raise ValueError(f"the stored document is of version {version}, not {VERSION}")
        middle, end = _HEADER.size + terms, _HEADER.size + terms + phrases
        is_whole = len(data) == end + 8 * (tests + signatures) and not phrases % PHRASE.itemsize
        if not is_whole or np.frombuffer(data[middle:end], PHRASE)["length"].sum() * TERM.itemsize != terms:
            raise ValueError("the stored document has the wrong length")
        marks = tuple(np.frombuffer(data[end:], "<u8").tolist())
        return cls(bytes(data[_HEADER.size : middle]), bytes(data[middle:end]), marks[:tests], marks[tests:])


def describe(title: str, body: str, known: Catalogue = UNKNOWN) -> Document:
    """The features of an issue with this title and description, in a project with the `known` tests."""
    title, body = clean(title[:MAX_TITLE]), boilerplate.opening(body)
    terms = words.terms(title)[: MAX_TERMS // 2]
    phrases = [(0, len(terms), Field.TITLE)]
    # A log may repeat one line a hundred times.
    for phrase in dict.fromkeys(boilerplate.phrases(body)):
        if len(terms) == MAX_TERMS:
            break
        if own := words.terms(phrase.text)[: MAX_TERMS - len(terms)]:
            terms += own
            phrases.append((phrase.shape, len(own), Field.PASTED if phrase.is_pasted else Field.PROSE))
    packed = np.array(terms, TERM).tobytes(), np.array(phrases, PHRASE).tobytes()
    return Document(*packed, *marks.find(title, body, known))
