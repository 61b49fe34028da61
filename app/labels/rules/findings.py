"""What the readers of tests, logs and timings find in a report, each kind with a passage that shows it.

They cost more than all else that the model does, so each is asked only where it may add something.
"""

import re
from collections.abc import Iterator

from app.evidence import diagnosis, timings
from app.evidence.candidates import mentions
from app.evidence.catalogue import UNKNOWN, Catalogue
from app.evidence.claims import speaks_of_trouble
from app.evidence.timings import Timing
from app.labels.rules.reading import MAX_LINE, Opening, first_errors
from app.text import one_line

_APART = 1.1
_LEAD = 300
_MAX_OUTPUT = 2_000
_DURATION = re.compile(r"\d ?(?:[nµum]?s|secs?|seconds?|mins?|minutes?)\b")
_MEASURED = re.compile(r"(?i)bench|measur|timing|median|mean\b|p9\d|elapsed|latency|faster|slower|speed")
_ALARM = re.compile(r"FAIL|Fail|ERR|Error|error[: ]|failing$|not ok|[✗✕✖×●]", re.M)
_FAILURE_SHOWN_BY = {
    "test-failed": "test-failure",
    "compiler-error": "build-failure",
    "linker-error": "build-failure",
}


def tests_in(title: str, known: Catalogue = UNKNOWN) -> tuple[str, ...]:
    """The tests that a title names, as it writes them."""
    title = one_line(title[:MAX_LINE])
    is_troubled = speaks_of_trouble(title)
    if not (is_troubled or mentions.may_name_tests(title)):
        return ()
    spans = [(spot.start, spot.end) for spot in mentions.in_title(title, known)]
    if not spans and is_troubled:
        spans = [(start, end) for _, start, end in known.titles_in(title)]
    return tuple(title[start:end] for start, end in spans)


def in_body(opening: Opening) -> Iterator[tuple[str, str]]:
    """The failure that a report pastes and the timings that it gives. A passage may be empty."""
    signs = dict(opening.signs)
    if plain := next(filter(signs.__contains__, _FAILURE_SHOWN_BY), None):
        yield _FAILURE_SHOWN_BY[plain], signs[plain]
    elif "trace" not in signs and (alarm := _ALARM.search(opening.text)):
        start = opening.text.rfind("\n", 0, max(alarm.start() - _LEAD, 0)) + 1
        yield from _failure(opening.text[start : start + _MAX_OUTPUT])
    if measured := timings.find(opening.text):
        yield from _timings(max(measured, key=_distance), opening.text)


def _distance(timing: Timing) -> float:
    """How many times the slower run took of the faster; 0 for a lone measurement."""
    return max(timing.ratio, 1 / timing.ratio) if timing.ratio else 0


def _timings(timing: Timing, text: str) -> Iterator[tuple[str, str]]:
    lines = [line.strip() for line in text.split("\n") if len(line) <= MAX_LINE and _DURATION.search(line)]
    named = (line for line in lines if timing.name and timing.name in line)
    passage, distance = (
        next(named, "" if timing.tool == "table" or not lines else lines[-1]),
        _distance(timing),
    )
    if 0 < distance < _APART:
        yield "timings-level", passage
    elif timing.tool != "table" or _MEASURED.search(text):  # A table may as well list settings.
        yield "timings", passage
        if distance:
            yield "timings-apart", passage


def _failure(text: str) -> Iterator[tuple[str, str]]:
    if diagnosis.may_hold_failure(text) and (found := diagnosis.diagnose(text)).kind and found.excerpt:
        lines = found.excerpt.text.split("\n")
        named = [
            line[:MAX_LINE] for failure in found.failures[:1] for line in lines if failure.name.key in line
        ]
        passage = next(iter(named or first_errors(lines)), "").strip()
        yield f"{'build' if found.kind.breaks_build else found.kind}-failure", passage
