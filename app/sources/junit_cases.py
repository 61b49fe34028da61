"""The tests in a JUnit report, and how each producer writes a retry."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

Result: TypeAlias = Literal["passed", "failed", "error", "skipped"]
Outcome: TypeAlias = Literal["passed", "failed", "error", "skipped", "flaky"]
Dialect: TypeAlias = Literal["pytest", "testng", "gradle", "go", "plain"]
"""The producers that write an entry for each attempt. To any other, equal names are different tests."""

_METHOD = re.compile(r"[\w$]+(?:\(\)|(?:\([\w$, .\[\]]*\))?\[\d[^\n]*|\([\w$, .\[\]]*\)\.\w+=[^\n]*)")
"""A name that only one test of a JVM class can have, unlike `[1] true`, `parses(String)` or a sentence."""
_BARE_METHOD = re.compile(r"(?!(?:true|false|null)$)[a-z_][\w$]*")
"""As JUnit 4 writes one. Under JUnit 5, which adds brackets, a bare word is a parameter's value."""
_KOTLIN_METHOD = re.compile(r"\w[^.()]*\(\)")
_JVM_CLASS = re.compile(r"[\w.]+\.[A-Z][\w$]*")
_STAND_INS = {"", "[build failed]", "[setup failed]", "initializationError", "executionError", "classMethod"}


@dataclass(frozen=True, slots=True)
class Attempt:
    """One try at a test."""

    result: Result
    seconds: float | None = None
    message: str = ""
    text: str = ""
    """The stack trace, or else the end of the test's output."""
    exception: str = ""
    """The `type` attribute, which most producers fill with the exception's class."""

    @property
    def failed(self) -> bool:
        """Whether it ended in a failure or an error."""
        return self.result in ("failed", "error")


@dataclass(frozen=True, slots=True)
class Case:
    """One test in one report. Equal names that are no retries, such as rows of data, stay separate cases."""

    classname: str
    name: str
    suite: str
    file: str | None
    outcome: Outcome
    attempts: tuple[Attempt, ...]

    @property
    def duration(self) -> float | None:
        """The seconds of the last attempt that was timed."""
        return next((each.seconds for each in reversed(self.attempts) if each.seconds is not None), None)

    @property
    def failure(self) -> Attempt | None:
        """The first failed attempt that says why, else the first failed one."""
        failed = [attempt for attempt in self.attempts if attempt.failed]
        return next((each for each in failed if each.message or each.text), failed[0] if failed else None)

    @property
    def is_test(self) -> bool:
        """False for an entry that stands in for a file or class that could not be built or loaded."""
        return not (
            self.name in _STAND_INS
            or self.classname == "Test suite failed to run"
            or (self.name == "TestMain" and not self.classname)
            or self.attempts[0].message in ("collection failure", "collection skipped")
        )


def merge_retries(entries: list[Case], dialect: Dialect, declared: int | None) -> Iterator[Case]:
    """The tests among one suite's `entries`. `declared` is the number of tests that the suite claims."""
    by_name: dict[tuple[str, str, str | None], list[Case]] = {}
    for entry in entries:
        by_name.setdefault((entry.classname, entry.name, entry.file), []).append(entry)
    # pytest leaves reruns out of its total, but counts a test that it was asked to run twice.
    has_reruns = declared is not None and declared < len(entries)
    is_junit5 = any(entry.name.endswith(")") or entry.name.startswith("[") for entry in entries)
    for same in by_name.values():
        attempts = None
        if len(same) > 1 and same[0].name and (dialect != "gradle" or _is_method(same[0], is_junit5)):
            attempts = _pytest_attempts(same, has_reruns) if dialect == "pytest" else _attempts(same, dialect)
        if attempts:
            yield replace(same[0], outcome=_outcome(same, attempts), attempts=tuple(attempts))
        else:
            yield from same


def _is_method(entry: Case, is_junit5: bool) -> bool:
    return bool(
        _METHOD.fullmatch(entry.name)
        or (not is_junit5 and _BARE_METHOD.fullmatch(entry.name))
        or (_KOTLIN_METHOD.fullmatch(entry.name) and _JVM_CLASS.fullmatch(entry.classname))
    )


def _pytest_attempts(same: list[Case], has_reruns: bool) -> list[Attempt] | None:
    """pytest-rerunfailures writes each failed attempt but the last as an empty entry, just like a pass."""
    attempts = [attempt for entry in same for attempt in entry.attempts]
    if attempts[-2].result == "failed" and attempts[-1].message.startswith("failed on teardown"):
        attempts.pop()  # The second entry of one attempt.
    *earlier, last = attempts
    if earlier and not has_reruns and not (last.failed and all(each.result == "passed" for each in earlier)):
        return None
    return [*(replace(each, result="failed") if each.result == "passed" else each for each in earlier), last]


def _attempts(same: list[Case], dialect: Dialect) -> list[Attempt] | None:
    attempts = [attempt for entry in same for attempt in entry.attempts]
    if dialect == "testng":
        # It marks an attempt that it retried as skipped, and writes entries in any order. Every row of a
        # data provider has the same name.
        ran = [attempt for attempt in attempts if attempt.result != "skipped"]
        retried = [replace(each, result="failed") for each in attempts if each.result == "skipped"]
        is_skip = any("SkipException" in each.message + each.exception for each in retried)
        return retried + ran if len(ran) == 1 and not is_skip else None
    # Nothing retries a pass.
    return attempts if dialect != "plain" and all(each.failed for each in attempts[:-1]) else None


def _outcome(same: list[Case], attempts: list[Attempt]) -> Outcome:
    if any(attempt.result == "passed" for attempt in attempts):
        return "flaky"
    outcomes = {entry.outcome for entry in same}
    return "failed" if "failed" in outcomes else "error" if "error" in outcomes else "skipped"
