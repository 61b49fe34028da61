"""xUnit.net's reports: `<assemblies>` since version 2, and `<assembly>` in version 1."""

from app.sources.reports import dotnet
from app.sources.reports.cases import Attempt, error_of
from app.sources.reports.elements import Element, Reader, outcomes, result_of

_OUTCOMES = outcomes(passed="pass", failed="fail", error="", skipped="skip notrun")
_OF_ONE_TEST = ("test-cleanup", "test-case-cleanup")


class XUnit(Reader):
    CASES = ("test", "error")
    TEXTS = ("message", "stack-trace")

    def closed(self, element: Element, parent: Element) -> None:
        tag, name = element.tag, element.get("name")
        if tag == "failure":
            element.texts["exception"] = element.get("exception-type")
        if tag in (*self.TEXTS, "failure"):
            dotnet.hand_up(element, parent)
        elif tag == "test":
            result = result_of(element.get("result"), _OUTCOMES)
            attempt = dotnet.attempt(result, element.seconds("time"), element)
            self.cases.append(dotnet.case(element.get("type"), name, element.get("method"), [attempt]))
        elif tag == "error" or (tag == "class" and element.texts):
            attempt, kind = dotnet.attempt("error", None, element), element.get("type")
            if kind in _OF_ONE_TEST and name:
                self.cases.append(dotnet.case("", name, "", [attempt]))
            else:
                self.cases.append(
                    error_of(name if tag == "class" or kind == "test-class-cleanup" else "", attempt)
                )
        elif tag == "assembly":
            self.started(element.get("start-rtf") or f"{element.get('run-date')}T{element.get('run-time')}")
            self.declared = max(self.declared, element.number("total"))
            is_bare = not self.cases and self.declared
            if element.number("failed", "errors") and not is_bare and not self.has_failure_in(element):
                self.cases.append(error_of("", Attempt("error", None, "the run failed outside its tests")))
