"""Read a test report from a stream. Counts come from the cases, as totals in headers often lie."""

from collections.abc import Iterator
from typing import IO
from xml.parsers import expat

from app.sources import streams
from app.sources.reports import kinds
from app.sources.reports.cases import Attempt, Case, Report
from app.sources.reports.elements import Reader, Refused, well_formed

__all__ = ["Attempt", "Case", "Report", "ReportError", "read_report", "read_text"]

MAX_BYTES = 200 * 2**20
MAX_TAG_BYTES = 16 * 2**20
"""The parser holds a tag or comment whole, and scans it again with each chunk."""
NO_TESTS = "the report says that no test ran"

_CHUNK = 2**20


class ReportError(ValueError):
    """A report that cannot be read. The message names the file, the line and the cause."""

    def __init__(self, name: str, line: int, reason: str) -> None:
        super().__init__(f"{name}, line {line}: {reason}")
        self.name, self.line, self.reason = name, line, reason


def read_report(stream: IO[bytes], name: str = "report") -> Report:
    """Read the report in `stream`, called `name` in errors. Raises `ReportError`."""
    return read_text(streams.decode(streams.narrowed(streams.read_chunks(stream))), name)


def read_text(chunks: Iterator[str], name: str = "report") -> Report:
    """The same, for a report that has been decoded."""
    head, chunks = streams.peek(chunks, kinds.HEAD_SIZE, "")
    stream = streams.as_file(text.encode() for text in well_formed(chunks))
    parser = expat.ParserCreate("utf-8")
    chunk = stream.read(_CHUNK)
    content = chunk.lstrip()
    skipped = chunk[: len(chunk) - len(content)]
    size = 0
    try:
        reader = kinds.reader_for(head)
        _connect(parser, reader)
        while content:
            size += len(content)
            if size + len(skipped) > MAX_BYTES:
                raise Refused(f"larger than the limit of {MAX_BYTES:,} bytes; split the report")
            parser.Parse(content, False)
            if size - parser.CurrentByteIndex > MAX_TAG_BYTES:
                raise Refused(f"a tag or comment is longer than {MAX_TAG_BYTES:,} bytes")
            content = stream.read(_CHUNK)
        parser.Parse(b"", True)
    except (expat.ExpatError, Refused) as error:
        raise ReportError(name, parser.CurrentLineNumber + skipped.count(b"\n"), _reason(error)) from error
    return Report(tuple(reader.cases), reader.digest.hexdigest(), reader.timestamp)


def _connect(parser: "expat.XMLParserType", reader: Reader) -> None:
    parser.buffer_text = True
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.CharacterDataHandler = reader.text
    parser.CommentHandler = reader.comment
    parser.StartDoctypeDeclHandler = _refuse_declarations


def _refuse_declarations(_name: str, _system: str | None, _public: str | None, has_subset: int) -> None:
    if has_subset:
        raise Refused("a DOCTYPE with declarations is not accepted, since entities are never expanded")


def _reason(error: Exception) -> str:
    if not isinstance(error, expat.ExpatError):
        return str(error)
    cause = expat.ErrorString(error.code)
    if cause in ("no element found", "unclosed token", "unclosed CDATA section"):
        return "malformed XML: the file is empty or cut off"
    if "invalid token" in cause:
        cause = "a character that is not allowed here"
    return f"malformed XML: {cause} (column {error.offset + 1})"
