"""What one credential has left of GitHub's rate limits, as its latest answers tell."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from app.github.errors import RateLimited, Spent

_FIRST_PAUSE = timedelta(minutes=1)
_LONGEST_PAUSE = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class Budget:
    """One primary limit: that of REST (`core`) or of `graphql`."""

    limit: int
    remaining: int
    reset: datetime


@dataclass(slots=True)
class Allowance:
    """What a process may ask of GitHub under all its credentials. By default it is without limit."""

    made: int = 0
    limit: int | None = None
    until: datetime | None = None
    reserve: float = 0
    """The share of each hourly limit that it leaves to others."""

    def is_spent(self, now: datetime) -> bool:
        return (self.limit is not None and self.made >= self.limit) or bool(self.until and now >= self.until)


class Limits:
    """Holds requests back, by raising, for as long as GitHub has said to wait. Pressing on risks a ban."""

    def __init__(self, clock: Callable[[], datetime], allowance: Allowance | None = None) -> None:
        self._clock, self._allowance = clock, allowance or Allowance()
        self.budgets: dict[str, Budget] = {}
        self._paused_until: datetime | None = None
        self._pause = _FIRST_PAUSE

    def check(self, resource: str, reserve: float = 0) -> None:
        """Raise `RateLimited` unless a request may be sent and leave this share of the limit unused."""
        now = self._clock()
        if self._allowance.is_spent(now):
            raise Spent(now)
        if self._paused_until and now < self._paused_until:
            raise RateLimited(self._paused_until)
        budget, reserve = self.budgets.get(resource), max(reserve, self._allowance.reserve)
        if budget and now < budget.reset and budget.remaining <= budget.limit * reserve:
            raise RateLimited(budget.reset)

    def spend(self, resource: str) -> None:
        """`check`, and count the request that is about to be sent."""
        self.check(resource)
        self._allowance.made += 1

    def note(self, resource: str, status: int, headers: Mapping[str, str], message: str) -> None:
        """Learn from an answer, and raise `RateLimited` if it is a refusal by either limit."""
        # An Enterprise Server without limits sends none of these.
        with suppress(KeyError, ValueError, OverflowError, OSError):
            limit, remaining, reset = (
                int(headers[f"x-ratelimit-{h}"]) for h in ("limit", "remaining", "reset")
            )
            self.budgets[resource] = Budget(limit, remaining, datetime.fromtimestamp(reset, UTC))
        if status not in (403, 429):
            self._pause = _FIRST_PAUSE
            return
        now, budget = self._clock(), self.budgets.get(resource)
        if (seconds := headers.get("retry-after", "")).isdecimal():
            self._paused_until = now + timedelta(seconds=min(max(int(seconds), 1), 86_400))
        elif headers.get("x-ratelimit-remaining") == "0" and budget and budget.reset > now:
            raise RateLimited(budget.reset, status)
        elif status == 429 or "rate limit" in message.lower() or "abuse" in message.lower():
            self._paused_until = now + self._pause
            self._pause = min(self._pause * 2, _LONGEST_PAUSE)
        else:
            return
        raise RateLimited(self._paused_until, status)
