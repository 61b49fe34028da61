"""Check the name of a time zone, and guess which one was meant."""

from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from app.text import one_line, shorten


def checked(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        close = get_close_matches(name[:100].lower().replace(" ", "_"), _spellings(), 1, 0.8)
        advice = f". Did you mean {_spellings()[close[0]]}?" if close else " such as Europe/Berlin"
        raise ValueError(f"{shorten(one_line(name), 50)!r} is not a time zone{advice}") from None
    return name


@cache
def _spellings() -> dict[str, str]:
    """Each zone by its city and its name, in lower case. Offsets are left out: their signs mislead."""
    zones = sorted((zone for zone in available_timezones() if "GMT" not in zone), reverse=True)
    return {zone.rpartition("/")[2].lower(): zone for zone in zones} | {zone.lower(): zone for zone in zones}
