"""Why a run failed: its failed tests, the lines that say so, their signature and the kind of failure.

The excerpt is built around the weightiest error. One counts for more in red, in the first step that failed,
and near that step's end. A log with a blank line after each row may lose its signatures.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from app.evidence import errors, failures, signatures
from app.evidence.errors import CAUSE, LIKELY, MARK, Error, Kind
from app.evidence.failures import Failure
from app.evidence.log import Log, Patterns
from app.evidence.runners import reports
from app.evidence.steps import FAILED, Steps

MAX_EXCERPT = 30

_LEAD = 14
"""Lines shown above the chosen error, other things being equal."""
_MARGIN = 3
_HALF_DISTANCE = 130
"""An error's weight falls with its distance from its step's end. At this many rows it is halfway down."""
_FAR = 0.05
"""The share of its weight that an error keeps at any distance."""
_FAR_TEST = 0.25
"""The same for a failed test. It is higher, since a runner carries on after one."""
_ELSEWHERE = 0.05
"""The share kept outside the failed steps."""
_FAR_IN_OUTPUT = 2 * MAX_EXCERPT
"""A test's error this far below its name needs an excerpt of its own."""
_RED = 2.0
_LATER = 0.7
"""The share kept after the first failed step, from which later failures often follow."""
_RUN = 16
_EPILOGUE = 5
"""The most lines shown below a step's last row of real output (`errors.last_words`)."""
_TRACE_ROWS = 400
_TRACE_HEAD = r"^\s*(?:[a-z]\w*\.){2,}[A-Z][\w\x24]*(?:Exception|Error|Failure)(?::|\s*$)"
_LAST_WORDS = 2.1
"""The weight of a failed step's last row, which wins only over `HINT` errors, even red ones."""
_WRAPPING = re.compile(r"```|</?(?:pre|blockquote)\b[^>\n]{0,200}>|\{(?:code|noformat|quote)[^}\n]{0,200}\}")
_QUOTING = re.compile(r"\n(?:[ \t]*+(?:>[ \t>]*+|bq\. )|[ \t]++)")


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Lines of a log, counted from 1 by line feeds."""

    first_line: int
    last_line: int
    text: str
    """Those lines without colours and timestamps."""


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """What a log says. All of it is empty for a log without errors."""

    failures: tuple[Failure, ...] = ()
    excerpt: Excerpt | None = None
    signature: str | None = None
    kind: Kind | None = None


def may_hold_failure(text: str) -> bool:
    """Whether `diagnose` could find anything in a comment, or in its code blocks or quotations. Fast."""
    log = Log(_QUOTING.sub("\n", _WRAPPING.sub("\n", f"\n{text}")))
    return any(map(log.has, _alarms()))


@cache
def _alarms() -> tuple[Patterns, ...]:
    """Kept apart, since as one their automaton outgrows its memory and is ten times as slow."""
    return Patterns([*errors.ALARMS, FAILED]), Patterns([rule.row for _, rule in reports.rules()])


def diagnose(text: str | list[str]) -> Diagnosis:
    """Read a whole log, or a part of one. A list is of its `pieces`, and is used up."""
    log = Log(text)
    failed = {failure.row: failure for failure in failures.find(log)}
    owners = {row: failure for failure in failed.values() for rows in failure.own_rows for row in rows}
    headings = {row: rows.start for failure in failed.values() for rows in failure.own_rows for row in rows}
    found = {
        error.row: _in_test(error, headings[error.row]) if error.row in headings else error
        for error in errors.find(log)
        if not (failed and error.weight == MARK)
    }
    found.update({row: Error(row, Kind.TEST, CAUSE) for row in failed})
    is_alarming = any(error.weight > errors.HINT for error in found.values())
    steps = Steps(log)
    if not failed and not steps.ends and (steps.job_passed or not is_alarming):
        return Diagnosis()
    last_words = {end: errors.last_words(log, end) for end in steps.ends}
    for row in last_words.values():
        if row not in found or found[row].weight < _LAST_WORDS:
            found[row] = Error(row, None, _LAST_WORDS)

    scores = {row: _score(error, log, steps) for row, error in found.items()}
    ranked = sorted(found.values(), key=lambda error: (-scores[error.row], error.row))
    cause = _first_of_run(ranked[0], found)
    if cause.row in failed:  # A report lists failures in the same order, and so gets the same signature.
        cause = found[_first_in_step(cause.row, failed, steps)]
    rows = _rows_around(cause, log, steps, scores, last_words)
    shown = [error for error in (cause, *ranked) if error.row in rows][: 2 * MAX_EXCERPT]
    return Diagnosis(
        tuple(failed.values()),
        Excerpt(log.line(rows[0]), log.line(rows[-1]), "\n".join(log.rows(rows.start, rows.stop))),
        next(filter(None, _signatures(shown, failed, owners, log)), None),
        next((error.kind for error in shown if error.kind), Kind.TEST if failed else None),
    )


def _in_test(error: Error, heading: int) -> Error:
    """An error in a test's own output is that test's, even in a compiler's words or far below its name."""
    if error.kind is Kind.INFRASTRUCTURE or error.weight < LIKELY:
        return error
    return Error(error.row, Kind.TEST, CAUSE if error.row - heading > _FAR_IN_OUTPUT else LIKELY)


def _score(error: Error, log: Log, steps: Steps) -> float:
    """An error counts for more in red, and the closer it stands above the point where the run gave up."""
    weight = error.weight * (_RED if error.weight >= errors.HINT and log.is_red(error.row) else 1)
    distance = steps.rows_to_failure(error.row)
    if distance is None:
        return weight * _ELSEWHERE
    far = _FAR_TEST if error.kind is Kind.TEST and error.weight >= MARK else _FAR
    weight *= 1 if steps.is_first(error.row) else _LATER
    return weight * (far + (1 - far) * _HALF_DISTANCE / (_HALF_DISTANCE + distance))


def _first_of_run(error: Error, found: dict[int, Error]) -> Error:
    """The first of several like errors close together: the others tend to follow from it."""
    for row in range(error.row - _RUN, error.row):
        if row in found and (found[row].kind, found[row].weight) == (error.kind, error.weight):
            return found[row]
    return error


def _first_in_step(row: int, failed: dict[int, Failure], steps: Steps) -> int:
    """The first failed test that is explained in the same step as `row`."""
    explained = (other for other, failure in failed.items() if failure.signature)
    in_failed_step = (other for other in explained if steps.rows_to_failure(other) is not None)
    return next((other for other in in_failed_step if steps.end_after(other) == steps.end_after(row)), row)


def _rows_around(
    cause: Error, log: Log, steps: Steps, scores: dict[int, float], last_words: dict[int, int]
) -> range:
    """The rows of the `MAX_EXCERPT` lines that hold `cause`, stop with its step and show most errors."""
    row, lead = cause.row, MAX_EXCERPT if cause.weight == _LAST_WORDS else _LEAD
    end, line = steps.end_after(row), log.line(row)
    final = log.line(len(log) - 1 if end is None else end)
    if end is not None and row <= last_words[end]:
        final = min(final, log.line(last_words[end]) + _EPILOGUE)
    by_line = {log.line(other): score for other, score in scores.items()}

    def merit(last: int) -> tuple[float, int]:
        shown = sum(by_line.get(number, 0) for number in range(last - MAX_EXCERPT + 1, last + 1))
        return round(shown, 6), -abs(last - MAX_EXCERPT + 1 + lead - line)

    last = max((min(line + below, final) for below in range(_MARGIN, MAX_EXCERPT - _MARGIN)), key=merit)
    rows = range(log.first_row(max(last - MAX_EXCERPT + 1, 1)), log.first_row(last + 1))
    filled = [index for index in rows if log[index]] or [row]
    return range(filled[0], filled[-1] + 1)


def _signatures(
    shown: list[Error], failed: dict[int, Failure], owners: dict[int, Failure], log: Log
) -> Iterator[str | None]:
    for error in shown:
        row = error.row
        if row in owners and error.kind is not Kind.INFRASTRUCTURE:
            yield owners[row].signature
        elif error.weight < LIKELY or _only_lists_a_test(row, failed, owners, log):
            continue
        elif (head := _head_of_trace(log, row)) is not None:
            yield signatures.of_output(log.rows(head, head + _TRACE_ROWS))
        elif log[row].endswith(":"):  # The reason follows, as under CMake's and Gradle's headings.
            yield signatures.of_output(log.rows(row, row + 4)) or signatures.signature(_reason(log, row + 1))
        else:
            yield signatures.of_output([log[row]], any_row=True)
    if shown[0].kind is Kind.TEST:
        yield from (failure.signature for failure in failed.values())


def _reason(log: Log, row: int) -> str:
    """A row, and what it introduces if it ends in a colon: CMake puts the missing file below."""
    below = filter(str.strip, log.rows(row + 1, row + 3)) if log[row].endswith(":") else iter(())
    return f"{log[row]} {next(below, '')}"


def _only_lists_a_test(row: int, failed: dict[int, Failure], owners: dict[int, Failure], log: Log) -> bool:
    """A heading above a failed test's name, or that name again, is no error."""
    is_heading = log[row].endswith(":") and row + 1 in owners
    return is_heading or any(
        log[row].endswith(f"{each.name.label}({each.name.label.rpartition('.')[0]})")
        for each in islice(failed.values(), MAX_EXCERPT)
    )


def _head_of_trace(log: Log, row: int) -> int | None:
    """A JVM trace's signature comes from its top, as under a failed test, whichever cause scored best."""
    head = log.before(row + 1, _TRACE_HEAD)
    if head is None or row - head >= _TRACE_ROWS:
        return None
    return head if head == row or log[row].lstrip().startswith("Caused by: ") else None
