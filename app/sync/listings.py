"""Walk a listing by time of update, a page a turn, so that the next pass reads only what is newer.

What GitHub fails to show becomes a gap. The walk goes on behind it, and each later pass tries it again.
"""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from app import times
from app.github.client import PAGE_SIZE, Reply
from app.sync import gaps, paging
from app.sync.gaps import Gap
from app.sync.turns import Turn

_OVERLAP = timedelta(minutes=1)
"""How far a pass goes back behind the last one's end: a change can be listed later than its time."""
_SECOND = timedelta(seconds=1)
_BEFORE_GITHUB = "2007-01-01T00:00:00Z"
_GAPS_A_PASS = 5
_LONG_WALK = 20
"""Pages. After a walk this long to a gap that is still there, the gap rests."""
_REST = timedelta(hours=6)

Take = Callable[[Turn, Sequence[Any]], None]


def _start(mark: dict[str, Any]) -> str:
    return times.shifted(mark["newest"], -_OVERLAP) if mark.get("newest") else ""


def _stamps(reply: Reply) -> list[times.Time]:
    """An issue's events are never updated."""
    stamps = (item.get("updated_at") or item.get("created_at") for item in reply.data or ())
    return [times.parse(stamp) for stamp in stamps if stamp]


def _url(turn: Turn, name: str, size: int, **params: str) -> str:
    chosen = {"sort": "updated", "per_page": size} | {key: value for key, value in params.items() if value}
    return f"{turn.path}/{name}?{urlencode(chosen)}"


def _sort_gaps(turn: Turn) -> tuple[list[Gap], list[Gap]]:
    """The step's gaps that stay, and those to read again. A pass starts in one without an end anyway."""
    now, ended = turn.context.now(), [gap for gap in turn.gaps if gap["until"]]
    rested = sorted(
        (g for g in ended if g.get("rests_until", "") <= now), key=lambda g: g.get("rests_until", "")
    )
    again = [gap for gap in rested[:_GAPS_A_PASS] if not paging.still_fails(turn, gap["url"])]
    for gap in rested[:_GAPS_A_PASS]:
        gap["rests_until"] = now
    return [gap for gap in ended if gap not in again], again


def _gap(place: dict[str, Any], since: str | None, until: str | None) -> Gap:
    skipped = place.pop("skipped")
    return Gap(since=since or None, until=until or None, error=skipped["error"], url=skipped["url"])


def forward(turn: Turn, name: str, take: Take, **params: str) -> bool:
    """Read a page of a listing that has `since`, oldest first. Returns whether that was the last.

    Each page starts a new `since` window. Page numbers end some thousands deep, and skip an item whenever an
    earlier one is updated meanwhile. The link is followed only through a second that fills a whole page.
    """
    mark, place = turn.state.setdefault(name, {}), turn.state["pass"]
    if "spans" not in place:
        staying, again = _sort_gaps(turn)
        walls = (gap["until"] or "" for gap in staying if gap.get("is_wall"))
        spans = [[max([_start(mark), *walls]), None], *([gap["since"] or "", gap["until"]] for gap in again)]
        place |= {"spans": spans, "gaps": staying, "since": spans[0][0], "url": None, "is_first": True}

    def window(since: str, size: int) -> str:
        return _url(turn, name, size, direction="asc", since=since, **params)

    place["url"] = place["url"] or window(place["since"], place.get("size", PAGE_SIZE))
    if not (_search(turn, place, window) if "search" in place else _read_on(turn, mark, place, take)):
        return False
    del place["spans"][0]
    if not place["spans"]:
        turn.set_gaps(gaps.merged(place["gaps"]))
        return True
    place |= {"since": place["spans"][0][0], "url": None, "size": PAGE_SIZE, "reached": ""}
    return False


def _read_on(turn: Turn, mark: dict[str, Any], place: dict[str, Any], take: Take) -> bool:
    """Read a page of the span in hand. Returns whether that was its last."""
    since, end, is_first = place["since"], place["spans"][0][1], place.get("is_first")
    try:
        reply = paging.read(turn, place, mark.get("etag") if is_first else None)
    except paging.Blocked:
        place["search"] = [
            max(since, place.get("reached", ""), _BEFORE_GITHUB),
            None,
            1 if place.get("reached") else None,
        ]
        return False
    if reply is None:
        place["is_first"], mark["etag"] = False, None
        return False
    if reply.status != 304:
        take(turn, reply.data)
    place["is_first"], stamps = False, _stamps(reply)
    if "skipped" in place:
        place["gaps"].append(
            _gap(place, place.get("reached") or since, min(stamps, default=turn.context.now()))
        )
    if reply.status == 304:
        return True
    newest = place["reached"] = max(stamps, default=since)
    if end is None:
        mark["newest"] = max([*stamps, mark.get("newest", "")])
        # A full page can stay the same while more is added behind it.
        is_all = is_first and not reply.next_url and len(reply.data) < place["size"] == PAGE_SIZE
        mark["etag"] = reply.etag if is_all else None
    # One second back, in case `since` leaves out its own. A window must not open on what was stepped over.
    onward = newest and times.shifted(newest, -_SECOND)
    is_clear = not any(gap["until"] and onward <= gap["until"] <= newest for gap in place["gaps"])
    place |= {"since": onward, "url": None} if onward > since and is_clear else {"url": reply.next_url}
    return reply.next_url is None or (end is not None and newest > end)


def _search(turn: Turn, place: dict[str, Any], window: Callable[[str, int], str]) -> bool:
    """Narrow down the first window that answers again. Returns whether the span has none.

    From an item that was read it goes in steps that double, so as not to leap to some later fault.
    """
    (fails, answers, step), end = place["search"], place["spans"][0][1]
    if answers is None:
        # Always later, even within one second or on a clock that is behind GitHub's: the walk must get on.
        answers = max(end or turn.context.now(), times.shifted(fails, _SECOND))
        if paging.still_fails(turn, window(answers, 1)):
            place["gaps"].append(_gap(place, place.get("reached") or place["since"], end))
            del place["search"]
            return True
    elif (seconds := times.seconds_between(fails, answers)) > 1:
        middle = times.shifted(fails, timedelta(seconds=min(step or seconds, seconds // 2)))
        step = step and step * 2
        fails, answers = (middle, answers) if paging.still_fails(turn, window(middle, 1)) else (fails, middle)
    else:
        wall = _gap(place, place.get("reached") or place["since"], answers)
        place["gaps"].append(wall | {"is_wall": True})
        place |= {"since": answers, "url": None, "size": PAGE_SIZE, "reached": ""}
        del place["search"]
        return False
    place["search"] = [fails, answers, step]
    return False


def backward(turn: Turn, name: str, take: Take, **params: str) -> bool:
    """Read a page of a listing without `since`, newest first. Returns whether that was the last needed."""
    mark, place, now = turn.state.setdefault(name, {}), turn.state["pass"], turn.context.now()
    if "floor" not in place:
        staying, again = _sort_gaps(turn)
        floor = min([_start(mark), *(gap["since"] or "" for gap in again)])
        first = _url(turn, name, PAGE_SIZE, direction="desc", **params)
        place |= {"floor": floor, "gaps": staying, "url": first, "is_retry": bool(again), "pages": 0}
    is_first = not (place["pages"] or "skipped" in place)
    try:
        reply = paging.read(turn, place, mark.get("etag") if is_first and not place["is_retry"] else None)
    except paging.Blocked:
        _note_gap(place, place["floor"], now)
        return _end(turn, mark)
    if reply is None:
        return False
    if reply.status == 304:
        return _end(turn, mark)
    take(turn, reply.data)
    stamps = _stamps(reply)
    # The mark moves only at the end: until then, there are older items that have not been read.
    etag = reply.etag if is_first and place["size"] == PAGE_SIZE else None
    place.setdefault("mark", {"newest": max(stamps, default=""), "etag": etag})
    if "skipped" in place:
        _note_gap(place, max(stamps, default=None), now)
    place |= {"reached": min(stamps, default=""), "pages": place["pages"] + 1}
    if reply.next_url and place["reached"] >= place["floor"]:
        place["url"] = reply.next_url
        return False
    return _end(turn, mark)


def _note_gap(place: dict[str, Any], since: times.Time | None, now: times.Time) -> None:
    gap = _gap(place, since, place.get("reached") or now)
    # Pages move as items are updated, so the one that failed can answer while the fault is still there.
    if place["is_retry"] and place["pages"] > _LONG_WALK:
        gap["rests_until"] = times.shifted(now, _REST)
    place["gaps"].append(gap)


def _end(turn: Turn, mark: dict[str, Any]) -> bool:
    place = turn.state["pass"]
    mark |= place.get("mark", {})
    turn.set_gaps(gaps.merged(place["gaps"]))
    return True
