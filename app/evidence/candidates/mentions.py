"""The names in a title or in prose that may be tests', each with where it stands and why it may be."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace

from app import memo
from app.evidence import names
from app.evidence.candidates import identifiers, titled, words
from app.evidence.candidates.calling import Around
from app.evidence.candidates.traces import JVM_FRAME, PYTHON_FRAME
from app.evidence.catalogue import UNKNOWN, Basis, Catalogue, Spot
from app.evidence.log import Patterns

_HINT = Patterns(
    [
        r"Test|test[\w/-]|[_.]test|IT(?:Case|\b)|Suite|Spec\b|should[A-Z]|TEST|[eE]2[eE]|nd.to.[eE]nd"
        r"|test(?:['\"”’]| \()"
        r"|[_.](?:spec|cy)\.|[a-z]_[A-Z][a-z]"
    ]
)
_URL = re.compile(r"https?://[^\s\]|)]+")
_PLATFORM = re.compile(r"\b(?:linux|windows|darwin):(?=//)")
_DECORATION = str.maketrans(dict.fromkeys("`*{}", " "))
# These scripts put no space around a name. After an underscore, they are part of it.
_UNSPACED = re.compile("(?<![_\u0e00-\u0e7f\u2e80-\ud7af])[\u0e00-\u0e7f\u2e80-\ud7af]++")
_MACRO = re.compile(r"\b(?:TYPED_)?TEST(?:_[FP])?\( ?\w+, ?\w+ ?\)")
_QUOTED = re.compile(r"""(?<!\w)['"‘“]([A-Z][^'"‘’“”\n]{8,150})['"’”]""")
_END_TO_END = re.compile(r"(?i)\b(?:end[- ]to[- ]end|e2e) test\b")
_LEAD_IN = re.compile(
    r"(?i)(?:\[[^\]]*\]|(?:the|an?|fix|flaky|unstable|instable|harden|disable|enable|failing|failed|nightly|"
    r"test|add|in|of|broken|stabilize|re-enable)\b|[\s:'\"])*+"
)


def may_name_tests(text: str) -> bool:
    """Whether `text` may have a name that goes by convention. It lets most comments go unread."""
    return _HINT.occur(text)


def in_words(text: str, known: Catalogue = UNKNOWN) -> list[Spot]:
    """The tests that prose names."""
    return [spot for spot in proposed(text, False) if known.admits(spot.name, spot.basis)]


def in_title(title: str, known: Catalogue = UNKNOWN) -> list[Spot]:
    """The tests that a title names. It may be no more than a name and a word on how it fares."""
    return [spot for spot in proposed(title, True) if known.admits(spot.name, spot.basis)]


@memo.by_text
def proposed(text: str, is_title: bool) -> tuple[Spot, ...]:
    """All that may be a test's name, in order. Stack frames are left out."""
    marked = text
    for pattern in (_URL, _PLATFORM, JVM_FRAME, PYTHON_FRAME):
        marked = pattern.sub(_blank, marked)
    bare = (marked if marked.isascii() else _UNSPACED.sub(_blank, marked)).translate(_DECORATION)
    single = list(words.spots(bare, marked, is_title=is_title))
    several = list(titled.spots(marked, is_title=is_title))
    conventional = list(_conventional(bare, marked)) if may_name_tests(text) else []
    packaged = list(identifiers.with_package(bare))
    conventional.sort(key=lambda spot: spot.start)
    # Where two overlap, the one that says more comes first.
    ranked = [
        *words.links(text),
        *(spot for spot in packaged if spot.basis is Basis.CONVENTION),
        *(spot for spot in several if len(spot.name.parts) > 1),
        *(spot for spot in single if _is_more_than_identifiers(spot)),
        *conventional,
        *(spot for spot in several if spot.basis >= Basis.CALLED),
        *(spot for spot in single if spot.basis >= Basis.LIKELY),
    ]
    sure = _apart(ranked, len(text))
    starts = [spot.start for spot in conventional]
    sure = [
        _with_inner(spot, conventional[bisect_left(starts, spot.start) : bisect_left(starts, spot.end)])
        for spot in sure
    ]
    if is_title and not sure:
        sure = list(_end_to_end(bare))
    found = _apart([*sure, *single, *several], len(text))
    found += [spot for spot in packaged if spot.basis is Basis.SHAPE] if is_title else []
    # In "CartTest.Sums fails in cart_test.cc", the file only says where.
    named = next((spot.end for spot in sure if not spot.name.is_suite), len(text)) if is_title else len(text)
    return tuple(
        spot
        for spot in found
        if not (
            spot.start > named
            and spot.name.file
            and spot.name.is_suite
            and bare[: spot.start].rstrip().endswith(" in")
        )
    )


def _with_inner(spot: Spot, conventional: list[Spot]) -> Spot:
    inner = (each.name for each in conventional if each.end <= spot.end)
    return replace(spot, within=tuple(name for name in inner if name != spot.name))


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _is_more_than_identifiers(spot: Spot) -> bool:
    """A Python or JVM file is read with the method or class that may follow it."""
    is_read_on = re.search(r"\.(?:py|java|scala|kt|groovy|cs)$", spot.name.file) and spot.basis > Basis.CALLED
    is_go = spot.name.key.startswith("Test") and not spot.name.file
    return words.is_located(spot.name) and spot.basis >= Basis.CALLED and not is_read_on and not is_go


def _conventional(bare: str, marked: str) -> Iterator[Spot]:
    yield from (Spot(names.parse(match[0]), *match.span()) for match in _MACRO.finditer(bare))
    for match in _QUOTED.finditer(bare):
        if _END_TO_END.search(match[1]) or re.search(r" test(?: \(.*\))?$", match[1]):
            yield Spot(names.parse(match[1]), *match.span())
    for spot in identifiers.spots(bare):
        if len(spot.name.parts) > 1 and not spot.name.is_suite:
            yield spot
            continue
        around = Around.of(marked, spot.start, spot.end)
        if around.defines_it_as_other:
            yield replace(spot, basis=Basis.DENIED)
        elif not around.calls_it_other or around.is_introduced:
            yield replace(spot, basis=Basis.SHAPE) if _is_doubtful(spot, around) else spot


def _is_doubtful(spot: Spot, around: Around) -> bool:
    """`ABTest` is more often a feature, and a file that does not compile is no failing test."""
    if spot.name.file:
        return around.is_about_building
    return bool(re.fullmatch(r"[A-Z]{2,3}Tests?", spot.name.label)) and not around.calls_it_test


def _apart(spots: Iterable[Spot], length: int) -> list[Spot]:
    """Those that overlap no earlier one, in the order of the text."""
    taken, kept = bytearray(length), []
    for spot in spots:
        if not any(taken[spot.start : spot.end]):
            taken[spot.start : spot.end] = b"\1" * (spot.end - spot.start)
            kept.append(spot)
    return sorted(kept, key=lambda spot: spot.start)


def _end_to_end(title: str) -> Iterator[Spot]:
    """A title may open with the unquoted name of an end-to-end test."""
    if match := _END_TO_END.search(title):
        start = lead.end() if (lead := _LEAD_IN.match(title)) else 0
        subject = title[start : match.start()]
        if subject[:1].isupper() and not re.search(
            r"(?i)\b(?:fail(?:s|ed|ing)?|causes?|breaks?|in|for|the|all|during|when)\b", subject
        ):
            yield Spot(names.parse(title[start : match.end()]), start, match.end())
