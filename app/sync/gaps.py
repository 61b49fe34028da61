"""What GitHub fails to list each time that it is asked, although it answers otherwise."""

from collections.abc import Iterable
from typing import NotRequired, TypedDict

from app.times import Time


class Gap(TypedDict):
    """The items of a listing that were last changed between two times. Some or all were not read."""

    since: Time | None
    """None is from the beginning."""
    until: Time | None
    """None is up to now."""
    error: str
    url: NotRequired[str]
    """The request that failed. While it still does, there is no use in reading the rest again."""
    rests_until: NotRequired[Time]
    is_wall: NotRequired[bool]
    """Its end had to be searched for, so later passes start there."""


def merged(gaps: Iterable[Gap]) -> list[Gap]:
    """The same times in fewer gaps, the earliest first. One without an end stays apart."""
    result: list[Gap] = []
    for gap in sorted(gaps, key=lambda gap: gap["since"] or ""):
        if result and gap["until"] and (until := result[-1]["until"]) and (gap["since"] or "") <= until:
            result[-1]["until"] = max(until, gap["until"])
            if gap.get("is_wall"):
                result[-1]["is_wall"] = True
        else:
            result.append(gap.copy())
    return result


def described(part: str, gap: Gap) -> str:
    """A sentence without its full stop."""
    since, until = gap["since"], gap["until"]
    if since and until:
        span = f" last changed from {since} to {until}"
    else:
        span = f" last changed since {since}" if since else f" last changed up to {until}" if until else ""
    return f"GitHub fails to list {part}{span}, so some may be missing ({gap['error']})"
