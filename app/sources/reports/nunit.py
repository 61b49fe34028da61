"""NUnit's reports: `<test-run>` since version 3, and `<test-results>` in version 2 and from Pester."""

from dataclasses import replace

from app.sources.reports import dotnet
from app.sources.reports.cases import Result, error_of
from app.sources.reports.elements import Element, Reader, outcomes, result_of

_OUTCOMES = outcomes(
    passed="passed success warning true",
    failed="failed failure false",
    error="error notrunnable cancelled",
    skipped="skipped ignored inconclusive explicit",
)
_ERROR_LABELS = ("Error", "Invalid", "Cancelled")


class NUnit(Reader):
    CASES = ("test-case",)
    TEXTS = ("message", "stack-trace")

    def closed(self, element: Element, parent: Element) -> None:
        tag = element.tag
        if tag in (*self.TEXTS, "failure", "reason"):
            dotnet.hand_up(element, parent)
        elif tag == "test-case":
            self._test(element)
        elif tag in ("test-suite", "test-run", "test-results"):
            self.started(element.get("start-time") or f"{element.get('date')}T{element.get('time')}")
            self.declared = max(self.declared, element.number("total"))
            self._suite(element)

    def _test(self, test: Element) -> None:
        seconds = test.seconds("duration" if "duration" in test.attributes else "time")
        attempt = dotnet.attempt(_result(test), seconds, test)
        name, full_name = test.get("name"), test.get("fullname")
        # Only the full name has the arguments of the fixture, and the class that inherited the test.
        owner = (
            full_name.removesuffix(f".{name}") if full_name.endswith(f".{name}") else test.get("classname")
        )
        case = dotnet.case(owner, name or full_name, test.get("methodname"), [attempt])
        is_blocked = attempt.failed and case.classname and test.get("site") == "Parent"
        self.cases.append(replace(case, role="blocked") if is_blocked else case)

    def _suite(self, suite: Element) -> None:
        """A suite fails with any of its tests. What else fails it is a case of its own."""
        is_stated = suite.get("result") or suite.get("success")
        result = _result(suite) if is_stated else "error" if suite.number("failures", "errors") else "passed"
        if result not in ("failed", "error") or (not self.cases and self.declared and not suite.texts):
            return
        if suite.get("site") == "TearDown" or not self.has_failure_in(suite):
            is_class = suite.get("type") in ("TestFixture", "GenericFixture", "ParameterizedFixture")
            inside = self.cases[-1].classname if len(self.cases) > suite.first_case else ""
            place = inside or (suite.get("fullname") or suite.get("name")).partition("(")[0]
            suite.texts.setdefault("message", "the suite failed outside its tests")
            self.cases.append(error_of(place if is_class else "", dotnet.attempt("error", None, suite)))


def _result(element: Element) -> Result:
    if element.get("label") in _ERROR_LABELS:
        return "error"
    # Before version 2.5 there was only `executed` and `success`.
    is_left_out = element.get("executed").lower() == "false"
    word = element.get("result").partition("(")[0].partition(":")[0]
    return result_of(word or ("skipped" if is_left_out else element.get("success")), _OUTCOMES)
