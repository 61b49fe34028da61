"""The times of Jira's CSV export, which are spelt as its server or a spreadsheet likes, and have no zone."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime
from functools import cache

from app import times
from app.times import Time

_WRITTEN = re.compile(
    r"(?:[^\W\d]{3,9},? (?=\d{1,2}\W+[^\W\d]|[^\W\d]))?"
    r"(?P<a>\d{1,4}|[^\W\d]{3,12})(?P<mark>[-/. ]) ?(?P<b>\w{1,12})\.?[-/., ] ?(?P<c>\d{1,4})"
    r"(?:,?[ T](?P<before>[^\W\d]{2} ?)?(?P<hour>\d{1,2})[:.](?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d)(?:\.\d+)?)?"
    r" ?(?P<after>[ap]\.? ?m\.?|[^\W\d]{2})?(?: ?(?P<zone>z|utc|gmt|[+-]\d\d:?\d\d))?)?"
)
_HALVES = {"am": 0, "pm": 12, "上午": 0, "下午": 12, "午前": 0, "午後": 12, "오전": 0, "오후": 12}
_ENGLISH = "january february march april may june july august september october november december"
_LANGUAGES = "cs da de es et fi fr hu is it ja ko nb nl pl pt ro ru sk sv tr zh"
"""Those that Jira is translated into."""
_LAST_CENTURY_FROM = 70


class Dates:
    """Reads the times of one file. All of them together may show whether the day or the month comes first."""

    def __init__(self, cells: Iterable[str]) -> None:
        numeric = [
            found for cell in cells if (found := _match(cell)) and (found["a"] + found["b"]).isdecimal()
        ]
        pairs = [(int(found["a"]), int(found["b"])) for found in numeric if len(found["a"]) <= 2]
        day_first, month_first = (any(pair[place] > 12 for pair in pairs) for place in (0, 1))
        self._day_first = day_first if day_first != month_first else None

    def read(self, cell: str) -> Time | None:
        """A time as its clock showed it, or None for an empty cell. Raises ValueError."""
        if not cell.strip():
            return None
        try:
            if found := _match(cell):
                return self._time(found)
        except (KeyError, ValueError, OverflowError) as error:
            if isinstance(error, _Ambiguous):
                raise
        raise ValueError(f"{cell[:40]!r} is not a time such as 29/Jun/23 16:04 or 2023-06-29 16:04")

    def _time(self, found: re.Match[str]) -> Time:
        day = self._day(found)
        if found["hour"] is None:
            return day.isoformat()
        hour, half = int(found["hour"]), re.sub(r"[. ]", "", found["before"] or found["after"] or "")
        hour = hour % 12 + _HALVES[half] if half else hour
        zone = found["zone"] if found["zone"] and found["zone"][0] in "+-" else ""
        return times.from_datetime(
            datetime.fromisoformat(f"{day}T{hour:02}:{found['minute']}:{found['second'] or '00'}{zone}")
        )

    def _day(self, found: re.Match[str]) -> date:
        first, second, last = found["a"], found["b"], found["c"]
        if len(first) == 4 and first.isdecimal():
            return date(int(first), _month(second), int(last))
        if first.isdecimal() and second.isdecimal() and first.lstrip("0") != second.lstrip("0"):
            day_first = True if found["mark"] == "." else self._day_first
            if day_first is None:
                raise _Ambiguous(
                    f"{found[0]!r} may have its day or its month first: import the file as Jira wrote it, "
                    "or write its dates as 2023-06-29"
                )
        else:
            day_first = first.isdecimal()
        day, month = (first, second) if day_first else (second, first)
        century = 0 if len(last) == 4 else 1900 if int(last) >= _LAST_CENTURY_FROM else 2000
        return date(century + int(last), _month(month), int(day))


class _Ambiguous(ValueError):
    pass


def is_one(cell: str) -> bool:
    """Whether `cell` has the shape of a time."""
    return _match(cell) is not None


def _match(cell: str) -> re.Match[str] | None:
    return _WRITTEN.fullmatch(" ".join(cell[:80].lower().split()))


def _month(word: str) -> int:
    if digits := re.fullmatch(r"(\d{1,2})[月월]?", word):
        return int(digits[1])
    english = (n for n, name in enumerate(_ENGLISH.split(), 1) if len(word) >= 3 and name.startswith(word))
    return next(english, None) or _foreign_months()[word]


@cache
def _foreign_months() -> dict[str, int]:
    from babel.dates import get_month_names

    meanings: dict[str, set[int]] = defaultdict(set, {"mrz": {3}})  # German, as Java 8 has it.
    for language in _LANGUAGES.split():
        for names in (get_month_names(width, locale=language) for width in ("abbreviated", "wide")):
            for number, name in names.items():
                meanings[name.lower().rstrip(".")].add(number)
    return {name: min(numbers) for name, numbers in meanings.items() if len(numbers) == 1}
