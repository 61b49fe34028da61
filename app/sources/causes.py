"""Failures in words, with each cause said once."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from app.sources.outcomes import Failed

_PLACES_NAMED = 5
# What differs between two failures of one cause: the value at fault, a line, an issue's number.
_PARTICULARS = re.compile(r"""(?<!\w)(?:'[^']{0,200}'|"[^"]{0,200}")|[0-9]+""")


@dataclass
class _Cause:
    first: Failed
    count: int = 1
    others: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        line = f"{self.first.origin}: {self.first.reason}"
        if self.count == 1:
            return line
        file = self.first.origin.rpartition(", ")[0]
        places = "; ".join(origin.removeprefix(f"{file}, ") for origin in self.others)
        rest = self.count - 1 - len(self.others)
        return f"{line} ({self.count:,} times: also {places}{f'; and {rest:,} more' if rest else ''})"


class Causes:
    """Gathers failures. It keeps only the first few places of each cause."""

    def __init__(self, failures: Iterable[Failed] = ()) -> None:
        self._causes: dict[str, _Cause] = {}
        for failed in failures:
            self.add(failed)

    def add(self, failed: Failed) -> None:
        key = _PARTICULARS.sub("", failed.reason)
        if (cause := self._causes.get(key)) is None:
            self._causes[key] = _Cause(failed)
            return
        cause.count += 1
        if len(cause.others) < _PLACES_NAMED - 1:
            cause.others.append(failed.origin)

    def lines(self) -> list[str]:
        """One line for each cause, in the order in which they were met."""
        return [str(cause) for cause in self._causes.values()]
