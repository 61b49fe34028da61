"""TRX, the report of `dotnet test` and Visual Studio. A result's class is given apart, before or after it."""

import re
from collections import defaultdict
from dataclasses import dataclass

from app.sources.reports import dotnet
from app.sources.reports.cases import Attempt, error_of
from app.sources.reports.elements import MAX_NAME, Element, Reader, outcomes, plain, result_of

_OUTCOMES = outcomes(
    passed="passed passedbutrunaborted warning",
    failed="failed",
    error="error timeout aborted disconnected notrunnable inprogress",
    skipped="notexecuted inconclusive pending completed",
)
_CRASH = re.compile(r"(?i)test run was aborted|host process crashed|aborting test run")


@dataclass(frozen=True, slots=True)
class _Row:
    test_id: str
    title: str
    attempt: Attempt


class Trx(Reader):
    CASES = ("UnitTestResult", "TestResult", "TestResultAggregation", "WebTestResult", "GenericTestResult")
    TEXTS = ("Message", "StackTrace", "Text")
    OUTPUTS = ("StdOut",)

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[_Row] = []
        self._methods: dict[str, tuple[str, str]] = {}
        self._excused: set[str] = set()
        """The ids of the tests whose inner results lie in one that passed."""
        self._outcome = self._error = ""
        self._failures = 0

    def closed(self, element: Element, parent: Element) -> None:
        tag = element.tag
        if tag.endswith("Result") or tag in self.CASES:
            if parent.tag in ("Results", "InnerResults"):
                self._result(element, parent)
        elif tag in ("Message", "StackTrace", "StdOut", "Text", "ErrorInfo", "Output"):
            dotnet.hand_up(element, parent)
        elif tag == "TestMethod":
            self._methods[parent.get("id").lower()] = element.get("className"), element.get("name")
        elif tag == "Times":
            self.started(element.get("start"))
        elif tag == "Counters":
            self.declared = element.number("total")
            self._failures = element.number("failed", "error", "timeout", "aborted")
        elif tag == "RunInfo" and element.get("outcome") != "Warning":
            text = plain(element.texts.get("text", ""))
            self._error = text if _CRASH.search(text) else self._error or text
        elif tag == "ResultSummary":
            self._outcome = element.get("outcome")
        elif not self.open:
            self._finish()

    def _result(self, element: Element, parent: Element) -> None:
        # An attribute that has its default is left out, and the first of the outcomes is Error.
        result = result_of(element.get("outcome") or "Error", _OUTCOMES)
        test_id, attempt = (
            element.get("testId").lower(),
            dotnet.attempt(result, element.seconds("duration"), element),
        )
        if parent.tag == "InnerResults":
            outer = self.open[-2]
            outer.texts["inner"] = "failed" if attempt.failed else outer.texts.get("inner", "passed")
            test_id = test_id or outer.get("testId").lower()
            if outer.get("outcome") == "Passed":
                self._excused.add(test_id)
        # A result that holds others only sums them up, unless it alone has failed.
        inner = element.texts.get("inner")
        if not inner or (attempt.failed and inner != "failed"):
            self._rows.append(_Row(test_id, element.get("testName"), attempt))

    def _finish(self) -> None:
        by_test: dict[tuple[str, str], list[Attempt]] = defaultdict(list)
        for row in self._rows:
            by_test[row.test_id, row.title].append(row.attempt)
        has_passed = self._outcome in ("Completed", "Passed")
        for (test_id, title), same in by_test.items():
            failed, passed = [e for e in same if e.failed], [e for e in same if e.result == "passed"]
            # Rows of data may share a name too. Only a failure that did not fail the whole was retried.
            is_retried = failed and len(passed) == 1 and (has_passed or test_id in self._excused)
            classname, method = self._methods.get(test_id, ("", ""))
            for attempts in [failed + passed] if is_retried else [[each] for each in same]:
                self.cases.append(dotnet.case(classname, title, method, attempts))
        has_failed = self._failures or _OUTCOMES.get(self._outcome.lower()) in ("failed", "error")
        is_explained = any(case.failure for case in self.cases) and not _CRASH.search(self._error)
        if has_failed and not is_explained and (self.cases or not self.declared):
            message = self._error[:MAX_NAME] or "the run failed outside its tests"
            self.cases.append(error_of("", Attempt("error", None, message, self._error)))
