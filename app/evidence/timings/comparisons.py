"""What one table compares: its columns with each other, or its rows. The rest are single measurements."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from app.evidence.timings import columns, lines, sides
from app.evidence.timings.columns import Column, Columns
from app.evidence.timings.formats import Measurement
from app.evidence.timings.sides import Side
from app.evidence.timings.tables import Table
from app.evidence.timings.timing import Timing
from app.text import shorten

T = TypeVar("T")

_MAX_SIDES = 12
_VARIANT = re.compile(
    r"(?:\w+ )?(?:runtime|toolchain|nugetreferences|version|release|branch|commit|revision|build|job"
    r"|environmentvariables)",
    re.I,
)
_SAVED_RUN = re.compile(r"(.+) \(((?:[^()\s]+/)?\d{4}[^()]*|NOW)\)")
_AGAINST_FIRST = re.compile(r": [\d.]+x (?:slower|faster)")
_TIME = re.compile(r"\b(?:times?|duration|latency|elapsed|took)\b", re.I)
_AMOUNT = re.compile(r"[\d.,]+ ?[A-Za-z]{0,3}")
_PREAMBLE = 2000


def read(table: Table, text: str) -> Iterator[Timing | Measurement]:
    """The timings in `table`, which stands in `text`."""
    found = columns.read(table)
    if found is None:
        return
    found = _with_saved_runs(found)
    groups = _rival_columns(found)
    ordered = [group for group in groups if _oldest_column(group, found) is not None]
    variants = [column for column in found.names if _is_variant(column, found)]
    if not ordered and variants and (paired := list(_down(found, variants))):
        yield from paired
    elif ordered or (groups and (table.drawn or found.compares)):
        yield from _across(found, ordered or groups)
    elif len(found.times) == 1 and found.names and (table.drawn or found.tool != "table"):
        yield from _single(found, table, text)


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def _names(names: list[Column], count: int) -> list[str]:
    """Each row's name, with the parameters that differ between rows."""
    if not names:
        return [""] * count
    first, *rest = names
    rest = [column for column in rest if column.varies]
    titles = []
    for row, title in enumerate(first.cells):
        named = f"{first.label}={title}".lstrip("=") if _AMOUNT.fullmatch(title) else title
        given = ", ".join(f"{each.label}={each.cells[row]}".lstrip("=") for each in rest if each.cells[row])
        titles.append(shorten(f"{named} ({given})".lstrip() if given else named, 300))
    return titles


def _rival_columns(found: Columns) -> list[list[Column]]:
    """The sets of columns that time the same work."""
    placed = [column for column in found.times if sides.has_place(column.label)]
    by_subject = _grouped(found.times, lambda column: sides.subject(column.label))
    if found.tool in ("asv", "benchstat", "codspeed"):
        groups = [found.times]
    elif len(by_subject) > 1 and all(len(group) > 1 for group in by_subject):
        groups = by_subject
    elif len(placed) == 2 and _oldest_column(placed, found) is not None:
        groups = [placed]
    elif len(placed) < 2 and all(_AMOUNT.fullmatch(column.label) for column in found.times):
        groups = []  # Sizes, or repeats.
    else:
        groups = _grouped(placed if len(placed) > 2 else found.times, lambda column: column.phase)
    return [group for group in groups if 1 < len(group) <= _MAX_SIDES]


def _oldest_column(group: list[Column], found: Columns) -> int | None:
    labels = tuple(column.label for column in group)
    if found.tool not in ("benchstat", "codspeed") and not any(map(_AGAINST_FIRST.search, group[-1].cells)):
        return sides.oldest(labels)
    said = sides.oldest(labels, strict=True)
    # Such a tool is given the older results first. Plain words, though, name alternatives: "json", "gob".
    is_plain = all(label.isalpha() and label not in ("main", "master") for label in labels)
    return 0 if said is None and not is_plain else said


def _across(found: Columns, groups: list[list[Column]]) -> Iterator[Timing]:
    """Each row against itself."""
    names = _names(found.names, len(found.times[0].cells))
    for group in groups:
        oldest = _oldest_column(group, found)
        subject = f" ({sides.subject(group[0].label)})" if len(groups) > 1 else ""
        for row, name in enumerate(names):
            present = [(column, took) for column in group if (took := column.times[row])]
            if len(present) > 1 and (oldest is None or group[oldest].times[row]):
                base = None if oldest is None else [column for column, _ in present].index(group[oldest])
                rivals = [Side(column.label, took) for column, took in present]
                yield from sides.compare((name + subject).strip() or None, rivals, base, found.tool)


def _with_saved_runs(found: Columns) -> Columns:
    """pytest-benchmark puts the run after the test's name. Give it a column of its own."""
    if found.tool != "pytest-benchmark" or not found.names:
        return found
    names = found.names[0]
    parts = [split.groups() if (split := _SAVED_RUN.fullmatch(cell)) else (cell, "") for cell in names.cells]
    tests, runs = ([part[index] for part in parts] for index in (0, 1))
    return replace(found, names=[replace(names, cells=tests), replace(names, label="version", cells=runs)])


def _is_variant(column: Column, found: Columns) -> bool:
    """Whether it says which code or runtime a row has measured, rather than which work."""
    values = tuple(dict.fromkeys(column.cells))
    if len(values) < 2:
        return False
    if _VARIANT.fullmatch(column.label) and (
        len(found.names) > 1 or column.label.lower() not in ("job", "build")
    ):
        return True
    return (
        len(values) <= _MAX_SIDES
        and found.tool != "hyperfine"
        and sides.oldest(values, strict=True) is not None
    )


def _down(found: Columns, variants: list[Column]) -> Iterator[Timing]:
    """Rows that differ only in `variants`, against each other. Nothing, if no two do."""
    others = [column for column in found.names if column not in variants]
    names = _names(others, len(variants[0].cells))
    variants = sorted(variants, key=lambda column: column.label.lower() == "job")  # Often a random name.
    for timed in found.times:
        is_work = len(found.times) > 1 or not (others or timed.statistic)
        for rows in _grouped((row for row, took in enumerate(timed.times) if took), names.__getitem__):
            if 1 < len(rows) <= _MAX_SIDES:
                labels, oldest = _order(rows, variants, found)
                rivals = [
                    Side(label, took, _is_reference(row, found))
                    for row, label in zip(rows, labels, strict=True)
                    if (took := timed.times[row])
                ]
                name = f"{names[rows[0]]} {timed.label if is_work else ''}".strip()
                yield from sides.compare(name or None, rivals, oldest, found.tool)


def _order(rows: list[int], variants: list[Column], found: Columns) -> tuple[tuple[str, ...], int | None]:
    """The labels of `rows`, and which of them is the oldest."""
    choices = [tuple(column.cells[row] for row in rows) for column in variants]
    for labels in choices:
        if (oldest := sides.oldest(labels)) is not None:
            return labels, oldest
    labels = max(choices, key=lambda each: len(set(each)))
    references = [index for index, row in enumerate(rows) if _is_reference(row, found)]
    # A CoreRun is one build of .NET itself, so the baseline among them is the code before a change.
    are_builds = all("corerun" in label.lower() for label in labels)
    return labels, references[0] if are_builds and references else None


def _is_reference(row: int, found: Columns) -> bool:
    return bool(found.ratio and re.fullmatch(r"1[.,]0+|baseline", found.ratio.cells[row], re.I))


def _single(found: Columns, table: Table, text: str) -> Iterator[Measurement]:
    """One run. Another table may hold its partner; if not, a column of ratios makes its rows rivals."""
    [timed], start = found.times, table.start
    if found.tool == "table" and timed.label and not (timed.statistic or _TIME.search(timed.label)):
        return
    # BenchmarkDotNet describes the machine above its table, and the author's caption stands above that.
    if found.tool == "benchmarkdotnet":
        preamble = text.rfind("BenchmarkDotNet", max(start - _PREAMBLE, 0), start)
        if preamble >= 0 and "|" not in text[preamble:start]:
            start = lines.around(text, preamble)[0]
    for row, (name, took) in enumerate(zip(_names(found.names, len(timed.cells)), timed.times, strict=True)):
        if name and took:
            is_contest = found.ratio or found.tool == "hyperfine"
            contest = (start, *(column.cells[row] for column in found.names[1:])) if is_contest else None
            yield Measurement(
                *(found.tool, name, took.seconds, took.unit, start, table.end, ""),
                spread=took.spread,
                contest=contest,
                is_reference=_is_reference(row, found),
            )
