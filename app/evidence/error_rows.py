"""The rows of one failure's text that state its error, and the errors that it wraps."""

import re
from collections.abc import Sequence
from itertools import islice, takewhile

from app.evidence import signatures
from app.evidence.log import Log

_ROWS, _WIDTH = 400, 600
_MESSAGE_ROWS = 4
_MAX_ERRORS = 20
_MARK = re.compile(r"^(?:\[(?:ERROR|error|info)\]|E(?= )|\s)+")
_RAISED = re.compile(
    r"(?:Caused by: |Exception in thread \"[^\"]*\" |Uncaught |\[cause\]: |---> )?\[?"
    r"(?:(?:[\w$]++(?:\.|::))*+(?:[A-Z][\w$]*?)?(?:Error|Exception|Failure|Timeout|TimeoutExpired)"
    r"|(?:[a-z]\w*+\.){2,}+[A-Z][\w$]*+)(?: \[\w+\])?(?: ?:(?!:)|$| at \S+:\d+$)|(?:panic|Failure/Error): "
    r"|thread '.*panicked at"
)
_FRAME = re.compile(
    r"at \S|File \"|\.\.\. \d+ more|# \S+:\d+|goroutine \d|Stack ?[Tt]race:|Traceback \(|\.\.\.$"
)
_CAUSE = re.compile(r"Caused by: |\[cause\]: |---> ")


def plain(text: str) -> list[str]:
    """The rows without colours, indentation and what a runner captured. pytest's marks are kept."""
    rows = (row[:_WIDTH].strip() for row in Log(text).rows(0, _ROWS))
    return list(takewhile(lambda row: not signatures.CAPTURED.match(row), rows))


def is_frame(row: str) -> bool:
    return bool(_FRAME.match(row))


def is_raised(row: str) -> bool:
    """Whether it begins with the name of an exception, and not with a plain `Error:`."""
    return bool(_RAISED.match(row)) and not row.startswith(("Error:", "Failure/Error:", "thread '"))


def starts(rows: Sequence[str]) -> list[int]:
    """Where the error that failed the test begins, and then each of its causes."""
    if marked := [i for i, row in enumerate(rows) if row.startswith("E  ") or row == "E"]:
        # Python prints a cause first.
        return [i for i in reversed(marked) if i - 1 not in marked][:_MAX_ERRORS]
    raised = [i for i, row in enumerate(rows) if _RAISED.match(_MARK.sub("", row))]
    if any(row.startswith("Traceback (most") for row in rows):
        return raised[::-1][:_MAX_ERRORS]
    return [*raised[:1], *(i for i in raised[1:] if _CAUSE.match(_MARK.sub("", rows[i])))][:_MAX_ERRORS]


def chain(rows: Sequence[str]) -> list[list[str]]:
    """The first rows of each of those errors."""
    return list(filter(None, (message(rows, start) for start in starts(rows))))


def message(rows: Sequence[str], start: int) -> list[str]:
    """The error that begins in a row, as far as its first few rows go."""
    own = rows[start : start + 4 * _MESSAGE_ROWS]
    if own[0].startswith("E "):
        own = list(takewhile(lambda row: row.startswith("E ") or row == "E", own))
    filled = filter(None, (_MARK.sub("", row) for row in own if row != "E"))
    first = list(islice(filled, 1))
    rest = takewhile(lambda row: not (is_frame(row) or _CAUSE.match(row)), filled)
    return [*first, *islice(rest, _MESSAGE_ROWS - 1)]


def with_signature(rows: Sequence[str], signature: str) -> list[list[str]]:
    """The first row of the error that has this signature, if the rows show it."""
    errors = (row.rpartition(" - ")[2] if row.startswith("FAILED ") else row for row in rows)
    raised = (own for row in errors if _RAISED.match(own := _MARK.sub("", row)))
    return [[row] for row in islice(raised, _MAX_ERRORS) if signatures.signature(row) == signature][:1]
