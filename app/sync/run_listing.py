"""Find a repository's recent workflow runs, for a sync."""

from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, func

from app import tasks, times
from app.bot import flake_issues
from app.github.client import PAGE_SIZE
from app.sources.workflows import Run
from app.sync.turns import Turn

LOOK_BACK = timedelta(days=3)
"""A sync reads the runs that began this recently, and so sees their reruns."""
LONG_LOOK_BACK = timedelta(days=14)
"""For one that polls, if it has missed as much: it soon has to tell which failures are known flakes."""
MAX_FOUND = 1000
"""GitHub ends a filtered list of runs here, without a word. The older ones need a search of their own."""
KINDS = ("run", "old-run")
NEWEST_FIRST = (
    func.coalesce(tasks.c.state["urgency"].as_integer(), 0).desc(),
    func.length(tasks.c.key).desc(),
    tasks.c.key.desc(),
)
"""The order for one who may not get to all: a pull request's failures, and then by the run's id."""


def discover(turn: Turn) -> bool:
    """Have the runs on one page of the recent ones read, unless they have been. True after the last."""
    if turn.polling and not turn.polling.reads_runs:
        return True
    place = turn.state["pass"]
    # The window moves once a day, so that a quiet repository keeps answering 304.
    since = place.setdefault("since", _since(turn)[:10])
    until = place.get("until")
    created = f"{since}T00:00:00Z..{until}" if until else f">={since}"
    recent = {"status": "completed", "created": created, "per_page": PAGE_SIZE}
    reply = turn.next_page("actions/runs", recent, None if until else turn.state.get("runs"))
    if reply.status == 304:
        return True
    runs = [Run.model_validate(run) for run in reply.data["workflow_runs"]]
    with turn.context.store.write() as connection:
        unread = [
            run for run in reversed(runs) if _is_wanted(turn, run) and not _is_in_hand(connection, turn, run)
        ]
        for run in unread:
            kind = "run" if _is_live(turn, run) else "old-run"
            is_awaited = kind == "run" and run.is_proposal and run.conclusion != "success"
            urgency: dict[str, Any] = {"urgency": 1} if is_awaited else {}
            tasks.add(connection, turn.context.now(), kind, turn.repository.id, run.id, run=run.id, **urgency)
    for run in unread:
        if _is_live(turn, run) and run.ended_at:
            mark = f"run {run.id} {run.attempt}"
            flake_issues.notice(turn.context, turn.repository.id, run.sha, mark, run.ended_at)
    turn.state["runs"] = None if until or place.get("url") or reply.next_url else reply.etag
    found = place.get("found", 0) + len(runs)
    oldest = min(filter(None, [place.get("oldest"), *(run.created_at for run in runs)]), default=None)
    is_cut_off = found >= MAX_FOUND or (not reply.next_url and found < reply.data.get("total_count", 0))
    if not (is_cut_off and oldest and found):
        place |= {"url": reply.next_url, "found": found, "oldest": oldest}
        return reply.next_url is None
    # The oldest second is asked for again, as the end may have cut through it.
    until = times.shifted(until, timedelta(seconds=-1)) if until and oldest >= until else oldest
    place |= {"url": None, "found": 0, "until": until}
    return bool(until < since)


def _since(turn: Turn) -> times.Time:
    usual, longest = (times.shifted(turn.context.now(), -span) for span in (LOOK_BACK, LONG_LOOK_BACK))
    return min(usual, max(longest, turn.state.get("finished", ""))) if turn.polling else usual


def _is_live(turn: Turn, run: Run) -> bool:
    return bool(turn.polling and (run.ended_at or "") >= turn.polling.live_from)


def _is_wanted(turn: Turn, run: Run) -> bool:
    is_own = turn.polling and run.workflow == turn.polling.own_workflow
    # A project may have added Triagebox to the workflow that tests its changes.
    if is_own and not (run.is_of_a_merge or run.event in ("push", "merge_group")):
        return False
    return run.has_results or _is_live(turn, run)


def _is_in_hand(connection: Connection, turn: Turn, run: Run) -> bool:
    own = tasks.named("run", turn.repository.id, run.id) | tasks.named("old-run", turn.repository.id, run.id)
    return any(
        task.due_at or task.state.get("attempt", 0) >= run.attempt for task in tasks.find(connection, own)
    )
