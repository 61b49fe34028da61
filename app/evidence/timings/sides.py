"""Figures for one thing under several labels, such as a row's cells: which is the before, and their pairs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from app.evidence.timings import captions
from app.evidence.timings.captions import Age
from app.evidence.timings.durations import Duration, in_unit
from app.evidence.timings.timing import Timing
from app.text import shorten

_SAYS_IT_FIRST = re.compile(r"(?:before|after|previous|current)(?= [\[<]|:)", re.I)
_WORD = re.compile(r"[0-9a-f]{7,40}\b|w/o|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_NO_PRODUCT = re.compile(r"[0-9a-f]{7,40}|v|rc|alpha|beta|dev|preview|version|release|branch|x")
_VERSION = re.compile(
    r"(?<![\d.])\d{1,4}(?:\.\d{1,4}){1,2}(?!\d| ?(?:[a-zµ]?s\b|%|[KMG]i?B))|(?<=\bv)\d{1,4}\b"
)
_ATTACHED = re.compile(r"[A-Za-z][-_:@/]?$")
_SAVED_RUN = re.compile(r"(?:.*/)?(\d{4})(?:_.*)?|NOW")
# Each of these has other meanings, so it counts only where every other label has a place too.
_HINTS = dict.fromkeys(
    ("base", "ref", "reference", "control", "prev", "upstream"), Age.BEFORE
) | dict.fromkeys(
    (
        *("diff", "test", "compare", "candidate", "contender", "target", "variable", "branch", "head"),
        *("change", "changes", "changed", "patch", "fix", "fixed", "modified", "optimized", "optimised"),
    ),
    Age.AFTER,
)


@dataclass(frozen=True, slots=True)
class Side:
    """One of the figures."""

    label: str
    took: Duration
    is_reference: bool = False
    """The tool measured the others against this one, which need not make it the older."""


def compare(name: str | None, sides: Sequence[Side], oldest: int | None, tool: str) -> list[Timing]:
    """Each side against the `oldest`; failing that, against the reference or the fastest, in no order."""
    fastest = min(
        sides, key=lambda side: (not side.is_reference, 0 if side.is_reference else side.took.seconds)
    )
    base = fastest if oldest is None else sides[oldest]
    timings = []
    for other in sides:
        if other is base or (tool not in ("asv", "benchstat") and _is_noise(base.took, other.took)):
            continue
        before, after = (
            (other, base) if oldest is None and other.took.seconds < base.took.seconds else (base, other)
        )
        if name is None:
            title = f"{shorten(before.label, 120)} vs {shorten(after.label, 120)}"
        else:
            title = name if len(sides) == 2 else f"{name} ({shorten(other.label, 60)})"
        unit = after.took.unit
        figures = in_unit(before.took.seconds, unit), in_unit(after.took.seconds, unit)
        labels = shorten(before.label, 120) or None, shorten(after.label, 120) or None
        timings.append(Timing(title, *figures, unit, tool, oldest is not None, *labels))
    return timings


def _is_noise(one: Duration, other: Duration) -> bool:
    """Each lies within the other's ±. asv and benchstat have tests of their own for that."""
    return abs(one.seconds - other.seconds) < min(one.spread, other.spread)


@lru_cache(maxsize=256)
def oldest(labels: tuple[str, ...], *, strict: bool = False) -> int | None:
    """Which of `labels` names the oldest code, if they say so.

    Be `strict` with commands and names, in which "new" may be a verb and 1.5 an argument.
    """
    if len(labels) < 2:
        return None
    words = [_words(label) for label in labels]
    shared = set(words[0]).intersection(*words)
    own = [[word for word in each if word not in shared] for each in words]
    versions = _versions(labels, strict=strict) if _is_one_product(own) else [None] * len(labels)
    orders: list[Sequence[tuple[int, ...] | None]] = [
        _ages(each, versions, strict=strict) for each in ([own] if strict else [words, own])
    ]
    for order in (*orders, versions, [_saved_run(label) for label in labels]):
        places = [place for place in order if place is not None]
        if len(places) == len(labels) and places.count(min(places)) == 1:
            return places.index(min(places))
    return None


def has_place(label: str) -> bool:
    """Whether `label` has a word or a version that could place it in history."""
    words = _words(label)
    is_said = captions.age_in(" ".join(words)) is not None
    return is_said or not _HINTS.keys().isdisjoint(words) or _VERSION.search(label) is not None


def subject(label: str) -> str:
    """What is left of `label` without its place in history: "gcc" of "master gcc"."""
    return " ".join(word for word in _ageless(_words(label)) if word not in _HINTS)


def _words(label: str) -> list[str]:
    first = _SAYS_IT_FIRST.match(label)  # What follows is a branch's name, which may hold any word.
    return [word.lower() for word in _WORD.findall(first[0] if first else label[:300])]


def _ageless(words: list[str]) -> list[str]:
    return [
        word for word in captions.without_ages(" ".join(words)).split() if not _NO_PRODUCT.fullmatch(word)
    ]


def _is_one_product(words: list[list[str]]) -> bool:
    """Whether versions can be compared: ".NET Core 3.1" with ".NET 5.0", but not "Mono 6.1" with either."""
    products = sorted((set(_ageless(each)) for each in words), key=len)
    return all(shorter <= longer for shorter, longer in pairwise(products))


def _ages(
    words: list[list[str]], versions: Sequence[tuple[int, ...] | None], *, strict: bool
) -> list[tuple[int, ...] | None]:
    said = [None if strict and _ageless(each) else captions.age_in(" ".join(each)) for each in words]
    # "New" alone is an end of history. "New York" is not.
    has_end = any(
        age in (Age.BEFORE, Age.AFTER) and not _ageless(each) for age, each in zip(said, words, strict=True)
    )
    places: list[tuple[int, ...] | None] = []
    for each, age, version in zip(words, said, versions, strict=True):
        hints = {_HINTS[word] for word in each if word in _HINTS and (len(each) == 1 or not strict)}
        if each == ["head"] and not has_end:
            age = Age.AFTER
        elif age is None and version:
            age = Age.RELEASE
        elif age is None and has_end and not (strict and each):
            age = Age.MAIN  # Beside a "before" or an "after", a label that says nothing is the other one.
        elif age is None and len(hints) == 1:
            age = hints.pop()
        places.append(None if age is None else (age, *(version or ())))
    return places


def _versions(labels: tuple[str, ...], *, strict: bool) -> list[tuple[int, ...] | None]:
    """The one version that each label has and not all the others have."""
    named = [
        {
            tuple(map(int, found[0].split(".")))
            for found in _VERSION.finditer(label[:300])
            if found[0].count(".") == 2
            or not (
                re.fullmatch(r"0\.\d", found[0]) or (strict and not _ATTACHED.search(label[: found.start()]))
            )
        }
        for label in labels
    ]
    shared = named[0].intersection(*named)
    return [min(each - shared) if len(each - shared) == 1 else None for each in named]


def _saved_run(label: str) -> tuple[int, ...] | None:
    """pytest-benchmark numbers the runs that it saves, and calls the present one NOW."""
    found = _SAVED_RUN.fullmatch(label)
    if found is None or (found[1] and not found[1].startswith("0")):
        return None
    return (int(found[1] or 10_000),)
