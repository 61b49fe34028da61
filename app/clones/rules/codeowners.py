"""The rules of the CODEOWNERS file that GitHub would use."""

import re
from collections.abc import Container
from dataclasses import dataclass

PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
MAX_BYTES = 3 * 1024 * 1024
"""GitHub does not load a larger file."""

_LINE = re.compile(r"\s*+((?:\\.|[^\s\\#])(?:\\.|[^\s\\])*+)((?:\s[^#]*+)?)(?:#.*)?")
_OWNER = re.compile(r"@[\w-]++(?:/[\w.-]++)?|[^@\s]++@[\w-]++(?:\.[\w-]++)++")
_UNSUPPORTED = re.compile(r"^!|^\\#|(?<!\\)\[|\*\*\*")


@dataclass(frozen=True, slots=True)
class Rule:
    line: int
    pattern: str
    owners: tuple[str, ...]
    """None at all clears those of earlier rules."""


def path_among(paths: Container[str]) -> str | None:
    """The one that counts."""
    return next((path for path in PATHS if path in paths), None)


def rules(text: str) -> list[Rule]:
    """The valid lines. GitHub skips the others."""
    found = []
    for number, line in enumerate(text.split("\n"), 1):
        if (match := _LINE.fullmatch(line)) and not _UNSUPPORTED.search(match[1]):
            owners = tuple(match[2].split())
            if all(map(_OWNER.fullmatch, owners)):
                found.append(Rule(number, match[1], owners))
    return found
