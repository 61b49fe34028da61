"""How each producer of JUnit XML writes a retry."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, TypeAlias

from app.evidence import volatile
from app.sources.reports.cases import Attempt, Case, Outcome
from app.sources.reports.elements import Element
from app.sources.reports.setups import CLASS_STAND_INS

Dialect: TypeAlias = Literal["pytest", "testng", "gradle", "go", "plain"]
"""The producers that write an entry for each attempt. To any other, equal names are different tests."""

_METHOD = re.compile(r"[\w$]+(?:\(\)|(?:\([\w$, .\[\]]*\))?\[\d[^\n]*|\([\w$, .\[\]]*\)\.\w+=[^\n]*)")
"""A name that only one test of a JVM class can have, unlike `[1] true`, `parses(String)` or a sentence."""
_BARE_METHOD = re.compile(r"(?!(?:true|false|null)$)[a-z_][\w$]*")
"""As JUnit 4 writes one. Under JUnit 5, which adds brackets, a bare word is a parameter's value."""
_KOTLIN_METHOD = re.compile(r"\w[^.()]*\(\)")
_JVM_CLASS = re.compile(r"[\w.]+\.[A-Z][\w$]*")
_NUMBERED_ROW = re.compile(r"\[\d+[\]:]")
_PYTESTS_ATTRIBUTES = ["name", "errors", "failures", "skipped", "tests", "time"]
"""Their order tells pytest from other producers where a project has renamed its suite."""
_GRADLES_ATTRIBUTES = ["name", "tests", "skipped", "failures", "errors", "timestamp"]
_PYTHON_MODULE = re.compile(r"(?:^|\.)test_|_test(?:\.|$)")


def dialect_of(suite: Element, root: Element, signed: Dialect | None) -> Dialect:
    """Who wrote `suite`. `signed` is the producer that has named itself in the report."""
    order, entries = list(suite.attributes)[:6], suite.entries
    if {root.get("name"), suite.get("name")} & {"pytest", "pytest tests"} or order == _PYTESTS_ATTRIBUTES:
        return "pytest"
    if signed:
        return signed
    # Under any name, pytest counts a test once however often it was rerun.
    is_python = any(_PYTHON_MODULE.search(each.classname) and each.name[:4] == "test" for each in entries)
    if is_python and suite.number("tests") == len({(each.classname, each.name) for each in entries}):
        return "pytest"
    # Gradle has a suite for each class. No other JVM producer writes a method with its brackets.
    is_class = all(each.classname == each.suite for each in entries)
    has_brackets = any(each.name.endswith("()") for each in entries)
    return "gradle" if is_class and (order == _GRADLES_ATTRIBUTES or has_brackets) else "plain"


def merged(entries: list[Case], dialect: Dialect, suite: Element) -> Iterator[Case]:
    """The tests among the `entries` of `suite`."""
    by_name: dict[tuple[str, str, str | None], list[Case]] = {}
    for entry in entries:
        # Gradle retries in a new process, where an argument has another address. Its row's number stays.
        is_row = dialect == "gradle" and _NUMBERED_ROW.search(entry.name)
        name = volatile.masked(entry.name) if is_row else entry.name
        by_name.setdefault((entry.classname, name, entry.file), []).append(entry)
    # pytest leaves reruns out of its total, but counts a test that it was asked to run twice.
    has_reruns = suite.get("tests").isdecimal() and suite.number("tests") < len(entries)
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
        or entry.name in CLASS_STAND_INS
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
