"""What a table's columns hold: times, the names of what was timed, or figures derived from the times."""

import re
from dataclasses import dataclass, replace

from app.evidence.timings import durations
from app.evidence.timings.durations import UNKNOWN_UNIT, Duration
from app.evidence.timings.tables import Table

_TOOLS = {
    "benchstat": r"\|vs base\||time/op\|",
    "asv": r"\|benchmark \(parameter\)\||^\|\|before\|after\|ratio\|\|$",
    "pytest-benchmark": r"\|name \(time in ",
    "hyperfine": r"\|command\|mean \[",
    "benchmarkdotnet": r"\|method\|.*\b(?:mean|median)(?: \[\w+\])?\||\|(?:test|diff)/base\||\|base/diff\|",
    "codspeed": r"^\|\|(?:mode\|)?benchmark\|[^|]+\|[^|]+\|(?:change|efficiency)\|$|\|base\|head\|change\|",
    "nanobench": r"\|err%\|",
}
"""Who prints which headings. Any other table is read by the same rules, as the tool "table"."""

_NAME = re.compile(r"(?:benchmarks?|bench|name|method|test|command|case|group|scenario)\b", re.I)
_RATIO = re.compile(
    r"(?<!alloc )\b(?:ratio|relative|scaled|speed-?up|factor)\b|\w/base\b|\bbase/\w|^vs base$", re.I
)
_CHANGE = re.compile(
    r"^(?:\w+ )?(?:delta|diff(?:erence)?|change|improvement|gain|saved|savings?|overhead|slowdown|regression"
    r"|reduction|increase|efficiency|\w+er by)(?: ?[(\[%].*)?$|[Δ%]|\+/-",
    re.I,
)
_NOT_A_RESULT = re.compile(
    r"\b(?:err(?:or)?|std ?(?:dev|err)?|stdev|sd|iqr|mad|variance|ratiosd|outliers|rounds|iterations|ops"
    r"|throughput|alloc\w*|memory|timeout|threshold|budget|limit|age|higher is better)\b|^[σ±]",
    re.I,
)
_BRANCH_OR_PATH = re.compile(r"<[^>]*+>|\[[^\]]*+\]|(?<!\S)\S*?[a-z][/_.-][a-z]\S*+", re.I)
_STATISTICS = ("mean", "avg", "average", "median", "p50", "", "min", "best", "max", "maximum", "minimum")
"""From the most telling to the least. The empty one is a figure that is not called a statistic."""
_STATISTIC = re.compile(rf"\b(?:{'|'.join(filter(None, _STATISTICS))}|p\d\d|q[13])\b", re.I)
_PHASE = re.compile(
    r"\b(?:compil\w+|build|link|run|load\w*|warm-?up|set-?up|init\w*|start\w*|end|epoch|step|idle|total|self"
    r"|user|sys(?:tem)?|real|wall|elapsed|read|write|(?:en|de)cod\w+|forward|backward|train\w*|inference"
    r"|cold|warm|first|last|expected|actual|cpu(?= time))\b|^time$",
    re.I,
)
_INSIGNIFICANT = re.compile(r"~(?: \(.*)?$|~\d+\.\d\d$|(?:not |in)significant|(?:same|no change)$", re.I)
_SUMMARY = re.compile(r"\[?geo(?:metric)? ?mean|OVERALL_GEOMEAN|.*_(?:pvalue|stddev|cv)$", re.I)
_NOTE = re.compile(r" - Duration of single invocation| \(Unstable with ")
_SETTINGS = re.compile(r"\|(?:setting|option|config|parameter|property|flag|key)s?\||\|(?:\w+ )?default\|$")
_SETTING = re.compile(r"(?<![a-z])(?:timeout|interval|ttl|deadline|backoff|retention)s?$", re.I)


@dataclass(frozen=True, slots=True, eq=False)
class Column:
    """A heading without its unit, and what stands under it."""

    label: str
    cells: list[str]
    times: list[Duration | None]

    @property
    def varies(self) -> bool:
        return len(set(self.cells)) > 1

    @property
    def phase(self) -> frozenset[str]:
        """The part of the work that it times. Compiling and running are not rivals."""
        return frozenset(word.lower() for word in _PHASE.findall(re.sub(r"\S*/\S*", "", self.label)))

    @property
    def statistic(self) -> str:
        found = _STATISTIC.search(_BRANCH_OR_PATH.sub("", self.label))
        return found[0].lower() if found else ""


@dataclass(frozen=True, slots=True)
class Columns:
    """A table's columns by what they hold, less the rows that are no results."""

    tool: str
    names: list[Column]
    """What tells its rows apart: the benchmark's name first, then its parameters."""
    times: list[Column]
    ratio: Column | None
    compares: bool
    """It has a column of ratios or changes."""


def read(table: Table) -> Columns | None:
    """None if `table` holds no times."""
    line = f"|{'|'.join(table.headings)}|".lower()
    tool = next((tool for tool, headings in _TOOLS.items() if re.search(headings, line)), "table")
    # In a column of times, "not significant" stands in place of one figure. Elsewhere it is about the row.
    timed = [any(map(durations.read, cells)) for cells in zip(*table.rows, strict=True)]
    rows = [
        row
        for row in table.rows
        if _is_result(row, tool)
        and not any(_INSIGNIFICANT.match(row[index]) for index in range(1, len(row)) if not timed[index])
    ]
    if not rows or (tool == "table" and _SETTINGS.search(line)):
        return None
    commas = durations.has_decimal_commas([cell for row in rows for cell in row])
    headings = [durations.split_unit(heading.removesuffix(" time/op")) for heading in table.headings]
    # A unit may also stand once above the names, or in each row's name.
    first = next((index for index, cell in enumerate(rows[0]) if cell), 0)
    shared = headings[first][1] if not durations.read(rows[0][first], "s") else None
    row_units = [durations.split_unit(row[first])[1] if tool == "table" else None for row in rows]

    names, remarks, times, ratios = (list[Column]() for _ in range(4))
    compares = False
    for index, (label, unit) in enumerate(headings):
        cells = [row[index] for row in rows]
        if unit is None and re.fullmatch(r"time (?:old|new)", label, re.I):  # Google Benchmark's compare.py.
            unit = UNKNOWN_UNIT
        units = [unit or (each or shared if index > first else None) for each in row_units]
        figures = [durations.read(*cell, decimal_commas=commas) for cell in zip(cells, units, strict=True)]
        column, words = Column(label, cells, figures), _BRANCH_OR_PATH.sub("", label)
        if _RATIO.search(words) or re.fullmatch(r"\w+/base|base/\w+", label, re.I):
            ratios.append(column)
        elif _is_change(column, words, headings[index - 1][0], times):
            compares = True
        elif _NOT_A_RESULT.search(words) and (times or any(figures)):
            continue
        elif any(figures) and not (tool == "benchmarkdotnet" and "|method|" in line and not column.statistic):
            times.append(column)
        elif not times and any(re.search(r"\w", cell) for cell in cells):
            names.append(_as_names(column) if tool in ("table", "benchmarkdotnet") else column)
        elif times and any(re.search(r"[^\W\d]{3}", cell) for cell in cells):
            remarks.append(_as_names(column) if tool == "nanobench" else column)
    if not times:
        return None
    names = names or remarks  # asv and nanobench put the names last.
    names.sort(key=lambda column: not _NAME.match(column.label))
    return Columns(tool, names, _most_telling(times), next(iter(ratios), None), compares or bool(ratios))


def _is_result(row: list[str], tool: str) -> bool:
    name = next((cell for cell in row if cell), "")
    is_setting = tool == "table" and _SETTING.search(durations.split_unit(name)[0])
    return bool(name) and not is_setting and not _SUMMARY.match(name)


def _is_change(column: Column, words: str, previous: str, times: list[Column]) -> bool:
    """Whether it holds differences. Straight after "Base", "Diff" is the other run."""
    is_other_run = len(times) == 1 and previous.lower() == "base" and any(column.times)
    return (
        bool(_CHANGE.search(words.strip())) and not is_other_run and not re.match(r"with|this", words, re.I)
    )


def _as_names(column: Column) -> Column:
    """`column` without the units and notes that follow its names."""
    cells = [durations.split_unit(_NOTE.split(cell)[0])[0] or cell for cell in column.cells]
    return replace(column, cells=cells)


def _most_telling(times: list[Column]) -> list[Column]:
    def rank(column: Column) -> int:
        return _STATISTICS.index(column.statistic) if column.statistic in _STATISTICS else len(_STATISTICS)

    best = min(times, key=rank).statistic
    return [column for column in times if column.statistic == best]
