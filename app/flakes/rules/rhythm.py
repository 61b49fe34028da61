"""Whether people have stopped reporting a test, judged by how often they used to."""

from collections.abc import Iterable
from itertools import pairwise

from app import times
from app.times import Time

MIN_DAYS = 14
MIN_DAYS_WITHOUT_RHYTHM = 90
"""For a test seen on fewer than three days."""
MAX_DAYS = 365
_LUCK = 0.05


def quiet_after(sightings: Iterable[Time]) -> float | None:
    """The days of silence after the last sighting that would be unusual for this test; None if never seen.

    Sightings come in bursts, so a day counts once. After n gaps that span T days, the next exceeds s
    with a chance of (T / (T + s)) ** n, which allows for how little a few gaps say of the true rate.
    """
    days = sorted({times.to_datetime(sighting).toordinal() for sighting in sightings})
    if not days:
        return None
    gaps = [later - earlier for earlier, later in pairwise(days)]
    unusual = sum(gaps) * (_LUCK ** (-1 / len(gaps)) - 1) if gaps else 0.0
    floor = MIN_DAYS if len(gaps) >= 2 else MIN_DAYS_WITHOUT_RHYTHM
    return float(min(max(unusual, floor, *gaps), MAX_DAYS))


def has_gone_quiet(sightings: Iterable[Time], as_of: Time) -> bool:
    """Whether the silence up to `as_of` is unusual. Give the end of the record, if that is before today."""
    past = [sighting for sighting in sightings if times.seconds_between(sighting, as_of) >= 0]
    limit = quiet_after(past)
    return limit is not None and times.seconds_between(max(past), as_of) > limit * times.DAY_SECONDS
