"""Lines of a text as their tool printed them, without what a terminal or a CI service has added."""

import re

_COLOUR = re.compile(r"(?:\x1b|␛|\^\[)\[[\d;]{0,30}[mK]|\[\d{1,2}(?:;\d{1,3}){0,4}m(?![\w\]])")
TIMESTAMP = re.compile(
    r"\[?(?:(\d{4}-\d\d-\d\d)[T ]|[A-Z][a-z]{2} \d\d )?\d\d:\d\d:\d\d(?:[.,]\d+)?Z?\]? ?"
    r"|#\d+ \d+\.\d+(?:\s|$)"  # Docker's step and clock.
)


def plain(text: str) -> str:
    """`text` without colour codes."""
    return _COLOUR.sub("", text) if "[" in text else text


def unstamped(line: str) -> str:
    """`line` without its timestamp. Its indentation stays."""
    stamp = TIMESTAMP.match(line.lstrip())
    return line.lstrip()[stamp.end() :] if stamp else line


def around(text: str, position: int) -> tuple[int, int]:
    """The bounds of the line at `position`."""
    end = text.find("\n", position)
    return text.rfind("\n", 0, position) + 1, len(text) if end < 0 else end


def holding(text: str, needles: tuple[str, ...]) -> list[tuple[int, int]]:
    """The bounds of each line that holds one of `needles`, in order."""
    found = set()
    for needle in needles:
        end = 0
        while (hit := text.find(needle, end)) >= 0:
            start, end = around(text, hit)
            found.add((start, end))
    return sorted(found)
