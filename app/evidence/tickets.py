"""Jira keys that stand beside a test, and so say where it is tracked.

A key found here counts even if no such ticket is stored. So the pattern is narrower than that of
`lifecycle.ticket_keys`, and what only looks like a project is ruled out. Unlike a title, prose may also
give a key by its address.
"""

import re
from bisect import bisect_left
from dataclasses import dataclass

from app.evidence import prose
from app.evidence.candidates import mentions
from app.evidence.catalogue import UNKNOWN, Catalogue, Spot
from app.evidence.names import TestName
from app.evidence.reading import read
from app.text import clean

_REACH = 200
_KEY = re.compile(r"(?:(?<![\w./=-])|(?<=/browse/))([A-Z][A-Z0-9]{1,19})-([1-9]\d{0,5})(?![\w]|[.-]\d)")
# Standards, encodings, hardware, platforms and design proposals are numbered in the same way.
_NOT_A_PROJECT = re.compile(
    r"UTF|UCS|ISO|IEC|IEEE|ANSI|ECMA|RFC|CP|GB|KOI8|LATIN|WINDOWS|BASE|SHA\d*|MD|CRC|AES|DES|RSA|HMAC|PKCS|FIPS|"
    r"SSL|TLS|HTTP|CVE|CWE|GHSA|RUSTSEC|[AL]?GPL|BSD|JSR|JEP|JAVA|JRE|OPENJDK|PEP|KIP|FLIP|SPIP|CEP|AIP|PIP|SIP|"
    r"X86|ARM|AVX|SSE|CUDA|GCC|CLANG|LLVM|RHEL|CENTOS|UBUNTU|PYTHON|GPU|CPU|GMT|UTC|PR|GH|TOP|INT|FP|"
    r"GPT|COVID|CIFAR|VGG|RESNET|THREAD|WORKER|NODE|TPC|TEST|STEP"
)
_TRACKING = re.compile(r"(?i)\b(?:track\w*|known|filed|reported|see|jira|ticket|duplicate|created|opened)\b")
_OF_A_FAILURE = re.compile(r"(?i)\b(?:track|known|filed|reported|flak|fail|unrelated)")
_CAUSE = re.compile(
    r"(?i)\b(?:caused by|introduced (?:in|by|with)|since|after|added (?:in|by))\W*(?:http\S*)?$"
)


@dataclass(frozen=True, slots=True)
class Ticket:
    """A key such as `KAFKA-4`, and the test beside it."""

    key: str
    test: TestName


def keys(words: str) -> list[re.Match[str]]:
    """Each key in `words`. Its two groups are the project and the number."""
    return [key for key in _KEY.finditer(words) if not _NOT_A_PROJECT.fullmatch(key[1])]


def find(text: str, title: str = "", known: Catalogue = UNKNOWN) -> list[Ticket]:
    """Each key with the nearest test of its paragraph, or with the text's only test if said to track it."""
    found: list[Ticket] = []
    for words in (clean(title), prose.split(clean(text)).prose):
        if not (named := keys(words)):
            continue
        spots, subjects = mentions.in_words(words, known), read(text, title, known).subjects
        starts = [spot.start for spot in spots]
        for key in named:
            before = words[max(key.start() - _REACH, 0) : key.start()]
            if _CAUSE.search(before[-100:]):
                continue
            index = bisect_left(starts, key.start())
            near = [spot for spot in spots[max(index - 1, 0) : index + 1] if _gap(words, spot, key)]
            if near:
                found.append(Ticket(key[0], min(near, key=lambda spot: _gap(words, spot, key) or ()).name))
            elif len(subjects) == 1 and _TRACKING.search(before.rpartition("\n")[2]):
                found.append(Ticket(key[0], subjects[0].name))
    return list(dict.fromkeys(found))


def of_change(title: str, description: str) -> frozenset[str]:
    """A pull request's own keys: those of its title, and of lines such as "JIRA: SHOP-4"."""
    lines = [line for line in prose.split(clean(description)).prose.split("\n") if "-" in line]
    plain = [line for line in lines if keys(line) and _is_own(line)]
    return frozenset(key[0] for line in (clean(title), *plain) for key in keys(line))


def _is_own(line: str) -> bool:
    return not _OF_A_FAILURE.search(line) and not mentions.in_words(line)


def _gap(words: str, spot: Spot, key: re.Match[str]) -> tuple[int, int] | None:
    """The lines and characters between a name and a key, or None if they are not beside each other."""
    start, end = min(spot.end, key.end()), max(spot.start, key.start())
    if end - start > _REACH or "\n\n" in (between := words[start:end]):
        return None
    return between.count("\n"), len(between)
