"""A log without its decoration, and linear-time search of it with many patterns at once."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from io import BytesIO
from itertools import accumulate, chain
from os.path import commonprefix
from textwrap import dedent
from typing import Any

import re2

from app.evidence import pieces

Groups = dict[str, str]

MAX_ROW = 4000
"""Only this many characters of a row are read."""
_HEAD = 20_000

# Jenkins hides its annotations in an escape sequence of their own.
_ESCAPE = re.compile(r"\x1b(?:\[8mha:[\w+/=]*+|\[[0-9;?]{0,40}[A-Za-z]|\(B)")
_RED = re.compile(r"\x1b\[(?:\d\d?;){0,3}(?:31|41|91)(?:;\d\d?){0,3}m")
# Pasting loses the escape character, or shows a stand-in for it.
_STAND_INS = ("\ufffd[", "␛[", "^[[", "#x1B[")
_BARE_COLOUR = re.compile(r"\[(?:\d{1,2}(?:;\d{1,3}){0,5}m(?!(?:s|in)?\])|m(?![\w=-]))")
_BARE_RESET = re.compile(r"\[(?:0{1,2}m|39m|1;3\dm)")
_MARKUP = re.compile(r"\{(?:code|noformat|quote|color|panel)(?::[^}\n]{0,200})?\}")
_MONOSPACED_ROW = re.compile(r"\n\{\{([^\n]*)\}\}(?=\n|\Z)")
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?"
_STAMP = rf"(?:\d{{4}}-\d\d-\d\d[T ])?{_CLOCK}(?:Z|[+-]\d\d:?\d\d)?"
_PREFIX = re.compile(
    r"\n(?:"
    rf"{_STAMP}(?: \d\d[OE][ +]| |(?=\n))|\[{_STAMP}\] ?|[A-Z][a-z]{{2}} [ \d]\d {_CLOCK}(?: |(?=\n))"
    r"| {0,8}\[(?:junit|junit-timeout|junitlauncher|testng|exec|java|javac)\] ?"  # Ant
    r"|#\d{1,3} \d{1,5}\.\d{1,3} "  # Docker
    rf"|[^\t\n]{{1,100}}+\t[^\t\n]{{1,100}}+\t\ufeff?{_STAMP} "  # gh run view --log
    r"|\[\+\d{4,5}s\] ?| {0,8}From worker \d{1,3}:\t"  # Cirrus scripts, and Julia's workers
    r"|\d{1,4}: (?=\[[ =-])"  # gtest under ctest -V
    r"|[a-z][\w.-]{1,60}+(?<=[-_]\d) {1,40}+\|(?: |(?=\n))"  # Docker Compose
    r"|[@a-z][\w/.-]{0,60}+:(?:test|build|lint)(?::[\w-]{1,30}+)?:(?: |(?=\n))"  # Turborepo
    r")++"
)
_WIDE_STAMP = re.compile(r"\n\d\d:\d\d:\d\d  ")
_NARROW_STAMP = re.compile(r"\n\d\d:\d\d:\d\d [^ \n]")
_BRANCH = re.compile(r"\[Pipeline\] \{ \(Branch: ([^\n]{1,100})\)")
_TAG = re.compile(r"\n\[([^\]\n]{1,100})\] ?")
_CTEST_NUMBER = re.compile(r"\n\d{1,4}:(?: |(?=\n))")
_INDENT = re.compile(r"\n([ \t]*+)[^\n]")
_RETURNS_AT_END = re.compile(r"\r(?<!\r\r)\r*+\n")


class Log:
    """A text as rows without colours, timestamps and markup.

    A carriage return starts a new row, since tools overwrite progress with it, but not a new line:
    lines are what an editor shows, counted by line feeds alone.
    """

    def __init__(self, text: str | list[str]) -> None:
        """A list is of `pieces`, and is used up."""
        parts = list(pieces.of([text])) if isinstance(text, str) else text
        parts[0] = parts[0].removeprefix("\ufeff")
        _change(parts, _with_escapes)
        self._red_lines = set(_lines_in_red(parts))
        _change(parts, partial(_ESCAPE.sub, ""))
        if any(map(_BARE_RESET.search, parts)):
            _change(parts, partial(_BARE_COLOUR.sub, ""))
        self._line_ends = _settle_returns(parts)
        # From here on each row has a line feed before it, and so each piece but the last has one too many.
        _change(parts, lambda part: "\n" + _MARKUP.sub("", part).replace("\r", "\n").replace("\xa0", " "))
        if parts[0].startswith(("\n ", "\n\t")):
            indents = [indent for part in parts for indent in set(_INDENT.findall(part))]
            margin = commonprefix(indents)  # noqa: RUF071 (these are no paths)
            _change(parts, lambda part: dedent(f"{margin}.{part}")[1:])
        _change(parts, partial(_MONOSPACED_ROW.sub, r"\n\1"))
        _remove_prefixes(parts)
        parts.reverse()
        self._bytes = b"".join([parts.pop()[1:].encode(errors="replace") for _ in range(len(parts))])
        self._marks: dict[str, list[int]] = {}

    @cached_property
    def _starts(self) -> Sequence[int]:
        """Where each row starts, and where one more would."""
        starts = array("q", accumulate(map(len, BytesIO(self._bytes)), initial=0))
        if starts[-1] and not self._bytes.endswith(b"\n"):
            starts.pop()
        starts.append(len(self._bytes) + 1)
        return starts

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, row: int) -> str:
        """The row counted from 0, or nothing beyond either end."""
        starts = self._starts
        if not 0 <= row < len(starts) - 1:
            return ""
        start = starts[row]
        data = self._bytes[start : min(starts[row + 1] - 1, start + 4 * MAX_ROW)]
        return data.decode(errors="ignore")[:MAX_ROW].rstrip()

    def rows(self, start: int, stop: int) -> list[str]:
        return [self[row] for row in range(max(start, 0), min(stop, len(self)))]

    def line(self, row: int) -> int:
        """The number, from 1, of the line that holds `row`."""
        return (bisect_right(self._line_ends, row) if self._line_ends else row) + 1

    def is_red(self, row: int) -> bool:
        """Whether the tool turned to red on this row's line."""
        return self.line(row) in self._red_lines

    def first_row(self, line: int) -> int:
        """The row with which `line` begins."""
        if not self._line_ends or line < 2:
            return line - 1
        return self._line_ends[min(line - 1, len(self._line_ends)) - 1]

    def find(self, pattern: str) -> list[int]:
        """The rows that match `pattern`. Each pattern is searched for once."""
        if pattern not in self._marks:
            search, data = _compiled(f"(?m)(?:{pattern}).*".encode()).finditer, self._bytes
            rows, row, position = [], 0, 0
            for match in search(data):
                row += data.count(b"\n", position, position := match.start())
                rows.append(row)
            self._marks[pattern] = rows
        return self._marks[pattern]

    def has(self, patterns: "Patterns") -> bool:
        return patterns.occur(self._bytes)

    def before(self, row: int, pattern: str) -> int | None:
        """The nearest row above `row` that matches `pattern`."""
        rows = self.find(pattern)
        return rows[index - 1] if (index := bisect_left(rows, row)) else None

    def after(self, row: int, pattern: str) -> int | None:
        """The nearest row below `row` that matches `pattern`."""
        rows = self.find(pattern)
        return rows[index] if (index := bisect_right(rows, row)) < len(rows) else None


def _change(parts: list[str], change: Callable[[str], str]) -> None:
    """In place, so that no second copy of the whole is made."""
    for place, part in enumerate(parts):
        parts[place] = change(part)


def _with_escapes(text: str) -> str:
    for stand_in in _STAND_INS:
        text = text.replace(stand_in, "\x1b[")
    return text


def _settle_returns(parts: list[str]) -> Sequence[int]:
    """Drop carriage returns at the ends of lines. If others remain, give the rows up to each line's end."""
    for place, part in enumerate(parts):
        if "\r" in part:
            parts[place] = _RETURNS_AT_END.sub("\n", part.replace("\r\n", "\n"))
    if not any("\r" in part for part in parts):
        return ()
    lines = chain(*(_lines_of(part) for part in parts[:-1]), parts[-1].split("\n"))
    return array("q", accumulate(line.count("\r") + 1 for line in lines))


def _lines_of(part: str) -> Iterator[str]:
    yield from part.split("\n")[:-1]


def _remove_prefixes(parts: list[str]) -> None:
    """Some prefixes look like output, and are removed only where the log shows that they are none."""
    # A Jenkins pipeline's page
    head = "\n"
    for part in parts:
        head += part[1:_HEAD] if len(head) < _HEAD else ""
    if _WIDE_STAMP.search(head, 0, _HEAD) and not any(map(_NARROW_STAMP.search, parts)):
        _change(parts, partial(_WIDE_STAMP.sub, "\n"))
    _change(parts, plain := partial(_PREFIX.sub, "\n"))
    if branches := {branch for part in parts for branch in _BRANCH.findall(part)}:
        _change(parts, lambda part: plain(_TAG.sub(lambda tag: "\n" if tag[1] in branches else tag[0], part)))
    if any(": Test command: " in part for part in parts):
        _change(parts, lambda part: plain(_CTEST_NUMBER.sub("\n", part)))


def _lines_in_red(parts: list[str]) -> Iterator[int]:
    line = 1
    for part in parts:
        position = 0
        for match in _RED.finditer(part):
            line += part.count("\n", position, position := match.start())
            yield line
        line += part.count("\n", position)


class Patterns:
    """RE2 patterns for single rows, all tried in one pass however many there are."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = [re.sub(r"\(\?P<\w+>", "(?:", pattern) for pattern in patterns]
        self._any = "|".join(f"(?:{pattern})" for pattern in self._patterns).replace("$", "[ \t]*$")

    @cached_property
    def _set(self) -> Any:
        return _as_set(self._patterns)

    def scan(self, log: Log) -> Iterator[tuple[int, list[int]]]:
        """Each matching row, with the patterns that it matches."""
        for row in log.find(self._any):
            if matched := self.match(log[row]):
                yield row, matched

    @cached_property
    def _anywhere(self) -> Any:
        return _as_set([f"(?m){self._any}"])

    def occur(self, text: str | bytes) -> bool:
        """Whether any row matches. On a long text that is far faster than `re`."""
        return bool(self._anywhere.Match(text.encode(errors="replace") if isinstance(text, str) else text))

    def match(self, row: str) -> list[int]:
        """The indexes of the patterns that `row` matches, in order."""
        return sorted(self._set.Match(row) or ())


def whole_row(pattern: str) -> str:
    """An RE2 pattern that must span a row, whatever its indentation. A `$` in it is that character."""
    return r"^[ \t]*(?:" + re.sub(r"\\?\$", r"\\x24", pattern) + r")[ \t]*$"


def checked(pattern: str) -> str:
    """`pattern`, or a `ValueError` that says why RE2 refuses it."""
    try:
        _compiled(pattern)
    except re2.error as fault:
        raise ValueError(f"{pattern} is no RE2 pattern: {fault}") from fault
    return pattern


def groups(pattern: str, row: str) -> Groups | None:
    """The named groups of an RE2 pattern that hold text in `row`, or None if it does not match.

    RE2 allows a name only once, so `place2` also counts as `place`.
    """
    if not (match := _compiled(pattern).search(row)):
        return None
    found = ((name, match[number]) for name, number in _names(pattern))
    return {name: text for name, text in found if text}


def rewritten(pattern: str, replacement: str, text: str) -> str:
    """`text` with each match of an RE2 pattern replaced. `\\1` stands for its first group."""

    def expand(match: Any) -> str:  # RE2's own expansion garbles what is not ASCII.
        return re.sub(r"\\(\d)", lambda group: match[int(group[1])] or "", replacement)

    return str(_compiled(pattern).sub(expand, text))


@cache
def _names(pattern: str) -> list[tuple[str, int]]:
    return [(name.rstrip("0123456789"), number) for name, number in _compiled(pattern).groupindex.items()]


def _as_set(patterns: Sequence[str]) -> Any:
    found = re2.Set.SearchSet(_options())
    for pattern in patterns:
        found.Add(pattern)
    found.Compile()
    return found


def _options() -> Any:
    options = re2.Options()
    options.never_nl = True
    options.log_errors = False
    options.max_mem = 64 << 20
    return options


@cache
def _compiled(pattern: str | bytes) -> Any:
    return re2.compile(pattern, _options())
