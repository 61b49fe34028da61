"""Cut texts and queries into words. Both databases get the same words, so both find the same threads."""

import re
import unicodedata
from dataclasses import dataclass

MAX_TERMS = 12
_MAX_WORD = 64
_MAX_PHRASE = 24
_MIN_PREFIX = 3

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[A-Z]?[^\W_A-Z{_UNSPACED}]+|[A-Z]+(?![a-z])[0-9]*|[{_UNSPACED}]")
_HUMPED = re.compile(
    r"(?<![A-Za-z0-9])(?=[A-Z0-9]*+(?:[a-z][a-z0-9]*+[A-Z]|(?<=[A-Z0-9]{2})[a-z]))[A-Za-z0-9]++"
)
_TERM = re.compile(r'(-?)(?:"([^"]*)"?|(\S+))')


def words(text: str) -> list[str]:
    """`readTimeout`, `read_timeout` and `Read timeout` all give `read` and `timeout`."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    return [word.lower() for word in _WORD.findall(text) if len(word) <= _MAX_WORD]


def indexed(text: str) -> str:
    """The words of `text` in order, then each camel-case name whole, for those who type it in lower case."""
    whole = {name.lower() for name in _HUMPED.findall(text) if len(name) <= _MAX_WORD}
    return " ".join([*words(text), *sorted(whole)])


@dataclass(frozen=True, slots=True)
class Term:
    """Words that must follow one another."""

    words: tuple[str, ...]
    excluded: bool = False
    prefix: bool = False
    """The last word may go on."""


def parse(query: str) -> list[Term]:
    """Read words, "phrases", `-exclusions` and `prefixes*`. Nothing else is syntax, so no query is wrong."""
    terms = []
    for minus, quoted, bare in _TERM.findall(query):
        if found := words(quoted or bare)[:_MAX_PHRASE]:
            is_prefix = bare.endswith("*") and len(found[-1]) >= _MIN_PREFIX
            # `--release` is an option that someone is looking for, not an exclusion.
            terms.append(Term(tuple(found), bool(minus) and not bare.startswith("-"), is_prefix))
    return terms[:MAX_TERMS]
