"""What the readers of tests, logs and timings find in a report, each kind with a passage that shows it."""

import re
from collections.abc import Iterator

from app.evidence import diagnosis, timings
from app.evidence.candidates import mentions
from app.evidence.catalogue import UNKNOWN, Catalogue
from app.evidence.claims import speaks_of_trouble
from app.labels.rules.reading import MAX_LINE, first_errors
from app.text import one_line

_FAR_APART = 1.5
_DURATION = re.compile(r"\d ?(?:[nµum]?s|sec|min)")


def tests_in(title: str, known: Catalogue = UNKNOWN) -> tuple[str, ...]:
    """The tests that a title names, as it writes them."""
    title = one_line(title[:MAX_LINE])
    spans = [(spot.start, spot.end) for spot in mentions.in_title(title, known)]
    if not spans and known.layers and speaks_of_trouble(title):
        spans = [(start, end) for _, start, end in known.titles_in(title)]
    return tuple(title[start:end] for start, end in spans)


def in_body(text: str) -> Iterator[tuple[str, str]]:
    """The failure that `text` pastes and the timings that it gives. A passage may be empty."""
    found = diagnosis.diagnose(text) if diagnosis.may_hold_failure(text) else diagnosis.Diagnosis()
    if found.kind and found.excerpt:
        lines = found.excerpt.text.split("\n")
        named = [
            line[:MAX_LINE] for failure in found.failures[:1] for line in lines if failure.name.key in line
        ]
        passage = next(iter(named or first_errors(lines)), "").strip()
        yield f"{'build' if found.kind.breaks_build else found.kind}-failure", passage
        if found.failures:
            yield "named-failure", passage
    if measured := timings.find(text):
        passage = next((line for line in text.split("\n") if _DURATION.search(line)), "")[:MAX_LINE].strip()
        yield "timings", passage
        if ratios := [timing.ratio for timing in measured if timing.ratio]:
            yield "timings-compared", passage
            if max(max(ratios), 1 / min(ratios)) >= _FAR_APART:
                yield "timings-far-apart", passage
