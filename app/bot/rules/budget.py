"""How fast the bot may write. GitHub's own limits are 80 writes a minute and 500 an hour."""

from collections.abc import Sequence
from datetime import timedelta

MINUTE, HOUR = 60, 3600
PAUSE = 1.0
"""Seconds between two writes for one account, as GitHub asks."""
ACCOUNT_PER_MINUTE = 30
ACCOUNT_PER_HOUR = 400
STORM_WINDOW = timedelta(minutes=10)
MAX_FAILURES = 10
"""With `backoff`, an action outlasts an outage of about four hours."""


def used(spent: Sequence[float], now: float, window: int) -> int:
    """How many of the writes made at the times `spent` still count against a window."""
    return sum(at > now - window for at in spent)


def account_has_room(spent: Sequence[float], now: float) -> bool:
    """Whether an account on GitHub, whose repositories share its limits, may write once more."""
    return used(spent, now, MINUTE) < ACCOUNT_PER_MINUTE and used(spent, now, HOUR) < ACCOUNT_PER_HOUR


def repository_has_room(spent: Sequence[float], now: float, per_hour: int, *, in_bulk: bool) -> bool:
    """Whether a repository may. Bulk work stops at half the budget, so that new issues need not wait."""
    return used(spent, now, HOUR) < (per_hour / 2 if in_bulk else per_hour)


def backoff(failures: int) -> timedelta:
    """The pause before another try. Even the first lets a write that timed out show up on GitHub."""
    return timedelta(seconds=min(30 * 2 ** max(failures - 1, 0), HOUR))
