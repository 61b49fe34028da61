"""hyperfine's own report, which gives each command a paragraph. Its exports are tables like any other."""

import re
from collections.abc import Iterator

from app.evidence.timings import durations, lines
from app.evidence.timings.formats import Measurement
from app.text import one_line, shorten

_COMMAND = re.compile(r"\bBenchmark #?(\d{1,6}): (.+)")
_TIME = re.compile(r"\bTime \((?:mean|abs)[^)]{0,12}\): (.+)")


def measurements(text: str) -> Iterator[Measurement]:
    """The mean of each command. The commands of one call of hyperfine are a contest."""
    command, call = None, 0
    for start, end in lines.holding(text, ("Benchmark ", "): ")) if "Time (" in text else ():
        line = one_line(lines.plain(text[start : min(end, start + 2000)]))
        if named := _COMMAND.search(line):
            command = shorten(named[2], 300)
            call += named[1] == "1"
        elif (timed := _TIME.search(line)) and (mean := durations.read(timed[1])):
            name, lead = command or "hyperfine", line[: timed.start()].strip()
            contest = call if command else None
            yield Measurement(
                "hyperfine",
                name,
                mean.seconds,
                mean.unit,
                start,
                end,
                lead,
                spread=mean.spread,
                contest=contest,
            )
            command = None
