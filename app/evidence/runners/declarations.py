"""What a runner's TOML file may say. docs/extending.md has an example."""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

from app.evidence.log import checked, whole_row

FOLDER = Path(__file__).parent

Output = Literal["below", "here", "indented", "shared", "none"]
Recap = Literal["", "test", "suite"]

_PATTERN_KEYS = frozenset(
    {
        "row",
        "here",
        "above",
        "below",
        "stop",
        "last",
        "skip",
        "nested",
        "begins",
        "encloses",
        "ends",
        "reasons",
    }
)


@dataclass(frozen=True, slots=True)
class Look:
    """A look at the row itself, or at the nearest row above or below it that matches."""

    here: str = ""
    above: str = ""
    below: str = ""
    stop: str = ""
    """The look fails if such a row comes first."""
    within: int = 0
    """The most rows away. Without it, any distance will do."""
    deeper: bool = False
    """Whether the row found must be indented further."""
    same: str = ""
    """A group that must have the same text in both rows."""

    def __post_init__(self) -> None:
        if sum(map(bool, (self.here, self.above, self.below))) != 1:
            raise ValueError("a look has exactly one of `here`, `above` and `below`")


@dataclass(frozen=True, slots=True)
class Continued:
    """A title that runs over ever deeper rows."""

    last: str = ""
    """Its last row, without which there is no title. The group `title` is the part to keep."""
    skip: str = ""
    stop: str = ""


@dataclass(frozen=True, slots=True)
class Rule:
    """One kind of row that names a failed test."""

    row: str
    needs: tuple[Look, ...] = ()
    unless: tuple[Look, ...] = ()
    takes: tuple[Look, ...] = ()
    name: str = ""
    """A template of groups. Without it, the group `name`, or else the place and the titles."""
    title: str = "{title}"
    split: str = ""
    glue: str = " › "
    nested: str = ""
    continued: Continued | None = None
    rewrite: tuple[tuple[str, str], ...] = ()
    output: Output = "below"
    begins: str = ""
    encloses: str = ""
    recap: Recap = ""

    def __post_init__(self) -> None:
        for key, kind in (("output", Output), ("recap", Recap)):
            if getattr(self, key) not in get_args(kind):
                raise ValueError(f"`{key}` is one of {', '.join(filter(None, get_args(kind)))}")


@dataclass(frozen=True, slots=True)
class Sample:
    """Some output, and the signature of each test that fails in it: empty where it gives none."""

    log: str
    failed: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Runner:
    """One runner. Its first rule that accepts a row reads it."""

    name: str
    rules: tuple[Rule, ...]
    samples: tuple[Sample, ...]
    ends: str = ""
    """The rows that end a failed test's output."""
    reasons: tuple[str, ...] = ()
    """The rows of that output that give the error, the best first."""
    plain: bool = False
    """Whether its first row will do for the error."""


@cache
def shipped() -> tuple[Runner, ...]:
    """Every declared runner."""
    return tuple(map(load, sorted(FOLDER.glob("*.toml"))))


def load(path: Path, *, check_patterns: bool = False) -> Runner:
    """Read one declaration. A `ValueError` names the file and its fault.

    Patterns are otherwise compiled at their first use, and most logs need few of them.
    """
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8"))
        samples = tuple(Sample(**sample) for sample in table.pop("sample", ()))
        terms = table.pop("terms", {})

        def expand(pattern: str) -> str:
            pattern = whole_row(re.sub(r"%\{(\w+)\}", lambda term: f"(?:{terms[term[1]]})", pattern))
            return checked(pattern) if check_patterns else pattern

        table = _expanded(table, expand)
        return Runner(path.stem, tuple(map(_rule, table.pop("failure"))), samples, **table)
    except KeyError as fault:
        raise ValueError(f"{path.name}: {fault} is missing") from fault
    except (TypeError, ValueError) as fault:
        raise ValueError(f"{path.name}: {fault}") from fault


def _rule(table: dict[str, Any]) -> Rule:
    for key in ("needs", "unless", "takes"):
        table[key] = tuple(Look(**look) for look in table.get(key, ()))
    if "continued" in table:
        table["continued"] = Continued(**table["continued"])
    return Rule(**table)


def _expanded(value: Any, expand: Callable[[str], str], key: str = "") -> Any:
    """`value` with tuples for its lists, and `expand` applied to its patterns."""
    if isinstance(value, dict):
        return {inner: _expanded(each, expand, inner) for inner, each in value.items()}
    if isinstance(value, list):
        return tuple(_expanded(each, expand, key) for each in value)
    return expand(value) if key in _PATTERN_KEYS else value
