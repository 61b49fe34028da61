"""Group one tool's measurements into runs: a table of results, or the repeats of one command."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from app.evidence.timings import captions
from app.evidence.timings.captions import Caption
from app.evidence.timings.formats import Measurement
from app.evidence.timings.lines import TIMESTAMP, plain, unstamped
from app.text import shorten

LOOK_BACK = 6000
"""A caption is looked for within this many characters above a run."""
_OTHER_CLOCKS = re.compile(r"(?:user|sys)\s+\d|CPU times:|\d+inputs\+")
_LOOPS = re.compile(r"(?:->\s*)?\d+ loops?, best of \d+:$")
_DIGITS = re.compile(r"\d+")


@dataclass(slots=True, eq=False)
class Run:
    """Measurements taken together, by name. A tool that names nothing has the one name None."""

    caption: Caption
    day: str | None
    """The date in the log's timestamps."""
    results: dict[str | None, list[Measurement]] = field(default_factory=dict)

    def add(self, measurement: Measurement) -> None:
        """Count `measurement` as part of this run."""
        self.results.setdefault(measurement.name, []).append(measurement)


def group(text: str, found: list[Measurement]) -> list[Run]:
    """The runs that `found`, one tool's measurements in `text`, belong to."""
    runs: list[Run] = []
    for above, block in _blocks(text, found):
        caption = _caption(above, block[0])
        previous = runs[-1] if runs else None
        if previous and caption.age is None and not caption.label and not any(map(captions.is_fence, above)):
            # One heading covers all the commands under it.
            caption = replace(previous.caption, command=caption.command)
        # A table may be interrupted by its tool's chatter. It has ended once a name comes round again.
        if (
            previous is None
            or (caption.age, caption.version) != (previous.caption.age, previous.caption.version)
            or any(measurement.name in previous.results for measurement in block)
        ):
            stamp = TIMESTAMP.match(block[0].lead)
            runs.append(Run(caption, stamp[1] if stamp else None))
        for measurement in block:
            runs[-1].add(measurement)
    return runs


def _blocks(text: str, found: list[Measurement]) -> Iterator[tuple[list[str], list[Measurement]]]:
    """Unbroken stretches of measurements, each with the lines above it."""
    above: list[str] = []
    block: list[Measurement] = []
    seen: set[str] = set()
    for measurement in found:
        gap = text[max(block[-1].end if block else 0, measurement.start - LOOK_BACK) : measurement.start]
        lines = _lines(gap)
        if measurement.name is None:
            lead = _lead(measurement)
            lines += [lead] if lead else []
            # Repeats of a command print the same things between their timings.
            new = [line for line in lines if _shape(line) not in seen]
            broken = len(new) > 2 or lead in new or any(map(captions.is_remark, new))
            broken = broken or any(map(captions.is_fence, lines))
        else:
            broken = bool(lines) or gap.count("\n") > 1
        if block and broken:
            yield above, block
            block, seen = [], set()
        if not block:
            above = lines
        block.append(measurement)
        seen.update(map(_shape, lines))
    yield above, block


def _lines(gap: str) -> list[str]:
    lines = (unstamped(line[-400:]).strip() for line in plain(gap).split("\n"))
    return [line for line in lines if line and not _OTHER_CLOCKS.match(line)]


def _lead(measurement: Measurement) -> str:
    return _LOOPS.sub("", unstamped(measurement.lead).strip()).strip()


def _shape(line: str) -> str:
    """`line` without the figures that differ between repeats. Those of a command or a version matter."""
    return line if captions.command(line) or captions.version(line) else _DIGITS.sub("0", line)


def _caption(above: list[str], first: Measurement) -> Caption:
    lead = _lead(first) if first.name is None else ""
    if not lead or captions.command(lead):
        return captions.read(above)
    if first.tool == "time" and not lead.endswith(":"):  # zsh repeats the command.
        return replace(captions.read(above[:-1]), command=shorten(lead, 120))
    return captions.read([*above[:-1], lead.rstrip(":") + ":"])
