"""Files with nothing to import: which count as failures, and which just lie beside the real input."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from app.sources.limits import EMPTY
from app.sources.outcomes import Failed, Outcome, Skipped
from app.sources.reports import kinds

_JSON_NAME = re.compile(r"\.(?:nd)?jsonl?(?:\.(?:gz|bz2|xz))?$", re.IGNORECASE)


def spoilt_report(name: str, head: str) -> str | None:
    """What is wrong with a file that is named like a report and is none, unless it is XML of another kind."""
    return kinds.why_rootless(head) if kinds.FILE_NAME.search(name) and not kinds.root_of(head) else None


@dataclass
class Strays:
    """The files under one path that are empty, or of no kind that can be imported."""

    files: int = 0
    """How many files were opened, strays included."""
    has_reports: bool = False
    has_faults: bool = False
    _found: list[tuple[Failed, bool]] = field(default_factory=list)

    def add(self, stray: Failed, *, hidden: bool) -> None:
        self._found.append((stray, hidden))

    def settle(self, origin: str) -> Iterator[Outcome]:
        """A `Failed` or `Skipped` for the strays. Call it once the whole path `origin` has been read."""
        if not self.files and not self.has_faults:
            yield Failed(origin, "it holds no file to read, hidden and housekeeping files aside")
        is_all = self.files == len(self._found) and not self.has_faults
        for stray, hidden in self._found:
            # An archive gives an empty file for a month without mail.
            if stray.reason == EMPTY and not is_all and not _JSON_NAME.search(stray.origin):
                continue
            # Build tools leave logs and pages beside their reports.
            yield Skipped(stray.origin) if not is_all and (self.has_reports or hidden) else stray
