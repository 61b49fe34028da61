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
from app.store.tables.operations import deliveries
from app.tasks import AT_ONCE, Task

BATCH = 20
PAUSE = timedelta(seconds=10)
"""Between batches, to stay well inside the secondary limit."""

_OVERLAP = timedelta(minutes=2)
"""An attempt is listed only once it has ended."""
_OUR_VERDICTS = (400, 413)
"""The server has seen such a delivery and would refuse it again."""


def advance(context: Context, app: App, task: Task) -> timedelta | None:
    """Read a page of the attempts since the last pass; after the last page, ask for a batch a turn."""
    first = f"/app/hook/deliveries?per_page={PAGE_SIZE}"
    current = task.state.setdefault("pass", {"url": first, "missed": {}})
    if current["url"]:
        _scan(context, app, current, task.state.get("since", ""))
        return AT_ONCE
    # While even our last request failed, one is enough to learn when the server can be reached again.
    is_down = current.get("is_down", False)
    for guid, attempt_id in list(reversed(current["missed"].items()))[: 1 if is_down else BATCH]:
        try:
            with suppress(errors.NotFound, errors.Rejected):  # It has become too old.
                app.client.post(f"/app/hook/deliveries/{attempt_id}/attempts")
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


def _has_failed(attempt: dict[str, Any]) -> bool:
    # GitHub's own filter for failures leaves out time-outs, which have no status.
    status = attempt.get("status_code") or 0
    return not 200 <= status < 300 and status not in _OUR_VERDICTS


def _scan(context: Context, app: App, current: dict[str, Any], since: str) -> None:
    reply = app.client.page(current["url"])
    recent = [attempt for attempt in reply.data if times.parse(attempt["delivered_at"]) >= since]
    if recent and "newest" not in current:
        current["newest"] = times.parse(recent[0]["delivered_at"])
        current["is_down"] = bool(recent[0].get("redelivery")) and _has_failed(recent[0])
    failed = [attempt for attempt in recent if _has_failed(attempt)]
    # The store knows better than GitHub: a later attempt may have worked, or only the answer was lost.
    with context.store.read() as connection:
        guids = [attempt["guid"] for attempt in failed]
        held = set(connection.scalars(select(deliveries.c.guid).where(deliveries.c.guid.in_(guids))))
    for attempt in failed:
        if attempt["guid"] not in held:
            current["missed"].setdefault(attempt["guid"], attempt["id"])
    current["url"] = reply.next_url if len(recent) == len(reply.data) else None
