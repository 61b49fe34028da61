"""Build cases from the elements of a JUnit report as they stream past, keeping little of their text."""

import hashlib
import math
import re
from dataclasses import dataclass, field, replace

from app import times
from app.sources.junit_cases import Attempt, Case, Dialect, Outcome, Result, merge_retries
from app.text import clean
from app.times import Time

MAX_CASES = 500_000
MAX_DEPTH = 100
MAX_NAME = 1_000
"""Characters kept of a name or a message."""
MAX_TEXT = 8_000
"""Characters kept of a stack trace (its start) or of output (its end)."""

_RESULTS: dict[str, Result] = {
    "failure": "failed",
    "error": "error",
    "skipped": "skipped",
    "flakyFailure": "failed",
    "flakyError": "error",
    "rerunFailure": "failed",
    "rerunError": "error",
}
_NOT_RUN = {"notrun", "disabled", "skipped", "suppressed"}
_OUTPUT = ("system-out", "system-err")
_PYTESTS_ATTRIBUTES = ["name", "errors", "failures", "skipped", "tests", "time"]
"""Their order tells pytest from other producers where a project has renamed its suite."""
_GRADLES_ATTRIBUTES = ["name", "tests", "skipped", "failures", "errors", "timestamp"]
_PYTHON_MODULE = re.compile(r"(?:^|\.)test_|_test(?:\.|$)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(\.\d+)?")


class Refused(Exception):
    """Well-formed XML that will not be read. The reader adds where."""


@dataclass(slots=True)
class _Element:
    tag: str
    attributes: dict[str, str]
    text: str = ""
    output: str = ""
    results: list["_Element"] = field(default_factory=list)
    entries: list[Case] = field(default_factory=list)

    def get(self, name: str) -> str:
        return clean(self.attributes.get(name, "")[:MAX_NAME]).strip()


class Builder:
    """The handlers of an XML parser, and what they have gathered."""

    def __init__(self) -> None:
        self.cases: list[Case] = []
        self.timestamp: Time | None = None
        # Of the content and not the bytes: encoding, line ends and indentation leave it alone.
        self.digest = hashlib.sha256()
        self._open: list[_Element] = []
        self._entries = 0
        self._testng = self._go = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        """An element opens."""
        tag = tag.rpartition(":")[2]
        if not self._open and tag not in ("testsuites", "testsuite"):
            raise Refused(f"not a JUnit report: the root is <{tag[:50]}>, not <testsuites> or <testsuite>")
        if len(self._open) >= MAX_DEPTH:
            raise Refused(f"elements are nested more than {MAX_DEPTH} deep")
        self.digest.update("".join(f"\0{tag}{sorted(attributes.items())}".split()).encode())
        element = _Element(tag, attributes)
        if tag in ("testsuites", "testsuite"):
            known = [time for time in (self.timestamp, _time(element.get("timestamp"))) if time]
            self.timestamp = min(known, default=None)
        self._go = self._go or (tag == "property" and attributes.get("name") == "go.version")
        self._open.append(element)

    def text(self, text: str) -> None:
        """A piece of the open element's text."""
        self.digest.update("".join(text.split()).encode())
        element = self._open[-1]
        if element.tag in _OUTPUT:
            parent = self._open[-2]
            parent.output = (parent.output + text)[-MAX_TEXT:]
        elif element.tag in _RESULTS or element.tag == "stackTrace":
            owner = element if element.tag in _RESULTS else self._open[-2]
            owner.text += text[: MAX_TEXT - len(owner.text)]

    def comment(self, text: str) -> None:
        """A comment, which is where TestNG signs its reports."""
        self._testng = self._testng or "org.testng.reporters" in text

    def end(self, _tag: str) -> None:
        """The open element closes."""
        self.digest.update(b"\1")
        element = self._open.pop()
        if element.tag in _RESULTS and self._open[-1].tag == "testcase":
            self._open[-1].results.append(element)
        elif element.tag == "testcase":
            self._entries += 1
            if self._entries > MAX_CASES:
                raise Refused(f"more than {MAX_CASES:,} test cases; split the report")
            self._open[-1].entries.append(_case(element, self._open[-1]))
        if element.entries:
            declared = element.get("tests")[:12]
            total = int(declared) if declared.isdecimal() else None
            self.cases += merge_retries(_with_suite_output(element), self._dialect(element, total), total)

    def _dialect(self, suite: _Element, declared: int | None) -> Dialect:
        names = {element.get("name") for element in (*self._open[:1], suite)}
        order, entries = list(suite.attributes)[:6], suite.entries
        if names & {"pytest", "pytest tests"} or order == _PYTESTS_ATTRIBUTES:
            return "pytest"
        if self._testng or self._go:
            return "testng" if self._testng else "go"
        # Under any name, pytest counts a test once however often it was rerun.
        is_python = any(_PYTHON_MODULE.search(each.classname) and each.name[:4] == "test" for each in entries)
        if is_python and declared == len({(each.classname, each.name) for each in entries}):
            return "pytest"
        # Gradle has a suite for each class. No other JVM producer writes a method with its brackets.
        is_class = all(each.classname == suite.get("name") for each in entries)
        has_brackets = any(each.name.endswith("()") for each in entries)
        return "gradle" if is_class and (order == _GRADLES_ATTRIBUTES or has_brackets) else "plain"


def _case(case: _Element, suite: _Element) -> Case:
    seconds = _seconds(case.get("time"))
    # Several failures in one case are assertions of one attempt; a failure outranks a teardown's error.
    verdict = next((each for tag in ("failure", "error") for each in case.results if each.tag == tag), None)
    flaky, reruns = (
        [_attempt(each, _seconds(each.get("time")), each.output) for each in case.results if kind in each.tag]
        for kind in ("flaky", "rerun")
    )
    outcome: Outcome
    if verdict:
        outcome = _RESULTS[verdict.tag]
        attempts = [*flaky, _attempt(verdict, seconds, case.output), *reruns]
        if case.get("flaky") == "true":  # Firebase Test Lab leaves out the attempt that passed.
            attempts.append(Attempt("passed"))
    elif any(each.tag == "skipped" for each in case.results) or _NOT_RUN & {
        case.get("status"),
        case.get("result"),
    }:
        outcome, why = "skipped", case.results[-1] if case.results else _Element("", {})
        attempts = [
            *flaky,
            Attempt("skipped", seconds, why.get("message"), exception=why.get("type")),
        ]
    else:
        outcome = "flaky" if flaky else "passed"
        attempts = [*flaky, Attempt("passed", seconds)]
    file = case.get("file") or suite.get("file") or None
    return Case(case.get("classname"), case.get("name"), suite.get("name"), file, outcome, tuple(attempts))


def _attempt(result: _Element, seconds: float | None, output: str) -> Attempt:
    text = clean(result.text).strip() or _whole_lines(output)
    exception = result.get("type")
    return Attempt(_RESULTS[result.tag], seconds, result.get("message") or exception, text, exception)


def _with_suite_output(suite: _Element) -> list[Case]:
    """Bazel reports a target as a suite of one case, and gives the log to the suite."""
    only = suite.entries[0]
    last = only.attempts[-1]
    if len(suite.entries) > 1 or not last.failed or last.text:
        return suite.entries
    return [replace(only, attempts=(*only.attempts[:-1], replace(last, text=_whole_lines(suite.output))))]


def _whole_lines(output: str) -> str:
    """Output that was cut may begin with a secret whose key is gone, so that nothing could redact it."""
    return clean(output.partition("\n")[2] if len(output) == MAX_TEXT else output).strip()


def _seconds(text: str) -> float | None:
    """A duration, or None for nonsense and for `1,234`, which two locales read differently."""
    if "," in text and (grouped := _THOUSANDS.fullmatch(text)):
        text = text.replace(",", "") if grouped[1] else ""
    try:
        seconds = float(text.replace(",", ".").removesuffix("s"))
    except ValueError:
        return None
    return seconds if math.isfinite(seconds) and 0 <= seconds < 365 * times.DAY_SECONDS else None


def _time(text: str) -> Time | None:
    try:
        time = times.parse(text.removesuffix("UTC").removesuffix("GMT"))
    except ValueError:
        return None
    # Producers without a clock write the year 1 or 1970.
    return time if time >= "1971" else None
