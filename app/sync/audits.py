"""Compare the store with GitHub's lists of issues, and have the threads checked that do not fit."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import exists, select

from app import tasks, times
from app.events import MAX_NUMBER
from app.github import errors
from app.github.client import PAGE_SIZE
from app.store import transfers
from app.store.repositories import RepositoryIndex
from app.store.tables.core import dirty_threads, threads
from app.store.tables.decisions import summaries
from app.sync.turns import Turn, ask_about

OPEN_EVERY, ALL_EVERY = timedelta(days=1), timedelta(weeks=1)

_DIRTY = select(dirty_threads.c.thread_id)


def audit(turn: Turn) -> bool:
    """Read a page of the open issues, daily, or of all issues, weekly. Returns whether that has finished."""
    place, now = turn.state["pass"], turn.context.now()
    if "finished" not in turn.state:
        # The backfill has just read them all.
        turn.state["audited_all"] = now
    if "next" not in place:
        if not _is_due(turn.state.get("audited"), now, OPEN_EVERY):
            return True
        place["all"] = _is_due(turn.state.get("audited_all"), now, ALL_EVERY)
    first = f"{turn.path}/issues?per_page={PAGE_SIZE}{'&state=all' * place['all']}"
    reply = turn.client.request("GET", place.get("next", first))
    # The newest come first, so each page answers for the numbers down to its lowest.
    numbers, highest = {issue["number"] for issue in reply.data}, place.get("highest", MAX_NUMBER)
    lowest = min(numbers | {highest + 1}) if reply.next_url else 0
    believed = [summaries.c.number.between(lowest, highest)]
    if not place["all"]:
        # A thread that awaits its refresh may have been closed by what this pass has just read.
        believed += [summaries.c.state.in_(["open", "unknown"]), summaries.c.thread_id.not_in(_DIRTY)]
    missing = _stored(turn, *believed).keys() - numbers
    _want(turn, dict.fromkeys(missing, f"missing at {now}" if place["all"] else "missing"))
    _want(turn, dict.fromkeys(_unlisted(turn, numbers), f"back at {now}"))
    # A pull request's count leaves out review comments, so every old one would seem to have lost some.
    compare_counts(
        turn, [each for each in reply.data if each["state"] == "open" or "pull_request" not in each]
    )
    if reply.next_url:
        place |= {"next": reply.next_url, "highest": lowest - 1}
        return False
    _check_destinations(turn)
    turn.state.update(dict.fromkeys(["audited", "audited_all"] if place["all"] else ["audited"], now))
    return True


def compare_counts(turn: Turn, issues: Sequence[Any]) -> None:
    """Have those issues checked of which more comments are stored than GitHub counts."""
    listed = {issue["number"]: issue for issue in issues if "comments" in issue}
    stored = _stored(turn, summaries.c.number.in_(listed))
    fewer = (listed[number] for number, count in stored.items() if count > listed[number]["comments"])
    _want(turn, {issue["number"]: f"{issue['comments']} at {issue['updated_at']}" for issue in fewer})


def _check_destinations(turn: Turn) -> None:
    """Ask about the public repositories that issues moved to: no delivery may say that one turned private."""
    with turn.context.store.read() as connection:
        repo_index = RepositoryIndex(connection)
        own = (moved for moved in transfers.every(connection) if moved.repository_id == turn.repository.id)
        destinations = {repo_index.repository_of(moved.to, turn.repository) for moved in own}
    for there in destinations:
        if there and there.github_id and there.private is False:
            try:
                ask_about(turn.context, turn.client, f"/repositories/{there.github_id}", there)
            except errors.GitHubError as error:
                if not errors.is_withheld(error):
                    raise


def _is_due(last: times.Time | None, now: times.Time, every: timedelta) -> bool:
    return last is None or times.seconds_between(last, now) >= every.total_seconds()


def _want(turn: Turn, reasons: Mapping[int, str]) -> None:
    """Have threads checked; each only once for the same reason."""
    if reasons:
        with turn.context.store.write() as connection:
            for number, reason in sorted(reasons.items()):
                own = "thread", turn.repository.id, f"{number} {reason}"
                tasks.add(connection, turn.context.now(), *own, once=True, number=number)


def _stored(turn: Turn, *conditions: Any) -> dict[int, int]:
    """The number of comments on each of these threads."""
    own = summaries.c.repository_id == turn.repository.id, summaries.c.tracker == ""
    with turn.context.store.read() as connection:
        rows = connection.execute(
            select(summaries.c.number, summaries.c.comment_count).where(*own, *conditions)
        )
        return {row.number: row.comment_count for row in rows}


def _unlisted(turn: Turn, numbers: set[int]) -> Sequence[int]:
    """Those of these threads that are thought to have gone."""
    own = threads.c.repository_id == turn.repository.id, threads.c.number.in_(numbers)
    is_listed = exists().where(summaries.c.thread_id == threads.c.id)
    with turn.context.store.read() as connection:
        return connection.scalars(
            select(threads.c.number).where(*own, threads.c.has_tombstone, ~is_listed)
        ).all()
