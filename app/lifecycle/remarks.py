"""The statements that people made in a thread, each with its place on the timeline."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from app.events import Ref
from app.lifecycle import statements
from app.lifecycle.history import Comment, History
from app.lifecycle.people import is_bot
from app.lifecycle.statements import Statement
from app.times import Time

Localise: TypeAlias = Callable[[Ref], Ref]
"""Drops the repository from a reference that points at the thread's own, under whichever name."""

_LAST_WORDS = {"issue": 8, "pull": 3}
_LAST_NAMING = 50
_COMMAND = re.compile(r"^[ \t]*/triage[ \t]+duplicate[ \t]+\S.*", re.I | re.M)
"""It counts as a decision or not at all: else one that was refused, or undone, would stand as a claim."""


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
    talk = [(index, entry.comment) for index, entry in enumerate(history.timeline) if entry.comment]
    worth_reading = _worth_reading(history, talk, host)
    for index, comment in talk:
        read = statements.read if index in worth_reading else statements.mentions
        if index in worth_reading or not is_bot(comment.author):
            said_there = local(read(_COMMAND.sub("", comment.body), history.number, host))
            found += [Remark(said, index, comment.author, comment.at, comment.id) for said in said_there]
    return found


def _worth_reading(history: History, talk: list[tuple[int, Comment]], host: str) -> set[int]:
    """The comments around the end, and on an issue the latest that name something or speak of duplicates."""
    if history.state == "merged":
        return set()
    close, found = place_of_close(history), set[int]()
    talk = [(index, comment) for index, comment in talk if comment.kind != "review-comment"]
    people = [(index, comment) for index, comment in talk if not is_bot(comment.author)]
    bots = [(index, comment) for index, comment in talk if is_bot(comment.author)]
    is_timed = history.ending is not None and is_bot(history.ending.actor)
    for voices, count in ((people, _LAST_WORDS[history.kind]), (bots if is_timed else [], 2)):
        before = [index for index, _ in voices if index < close]
        found |= {*before[-count:], *(index for index, _ in voices[len(before) :][:count])}
    if history.kind == "issue":
        naming = [
            i
            for i, c in people
            if "dup" in c.body.lower() or statements.mentions(c.body, history.number, host)
        ]
        found.update(naming[-_LAST_NAMING:])
    return found


def place_of_close(history: History) -> int:
    """The index on the timeline of the close that stands, or its length if the thread is not closed."""
    closes = [i for i, entry in enumerate(history.timeline) if entry.kind in ("closed", "merged")]
    return closes[-1] if closes and history.ending else len(history.timeline)
