"""What a clone's commits tell: who changed a test's file, and what a release branch lacks."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from app.lifecycle.people import is_bot
from app.text import shorten
from app.times import Time

SHORT = 10
"""So much of a hash is kept of the commits that a release branch lacks."""

_NO_REPLY = re.compile(r"(?:\d+\+)?([\w-]+(?:\[bot\])?)@users\.noreply\.[\w.-]+")
_HASH = re.compile(r"\b[0-9a-f]{7,64}\b")
_NUMBER = re.compile(r"(?:#|/pull/)(\d{1,9})\b")
_DECORATION = re.compile(r"\[[^\]]*\]|\([^)]*\)|^\s*(?:backport|cherry[- ]pick)\b:?", re.I)
_REVERT = re.compile(r"^This reverts commit ([0-9a-f]{7,64})", re.M)


class Commit(NamedTuple):
    """One of the default branch's recent commits."""

    id: str
    parent: str | None
    """The first."""
    at: Time
    author: str | None
    """`@login`, or a name. None for a bot, a merge, or a sweep through many files."""
    pull: int | None
    """The pull request that its subject says it merges."""
    files: Sequence[str]
    """The test files that it changed."""


@dataclass(frozen=True, slots=True)
class Release:
    """How a release branch stands to the mainline."""

    scanned_at: Time
    lacks: Sequence[str]
    """The mainline's commits that are not on it, and have no copy there."""
    names: Sequence[int]
    """The pull requests and issues that its own commits name, as a backport does."""


def author_of(name: str, address: str) -> str | None:
    """A person, by their login if the address gives it. The address itself is never kept."""
    login = found[1] if (found := _NO_REPLY.fullmatch(address)) else None
    if any(map(is_bot, (login, name, name.replace(" ", "-"), address.partition("@")[0]))):
        return None
    return f"@{login}" if login else shorten(name.lstrip("@"), 100) or None


def gist(subject: str) -> str:
    """What a change's subject has in common with its backport's."""
    return " ".join(re.findall(r"\w+", _DECORATION.sub(" ", subject[:300]).lower()))


def uncopied(mainline: Mapping[str, str], own: Mapping[str, str]) -> tuple[list[str], list[int]]:
    """Those of the mainline's commits that a branch's `own` do not copy, and the numbers that these name.

    Both give each commit's message. A copy that was reverted is none.
    """
    reverts = {commit: found[1][:7] for commit, message in own.items() if (found := _REVERT.search(message))}
    undone = {target for commit, target in reverts.items() if commit[:7] not in reverts.values()}
    copies = [
        message for commit, message in own.items() if commit not in reverts and commit[:7] not in undone
    ]
    hashes = {each[:7] for message in copies for each in _HASH.findall(message)}
    gists = _gists(copies)
    lacking = [
        commit[:SHORT]
        for commit, message in mainline.items()
        if commit[:7] not in hashes and gists.isdisjoint(_gists([message]))
    ]
    return lacking, sorted({int(each) for message in copies for each in _NUMBER.findall(message)})


def _gists(messages: Iterable[str]) -> set[str]:
    """Many commits are called "Fix test"."""
    return {each for message in messages if (each := gist(message.partition("\n")[0])).count(" ") >= 2}
