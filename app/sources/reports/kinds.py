"""Tell the kinds of test report apart by how they start: those that are read, and those that are not."""

import re

from app.sources.reports.elements import Reader, Refused
from app.sources.reports.junit import JUnit
from app.sources.reports.nunit import NUnit
from app.sources.reports.trx import Trx
from app.sources.reports.xunit import XUnit

HEAD_SIZE = 64 * 1024
FORMATS = "JUnit XML, TRX, NUnit or xUnit.net"
EXTENSIONS = (".xml", ".trx")
FILE_NAME = re.compile(r"\.(?:xml|trx)(?:\.(?:gz|bz2|xz))?$", re.I)

_PROLOGUE = re.compile(
    r"(?>[\s\ufeff]++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE\s++(?!testsuite|html)[^\[>]*+(?>\[.*?\]\s*+)?>)*+"
    r"<(?:!DOCTYPE\s++|[\w.-]++:)?(?=([\w.-]++)[\s>/\[])",
    re.S | re.I,
)
# Each pattern is matched at the root's name. Maven has an <assembly> too, and CppUnit a <TestRun>.
_READERS: dict[str, type[Reader]] = {
    r"testsuites?": JUnit,
    r"TestRun(?!>\s*+<FailedTests)": Trx,
    r"test-run|test-results|test-suite(?=[^>]*\s(?:result|success)=)": NUnit,
    r"assemblies|assembly(?=[^>]*\s(?:total|run-date|test-framework)=)": XUnit,
}
_UNREAD = {
    r"TestLog|TestResult(?=>\s*+<TestSuite)": ("Boost.Test's own format", "run with --log_format=JUNIT"),
    r"Catch|Catch2TestRun": ("Catch2's own format", "run with --reporter junit"),
    r"doctest": ("doctest's own format", "run with --reporters=junit"),
    r"Site(?=[^>]*+>\s*+(?:<Subproject.*?)?<Testing>)": ("CTest's own format", "run with --output-junit"),
    r"robot(?=[^>]*\sgenerator=)": ("Robot Framework's own format", "run with --xunit"),
    r"TestCase(?=[^>]*+>\s*+<Environment)": ("Qt Test's own format", "run with -o FILE,junitxml"),
    r"TestRun|CUNIT_TEST_RUN_REPORT|unittest-results|testExecutions": ("", ""),
}
_WRITTEN_TWICE = {
    r"testng-results": ("TestNG's own format", "send the files in junitreports"),
    r"(?:events|execution)(?=[^>]*opentest4j)": (
        "the Open Test Reporting format",
        "send the TEST-*.xml files",
    ),
}
"""Their runners write the same results as JUnit XML, unasked."""
_RESULT = re.compile(
    r"<[\w:.-]{0,30}?(?:test|case|suite|spec|scenario)[\w.-]{0,30}+\s[^<>]{0,1000}?"
    r"\b(?:result|status|outcome|verdict|success|passed|failed|failures)=[\"']",
    re.I,
)


def root_of(head: str) -> str | None:
    """The name of the root, if a text that starts with `head` is XML and no web page."""
    start = _PROLOGUE.match(head)
    return start[1] if start and start[1].lower() != "html" else None


def why_rootless(head: str) -> str:
    """What is wrong with a report in which `root_of` finds none."""
    return "the report is cut off, damaged or not XML" if head.strip() else "the report is empty"


def is_report(head: str) -> bool:
    """Whether a text that starts with `head` is meant as a test report, of any kind, well-formed or not."""
    if not (root := root_of(head)):
        return False
    if any(_has_root(head, pattern) for pattern in (*_READERS, *_UNREAD, *_WRITTEN_TWICE)):
        return True
    # A person's text may start with <details>, and quote a report.
    is_document = head.lstrip().startswith("<?xml") or re.search("(?i)test|suite|result|report", root)
    return bool(is_document and _RESULT.search(head, 0, HEAD_SIZE))


def is_second_copy(head: str) -> bool:
    """Whether this is a report that is not read, and that says nothing new beside those that are."""
    return any(_has_root(head, pattern) for pattern in _WRITTEN_TWICE)


def reader_for(head: str) -> Reader:
    """A reader for the report that starts with `head`. Raises `Refused`."""
    for pattern, reader in _READERS.items():
        if _has_root(head, pattern):
            return reader()
    if not (root := root_of(head)):
        raise Refused(why_rootless(head))
    for pattern, (kind, advice) in (_UNREAD | _WRITTEN_TWICE).items():
        if kind and _has_root(head, pattern):
            raise Refused(f"{kind} is not read; for JUnit XML, {advice}")
    raise Refused(f"XML with the root <{root[:50]}> is no report in {FORMATS}")


def _has_root(head: str, pattern: str) -> bool:
    start = _PROLOGUE.match(head)
    return bool(start and re.compile(rf"(?:{pattern})(?![\w.-])", re.S).match(head, start.end(), HEAD_SIZE))
