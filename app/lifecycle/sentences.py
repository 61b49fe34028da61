"""Cut an author's own words into sentences in which each reference is one character."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from app.events import Ref
from app.evidence import prose, references
from app.evidence.references import Reference
from app.text import shorten

MARK = "§"
"""Stands for a reference in `Sentence.text`."""

_MAX_SENTENCE = 600
_QUOTE_LENGTH = 200
_REFERENCE_AS_CODE = re.compile(r"`([0-9a-f]{7,40}|#\d{1,9})`")
_MARKDOWN_LINK = re.compile(r"\[([^\[\]\n]{0,200})\]\((https?://[^\s()]{1,2000})\)")
_TERM = re.compile(r"[\"“]([a-z'’ -]{1,24})[\"”]", re.I)
"""A few words in quotation marks are the writer's own: closing as "won't fix"."""
_NOT_MEANT = re.compile(r"~~[^~]{1,1000}~~|\"[^\"\n]{1,300}\"|“[^”\n]{1,300}”|^ *[-*] \[ \].*", re.M)
_INLINE_CODE = re.compile(r"`[^`\n]{1,500}`")
_NOISE = re.compile(r"https?://([^\s/]*)\S*|(?<![a-z0-9])[*_]+|[*_]+(?![a-z0-9])")
_BREAK = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!cf\.)[)\]]? +|(?<!:)\n+")


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence, prepared for reading."""

    text: str
    """In lower case, with `MARK` for each reference."""
    references: tuple[Reference, ...]
    quote: str
    """As written, for showing."""

    @property
    def is_task(self) -> bool:
        """Whether it is an item of a checklist, which tells of a part and not of the thread."""
        return "[x]" in self.text[:6]

    def around_references(self) -> Iterator[tuple[str, Reference, str]]:
        """Each reference with the words before and after it."""
        position = -1
        for reference in self.references:
            position = self.text.find(MARK, position + 1)
            if position < 0:
                return
            yield (
                self.text[max(0, position - 160) : position],
                reference,
                self.text[position + 1 : position + 161],
            )


def sentences(
    text: str, host: str, own_number: int | None = None, *, only_references: bool = False
) -> Iterator[Sentence]:
    """The sentences that the author of `text` says in their own voice. `#own_number` reads as "this"."""
    if only_references and not references.may_hold(text):
        return
    words = _REFERENCE_AS_CODE.sub(r"\1", prose.split(text).prose.replace(MARK, " "))
    words = _INLINE_CODE.sub("code", _MARKDOWN_LINK.sub(_as_words_and_address, words))
    words = _NOT_MEANT.sub(" ", _TERM.sub(r"\1", words))
    for written in _BREAK.split(words):
        written = written.strip()[:_MAX_SENTENCE]
        found = references.find(written, host)
        if found or (written and not only_references):
            yield _sentence(written, found, own_number)


def _as_words_and_address(link: re.Match[str]) -> str:
    """A link's words are part of the sentence, unless they only repeat the reference."""
    return link[2] if references.may_hold(link[1]) or "://" in link[1] else f"{link[1]} {link[2]}"


def _sentence(written: str, found: list[Reference], own_number: int | None) -> Sentence:
    pieces, kept, position = [], [], 0
    for reference in found:
        is_own = own_number is not None and reference.ref == Ref(own_number)
        pieces += [written[position : reference.start], "this" if is_own else f" {MARK}"]
        kept += [] if is_own else [reference]
        position = reference.end
    marked = "".join([*pieces, written[position:]]).lower().replace("’", "'")
    plain = _NOISE.sub(lambda match: "" if match[1] is None else f"url {match[1]}", marked)
    return Sentence(" ".join(plain.split()), tuple(kept), shorten(written, _QUOTE_LENGTH))
