"""The statements that people made in a thread, each with its place on the timeline."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from app.events import Ref
from app.lifecycle import statements
from app.lifecycle.history import History
from app.lifecycle.people import is_bot, same_person
from app.lifecycle.statements import Statement
from app.times import Time

Localise: TypeAlias = Callable[[Ref], Ref]
"""Drops the repository from a reference that points at the thread's own, under whichever name."""

_LAST_WORDS = 8


@dataclass(frozen=True, slots=True)
class Remark:
    """A statement, with who made it and when."""

    said: Statement
    index: int
    """Its comment's index on the timeline; -1 for the description."""
    author: str | None
    at: Time | None
    comment_id: int | None = None


def remarks(history: History, host: str, localise: Localise) -> list[Remark]:
    """What was said, in order. Claims are read only where they could bear on a conclusion or a link."""

    def local(found: Iterable[Statement]) -> Iterator[Statement]:
        for said in found:
            ref = localise(said.ref) if said.ref else None
            if ref != Ref(history.number):
                yield said if ref == said.ref else replace(said, ref=ref)

    found = []
    by_a_person = history.kind == "issue" and not is_bot(history.author)
    if named := statements.mentions(history.body, history.number, host):
        for said in local(statements.read(history.body, history.number, host) if by_a_person else named):
            if said.ref:
                # A description tells of the past: "fixed in #12" there is about an earlier fault.
                kept = said if said.claim in ("proposal", "duplicate") else replace(said, claim="mention")
                found.append(Remark(kept, -1, history.author, history.opened_at))
    last = _last_words(history)
    for index, entry in enumerate(history.timeline):
        comment = entry.comment
        if comment is None or (is_bot(comment.author) and index not in last):
            continue
        named = statements.mentions(comment.body, history.number, host)
        if index in last or (history.kind == "issue" and (named or "dup" in comment.body.lower())):
            named = statements.read(comment.body, history.number, host)
        found += [Remark(said, index, comment.author, comment.at, comment.id) for said in local(named)]
    return found


def _last_words(history: History) -> set[int]:
    """The comments around the end. Of bots', only those of the one that closed the thread."""
    if history.state == "merged":
        return set()
    closer = history.ending.actor if history.ending else None
    voices = [
        index
        for index, entry in enumerate(history.timeline)
        if entry.comment and entry.comment.kind != "review-comment"
        if not is_bot(entry.actor) or same_person(entry.actor, closer)
    ]
    close = place_of_close(history)
    before = [index for index in voices if index < close]
    return {*before[-_LAST_WORDS:], *voices[len(before) :][:_LAST_WORDS]}


def place_of_close(history: History) -> int:
    """The index on the timeline of the close that stands, or its length if the thread is not closed."""
    closes = [i for i, entry in enumerate(history.timeline) if entry.kind in ("closed", "merged")]
    return closes[-1] if closes and history.ending else len(history.timeline)
