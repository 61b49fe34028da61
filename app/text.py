"""Normalise text, so that copies saved in different ways compare equal, and word it for display."""

import re

_INVISIBLE = re.compile("[\x00\ufeff]")
_HARD_SPACE = re.compile("[\u00a0\u2007\u202f]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def clean(text: str) -> str:
    """Return `text` with LF line ends and plain spaces, and nothing that a database refuses."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii():
        return text.replace("\x00", "")
    return _SURROGATE.sub("\ufffd", _HARD_SPACE.sub(" ", _INVISIBLE.sub("", text)))


def one_line(text: str) -> str:
    """Return `text` cleaned, with every run of white space as one space."""
    return " ".join(clean(text).split())


def shorten(text: str, limit: int) -> str:
    """Return `text` on one line of at most `limit` characters."""
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Such as `1 issue` or `1,200 issues`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
