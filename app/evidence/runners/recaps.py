"""Join the rows that repeat a failure less exactly to the rows that name it in full."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import replace

from app.evidence import names
from app.evidence.names import TestName
from app.evidence.runners.reports import Report

_CUT = "…"
_ALIKE = 50
"""The most tests with one title that a recap is compared with."""


def folded(reports: list[Report]) -> list[Report]:
    """Give each recap the name of the test that it repeats. One that fits several tests is dropped."""
    if not any(report.rule.recap for report in reports):
        return reports
    tests = _Tests([report for report in reports if not report.rule.recap])
    repeats: dict[tuple[tuple[TestName, ...], int], list[Report]] = defaultdict(list)
    for report in reports:
        if report.rule.recap and (owners := tests.repeated_by(report)):
            repeats[owners, id(report.rule)].append(report)

    owner_of: dict[int, TestName | None] = {}
    placed: dict[TestName, TestName] = {}
    for (owners, _), recaps in repeats.items():
        for index, recap in enumerate(recaps):
            # Tests with one title are repeated in the order in which they were named.
            paired = len(owners) in (1, len(recaps))
            owner = owner_of[recap.row] = owners[index % len(owners)] if paired else None
            if owner and recap.place and (full := tests.named[owner]).titles and not full.place:
                placed[owner] = names.parse(names.joined(recap.place, *full.titles))

    kept = [
        (report, name) for report in reports if (name := owner_of.get(report.row, report.name)) is not None
    ]
    titled = {report.place for report, _ in kept if report.titles and report.place}
    return [
        replace(report, name=placed.get(name, name))
        for report, name in kept
        if not (report.rule.recap and not report.titles and report.place in titled)
        and not (report.rule.recap == "suite" and report.row not in owner_of and tests.has_suite_of(report))
    ]


class _Tests:
    """The tests that a log names in full, by what a recap may keep of their names."""

    def __init__(self, reports: list[Report]) -> None:
        self.named = {report.name: report for report in reports}
        self._by_words = {_words(report.place, *report.titles): report.name for report in reports}
        self._by_own: dict[str, list[Report]] = defaultdict(list)
        for report in self.named.values():
            self._by_own[_own(report)].append(report)
        self._own = sorted(self._by_own)
        self._suites = {part for name in self.named for part in name.parts[-2:]}

    def has_suite_of(self, recap: Report) -> bool:
        """Surefire's summary names the method that threw, which may be a fixture of the failed test."""
        return any(part in self._suites for part in recap.name.parts[-2:])

    def repeated_by(self, recap: Report) -> tuple[TestName, ...]:
        if recap.name in self.named:
            return (recap.name,)
        # It may be grouped in another way, or go on with the step of the test that failed.
        for count in range(len(recap.titles), 0, -1):
            if name := self._by_words.get(_words(recap.place, *recap.titles[:count])):
                return (name,)
        own = [_own(recap)]
        if own[0].endswith(_CUT):
            start = own[0].removesuffix(_CUT).rstrip()
            index = bisect_left(self._own, start)
            own = [title for title in self._own[index : index + _ALIKE] if title.startswith(start)]
        alike = [report for title in own for report in self._by_own.get(title, ())[:_ALIKE]]
        return tuple(report.name for report in alike if _agree(recap, report))


def _words(*pieces: str) -> str:
    return " ".join(filter(None, pieces))


def _own(report: Report) -> str:
    return report.titles[-1] if report.titles else report.place or report.name.parts[-1]


def _agree(recap: Report, full: Report) -> bool:
    groups = recap.titles[:-1]
    if groups and full.titles[-len(recap.titles) : -1] != groups:
        return False
    if recap.rule.recap == "suite":
        return recap.name.parts[-2:] == full.name.parts[-2:] or len(full.name.parts) == 1
    short, long = sorted((recap.place, full.place), key=len)
    return long.endswith(short) or long.startswith(short.removesuffix(_CUT))
