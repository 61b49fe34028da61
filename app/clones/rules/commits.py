"""A commit as far as it tells who changed a test's file."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from app.lifecycle.people import is_bot
from app.text import shorten
from app.times import Time

_NO_REPLY = re.compile(r"(?:\d+\+)?([\w-]+(?:\[bot\])?)@users\.noreply\.[\w.-]+")
# Machines that commit without an account.
_MACHINE = re.compile(
    r"(?i)(?:jenkins|github|gitlab|travis|circleci|buildkite|teamcity|weblate|transifex|crowdin|renovate)"
    r"(?:[-_]?(?:actions?|ci|server|build|user))?|ci|actions?|automation|build|release|root|runner"
)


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
    """The test files that it changed, under their present paths."""


def author_of(name: str, address: str) -> str | None:
    """A person, by their login if the address gives it. No address is kept, even one given as a name."""
    login = found[1] if (found := _NO_REPLY.fullmatch(address)) else None
    name = name.lstrip("@").partition("@")[0]
    forms = login or "", name.replace(" ", "-"), address.partition("@")[0]
    if any(is_bot(each) or _MACHINE.fullmatch(each) for each in forms[:2]) or is_bot(forms[2]):
        return None
    return f"@{login}" if login else shorten(name, 100) or None
