"""Match paths and tests' names against gitignore-style globs, in time linear in the text."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import re2

MAX_WILDCARDS = 10

_STEP = re.compile(r"::| [›>] |#|(?= --?\w)|(?=[\[(])")
_DOTTED = re.compile(r"::| [›>] |[.#$]|(?= --?\w)|(?=[\[(])")
_MAX_LENGTH = 1000
_MAX_STEPS = 20


def checked(glob: str) -> str:
    """`glob`, if it can be used. Raises ValueError."""
    if len(re.findall(r"\*+|[?\[]", glob)) > MAX_WILDCARDS:
        raise ValueError(f"{glob!r} has more than {MAX_WILDCARDS} wildcards")
    try:
        _compile(translate(glob))
    except (ValueError, re2.error):
        raise ValueError(f"{glob!r} is not a glob such as tests/**/check_*.py") from None
    return glob


def matches(globs: tuple[str, ...], text: str) -> bool:
    """Whether the last glob that fits `text`, or a file, class or title in it, is one without a `!`."""
    if not globs:
        return False
    any_of, each = _compiled(globs)
    fitting = [form for form in _forms(text[:_MAX_LENGTH]) if any_of.search(form)]
    if not (fitting and each):
        return bool(fitting)
    return next(includes for pattern, includes in each if any(map(pattern.search, fitting)))


def _forms(text: str) -> set[bytes]:
    """Such as `a.B.c`, `a.B`, `B.c` and `B`. A path is not split at its dots."""
    steps = list((_STEP if "/" in text else _DOTTED).finditer(text))[:_MAX_STEPS]
    starts, ends = [0, *(step.end() for step in steps)], [*(step.start() for step in steps), len(text)]
    parts = (text[start:end] for start, end in zip(starts, ends, strict=True))
    forms = {*parts, *(text[:end] for end in ends), *(text[start:] for start in starts)}
    return {form.encode(errors="replace") for form in forms if form}


@lru_cache(maxsize=256)
def _compiled(globs: Sequence[str]) -> tuple[Any, list[tuple[Any, bool]]]:
    """One pattern for all; and if one takes back what others match, each by itself, the last first."""
    any_of = _compile("|".join(f"(?:{translate(glob)})" for glob in globs))
    if not any(glob.startswith("!") for glob in globs):
        return any_of, []
    return any_of, [(_compile(translate(glob)), not glob.startswith("!")) for glob in reversed(globs)]


def translate(glob: str) -> str:
    """The regular expression to search a path with. Raises ValueError."""
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    pattern, _ = GitIgnoreBasicPattern.pattern_to_regex(glob)
    if pattern is None:
        raise ValueError("it is a comment")
    return str(pattern)


def options() -> Any:
    chosen = re2.Options()
    chosen.log_errors, chosen.never_capture, chosen.max_mem = False, True, 32 << 20
    return chosen


def _compile(pattern: str) -> Any:
    return re2.compile(pattern.encode(), options())
