"""A digest's week: the seven local days before the day on which it is sent.

For a Monday digest that is exactly an ISO week. For another day it takes the name of the ISO week that
holds most of it. All arithmetic is on dates, so a change of the clocks makes a week 167 or 169 hours.
"""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import get_args
from zoneinfo import ZoneInfo

from app import config, times
from app.times import Time

_NAME = re.compile(r"(199[0-9]|2[0-9]{3})-?W([0-9]{1,2})", re.IGNORECASE)
_WEEK = timedelta(days=7)
_TO_MIDDLE = timedelta(days=3)


@dataclass(frozen=True)
class Week:
    """The time that one digest covers."""

    name: str
    """Such as `2021-W12`. Names sort in time order."""
    since: Time
    until: Time
    """The first moment that is no longer covered."""
    send_at: Time
    timezone: str

    def day_of(self, moment: Time) -> date:
        """The local date of `moment`."""
        # A forged mail can be dated so near the calendar's ends that it has no local time.
        if times.is_day(moment) or not "1000" < moment < "9000":
            return date.fromisoformat(moment[:10])
        return times.to_datetime(moment).astimezone(ZoneInfo(self.timezone)).date()

    @property
    def first_day(self) -> date:
        return self.day_of(self.since)

    @property
    def last_day(self) -> date:
        return self.day_of(self.last_moment)

    @property
    def last_moment(self) -> Time:
        return times.shifted(self.until, timedelta(seconds=-1))

    @property
    def days(self) -> int:
        """Seven, unless it makes up for missed weeks or the day of sending was changed."""
        return (self.last_day - self.first_day).days + 1

    def holds(self, moment: Time | None) -> bool:
        """Whether `moment` is known to lie in the week."""
        if moment and times.is_day(moment):
            return self.first_day <= self.day_of(moment) <= self.last_day
        return moment is not None and self.since <= moment < self.until

    def is_before(self, moment: Time | None) -> bool:
        """Whether the week is known to have ended by `moment`."""
        if moment and times.is_day(moment):
            return self.last_day < self.day_of(moment)
        return moment is not None and self.until <= moment

    def before(self) -> "Week":
        """The same number of days, just before."""
        since = _at(self.first_day - timedelta(days=self.days), 0, self.timezone)
        return Week(self.name, since, self.since, self.send_at, self.timezone)


def named(name: str, schedule: config.Digest) -> Week:
    """The week called `name`. Raises ValueError."""
    try:
        match = _NAME.fullmatch(name.strip())
        monday = date.fromisocalendar(int(match[1]), int(match[2]), 1) if match else None
    except ValueError:
        monday = None
    if monday is None:
        raise ValueError(f"{name!r} is not an ISO week such as 2021-W12")
    middle = (_weekday(schedule) + _TO_MIDDLE.days) % 7
    return _starting(monday + timedelta(days=middle) - _TO_MIDDLE, schedule)


def holding(moment: Time, schedule: config.Digest) -> Week:
    """The week in which `moment` lies."""
    zone = ZoneInfo("UTC" if times.is_day(moment) else schedule.timezone)
    day = times.to_datetime(moment).astimezone(zone).date()
    return _starting(day - timedelta(days=(day.weekday() - _weekday(schedule)) % 7), schedule)


def shifted(week: Week, weeks: int, schedule: config.Digest) -> Week:
    """The week so many later, or earlier if negative."""
    return _starting(named(week.name, schedule).first_day + weeks * _WEEK, schedule)


def last_ended(now: Time, schedule: config.Digest) -> Week:
    return shifted(holding(now, schedule), -1, schedule)


def last_due(now: Time, schedule: config.Digest) -> Week:
    """The latest week whose hour of sending has come."""
    week = last_ended(now, schedule)
    return week if week.send_at <= now else shifted(week, -1, schedule)


def _weekday(schedule: config.Digest) -> int:
    return get_args(config.Weekday).index(schedule.day)


def _starting(day: date, schedule: config.Digest) -> Week:
    year, number, _ = (day + _TO_MIDDLE).isocalendar()
    name, end, zone = f"{year}-W{number:02d}", day + _WEEK, schedule.timezone
    return Week(name, _at(day, 0, zone), _at(end, 0, zone), _at(end, schedule.hour, zone), zone)


def _at(day: date, hour: int, zone: str) -> Time:
    """An hour that the clocks skip becomes the next one; of one that they repeat, the first counts."""
    return times.from_datetime(datetime.combine(day, time(hour), ZoneInfo(zone)))
