"""Marks: the tests and errors of an issue, hashed, so that sharing one can be told without the text."""

import re
from collections.abc import Sequence
from hashlib import blake2b
from itertools import islice
from zlib import crc32

from app.evidence import reading, signatures
from app.evidence.catalogue import Catalogue
from app.evidence.names import TestName

MAX_TESTS = 20
MAX_SIGNATURES = 8

_MAX_ERROR_ROWS = 30
_ERROR_ROW = re.compile(
    r"(?i:error|fatal)\b(?: ?\[?[A-Z]{1,4}\d{3,5}\]?)?:|Exception:|"
    r"panic(?:ked at|:)|failed at|[aA]ssertion\b.{0,200}(?:failed|not met)"
)
_OWNER = (1 << 32) - 1


def find(title: str, body: str, known: Catalogue) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The tests that an issue is about, and the signatures of the errors that it shows."""
    evidence = reading.read(body, title, known)
    subjects = evidence.subjects[:MAX_TESTS]
    # The line that a tool leads with may say little ("unexpected panic"). All are kept, and rarity decides.
    rows = islice(filter(_ERROR_ROW.search, [title, *body.split("\n")]), _MAX_ERROR_ROWS)
    shown = [signatures.signature(row.strip(" \t>`")) for row in rows]
    telling = [text for text in (evidence.signature, *shown) if text and signatures.is_telling(text)]
    # A plain "expected 1 but was 2" says nothing alone, and much about one test: hash it with that test.
    of_tests = [f"{test.name.key}\n{test.signature}" for test in subjects if test.signature]
    errors = list(dict.fromkeys(_hash(text.rstrip(".")) for text in (*of_tests[:4], *telling)))
    return tuple(sorted({_test(test.name) for test in subjects})), tuple(errors[:MAX_SIGNATURES])


def test_key(test: int) -> int:
    """What all spellings of a test have in common."""
    return test >> 32


def share_test(mine: Sequence[int], theirs: Sequence[int]) -> bool:
    """Whether two issues have a test in common. A bare name fits any class; two classes must agree."""
    return any(
        a == b or (test_key(a) == test_key(b) and not (a & _OWNER and b & _OWNER))
        for a in mine
        for b in theirs
    )


def _test(name: TestName) -> int:
    owner = crc32(name.parts[-2].encode()) if len(name.parts) > 1 else 0
    return crc32(name.key.encode()) << 32 | owner


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())
