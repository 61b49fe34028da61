"""Ask GitHub again for the deliveries that never arrived. It keeps them for three days, and retries none."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from sqlalchemy import select

from app import times
from app.context import Context
from app.github import errors
from app.github.auth import App
from app.github.client import PAGE_SIZE
from app.sources.webhooks import TOO_LARGE
from app.store.database import rows_in
from app.store.tables.operations import deliveries
from app.tasks import AT_ONCE, Task

BATCH = 20
PAUSE = timedelta(seconds=10)
"""Between batches, to stay well inside the secondary limit."""

_OVERLAP = timedelta(minutes=2)
"""An attempt is listed only once it has ended."""
_REFUSALS = (400, 413)
"""If the server gave one of these, it would do so again. If a proxy did, someone may yet mend that."""
_WAITS = [timedelta(minutes=minutes) for minutes in (10, 10, 25, 55, 120, 240, 480, 720, 720, 720, 720)]
"""Between the requests for a delivery that a proxy refuses. They end before GitHub drops it."""
_REMEMBERED = timedelta(days=4)
"""Longer than GitHub lists an attempt."""


def advance(context: Context, app: App, task: Task) -> timedelta | None:
    """Read a page of the attempts since the last pass; after the last page, ask for a batch a turn."""
    first = f"/app/hook/deliveries?per_page={PAGE_SIZE}"
    current = task.state.setdefault("pass", {"url": first, "missed": {}})
    refused = task.state.setdefault("refused", {})
    if current["url"]:
        _scan(context, app, current, refused, task.state.get("since", ""))
        if not current["url"]:
            current["missed"] |= _due(context, refused)
        return AT_ONCE
    # While even our last request failed, one is enough to learn when the server can be reached again.
    is_down = current.get("is_down", False)
    for guid, attempt_id in list(reversed(current["missed"].items()))[: 1 if is_down else BATCH]:
        try:
            with suppress(errors.NotFound, errors.Rejected):  # It has become too old.
                _ask(context, app, attempt_id, refused.get(guid))
        except errors.Uncertain:
            # It must not hold up the others, and is left to the next pass.
            del current["missed"][guid]
            current["is_partial"] = True
            raise
        del current["missed"][guid]
    if current["missed"] and not is_down:
        return PAUSE
    if "newest" in current and not (is_down or current.get("is_partial")):
        task.state["since"] = times.shifted(current["newest"], -_OVERLAP)
    del task.state["pass"]
    return None


def _ask(context: Context, app: App, attempt_id: int, refusal: dict[str, Any] | None) -> None:
    if refusal and _is_ours(app, refusal):
        refusal["due"] = None
        return
    if refusal:
        tries = refusal["tries"]
        due = times.shifted(context.now(), _WAITS[tries]) if tries < len(_WAITS) else None
        refusal |= {"tries": tries + 1, "due": due}
    app.client.post(f"/app/hook/deliveries/{attempt_id}/attempts")


def _is_ours(app: App, refusal: dict[str, Any]) -> bool:
    """Whether the words that GitHub was refused with are the server's own."""
    said = ""
    with suppress(errors.NotFound):
        said = app.client.get(f"/app/hook/deliveries/{refusal['id']}")["response"]["payload"] or ""
    return TOO_LARGE in said if refusal["status"] == 413 else said.startswith('{"detail":')


def _due(context: Context, refused: dict[str, Any]) -> dict[str, int]:
    """The refused deliveries whose turn has come. Those that have arrived or are too old are forgotten."""
    now = context.now()
    old = [guid for guid, each in refused.items() if each["at"] < times.shifted(now, -_REMEMBERED)]
    for guid in _held(context, list(refused)).union(old):
        del refused[guid]
    return {guid: each["id"] for guid, each in refused.items() if each["due"] and each["due"] <= now}


def _held(context: Context, guids: list[str]) -> set[str]:
    """The store knows better than GitHub: a later attempt may have worked, or only the answer was lost."""
    with context.store.read() as connection:
        return {row.guid for row in rows_in(connection, select(deliveries.c.guid), deliveries.c.guid, guids)}


def _has_failed(attempt: dict[str, Any]) -> bool:
    # GitHub's own filter for failures leaves out time-outs, which have no status.
    status = attempt.get("status_code") or 0
    return not 200 <= status < 300 and status not in _REFUSALS


def _scan(context: Context, app: App, current: dict[str, Any], refused: dict[str, Any], since: str) -> None:
    reply = app.client.page(current["url"])
    recent = [attempt for attempt in reply.data if times.parse(attempt["delivered_at"]) >= since]
    if recent and "newest" not in current:
        current["newest"] = times.parse(recent[0]["delivered_at"])
        current["is_down"] = bool(recent[0].get("redelivery")) and _has_failed(recent[0])
    held = _held(context, [attempt["guid"] for attempt in recent if _has_failed(attempt)])
    for attempt in recent:
        guid, status, at = attempt["guid"], attempt.get("status_code"), times.parse(attempt["delivered_at"])
        if status in _REFUSALS:
            known = refused.setdefault(guid, {"tries": 0, "due": context.now(), "at": ""})
            if at > known["at"]:
                known |= {"id": attempt["id"], "status": status, "at": at}
        elif _has_failed(attempt) and guid not in held and guid not in refused:
            current["missed"].setdefault(guid, attempt["id"])
    current["url"] = reply.next_url if len(recent) == len(reply.data) else None
