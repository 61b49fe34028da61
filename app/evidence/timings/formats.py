"""What each tool's timing line looks like. A new tool is one row of `FORMATS`, unless it prints a table.

A pattern sees only the lines that hold one of its needles, and every repeat in it is bounded or possessive,
so a log costs a few substring searches and a hostile line costs time in proportion to its length.
"""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from app.evidence.timings import durations, lines
from app.evidence.timings.durations import SECONDS, unit_named
from app.evidence.timings.lines import plain

_NUMBER = r"\d[\d,]{0,20}+(?:\.\d{1,12}+)?(?:e[-+]?\d\d?)?"
_VALUE = rf"(?<![\w.,])(?P<value>{_NUMBER})"
_UNITS = r"[pnuµμm]?s(?:ec)?"
_UNIT = rf"(?P<unit>{_UNITS})"
_TIME = rf"{_NUMBER}(?:±{_NUMBER})? ?{_UNITS}"
_CLOCK = r"(?P<clock>(?:\d{1,6}:){0,2}\d{1,9}(?:[.,]\d{1,9})?)"
_SPAN = r"(?P<span>(?:\d{1,9}(?:[.,]\d{1,9})? ?(?:min|[nuµμm]?s|m|h) ?){1,3})"
_SPAN_PART = re.compile(r"([\d.,]+) ?([^\d ]+)")
_NAME = r"(?<!\S)(?P<name>[A-Za-z_]\S{0,300}+)"
_GOOGLE_SUMMARY = re.compile(r"_(?:mean|median|stddev|cv|BigO|RMS)$")
_CRITERION_CHANGE = re.compile(r"change:\s{1,80}(?:time:\s+)?\[\S{1,12}% ([-+−]?\d{1,6}(?:\.\d{1,6})?)% ")
_MULTIPLIER = {"k": 1e3, "M": 1e6, "G": 1e9}


@dataclass(frozen=True, slots=True)
class Format:
    """One kind of line. Its groups are `value` and `unit`, `clock`, `span`, or `before` and `after`."""

    tool: str
    needles: tuple[str, ...]
    pattern: str


@dataclass(frozen=True, slots=True)
class Measurement:
    """One figure, as a tool printed it."""

    tool: str
    name: str | None
    """The test or benchmark; None from tools that time whatever they are given."""
    seconds: float
    unit: str
    """The unit that it was printed in."""
    start: int
    end: int
    """The bounds of its line in the text."""
    lead: str
    """What stands before it on that line: a timestamp, zsh's command, or the author's label."""
    allocations: int | None = None
    baseline: float | None = None
    """The seconds of an earlier run, where the tool itself compares."""
    spread: float = 0
    """The seconds after its ±."""
    contest: Hashable = None
    """Shared by the alternatives that a tool has set against each other, such as hyperfine's commands."""
    is_reference: bool = False
    """The others in its contest were measured against this one."""


FORMATS = (
    Format(
        "pytest",
        ("s call", "s setup", "s teardown"),
        rf"{_VALUE}s (?P<phase>call|setup|teardown)\s++"
        r"(?P<name>[^\s:]{1,300}+::[^\s\[`]{1,300}+(?:\[.{0,300}?\](?![^\s`]))?)",
    ),
    Format("time", ("real",), rf"\breal\s++{_SPAN}(?!\w)"),
    Format("time", ("real ",), r"\breal (?P<clock>\d{1,9}\.\d\d)\s*+(?:$|user)"),
    Format("time", (" real ",), rf"(?<!\S){_CLOCK} real\s++[\d.]++ user"),
    Format("time", ("% cpu ",), rf"(?<!\S)[\d.,]++s user [\d.,]++s system \d++% cpu {_CLOCK} total"),
    Format("time", ("elapsed ",), rf"(?<!\S)[\d.]++user [\d.]++system {_CLOCK}elapsed"),
    Format("time", ("(wall clock)",), rf"Elapsed \(wall clock\) time \(h:mm:ss or m:ss\): {_CLOCK}"),
    Format(
        "julia",
        (" allocation",),
        rf"{_VALUE} seconds \((?P<allocations>\d{{1,12}}(?:\.\d{{1,3}})?) ?(?P<multiplier>[kMG])? "
        r"(?:CPU )?allocation",
    ),
    Format("julia", (" seconds",), r"^(?:\[?\d{4}-\S{1,40}+)?\s*+(?P<value>\d{1,9}\.\d{6}) seconds\s*+$"),
    Format("julia", (" allocation",), rf"{_VALUE} {_UNIT} \((?P<allocations>\d{{1,12}}) allocation"),
    Format(
        "google-benchmark",
        (" ns  ", " us  ", " ms  ", " s  ", "BM_"),
        rf"(?<!\S)(?P<name>[A-Za-z_][^\s,]{{0,300}}+(?:, ?[^\s,]{{1,100}}+){{0,8}}+)\s++{_VALUE} {_UNIT}"
        rf"\s++{_NUMBER} (?P=unit)\s++\d++(?=\s*+$|\s++(?:[\w/]++=|[\d.]++\w*+(?:/s| items)|BM_))",
    ),
    Format(
        "go",
        ("ns/op",),
        rf"(?<!\S)(?P<name>Benchmark\S{{0,300}}+)\s++\d++\s++{_VALUE} (?P<unit>ns)/op"
        r"(?:.{0,80}?\s(?P<allocations>\d{1,12}) allocs/op)?",
    ),
    Format(
        "jmh",
        ("s/op", " ops/"),
        rf"{_NAME}(?P<parameters>(?:\s++\S{{1,80}}+){{0,8}}?)\s++(?:avgt|thrpt|ss|sample)\s++(?:\d++\s++)?"
        r"(?P<score>\d{1,15}[.,]\d{1,9})\s++(?:(?:±|\?|\+-|\+/-)?\s*+[\d.,]++\s++)?"
        rf"(?:{_UNIT}/op|ops/(?P<per>{_UNITS}|min))",
    ),
    Format(
        "criterion",
        ("time:  ", "time: ["),
        rf"\btime:\s++\[{_NUMBER} {_UNITS} {_VALUE} {_UNIT} {_NUMBER} {_UNITS}\]",
    ),
    Format(
        "libtest",
        ("ns/iter",),
        rf"\btest {_NAME}\s++\.\.\. bench:\s*+(?:\d++ \|.{{0,200}}?\d:\s*+)?{_VALUE} (?P<unit>ns)/iter",
    ),
    Format("timeit", (" per loop",), rf"{_VALUE} {_UNIT}(?: (?:±|\+-) {_NUMBER} {_UNITS})? per loop"),
    Format("timeit", ("Wall time: ",), rf"\bWall time: {_SPAN}"),
    Format(
        "pyperf",
        ("x slower", "x faster"),
        rf"(?:(?<!\S)(?P<name>(?!dev:)[\w.-]{{1,200}}+): )?(?:Mean \+- std dev: )?(?:\[[^\]]{{1,100}}\] )?"
        rf"(?<![\w.])(?P<before>{_TIME}) \+- {_TIME} -> (?:\[[^\]]{{1,100}}\] )?(?P<after>{_TIME}) \+- ",
    ),
    # Rows that are often pasted without their headings, and can be told by their shape.
    Format(
        "asv",
        ("time_", ".Time"),
        rf"(?<!\S)(?P<before>{_TIME})[\s|]++(?P<after>{_TIME})[\s|]++\d{{1,6}}(?:\.\d\d?)?[\s|]++"
        r"(?P<name>[A-Za-z_]\w{0,100}+\.[^|]{1,300}+)",
    ),
    Format(
        "benchstat",
        ("(p=0.",),
        rf"(?<!\S)(?P<name>\S{{1,300}}+)\s++(?P<before>{_TIME}|{_NUMBER}[nµ]) ±\s*+(?:\d++%|∞ ¹)\s++"
        rf"(?P<after>{_TIME}|{_NUMBER}[nµ]) ±\s*+(?:\d++%|∞ ¹)\s++[-+][\d.]++%",
    ),
)
_COMPILED = [(form, re.compile(form.pattern)) for form in FORMATS]


def measurements(text: str) -> Iterator[Measurement]:
    """The measurements that stand on a line of their own in `text`."""
    for form, pattern in _COMPILED:
        for start, end in lines.holding(text, form.needles):
            line, position = plain(text[start:end]), 0
            for match in pattern.finditer(line):
                lead = line[position : match.start()][-300:].strip()
                position = match.end()
                if found := _read(form.tool, match, text, start, end, lead):
                    yield found


def _read(tool: str, match: re.Match[str], text: str, start: int, end: int, lead: str) -> Measurement | None:
    fields = {key: value for key, value in match.groupdict().items() if value}
    if "before" in fields:
        # benchstat leaves out the "s" of "ns".
        old, new = (durations.read(re.sub(r"(?<=[nµ])$", "s", fields[side])) for side in ("before", "after"))
        if old is None or new is None:
            return None
        title = fields.get("name", tool).strip()
        return Measurement(tool, title, new.seconds, new.unit, start, end, lead, baseline=old.seconds)
    seconds, unit = _duration(fields)
    name, baseline, allocations = fields.get("name"), None, None
    if tool == "pytest" and fields["phase"] != "call":
        name = f"{name} ({fields['phase']})"
    elif tool == "google-benchmark":
        # With only summaries printed, the median stands for the benchmark; beside repetitions it is one more.
        name = fields["name"].removesuffix("_median")
        if _GOOGLE_SUMMARY.search(name):
            return None
    elif tool == "jmh":
        if ":" in fields["name"]:  # A percentile or a profiler's figure.
            return None
        name = " ".join([fields["name"], *fields.get("parameters", "").split()])
    elif tool == "criterion":
        name = _criterion_name(lead, plain(text[max(start - 300, 0) : start]))
        change = _CRITERION_CHANGE.search(plain(text[end : end + 300]).split("\n\n")[0].split("Found")[0])
        if change and (factor := 1 + float(change[1].replace("−", "-")) / 100) > 0:
            baseline = seconds / factor
    if "allocations" in fields:
        allocations = round(float(fields["allocations"]) * _MULTIPLIER.get(fields.get("multiplier", ""), 1))
    return Measurement(tool, name, seconds, unit, start, end, lead, allocations, baseline)


def _criterion_name(lead: str, above: str) -> str:
    """Criterion puts a long name on a line of its own."""
    for line in (lead, above.rstrip().rpartition("\n")[2]):
        if name := re.sub(r"^\[?\d{4}-\d\d-\d\dT\S+", "", line).strip():
            return name
    return "criterion"


def _duration(fields: dict[str, str]) -> tuple[float, str]:
    if "clock" in fields:
        parts = reversed(fields["clock"].replace(",", ".").split(":"))
        return sum(float(part) * 60**place for place, part in enumerate(parts)), "s"
    if "span" in fields:
        spans = _SPAN_PART.findall(fields["span"].replace(",", "."))
        unit = unit_named(spans[0][1])
        seconds = sum(float(value) * SECONDS[unit_named(name)] for value, name in spans)
        return seconds, unit if SECONDS[unit] < 1 else "s"
    value = float(fields["score"].replace(",", ".")) if "score" in fields else _number(fields["value"])
    if "per" in fields:
        # A throughput becomes the time of one operation, so that a larger figure is always slower.
        seconds = SECONDS[unit_named(fields["per"])] / value if value else 0.0
        return seconds, next((unit for unit in ("s", "ms", "us") if seconds >= SECONDS[unit]), "ns")
    unit = unit_named(fields.get("unit", "s"))
    return value * SECONDS[unit], unit


def _number(text: str) -> float:
    return float(text.replace(",", ""))
