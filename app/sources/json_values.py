"""Stream the objects of a JSON file, whether it holds one, an array, several arrays, or one a line."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, TextIO

from app.sources.outcomes import Failed

MAX_OBJECT_CHARACTERS = 64 * 1024 * 1024
"""The limit on one object: a thread with all its comments."""

_WRAPPERS = ("items", "value", "nodes", "issues")
_OWN_KEYS = frozenset(("title", "body", "number"))
_CHUNK = 256 * 1024
_BETWEEN_VALUES = re.compile(r"[\s,\[\]]*")
_TOO_LARGE = f"one JSON object is over the limit of {MAX_OBJECT_CHARACTERS // 2**20} MB"
_decoder = json.JSONDecoder(strict=False)


def read_values(stream: TextIO, origin: str) -> Iterator[tuple[str, Any] | Failed]:
    """Yield each value with its position. A bad line loses that line; a bad array, what follows."""
    head = stream.read(_CHUNK)
    read = _read_lines if _is_one_a_line(head) else _read_document
    for item in read(head, stream, origin):
        if isinstance(item, Failed):
            yield item
        else:
            yield from _unwrapped(*item)


def listed(value: Any) -> list[Any] | None:
    """The array that `value` is, or that a search result, GraphQL or PowerShell has wrapped in it."""
    if isinstance(value, dict) and _OWN_KEYS.isdisjoint(value):
        value = next((value[key] for key in _WRAPPERS if key in value), None)
    return value if isinstance(value, list) else None


def _unwrapped(where: str, value: Any) -> Iterator[tuple[str, Any]]:
    waiting, count = [value], 0
    while waiting:
        found = waiting.pop()
        if (inner := listed(found)) is not None:
            waiting += reversed(inner)
        else:
            count += 1
            yield where if found is value else f"{where}, entry {count}", found


def _is_one_a_line(head: str) -> bool:
    if head.lstrip().startswith("["):
        return False
    # An indented document has no object that starts at the margin and has a key on the same line.
    lines = [line.rstrip() for line in head.split("\n") if line.strip()]
    if len(head) == _CHUNK and len(lines) == 1:
        return True
    return any(line.startswith("{") and line.endswith("}") for line in lines[:20])


def _read_lines(head: str, stream: TextIO, origin: str) -> Iterator[tuple[str, Any] | Failed]:
    if not head.endswith("\n"):
        head += stream.readline(MAX_OBJECT_CHARACTERS)
    lines = chain(io.StringIO(head), iter(lambda: stream.readline(MAX_OBJECT_CHARACTERS), ""))
    for number, line in enumerate(lines, 1):
        where = f"{origin}, line {number}"
        if len(line) >= MAX_OBJECT_CHARACTERS:
            yield Failed(where, _TOO_LARGE)
            while line and not line.endswith("\n"):
                line = next(lines, "")
            continue
        line, position = line.strip().lstrip("\ufeff"), 0
        try:
            # Files joined with `cat` can leave two objects on one line.
            while position < len(line):
                value, position = _decoder.raw_decode(line, position)
                position = _skip_between_values(line, position)
                yield where, value
        except (ValueError, RecursionError) as error:
            yield Failed(where, _explain(error))


def _read_document(buffer: str, stream: TextIO, origin: str) -> Iterator[tuple[str, Any] | Failed]:
    position, depth, count, line = 0, 0, 0, 1
    while True:
        start = _skip_between_values(buffer, position)
        depth += buffer.count("[", position, start) - buffer.count("]", position, start)
        try:
            value, position = _decoder.raw_decode(buffer, start)
        except (ValueError, RecursionError) as error:
            pending = len(buffer) - start
            if pending < MAX_OBJECT_CHARACTERS and (more := stream.read(max(_CHUNK, pending))):
                line += buffer.count("\n", 0, start)
                buffer, position = buffer[start:] + more, 0
                continue
            if pending or depth > 0:
                line += buffer.count("\n", 0, getattr(error, "pos", start))
                cause = _explain(error) if pending else "the file ends inside a JSON array"
                if pending >= MAX_OBJECT_CHARACTERS:
                    cause += f", or {_TOO_LARGE}"
                yield Failed(f"{origin}, line {line}", cause)
            return
        count += 1
        yield f"{origin}, item {count}", value


def _skip_between_values(text: str, position: int) -> int:
    match = _BETWEEN_VALUES.match(text, position)
    return match.end() if match else position


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    return f"not valid JSON: {getattr(error, 'msg', error)}"
