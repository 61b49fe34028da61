"""Months as an archive names them: `2021-03`. They sort as text."""

import re
from datetime import UTC, datetime, timedelta
from typing import TypeAlias

Month: TypeAlias = str

_MONTH = re.compile(r"(199[0-9]|2[0-9]{3})-(0?[1-9]|1[0-2])")
_LATE_MAIL = timedelta(days=2)
"""How long after a month's end its mail may still reach the archive, from a queue or a moderator."""


def parse(text: str) -> Month:
    """Raises ValueError. The archive would answer a month that it can't read with the last 30 days."""
    match = _MONTH.fullmatch(text.strip())
    if not match:
        raise ValueError(f"{text!r} is not a month such as 2021-03, from 1990 on")
    return f"{match[1]}-{match[2]:0>2}"


def of(moment: datetime) -> Month:
    return f"{moment.astimezone(UTC):%Y-%m}"


def between(first: Month, last: Month) -> list[Month]:
    """The months from `first` to `last`, both included."""
    start, end = (int(month[:4]) * 12 + int(month[5:]) - 1 for month in (first, last))
    return [f"{index // 12}-{index % 12 + 1:02d}" for index in range(start, end + 1)]


def is_over(month: Month, now: datetime) -> bool:
    """Whether the archive will get no more mail for `month`."""
    return month < of(now - _LATE_MAIL)
