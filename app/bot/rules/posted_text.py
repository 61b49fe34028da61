"""Read the bot's comment back, for a store that did not write it.

A stranger's words stand in code spans on one line, so none can pass for a heading.
"""

import re
from collections.abc import Iterable

from app.bot.rules.markdown import test_name
from app.bot.rules.sentences import Say

_HEADINGS = {
    "related": (Say.REPORTED_BEFORE, Say.MAYBE_REPORTED, Say.COME_BACK),
    "history": (Say.HISTORY,),
    "timings": (Say.TIMINGS,),
    "ci": (Say.CI,),
    "explain": (Say.EXPLANATION,),
}


def _begins(text: str, *sentences: Say) -> bool:
    return text.startswith(tuple(each.partition("{")[0] for each in sentences))


def sections(body: str) -> dict[str, str]:
    """The text of each section."""
    found: dict[str, list[str]] = {}
    name = None
    for paragraph in body.replace("\r\n", "\n").split("\n\n"):
        name = next((each for each, said in _HEADINGS.items() if _begins(paragraph, *said)), name)
        if name and not paragraph.startswith("<sub>"):
            found.setdefault(name, []).append(paragraph)
    return {name: "\n\n".join(paragraphs) for name, paragraphs in found.items()}


def commit(ci: str) -> str | None:
    """The short hash that the section on CI is about."""
    return found[1] if (found := re.search(r"`(\w+)`", ci)) else None


def is_green(ci: str) -> bool:
    return ci.partition("\n")[0].endswith(f"{Say.TESTS_PASS}**")


def issues(section: str) -> set[int]:
    return {int(number) for number in re.findall(r"#(\d{1,9})\b", re.sub("`[^`]*`", "", section))}


def has_figures(history: str) -> bool:
    """Whether it rests on CI's results."""
    return any(_begins(line, Say.FLAKE_COUNT, Say.WAS_BROKEN) for line in history.split("\n"))


def is_about(history: str, tests: Iterable[str]) -> bool:
    """Whether it tells of these tests only."""
    headings = {line for line in history.split("\n") if _begins(line, Say.HISTORY)}
    return headings <= {Say.HISTORY(test_name(test)) for test in tests}
