"""Timings in a comment or a log, paired into before and after.

`formats` reads single measurements, `runs` groups them as they were run, `captions` reads what the author
wrote above each run, and `pairing` decides which run is the before.
"""

from dataclasses import replace

from app.evidence.timings.formats import measurements
from app.evidence.timings.pairing import Timing, compare
from app.evidence.timings.runs import group
from app.redaction import redact_name

__all__ = ["Timing", "find"]


def find(text: str) -> list[Timing]:
    """The timings in `text`: pairs by falling ratio, then lone measurements in the order of the text."""
    timings = [_redacted(timing) for found in measurements(text) for timing in compare(group(text, found))]
    return sorted(timings, key=lambda timing: (timing.ratio is None, -(timing.ratio or 0)))


def _redacted(timing: Timing) -> Timing:
    return replace(
        timing,
        name=redact_name(timing.name),
        before_label=timing.before_label and redact_name(timing.before_label),
        after_label=timing.after_label and redact_name(timing.after_label),
    )
