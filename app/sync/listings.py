"""Walk a listing by time of update, a page a turn, so that the next pass reads only what is newer."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from app import times
from app.github.client import PAGE_SIZE, Reply
from app.sync.turns import Turn

_OVERLAP = timedelta(minutes=1)
"""How far a pass goes back behind the last one's end: a change can be listed later than its time."""

Take = Callable[[Turn, Sequence[Any]], None]


def _start(mark: dict[str, Any]) -> str:
    return times.shifted(mark["newest"], -_OVERLAP) if mark.get("newest") else ""


def _stamps(reply: Reply) -> list[times.Time]:
    return [times.parse(item["updated_at"]) for item in reply.data or () if item.get("updated_at")]


def forward(turn: Turn, name: str, take: Take, **params: str) -> bool:
    """Read a page of a listing that has `since`, oldest first. Returns whether that was the last.

    Each page starts a new `since` window. Page numbers end some thousands deep, and skip an item whenever an
    earlier one is updated meanwhile. The link is followed only through a second that fills a whole page.
    """
    mark, place = turn.state.setdefault(name, {}), turn.state["pass"]
    is_first = "since" not in place
    since = _start(mark) if is_first else place["since"]
    window = {"sort": "updated", "direction": "asc", "per_page": PAGE_SIZE, **params}
    window |= {"since": since} if since else {}
    reply = turn.next_page(name, window, mark.get("etag") if is_first else None)
    if reply.status == 304:
        return True
    take(turn, reply.data)
    newest = max(_stamps(reply), default=since)
    mark["newest"] = max(newest, mark.get("newest", ""))
    # A full page can stay the same while more is added behind it.
    mark["etag"] = reply.etag if is_first and not reply.next_url and len(reply.data) < PAGE_SIZE else None
    # One second back, in case `since` leaves out its own.
    onward = newest and times.shifted(newest, -timedelta(seconds=1))
    place |= {"since": onward, "url": None} if onward > since else {"since": since, "url": reply.next_url}
    return reply.next_url is None


def backward(turn: Turn, name: str, take: Take, **params: str) -> bool:
    """Read a page of a listing without `since`, newest first. Returns whether that was the last needed."""
    mark, place = turn.state.setdefault(name, {}), turn.state["pass"]
    window = {"sort": "updated", "direction": "desc", "per_page": PAGE_SIZE, **params}
    reply = turn.next_page(name, window, mark.get("etag"))
    if reply.status == 304:
        return True
    take(turn, reply.data)
    stamps = _stamps(reply)
    # The mark moves only at the end: until then, there are older items that have not been read.
    place.setdefault("mark", {"newest": max(stamps, default=""), "etag": reply.etag})
    if reply.next_url and min(stamps, default="") >= _start(mark):
        place["url"] = reply.next_url
        return False
    mark |= place["mark"]
    return True
