"""Timings in a comment or a log, paired into before and after.

`tables` cuts tables into cells, `columns` says what they hold and `comparisons` pairs what one table
compares. What is left, and the lines that `formats` and `hyperfine` read, are single measurements: `runs`
groups them as they were run, `captions` reads what the author wrote above each run, and `pairing` decides
which run is the before.
"""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.evidence.timings import comparisons, formats, hyperfine, pairing, runs, tables
from app.evidence.timings.formats import Measurement
from app.evidence.timings.lines import TIMESTAMP
from app.evidence.timings.timing import Timing
from app.redaction import redact_name

__all__ = ["Timing", "find", "find_in_pieces"]

_LONGEST_SECTION = 2**18
"""Of a table that is longer still, the later rows may be missed."""
_BLANK_LINE = re.compile(rf"\n(?:{TIMESTAMP.pattern})?[ \r]*\n")


def find(text: str) -> list[Timing]:
    """The timings in `text`: pairs by falling ratio, then lone measurements."""
    text = text.replace("\xa0", " ")
    if "\n" not in text:
        text = text.replace("\r", "\n")
    timings: list[Timing] = []
    by_tool: dict[str, list[Measurement]] = {}
    for found in _read(text):
        if isinstance(found, Timing):
            timings.append(found)
        elif found.baseline is not None and found.tool != "criterion":  # Criterion's is just its last run.
            timings += pairing.compare(runs.group("", [found]))
        else:
            by_tool.setdefault(found.tool, []).append(found)
    for measurements in by_tool.values():
        timings += pairing.compare(runs.group(text, sorted(measurements, key=lambda each: each.start)))
    return sorted(map(_redacted, timings), key=lambda timing: (timing.ratio is None, -(timing.ratio or 0)))


def find_in_pieces(pieces: Sequence[str]) -> list[Timing]:
    """The same for a long text, of which only the parts with timings and those beside them are joined."""
    if len(pieces) == 1:
        return find(pieces[0])
    kept: list[str] = []
    previous, tail, was_telling = "", "", False
    for section in _sections(pieces):
        # hyperfine may name a command far above its time.
        is_telling = "Benchmark " in section or any(_read(tail + section))
        kept += [previous, section] if is_telling or was_telling else []
        previous, was_telling = "" if is_telling or was_telling else section, is_telling
        tail = section[-runs.LOOK_BACK :]
    return find("".join(kept))


def _sections(pieces: Sequence[str]) -> Iterator[str]:
    """The text cut at blank lines, which no table crosses, or else where a section grows too long."""
    held: list[str] = []
    for piece in pieces:
        piece = piece.replace("\xa0", " ")
        if (size := sum(map(len, held))) > _LONGEST_SECTION:
            yield "".join(held)
            held = []
        elif size > runs.LOOK_BACK and (blank := _BLANK_LINE.search(piece)):
            yield "".join([*held, piece[: blank.end()]])
            held, piece = [], piece[blank.end() :]
        held.append(piece)
    yield "".join(held)


def _read(text: str) -> Iterator[Timing | Measurement]:
    """Tables first. A line within one that was understood is not read again."""
    bounds: list[int] = []
    for table in tables.find(text):
        if found := list(comparisons.read(table, text)):
            bounds += table.start, table.end
            yield from found
    yield from (each for each in formats.measurements(text) if bisect(bounds, each.start) % 2 == 0)
    yield from hyperfine.measurements(text)


def _redacted(timing: Timing) -> Timing:
    return replace(
        timing,
        name=redact_name(timing.name),
        before_label=timing.before_label and redact_name(timing.before_label),
        after_label=timing.after_label and redact_name(timing.after_label),
    )
