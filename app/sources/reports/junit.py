"""JUnit XML, as its many producers write it."""

from collections import defaultdict
from dataclasses import replace

from app.evidence import paths
from app.sources.reports import junit_retries, setups
from app.sources.reports.cases import Attempt, Case, Outcome, Result
from app.sources.reports.elements import (
    MAX_TEXT,
    Element,
    Reader,
    Refused,
    outcomes,
    plain,
    result_of,
    whole_lines,
)

_RESULTS: dict[str, Result] = {
    "failure": "failed",
    "error": "error",
    "skipped": "skipped",
    "flakyFailure": "failed",
    "flakyError": "error",
    "rerunFailure": "failed",
    "rerunError": "error",
}
_STATUSES = outcomes(
    passed="run completed complete done executed finished ok pass passed success successful succeeded true"
    " fixed flaky warning xfail",
    failed="fail failed failing failure false regression",
    error="error errored broken crashed panicked aborted interrupted timeout timedout",
    skipped="notrun disabled skip skipped suppressed ignored pending todo untested undefined excluded"
    " incomplete inconclusive notexecuted cancelled canceled",
)
"""For the `status` or `result` of a case that has no element to say how it ended."""
_SUITES = ("testsuite", "testsuites")
_NO_RESULTS = (*_SUITES, "properties", "property", "system-out", "system-err", "skipped")


class JUnit(Reader):
    CASES = ("testcase",)
    TEXTS = (*_RESULTS, "stackTrace")
    OUTPUTS = ("system-out", "system-err")

    def __init__(self) -> None:
        super().__init__()
        self._signed: junit_retries.Dialect | None = None
        self._spec_file = self._strange = ""

    def comment(self, text: str) -> None:
        if "org.testng.reporters" in text:
            self._signed = "testng"

    def closed(self, element: Element, parent: Element) -> None:
        tag = element.tag
        if tag in self.OUTPUTS:
            parent.texts["output"] = (parent.texts.get("output", "") + element.text)[-MAX_TEXT:]
        elif tag == "stackTrace":
            parent.text = (parent.text + element.text)[:MAX_TEXT]
        elif tag in _RESULTS and (parent.tag == "testcase" or parent.tag in _SUITES):
            parent.children.append(element)
        elif tag == "property" and element.get("name") == "go.version":
            self._signed = self._signed or "go"
        elif tag == "testcase":
            parent.entries.append(self._case(element, parent))
        if tag not in _NO_RESULTS:
            self._strange = tag
        if element.entries:
            dialect = junit_retries.dialect_of(element, [*self.open, element][0], self._signed)
            self.cases += setups.marked(junit_retries.merged(_with_output(element), dialect, element))
        if tag in _SUITES:
            self._suite(element)
        if not self.open:
            self.cases = setups.traceable(_told_apart(self.cases))

    def _suite(self, suite: Element) -> None:
        self.started(suite.get("timestamp"))
        self.declared = max(self.declared, suite.number("tests"))
        if suite.get("name") == "Root Suite":  # Cypress names the file here, and not in the suites after it.
            self._spec_file = suite.get("file")
        output = suite.texts.get("output", "")
        failures = [_attempt(each, None, output) for each in suite.children if each.tag != "skipped"]
        # gotestsum's errors are the lines on standard error, warnings among them.
        claimed = suite.number("failures", *(() if self._signed == "go" else ("errors",)))
        is_bare = not self.cases and self.declared
        if claimed and not failures and not is_bare and not self.has_failure_in(suite):
            failures = [Attempt("error", None, "the suite failed outside its tests", whole_lines(output))]
        if failures:
            suites, file = self._around(suite)
            whole = Case("", "", suites, file, failures[0].result, (failures[0],))
            is_named = suite.tag == "testsuite" and setups.is_place(whole, self.cases[suite.first_case :])
            self.cases.append(replace(whole, role="setup" if is_named else "run"))
        if not self.open and not self.cases and self._strange:
            raise Refused(f"it has no <testcase>, and <{self._strange[:50]}> is not understood")

    def _around(self, *inner: Element) -> tuple[tuple[str, ...], str | None]:
        """The names of the suites that are open, and the nearest file."""
        around = (*self.open, *inner)
        files = (each.get("file") or each.get("filepath") for each in reversed(around))
        suites = tuple(each.get("name") for each in around if each.tag == "testsuite")
        return suites, next(filter(None, files), self._spec_file or None)

    def _case(self, case: Element, suite: Element) -> Case:
        outcome, attempts = _attempts(case)
        # Playwright gives its project as the host, and may put it before each title.
        name = case.get("name").removeprefix(f"[{suite.get('hostname')}] ")
        suites, file = self._around(case)
        return Case(case.get("classname"), name, suites, file, outcome, tuple(attempts))


def _attempts(case: Element) -> tuple[Outcome, list[Attempt]]:
    seconds, output, results = case.seconds("time"), case.texts.get("output", ""), case.children
    # Several failures in one case are assertions of one attempt; a failure outranks a teardown's error.
    verdict = next((each for tag in ("failure", "error") for each in results if each.tag == tag), None)
    flaky, reruns = (
        [_attempt(e, e.seconds("time"), e.texts.get("output", "")) for e in results if kind in e.tag]
        for kind in ("flaky", "rerun")
    )
    if verdict:
        attempts = [*flaky, _attempt(verdict, seconds, output), *reruns]
        if case.get("flaky") == "true":  # Firebase Test Lab leaves out the attempt that passed.
            attempts.append(Attempt("passed"))
        return _RESULTS[verdict.tag], attempts
    if why := next((each for each in results if each.tag == "skipped"), None):
        return "skipped", [*flaky, Attempt("skipped", seconds, why.get("message"), "", why.get("type"))]
    words = ("".join(filter(str.isalpha, case.get(name))) for name in ("status", "result"))
    stated = [result_of(word, _STATUSES) for word in words if word]
    result: Result = next((each for each in stated if each != "passed"), "passed")
    last = Attempt(result, seconds, text=whole_lines(output) if result in ("failed", "error") else "")
    return "flaky" if flaky and result == "passed" else result, [*flaky, last]


def _attempt(result: Element, seconds: float | None, output: str) -> Attempt:
    text = plain(result.text) or whole_lines(output)
    exception = result.get("type")
    return Attempt(_RESULTS[result.tag], seconds, result.get("message") or exception, text, exception)


def _told_apart(cases: list[Case]) -> list[Case]:
    """Keep as much of absolute paths as differs, where two packages' files would otherwise be one."""
    alike: dict[str, set[str]] = defaultdict(set)
    for file in {case.file for case in cases if case.file}:
        alike[paths.in_project(file)].add(file)
    longer: dict[str, str] = {}
    for files in (files for files in alike.values() if len(files) > 1):
        steps = {file: file.replace("\\", "/").split("/") for file in files}
        shared = next(
            (n for n, level in enumerate(zip(*steps.values(), strict=False)) if len(set(level)) > 1), 0
        )
        longer |= {file: "/".join(own[shared:]) for file, own in steps.items() if shared}
    return [replace(case, file=longer[case.file]) if case.file in longer else case for case in cases]


def _with_output(suite: Element) -> list[Case]:
    """Bazel reports a target as a suite of one case, and gives the log to the suite."""
    only = suite.entries[0]
    last = only.attempts[-1]
    if len(suite.entries) > 1 or not last.failed or last.text:
        return suite.entries
    last = replace(last, text=whole_lines(suite.texts.get("output", "")))
    return [replace(only, attempts=(*only.attempts[:-1], last))]
