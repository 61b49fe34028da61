"""Lists of what failed in CI, as CSV or JSON: test and time, and perhaps run, pull request and log."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from app.events import MAX_NUMBER
from app.sources import csv_rows
from app.sources.json_fields import Body, Lenient, Line, When, explain
from app.sources.outcomes import Failed, ListedFailure, Outcome, Skipped
from app.text import one_line

_NAMES = {
    "test": ("test", "test_name", "testname"),
    "time": ("timestamp", "failed_at", "at", "time", "date", "reported"),
    "run": ("run", "run_id", "build", "build_id"),
    "pull": ("pull", "pull_request", "pr"),
    "log": ("log", "trace", "stack_trace", "error", "message"),
    "classname": ("classname", "class_name", "class"),
    "branch": ("branch",),
    "job": ("job",),
    "url": ("url",),
    "status": ("status", "result", "outcome"),
}
"""Each field's names. Of several, the first that has a value counts."""
_NESTED = ("failures", "variants", "examples")
_MAX_DEPTH = 3
_HEADER = csv_rows.header(*("|".join(_NAMES[each]).replace("_", "[ _-]") for each in ("test", "time")))
_FAILED = re.compile(r"(?i)$|fail|error|flak|time[d _]*out|crash|broken|regress|not ok")
_NOT_FAILED = re.compile(
    r"(?i)x?pass|xfail|succe|ok$|fixed|skip|ignore|cancel|pending|disabled|not.?(?:run|exec)|todo"
)
_WAS_SKIPPED = re.compile(r"\s*[\w.$]*(?:SkipException|SkipTest|AssumptionViolatedException)\b")
_NOTHING = re.compile(r"(?i)|none|null|nan|n/?a|-")
"""How scripts and spreadsheets write an empty cell."""
_PULL = re.compile(r"(?:#|https?://\S+/pull/)?(\d+)(?:\.0|/\S*)?")


def _pull(value: Any) -> Any:
    found = _PULL.fullmatch(value.strip()) if isinstance(value, str) else None
    number = int(found[1][:20]) if found else value
    return number or None


class _Row(Lenient):
    test: Annotated[Line, Field(min_length=1, max_length=1000)]
    time: When
    run: Line = ""
    pull: Annotated[
        Annotated[int, Field(ge=1, le=MAX_NUMBER, strict=False)] | None, BeforeValidator(_pull)
    ] = None
    log: Body = ""
    classname: Line = ""
    branch: Line | None = None
    job: Line = ""
    url: Line | None = None
    status: Line = ""


def is_csv(head: str) -> bool:
    return csv_rows.start_of(head, _HEADER) is not None


def read_csv(text: str, *, origin: str) -> Iterator[Outcome]:
    is_empty = True
    for item in csv_rows.read(text, origin, _HEADER, _plain):
        is_empty = False
        yield (
            item
            if isinstance(item, Failed)
            else _read({k: cells[0] for k, cells in item[1].items()}, item[0])
        )
    if is_empty:
        yield Skipped(origin, "lists of failures that have no rows")


def is_row(value: dict[str, Any]) -> bool:
    """Whether an object of JSON is one of such a list."""
    names = set(map(_plain, value))
    if {"type", "reason", "failures"} <= names:
        return True
    has_time = not names.isdisjoint((*_NAMES["time"], *_NESTED))
    return has_time and not names.isdisjoint(_NAMES["test"]) and names.isdisjoint(("title", "body"))


def read_row(value: dict[str, Any], *, origin: str) -> list[Outcome]:
    if "reason" in value and "test" not in value:
        return _of_node(value, origin)
    return [_read(row, origin) for row in _flattened(value, 0)]


def _flattened(value: dict[str, Any], depth: int) -> Iterator[dict[str, Any]]:
    """A row may hold a list of rows, which take from it what they lack."""
    own = {_plain(name): each for name, each in value.items() if name not in _NESTED}
    inner = [each for name in _NESTED for each in _objects(value.get(name))] if depth < _MAX_DEPTH else []
    yield from (own | row for each in inner for row in _flattened(each, depth + 1)) if inner else [own]


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _of_node(value: dict[str, Any], origin: str) -> list[Outcome]:
    """A report of nodejs/reliability shows one log, and does not say which of the day's runs it is of."""
    # The linter's complaints are printed like tests, under a path.
    if "TEST_FAILURE" not in str(value.get("type")) or str(value["reason"]).startswith("- "):
        return [Skipped(origin, "failures that are of no test")]
    logs = {str(each.get("reported")): each.get("log") for each in _objects(value.get("examples"))}
    return [
        _read({"test": value["reason"], "log": logs.pop(str(each.get("reported")), None), **each}, origin)
        for each in _objects(value.get("failures"))
    ]


def _read(given: dict[str, Any], origin: str) -> Outcome:
    filled = {name: value for name, value in given.items() if not _NOTHING.fullmatch(str(value)[:10])}
    fields = {
        field: filled[name] for field, names in _NAMES.items() for name in names[::-1] if name in filled
    }
    try:
        row = _Row.model_validate(fields)
    except ValueError as error:
        return Failed(origin, explain(error))
    if row.time is None:
        return Failed(origin, "the field `time` is missing")
    if _NOT_FAILED.match(row.status) or _WAS_SKIPPED.match(row.log):
        return Skipped(origin, "rows of tests that passed or were skipped")
    if not _FAILED.match(row.status):
        return Failed(origin, f"field `status`: {row.status[:40]!r} is not a word such as failed or passed")
    # pandas writes whole numbers so in a column that has gaps.
    run = re.sub(r"^(\d+)\.0$", r"\1", row.run)
    return ListedFailure(
        origin, row.test, row.time, run, row.pull, row.job, row.url, row.log, row.classname, row.branch
    )


def _plain(name: str) -> str:
    return re.sub("[ -]", "_", one_line(name[:100]).lower())
