"""Read a JUnit XML report from a stream. Counts come from the cases, as totals in headers often lie."""

import codecs
import re
from collections import Counter
from dataclasses import dataclass
from typing import IO
from xml.parsers import expat

from app.sources.junit_cases import Attempt, Case
from app.sources.junit_elements import Builder, Refused
from app.times import Time

__all__ = ["Attempt", "Case", "JUnitError", "Report", "looks_like_junit", "read"]

MAX_BYTES = 200 * 2**20
MAX_TAG_BYTES = 16 * 2**20
"""The parser holds a tag or comment whole, and scans it again with each chunk."""

_CHUNK = 2**20
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_START = re.compile(
    r"(?>\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE\s++(?!testsuite)[^\[>]*+(?>\[.*?\]\s*+)?>)*+"
    r"<(?:!DOCTYPE\s++|\w++:)?testsuites?[\s>/\[]",
    re.S,
)


class JUnitError(ValueError):
    """A report that cannot be read. The message names the file, the line and the cause."""

    def __init__(self, name: str, line: int, reason: str) -> None:
        super().__init__(f"{name}, line {line}: {reason}")
        self.name, self.line, self.reason = name, line, reason


@dataclass(frozen=True, slots=True)
class Report:
    """One file of results, with retries merged into their tests."""

    cases: tuple[Case, ...]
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


def looks_like_junit(head: bytes) -> bool:
    """Whether a file that starts with `head` (4 KB is plenty) is meant as a report, well-formed or not."""
    text = head[:65_536].decode("utf-16" if head.startswith(_UTF16_MARKS) else "utf-8-sig", "replace")
    return _START.match(text) is not None


def read(
    stream: IO[bytes], name: str = "report", *, is_utf8: bool = False, max_bytes: int = MAX_BYTES
) -> Report:
    """Read the report in `stream`, called `name` in errors. Raises JUnitError.

    `is_utf8` is for a report that was converted already, so that its declared encoding no longer holds.
    """
    chunk = stream.read(_CHUNK)
    # A shell that re-saves a report adds a byte order mark, and leaves the declared encoding as it was.
    is_utf8 = is_utf8 or chunk.startswith(codecs.BOM_UTF8)
    encoding = "utf-8" if is_utf8 else "utf-16" if chunk.startswith(_UTF16_MARKS) else None
    builder = Builder()
    parser = _parser(builder, encoding)
    content = chunk.removeprefix(codecs.BOM_UTF8).lstrip()
    skipped = chunk[: len(chunk) - len(content)]
    size = 0
    try:
        while content:
            size += len(content)
            if size + len(skipped) > max_bytes:
                raise Refused(f"larger than the limit of {max_bytes:,} bytes; split the report")
            parser.Parse(content, False)
            if size - parser.CurrentByteIndex > MAX_TAG_BYTES:
                raise Refused(f"a tag or comment is longer than {MAX_TAG_BYTES:,} bytes")
            content = stream.read(_CHUNK)
        parser.Parse(b"", True)
    except (expat.ExpatError, Refused, LookupError, ValueError) as error:
        raise JUnitError(name, parser.CurrentLineNumber + skipped.count(b"\n"), _reason(error)) from error
    return Report(tuple(builder.cases), builder.digest.hexdigest(), builder.timestamp)


def _parser(builder: Builder, encoding: str | None) -> "expat.XMLParserType":
    parser = expat.ParserCreate(encoding)
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.text
    parser.CommentHandler = builder.comment
    parser.StartDoctypeDeclHandler = _refuse_declarations
    return parser


def _refuse_declarations(_name: str, _system: str | None, _public: str | None, has_subset: int) -> None:
    if has_subset:
        raise Refused("a DOCTYPE with declarations is not accepted, since entities are never expanded")


def _reason(error: Exception) -> str:
    if isinstance(error, Refused):
        return str(error)
    if not isinstance(error, expat.ExpatError):
        return f"its encoding cannot be read ({error}); save it as UTF-8"
    cause = expat.ErrorString(error.code)
    if cause in ("no element found", "unclosed token", "unclosed CDATA section"):
        return "malformed XML: the file is empty or cut off"
    if "invalid token" in cause:
        cause = "a character that is not allowed here, or not in the file's encoding"
    return f"malformed XML: {cause} (column {error.offset + 1})"
