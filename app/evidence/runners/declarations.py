"""What a runner's TOML file may say. docs/extending.md has an example.

A file has the keys of `Runner`, a `[[failure]]` for each `Rule`, a `[[sample]]` for each `Sample`, and
perhaps `[terms]`. Files are tried in the order of their names.

A pattern is RE2, and must match a whole row apart from its indentation. `$` is an ordinary character, and
`%{word}` stands for the pattern `word` of `[terms]`. The group `name` holds a runner's own id of the test.
Otherwise `place` holds its file, suite or target, and `title` its title; either may be missing. `message` is
the error, if it stands in the row. `place2` counts as `place`, for another branch of the pattern.

Leave line numbers, durations, browsers and retries out of a name. A test that passed only on a retry has
failed; a skipped one, an expected failure and a suite that only fails with its tests have not.
"""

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
    """Rows that are passed over."""
    stop: str = ""
    """A row that ends it and is no part of it, as a blank or no deeper row is."""


@dataclass(frozen=True, slots=True)
class Rule:
    """One kind of row that names a failed test."""

    row: str
    needs: tuple[Look, ...] = ()
    """Looks that must all succeed. Their groups count as the row's."""
    unless: tuple[Look, ...] = ()
    """Looks of which none may succeed."""
    takes: tuple[Look, ...] = ()
    """Looks that add their groups if they succeed."""
    name: str = ""
    """A template, such as `{suite}.{method}`. Without it, the group `name`, or else place and titles."""
    title: str = "{title}"
    """A template too."""
    split: str = ""
    """The text that separates the test's groups inside the title."""
    glue: str = " › "
    """What joins the headings of `nested` and the rows of `continued`."""
    nested: str = ""
    """Headings that enclose the row by indentation, with `group` or `place`. One with neither ends them."""
    continued: Continued | None = None
    rewrite: tuple[tuple[str, str], ...] = ()
    """Pairs of an unanchored pattern and its replacement, for the title or name."""
    output: Output = "below"
    """Where the error stands: `below` the row, from the row `here` on, in the `indented` rows below it,
    `shared` below a stack of such rows, or `none`."""
    begins: str = ""
    """The error stands above, after such a row: with a group `name` or `title`, that of the same test."""
    encloses: str = ""
    """The output runs up to such a row, indented no further than the failure's. No rule reads the rows
    inside, and a compiler's error there is the test's."""
    recap: Recap = ""
    """The row repeats a failure less exactly, and counts by itself only if it is alone. `test` joins it to
    the test with that title, and lends that a missing place or error; a place alone gives way to its tests.
    `suite` also drops it if another test of its class failed."""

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
    """One runner. Its first rule that accepts a row reads it.

    A test's error is the first of: the group `message`, one of `reasons`, and an exception, panic or
    assertion in a form that many runners share. Its output never reaches past the next failed test.
    """

    name: str
    rules: tuple[Rule, ...]
    samples: tuple[Sample, ...]
    ends: str = ""
    """The rows that end a failed test's output."""
    reasons: tuple[str, ...] = ()
    """The rows of that output that give the error, the best first: in `message`, or else below them."""
    plain: bool = False
    """Whether, failing all else, its first row will do for the error."""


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
