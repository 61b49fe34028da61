"""The JUnit reader against counts that were made without it, one element at a time."""

from pathlib import Path
from typing import Any

import orjson

from app.evaluation.report import Table
from app.sources.reports import ReportError, read_report

_KEYS = ("tests", "passed", "failed", "errors", "skipped", "flaky")
SAME, MERGED, REFUSED, WRONG = "same counts", "attempts merged", "rightly refused", "wrong"


def evaluate(data: Path) -> list[Table]:
    """How many reports under `data/junit` give the expected counts, and each one that does not."""
    folder = data / "junit"
    expected = orjson.loads((folder / "expected.json").read_bytes())
    rows = [(name, *_judge(folder / name, expected[name])) for name in sorted(expected)]
    verdicts = [row[1] for row in rows]
    return [
        Table(
            "JUnit reports",
            ("files", SAME, MERGED, REFUSED, WRONG),
            [(len(rows), *map(verdicts.count, (SAME, MERGED, REFUSED, WRONG)))],
        ),
        Table(
            f"JUnit reports that differ ({' / '.join(_KEYS)})",
            ("file", "why", "elements", "read"),
            [row for row in rows if row[1] != SAME],
        ),
    ]


def _judge(path: Path, expected: dict[str, Any]) -> tuple[str, str, str]:
    is_report = (
        expected["well_formed"] and expected["root"] in ("testsuite", "testsuites") and expected["tests"]
    )
    wanted = " / ".join(str(expected[key]) for key in _KEYS) if is_report else "no report"
    try:
        with path.open("rb") as stream:
            report = read_report(stream, path.name)
    except ReportError as error:
        return WRONG if is_report else REFUSED, wanted, f"line {error.line}"
    found = " / ".join(str(report.counts[key]) for key in _KEYS)
    if found == wanted:
        return SAME, wanted, found
    # Merging may lose no entry and no name, and must call flaky exactly those that both failed and passed.
    flaky = {(case.classname, case.name) for case in report.cases if case.outcome == "flaky"}
    merged = (
        is_report
        and sum(len(case.attempts) for case in report.cases) == expected["tests"]
        and len({(case.classname, case.name) for case in report.cases}) == expected["distinct_names"]
        and flaky == set(map(tuple, expected["repeated_fail_and_pass"] + expected["flaky_tests"]))
    )
    return MERGED if merged else WRONG, wanted, found
