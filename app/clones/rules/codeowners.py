"""The rules of the CODEOWNERS file that GitHub would use."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any

import re2

from app.config import globs

PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
MAX_BYTES = 3 * 1024 * 1024
"""GitHub does not load a larger file."""

_LINE = re.compile(r"\s*+((?:\\.|[^\s\\#])(?:\\.|[^\s\\])*+)((?:\s[^#]*+)?)(?:#.*)?")
_OWNER = re.compile(r"@[\w-]++(?:/[\w.-]++)?|[^@\s]++@[\w-]++(?:\.[\w-]++)++")
_UNSUPPORTED = re.compile(r"^!|^\\#|(?<!\\)\[|\*\*\*")
_RULES_AT_ONCE = 200
_MAX_PATTERN = 500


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
            if all(map(_OWNER.fullmatch, owners)) and len(match[1]) <= _MAX_PATTERN:
                found.append(Rule(number, match[1], owners))
    return found


class Matcher:
    """Finds a file's rule in time linear in its path, whatever the patterns."""

    def __init__(self, found: Sequence[Rule]) -> None:
        starts = range(0, len(found), _RULES_AT_ONCE)
        self._sets = [_compiled(found[start : start + _RULES_AT_ONCE]) for start in reversed(starts)]
        self._known: dict[str, Rule | None] = {}

    def rule_for(self, path: str) -> Rule | None:
        """The last that matches. It counts alone."""
        if path not in self._known:
            text = path.encode(errors="replace")
            hits = (own[max(found)] for patterns, own in self._sets if (found := patterns.Match(text)))
            self._known[path] = next(hits, None)
        return self._known[path]


def _compiled(found: Sequence[Rule]) -> tuple[Any, list[Rule]]:
    patterns, usable = re2.Set.SearchSet(globs.options()), []
    for rule in found:
        try:
            patterns.Add(globs.translate(rule.pattern).encode())
        except (ValueError, re2.error):
            continue
        usable.append(rule)
    patterns.Compile()
    return patterns, usable
