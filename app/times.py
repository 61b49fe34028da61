"""Times as Triagebox keeps them: `2021-03-25T21:21:58Z`, or `2021-03-25` where only the day is known.

They stay strings so that a date is never padded into a time, and they sort as text.
"""

from datetime import UTC, date, datetime, timedelta
from typing import TypeAlias

Time: TypeAlias = str

DAY_SECONDS = 86_400


def from_datetime(moment: datetime) -> Time:
    """Format `moment`, which counts as UTC if it has no zone."""
    if moment.tzinfo is not None:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return moment.isoformat(timespec="seconds") + "Z"


def parse(value: str) -> Time:
    """Normalise an ISO 8601 time or date. Raises ValueError for anything else."""
    value = value.strip()
    if len(value) <= len("2021-03-25"):
        return date.fromisoformat(value).isoformat()
    try:
        return from_datetime(datetime.fromisoformat(value))
    except OverflowError as error:
        raise ValueError(f"time out of range: {value!r}") from error


def is_day(time: Time) -> bool:
    """Whether only the day is known."""
    return "T" not in time


def to_datetime(time: Time) -> datetime:
    """The moment of `time`; the start of the day for a date."""
    return datetime.fromisoformat(time).replace(tzinfo=UTC)


def shifted(time: Time, by: timedelta) -> Time:
    """The time `by` later, or earlier if that is negative. It stops at the calendar's ends."""
    try:
        return from_datetime(to_datetime(time) + by)
    except OverflowError:
        return "9999-12-31T23:59:59Z" if by > timedelta() else "0001-01-01T00:00:00Z"


def seconds_between(earlier: Time, later: Time) -> float:
    """Seconds from `earlier` to `later`, negative if they are the other way round."""
    return (to_datetime(later) - to_datetime(earlier)).total_seconds()


def now() -> datetime:
    """The default clock. Code that depends on the time takes a clock as an argument."""
    return datetime.now(UTC)
