"""Follow a listing a page a turn, past what GitHub fails to show.

A page that fails is asked for in smaller sizes, down to a single item. If that fails, it is stepped over.
"""

from typing import Any

from app.github import errors, pages
from app.github.client import Reply
from app.sync.turns import Turn

_STEPS_OVER = 3
"""After so many items in a row, the fault is not with the items."""
_CALM = 5
"""After so many pages that answer, a larger size is tried again."""


class Blocked(errors.Uncertain):
    """The listing goes no further from here, while the rest of GitHub answers."""


def read(turn: Turn, place: dict[str, Any], etag: str | None = None) -> Reply | None:
    """The page at `place["url"]`. None if it fails, and the next turn is to try the item after it.

    `place["skipped"]` then holds the `url` and the `error`, until the caller takes it out after the next page
    that answers. Raises `Blocked`, or any `GitHubError` in an outage.
    """
    url = place["url"]
    if place.get("calm", 0) >= _CALM and (larger := pages.larger(url)):
        url, place["calm"] = larger, 0
    try:
        reply = turn.client.page(url, etag=etag)
    except errors.Rejected:
        # Stepping over takes a page's number, and GitHub refuses a high one.
        if "skipped" in place:
            raise Blocked(place["skipped"]["error"]) from None
        raise
    except errors.Uncertain as error:
        turn.rule_out_outage()
        url = pages.resized(url, 1) or url
        skipped = place.setdefault("skipped", {"url": url, "error": str(error), "count": 0})
        if skipped["count"] >= _STEPS_OVER or (following := pages.following(url)) is None:
            raise Blocked(skipped["error"]) from None
        skipped["count"] += 1
        place |= {"url": following, "calm": 0}
        return None
    size = pages.size_of(reply.url)
    place |= {"size": size, "calm": place.get("calm", 0) + 1 if size == pages.size_of(url) else 0}
    return reply


def still_fails(turn: Turn, url: str) -> bool:
    """Whether GitHub fails on `url` in particular. Raises `GitHubError` in an outage."""
    try:
        turn.client.request("GET", url)
    except errors.Uncertain:
        turn.rule_out_outage()
        return True
    except errors.Rejected:
        # A cursor may have expired.
        return False
    return False
