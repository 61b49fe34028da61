"""The JUnit reports in an uploaded file, which may be packed."""

from pathlib import Path

from app.sources import files
from app.sources.junit import Report
from app.sources.limits import EMPTY
from app.sources.outcomes import Failed, Results


def reports(path: Path, name: str) -> tuple[list[Report], list[Failed]]:
    """The reports in the file at `path`, and what is damaged in it, under the file's own `name`.

    A file without any report is a failure. Beside reports, logs and pages are passed over.
    """
    found, damaged, others = list[Report](), list[Failed](), list[Failed]()
    for outcome in files.read(path, name=name):
        if isinstance(outcome, Results):
            found.append(outcome.report)
        elif isinstance(outcome, Failed):
            (others if outcome.unrecognised else damaged).append(outcome)
    if not found and not damaged:
        is_empty = others == [Failed(name, EMPTY)]
        damaged.append(Failed(name, EMPTY if is_empty else "it holds no JUnit XML report"))
    return found, damaged
