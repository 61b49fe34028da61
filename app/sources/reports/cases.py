"""What a report says, whatever its format."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, TypeAlias

from app.times import Time

Result: TypeAlias = Literal["passed", "failed", "error", "skipped"]
Outcome: TypeAlias = Literal["passed", "failed", "error", "skipped", "flaky"]
Role: TypeAlias = Literal["test", "blocked", "setup", "run"]
"""What a case stands for. `blocked` is a test that is reported as failed because its class's set-up did.
`setup` is the class, file or group that its fields name. `run` is the run as a whole, or its build."""


@dataclass(frozen=True, slots=True)
class Attempt:
    """One try at a test."""

    result: Result
    seconds: float | None = None
    message: str = ""
    text: str = ""
    """The stack trace, or else the end of the test's output."""
    exception: str = ""
    """The exception's class, where the producer gives it apart from the message."""

    @property
    def failed(self) -> bool:
        """Whether it ended in a failure or an error."""
        return self.result in ("failed", "error")


@dataclass(frozen=True, slots=True)
class Case:
    """One test in one report. Equal names that are no retries, such as rows of data, stay separate cases."""

    classname: str
    name: str
    suites: tuple[str, ...]
    """Those around it, the outermost first."""
    file: str | None
    outcome: Outcome
    attempts: tuple[Attempt, ...]
    role: Role = "test"
    written: tuple[str, str] | None = None
    """The class and the name in the report, for a `setup` whose fields have been changed."""

    @property
    def suite(self) -> str:
        return self.suites[-1] if self.suites else ""

    @property
    def duration(self) -> float | None:
        """The seconds of the last attempt that was timed."""
        return next((each.seconds for each in reversed(self.attempts) if each.seconds is not None), None)

    @property
    def failure(self) -> Attempt | None:
        """The first failed attempt that says why, else the first failed one."""
        failed = [attempt for attempt in self.attempts if attempt.failed]
        return next((each for each in failed if each.message or each.text), failed[0] if failed else None)


def error_of(place: str, attempt: Attempt) -> Case:
    """A failure outside any test: of the class at `place`, or without one of the run."""
    return Case(place, "", (), None, attempt.result, (attempt,), "setup" if place else "run")


@dataclass(frozen=True, slots=True)
class Report:
    """One file of results, with retries merged into their tests."""

    cases: tuple[Case, ...]
    """Empty only if the report itself says that nothing ran."""
    digest: str
    """A SHA-256 of the content, equal for copies saved with other line ends, encodings or indentation."""
    timestamp: Time | None
    """When the earliest suite started. A time without a zone is taken as UTC."""

    @property
    def counts(self) -> dict[str, int]:
        """The number of tests, and of each outcome."""
        seen = Counter(case.outcome for case in self.cases)
        return {
            "tests": len(self.cases),
            "passed": seen["passed"],
            "failed": seen["failed"],
            "errors": seen["error"],
            "skipped": seen["skipped"],
            "flaky": seen["flaky"],
        }
