"""What a pull request's description or a commit message says about other threads."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, TypeAlias

from app.events import Ref
from app.lifecycle.sentences import sentences

Role: TypeAlias = Literal["closes", "addresses", "tries", "denies", "mentions", "reverts", "keyed"]
"""`closes` is GitHub's own syntax. `addresses` says so in other words, and `tries` as a guess.

`keyed` is for the ticket that a title gives as the change's own.
"""

_STRENGTH: tuple[Role, ...] = ("mentions", "denies", "tries", "addresses", "closes")
_KEYWORD = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? $")
_LOOSE = re.compile(
    r"\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|(?:re)?solv(?:e[sd]?|ing)|address(?:e[sd]|ing)?)\b[:,]?"
    r"(?: (?!in |by |like |see |from |to )[\w'.-]+){0,4}:? \(? ?$"
)
_CLAUSE_BREAK = re.compile(r"[,;:(]| - | -- | — |\b(?:but|so|and|because|though|although|however)\b")
_DENIAL = re.compile(r"\b(?:not(?! only| sure)|never|nor|neither|cannot|without)\b|n't\b")
_DOES_NOT = re.compile(r"^[^§]*(?:\bnot|n't) (?:\w+ly )?(?:fix|address|close|(?:re)?solve) (?:it|that)\b")
_PARTLY = re.compile(
    r"\b(?:partial\w*|partly|parts?|portion|some|one|first|half|most(?:ly)?|temporar\w+|somewhat|towards?|steps?"
    r"|starts?|comments?|feedback|concerns?|nits?|similar|unrelated|found|noticed|while)\b"
)
_GUESS = re.compile(
    r"\b(?:may|might|maybe|could|possibl[ey]|potential(?:ly)?|hopefully|attempts?|tr(?:y|ies|ying)|helps?|until|once)\b"
)
_LIST_GOES_ON = re.compile(r"§(?:,| and|, and| &)? $")


def roles(text: str, host: str) -> Iterator[tuple[Ref, Role]]:
    """Each thread that `text` names, with what the change does to it."""
    for sentence in sentences(text, host, only_references=True):
        role: Role = "mentions"
        for before, reference, after in sentence.around_references():
            if _DOES_NOT.search(after):
                role = "denies"
            elif wording := _KEYWORD.search(before) or _LOOSE.search(before):
                lead = _CLAUSE_BREAK.split(before[: wording.start()])[-1]
                words = f"{lead}{wording[0]} {' '.join(after.split()[:3])}"
                if _DENIAL.search(lead):
                    role = "denies"
                elif _PARTLY.search(words):
                    role = "mentions"
                elif _GUESS.search(lead) or after.startswith((" for ", " on ")):
                    role = "tries"
                else:
                    role = "closes" if wording.re is _KEYWORD else "addresses"
            elif not _LIST_GOES_ON.search(before):
                role = "mentions"
            elif role == "closes":
                # GitHub wants a keyword for each issue: "Fixes #1, #2" closes only the first.
                role = "addresses"
            if reference.ref.number:
                yield reference.ref, role


def strongest(found: Iterable[Role]) -> Role:
    """The role that counts when a text names a thread more than once."""
    return max(found, key=_STRENGTH.index)
