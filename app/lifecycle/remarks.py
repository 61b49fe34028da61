"""The statements that people made in a thread, each with its place on the timeline."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from app.events import Ref
from app.lifecycle import statements
from app.lifecycle.history import History
from app.lifecycle.people import is_bot
from app.lifecycle.statements import Statement
from app.times import Time

Localise: TypeAlias = Callable[[Ref], Ref]
"""Drops the repository from a reference that points at the thread's own, under whichever name."""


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
    """What people said, in order. Bots, and comments on lines of code, cannot say how a thread ended."""

    def read(text: str) -> Iterator[Statement]:
        for said in statements.read(text, history.number, host):
            ref = localise(said.ref) if said.ref else None
            if ref != Ref(history.number):
                yield said if ref == said.ref else replace(said, ref=ref)

    found = []
    for said in read(history.body):
        if said.ref:
            # A description tells of the past: "fixed in #12" there is about an earlier fault.
            stands = said.claim == "proposal" or (said.claim == "duplicate" and not is_bot(history.author))
            kept = said if stands else replace(said, claim="mention")
            found.append(Remark(kept, -1, history.author, history.opened_at))
    for index, entry in enumerate(history.timeline):
        comment = entry.comment
        if comment is None or is_bot(comment.author):
            continue
        for said in read(comment.body):
            if comment.kind == "review-comment":
                said = replace(said, claim="mention")
            found.append(Remark(said, index, comment.author, comment.at, comment.id))
    return found
