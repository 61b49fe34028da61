"""What reading a message can give."""

from dataclasses import dataclass, field
from typing import TypeAlias

from app.events import Event
from app.sources.reports import Report
from app.times import Time


@dataclass(frozen=True, slots=True)
class Skipped:
    """A readable message that has nothing to store."""

    origin: str
    why: str = field(default="", compare=False)
    """Given if whoever imports it may have expected otherwise."""


@dataclass(frozen=True, slots=True)
class Failed:
    """A message or file that could not be read."""

    origin: str
    """The file, and the position in it."""
    reason: str
    unrecognised: bool = field(default=False, compare=False)
    """It is a whole file that is empty or of no kind that can be imported, rather than a damaged one."""
    is_report: bool = field(default=False, compare=False)
    """It is meant as a test report."""

    @property
    def may_hide_failures(self) -> bool:
        """Whether it is a test report whose results no other file is known to hold."""
        return self.is_report and not self.unrecognised


@dataclass(frozen=True, slots=True)
class Results:
    """A test report."""

    origin: str
    report: Report


@dataclass(frozen=True, slots=True)
class ListedFailure:
    """One row of a list of failures."""

    origin: str
    test: str
    at: Time
    run: str = ""
    pull: int | None = None
    job: str = ""
    url: str | None = None
    log: str = ""
    classname: str = ""
    branch: str | None = None


Outcome: TypeAlias = Event | Results | ListedFailure | Skipped | Failed
