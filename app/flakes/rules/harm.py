"""How much harm a test is doing, term by term. It orders the register."""

from app import times
from app.flakes.rules.records import TestRecord
from app.flakes.shapes import HarmTerms, Status
from app.times import Time

HALF_LIFE_DAYS = 28
_LASTING = 0.05
"""The share of a failure's harm that never fades, so that an old archive still has an order."""
_UNDATED = 0.25
_NOT_CALLED_FLAKY = 0.5
_LOST_MS_FOR_ONE = 600_000
_WEIGHTS: dict[Status, float] = {
    "broken": 2.0,
    "returned": 1.5,
    "possibly-returned": 1.25,
    "active": 1.0,
    "untracked": 1.0,
    "disabled": 0.25,
    "gone-quiet": 0.25,
    "fixed": 0.05,
    "removed": 0.05,
    "unlisted": 0.05,
}


def terms(record: TestRecord, status: Status, horizon: Time, *, is_flaky: bool) -> HarmTerms:
    """A point for each failure, pull request hit and ten minutes lost, each fading with its age."""
    end = times.to_datetime(horizon).toordinal()

    def fading(at: Time | None) -> float:
        if at is None:
            return _UNDATED
        age = max(end - times.to_datetime(at).toordinal(), 0)
        return _LASTING + (1 - _LASTING) * float(0.5 ** (age / HALF_LIFE_DAYS))

    reports = [(0 if s.thread.tracker else s.thread.number, fading(s.mention.at)) for s in record.sightings]
    flakes = [(flake.pull or 0, fading(flake.at)) for flake in record.flakes]
    failures = [(failure.pull or 0, fading(failure.at)) for failure in record.failures]
    pulls = dict.fromkeys(record.pulls_hit, 0.0)
    for number, weight in (*reports, *flakes, *failures):
        if number in pulls:
            pulls[number] = max(pulls[number], weight)
    lost_ms = sum(flake.lost_ms * weight for flake, (_, weight) in zip(record.flakes, flakes, strict=True))
    return {
        "sightings": sum(weight for _, weight in reports),
        "ci_flakes": sum(weight for _, weight in flakes),
        "ci_failures": sum(weight for _, weight in failures),
        "pulls_hit": sum(pulls.values()),
        "time_lost": lost_ms / _LOST_MS_FOR_ONE,
        "status_factor": _WEIGHTS[status],
        "flaky_factor": 1.0 if is_flaky else _NOT_CALLED_FLAKY,
    }


def total(of: HarmTerms) -> float:
    points = of["sightings"] + of["ci_flakes"] + of["ci_failures"] + of["pulls_hit"] + of["time_lost"]
    return round(points * of["status_factor"] * of["flaky_factor"], 3)
