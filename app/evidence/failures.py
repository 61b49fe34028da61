"""The tests that a log shows failing, each with its own signature."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from app.evidence import identity, signatures
from app.evidence.log import Log, groups
from app.evidence.names import TestName
from app.evidence.runners import recaps, reports
from app.evidence.runners.reports import Report
from app.evidence.runners.surroundings import Surroundings

_OUTPUT_ROWS = 400
_ATTEMPTS = 8
"""The most reports of one test in which its error is looked for."""
_MESSAGE_ROWS = 8


@dataclass(frozen=True, slots=True)
class Failure:
    """One failed test, or one failed parameter of it."""

    name: TestName
    tool: str
    row: int
    """Where the log explains it, or else first names it."""
    signature: str | None
    own_rows: tuple[range, ...] = ()
    """The rows that name it, and those that its runner marks as its output."""


def find(log: Log) -> list[Failure]:
    """The failed tests of `log`, each once, in the order in which it explains them."""
    around = Surroundings(log)
    found = recaps.folded(reports.find(around))
    outputs = _Outputs(around, found)
    by_parameters: dict[str, dict[TestName, list[Report]]] = defaultdict(lambda: defaultdict(list))
    for report in found:
        by_parameters[report.name.parameters][report.name].append(report)
    failures = [
        _merge(outputs, test.name, [report for name in test.names for report in by_name[name]])
        for by_name in by_parameters.values()
        for test in identity.group(by_name)
        if not test.ambiguous
    ]
    return sorted(failures, key=lambda failure: failure.row)


class _Outputs:
    """The rows that explain each report, which never reach past those of another test."""

    def __init__(self, around: Surroundings, found: list[Report]) -> None:
        self.log, self._around = around.log, around
        self._previous = {below.row: above.row for above, below in pairwise(found)}
        self._below: dict[int, range] = {}
        for report, following in zip(found[::-1], [None, *found[::-1]], strict=False):
            start, stop = report.rows.stop, following.row if following else len(self.log)
            if following and report.rule.output == "shared" and stop == start:
                start, stop = self._below[stop].start, self._below[stop].stop
            elif following and following.name == report.name:
                stop = self._below[stop].stop
            self._below[report.row] = range(start, stop)

    def of(self, report: Report) -> Iterator[range]:
        """The places where the error may stand, the likeliest first."""
        rule, below = report.rule, self._below[report.row]
        if rule.begins and (above := self._above(report)):
            yield above
        if rule.encloses:
            yield report.enclosed[:_OUTPUT_ROWS]
        elif rule.output == "indented":
            yield range(below.start, self._around.block_end(report.row, self._end(report, below)))
        elif rule.output != "none":
            yield range(report.row if rule.output == "here" else below.start, self._end(report, below))

    def _above(self, report: Report) -> range:
        """For runners that explain first and give the verdict last."""
        pattern = report.rule.begins
        group = next((group for group in ("name", "title") if f"(?P<{group}>" in pattern), "")
        rows = self._around.with_group(pattern, group, report.found.get(group, ""))
        index, previous = bisect_left(rows, report.row), self._previous.get(report.row, -1)
        if not index or (not group and rows[index - 1] < previous):
            return range(0)
        start = rows[index - 1]
        stop = min(report.row, self.log.after(start, pattern) or report.row)
        return range(start + 1, self._end(report, range(start + 1, stop)))

    def _end(self, report: Report, rows: range) -> int:
        end = self.log.after(rows.start - 1, report.runner.ends) if report.runner.ends else None
        return min(rows.stop, end or rows.stop, rows.start + _OUTPUT_ROWS)


def _merge(outputs: _Outputs, name: TestName, found: list[Report]) -> Failure:
    def is_bare(report: Report) -> bool:
        return report.rule.output == "none" and not report.rule.begins

    found.sort(key=lambda report: (is_bare(report), bool(report.rule.recap), report.row))
    own_rows = tuple(range(report.row, report.enclosed.stop) for report in found)
    explained = [*found[:_ATTEMPTS], *[each for each in found[_ATTEMPTS:] if "message" in each.found][:1]]
    for report in explained:
        if signature := next(filter(None, _signatures(outputs, report)), None):
            return Failure(name, report.runner.name, report.row, signature, own_rows)
    return Failure(name, found[0].runner.name, found[0].row, None, own_rows)


def _signatures(outputs: _Outputs, report: Report) -> Iterator[str | None]:
    log, message = outputs.log, report.found.get("message", "")
    if message.endswith("..."):  # pytest cuts the message in its summary to the terminal's width.
        return
    for rows in list(outputs.of(report)) or [range(0)]:
        if message:
            yield signatures.of_message([message, *log.rows(rows.start, rows.stop)[:_MESSAGE_ROWS]])
        for pattern in report.runner.reasons:
            if (row := log.after(rows.start - 1, pattern)) is not None and row < rows.stop:
                said = (groups(pattern, log[row]) or {}).get("message", "")
                yield signatures.of_message([said, *log.rows(row + 1, min(row + _MESSAGE_ROWS, rows.stop))])
        yield signatures.of_output(log.rows(rows.start, rows.stop), any_row=report.runner.plain)
