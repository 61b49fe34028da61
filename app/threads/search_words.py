"""Cut texts and queries into words. Both databases get the same words, so both find the same threads.

A query is read without regard to case, so `readTimeout` is one word there. It is the index that knows the
parts of a name, and each way of joining them.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

MAX_TERMS = 12
_MAX_WORD = 64
_MAX_NAME = 200
_MAX_JOINED = 5
_MAX_PHRASE = 24
_MAX_ADDED = 60_000
"""Characters that a text's names may add to it. PostgreSQL refuses a tsvector over 1 MB."""
_MIN_PREFIX = 3
_MAX_CUT_PHRASE = 3
_MAX_CUT_TWICE = 24
"""The letters of a word that is tried in three pieces. The ways to cut it grow with their square."""
_FILLER = re.compile("an|and|as|at|be|by|for|if|in|is|it|no|not|of|on|or|re|so|the|to|we")
"""No pieces of a lone word, or `init` would find "in it" and `notable` "not able"."""

_APART = "ß"
"""A letter to both databases that no query has, since `fold` makes it `ss`."""
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_SPACED = rf"[^\W_{_UNSPACED}]+"
_WORD = re.compile(rf"{_SPACED}|[{_UNSPACED}]")
_NAME = re.compile(rf"[^\W{_UNSPACED}]+")
# The same two for ASCII, at a fifth of the cost.
_ASCII_GAPS = [chr(code) if chr(code).isalnum() else " " for code in range(128)]
_ASCII_NAME_GAPS = ["_" if code == ord("_") else kept for code, kept in enumerate(_ASCII_GAPS)]
_PART = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+(?![a-z])[0-9]*")
_PLUSES = re.compile(r"\+\+(?<=[a-z]\+\+)")
_SHARP = re.compile(r"#(?<=\b[a-z]#)(?![a-z])")
_SIGNS = {
    "dash": re.compile(rf"-(?<![\w-]-)-?({_SPACED})"),
    # `example.net` and `java.net` are not about .NET.
    "dot": re.compile(rf"\.(?!\d|(?<=\w\.)(?<!asp\.|ado\.)(?<!vb\.)net\b)({_SPACED})"),
}
_TERM = re.compile(r'(-?)(?:"([^"]*)"?|(\S+))')

Phrase: TypeAlias = tuple[str, ...]
"""Words that must follow one another."""


def fold(text: str) -> str:
    """The form of `text` that is the same in any case."""
    if text.isascii():
        return text.lower()
    # Turkish has an i without a dot, and a capital with one.
    folded = unicodedata.normalize("NFKD", text).upper().casefold().replace("i\u0307", "i")
    return unicodedata.normalize("NFKC", folded)


def _words(folded: str) -> list[str]:
    spelled = _SHARP.sub("sharp ", _PLUSES.sub("plusplus ", folded))
    words = spelled.translate(_ASCII_GAPS).split() if spelled.isascii() else _WORD.findall(spelled)
    return [word[:_MAX_WORD] for word in words]


def _mark(sign: str, word: str) -> str:
    """The word that says that a text has `word` after a dash or a dot. Its ending keeps it from a stemmer."""
    return f"{_APART}{sign}{word[:_MAX_WORD]}{_APART}"


def indexed(text: str) -> str:
    """The words of `text` in order, and after them all else that it is found by."""
    folded = fold(text)
    words = _words(folded)
    marks = {_mark(sign, word) for sign, signed in _SIGNS.items() for word in signed.findall(folded)}
    # `count++` has the word `count`, though `C++` is not `C`.
    raised = {word[:-8] for word in words if word.endswith("plusplus") and word[9:]} if "++" in text else ()
    names = dict.fromkeys(text.translate(_ASCII_NAME_GAPS).split() if text.isascii() else _NAME.findall(text))
    spellings = [_spellings(n) for n in names if ("_" in n or not n.islower()) and len(n) <= _MAX_NAME]
    added = " ".join([*sorted(marks), *sorted(raised), *filter(None, spellings)])
    return " ".join([*words, _APART, added[:_MAX_ADDED]])


@lru_cache(maxsize=16_384)
def _spellings(name: str) -> str:
    """A camel-case name in its parts, and the runs of any name's parts as one word."""
    parts = [
        word for part in _PART.findall(unicodedata.normalize("NFKC", name)) for word in _words(fold(part))
    ]
    written = _words(fold(name))
    sizes = (size for size in range(2, len(parts) + 1) if size <= _MAX_JOINED or size == len(parts))
    runs = (parts[start : start + size] for size in sizes for start in range(len(parts) - size + 1))
    joined = sorted({"".join(run)[:_MAX_WORD] for run in runs}.difference(written))
    return " ".join(joined if parts == written else [*joined, _APART, *parts, _APART])


@dataclass(frozen=True, slots=True)
class Term:
    """One thing that a thread must have, or must not."""

    phrases: tuple[Phrase, ...]
    """Any one of them will do."""
    mark: str = ""
    """A word that the thread must have too."""
    prefix: bool = False
    """The last word of a phrase may go on."""
    excluded: bool = False
    option: "Term | None" = None
    """The other reading of an exclusion such as `-reindex`."""
    span: tuple[int, int] = (0, 0)
    """Where it stands in the query."""


def parse(query: str) -> list[Term]:
    """Read words, "phrases", `-exclusions` and `prefixes*`. Nothing else is syntax, so no query is wrong."""
    return [term for found in _TERM.finditer(query) if (term := _read(found))][:MAX_TERMS]


def _read(found: re.Match[str]) -> Term | None:
    minus, quoted, bare = found.groups("")
    term = term_for(quoted or bare, may_go_on=bare.endswith("*"))
    if not (term and minus):
        return term
    option = term_for(found[0], may_go_on=term.prefix)
    if bare.startswith("-") or "=" in bare:
        return option
    is_in_doubt = bare[:1].isalnum() and option and option.mark
    return replace(term, excluded=True, option=option if is_in_doubt else None, span=found.span())


def term_for(text: str, *, may_go_on: bool = False) -> Term | None:
    """The term that finds `text` as it stands, if that has any word."""
    folded = fold(text)
    if not (words := tuple(_words(folded)[:_MAX_PHRASE])):
        return None
    prefix = may_go_on and len(words[-1]) >= _MIN_PREFIX
    phrases = [words, tuple(_words(folded.replace("_", ""))[:_MAX_PHRASE])]
    if not prefix:
        phrases += _in_pieces(words)
    mark = "" if prefix and len(words) == 1 else _leading_mark(folded)
    return Term(tuple(dict.fromkeys(phrases)), mark, prefix)


def _in_pieces(words: Phrase) -> Iterator[Phrase]:
    """A text may have `maxfee` as two words, and `initialblockdownload` as three."""
    if len(words) == 1:
        ways = _halves(word := words[0], 2)
        if len(word) <= _MAX_CUT_TWICE:
            ways += [(first, *others) for first, rest in _halves(word, 3) for others in _halves(rest, 3)]
        yield from (way for way in ways if not any(map(_FILLER.fullmatch, way)))
    elif len(words) <= _MAX_CUT_PHRASE:
        for place, word in enumerate(words):
            yield from ((*words[:place], *way, *words[place + 1 :]) for way in _halves(word, 2))


def _halves(word: str, shortest: int) -> list[Phrase]:
    return [(word[:cut], word[cut:]) for cut in range(shortest, len(word) - shortest + 1) if word.isalpha()]


def _leading_mark(folded: str) -> str:
    for sign, signed in _SIGNS.items():
        if (found := signed.search(folded)) and not _WORD.search(folded, 0, found.start()):
            return _mark(sign, found[1])
    return ""
