"""The test reports in an uploaded file, which may be packed."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from app.sources import files
from app.sources.limits import EMPTY
from app.sources.outcomes import Failed, Results, Skipped
from app.sources.reports import NO_TESTS, kinds


def reports(path: Path, name: str) -> tuple[list[Results], list[Failed]]:
    """The reports in the file at `path`, and what is damaged in it, under the file's own `name`.

    A file without any report is a failure. Beside reports, logs and pages are passed over.
    """
    found, damaged, others = list[Results](), list[Failed](), list[Failed]()
    for outcome in files.read(path, name=name):
        if isinstance(outcome, Results):
            found.append(outcome)
        elif isinstance(outcome, Failed):
            (others if outcome.unrecognised else damaged).append(outcome)
    damaged += [] if found else [each for each in others if each.is_report]
    if not found and not damaged:
        is_empty = others == [Failed(name, EMPTY)]
        damaged.append(Failed(name, EMPTY if is_empty else f"it holds no report in {kinds.FORMATS}"))
    return found, damaged


def empty_among(run: Sequence[Results]) -> Iterator[Failed | Skipped]:
    """What becomes of a run's reports of no tests. An idle module writes one; a whole run may not."""
    has_cases = any(each.report.cases for each in run)
    for each in run:
        if not each.report.cases:
            yield Skipped(each.origin) if has_cases else Failed(each.origin, NO_TESTS)
