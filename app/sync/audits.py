"""Compare the store with GitHub's lists of issues, and have the threads checked that do not fit."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import exists, select

from app import times
from app.events import MAX_NUMBER
from app.github import errors
from app.github.client import PAGE_SIZE
from app.store import github_tasks, transfers
from app.store.repositories import Directory
from app.store.tables.core import dirty_threads, threads
from app.store.tables.decisions import summaries
from app.sync.turns import Visit, ask_about

OPEN_EVERY, ALL_EVERY = timedelta(days=1), timedelta(weeks=1)

_DIRTY = select(dirty_threads.c.thread_id)


def audit(visit: Visit) -> bool:
    """Read a page of the open issues, daily, or of all issues, weekly. Returns whether that has finished."""
    place, now = visit.state["pass"], visit.context.now()
    if "finished" not in visit.state:
        # The backfill has just read them all.
        visit.state["audited_all"] = now
    if "next" not in place:
        if not _is_due(visit.state.get("audited"), now, OPEN_EVERY):
            return True
        place["all"] = _is_due(visit.state.get("audited_all"), now, ALL_EVERY)
    first = f"{visit.path}/issues?per_page={PAGE_SIZE}{'&state=all' * place['all']}"
    reply = visit.client.request("GET", place.get("next", first))
    # The newest come first, so each page answers for the numbers down to its lowest.
    numbers, highest = {issue["number"] for issue in reply.data}, place.get("highest", MAX_NUMBER)
    lowest = min(numbers | {highest + 1}) if reply.next_url else 0
    believed = [summaries.c.number.between(lowest, highest)]
    if not place["all"]:
        # A thread that awaits its refresh may have been closed by what this pass has just read.
        believed += [summaries.c.state.in_(["open", "unknown"]), summaries.c.thread_id.not_in(_DIRTY)]
    missing = _stored(visit, *believed).keys() - numbers
    _want(visit, dict.fromkeys(missing, f"missing at {now}" if place["all"] else "missing"))
    _want(visit, dict.fromkeys(_unlisted(visit, numbers), f"back at {now}"))
    # A pull request's count leaves out review comments, so every old one would seem to have lost some.
    compare_counts(
        visit, [each for each in reply.data if each["state"] == "open" or "pull_request" not in each]
    )
    if reply.next_url:
        place |= {"next": reply.next_url, "highest": lowest - 1}
        return False
    _check_destinations(visit)
    visit.state.update(dict.fromkeys(["audited", "audited_all"] if place["all"] else ["audited"], now))
    return True


def compare_counts(visit: Visit, issues: Sequence[Any]) -> None:
    """Have those issues checked of which more comments are stored than GitHub counts."""
    listed = {issue["number"]: issue for issue in issues if "comments" in issue}
    stored = _stored(visit, summaries.c.number.in_(listed))
    fewer = (listed[number] for number, count in stored.items() if count > listed[number]["comments"])
    _want(visit, {issue["number"]: f"{issue['comments']} at {issue['updated_at']}" for issue in fewer})


def _check_destinations(visit: Visit) -> None:
    """Ask about the public repositories that issues moved to: no delivery may say that one turned private."""
    with visit.context.store.read() as connection:
        directory = Directory(connection)
        own = (moved for moved in transfers.every(connection) if moved.repository_id == visit.repository.id)
        destinations = {directory.home_of(moved.to, visit.repository) for moved in own}
    for there in destinations:
        if there and there.github_id and there.private is False:
            try:
                ask_about(visit.context, visit.client, f"/repositories/{there.github_id}", there)
            except errors.GitHubError as error:
                if not errors.is_withheld(error):
                    raise


def _is_due(last: times.Time | None, now: times.Time, every: timedelta) -> bool:
    return last is None or times.seconds_between(last, now) >= every.total_seconds()


def _want(visit: Visit, reasons: Mapping[int, str]) -> None:
    """Have threads checked; each only once for the same reason."""
    home, now = visit.repository.id, visit.context.clock()
    if reasons:
        with visit.context.store.write() as connection:
            for number, reason in sorted(reasons.items()):
                key = f"{home} {number} {reason}"
                github_tasks.ask(connection, "thread", key, now, home, once=True, number=number)


def _stored(visit: Visit, *conditions: Any) -> dict[int, int]:
    """The number of comments on each of these threads."""
    own = summaries.c.repository_id == visit.repository.id, summaries.c.tracker == ""
    with visit.context.store.read() as connection:
        rows = connection.execute(
            select(summaries.c.number, summaries.c.comment_count).where(*own, *conditions)
        )
        return {row.number: row.comment_count for row in rows}


def _unlisted(visit: Visit, numbers: set[int]) -> Sequence[int]:
    """Those of these threads that are thought to have gone."""
    own = threads.c.repository_id == visit.repository.id, threads.c.number.in_(numbers)
    is_listed = exists().where(summaries.c.thread_id == threads.c.id)
    with visit.context.store.read() as connection:
        return connection.scalars(
            select(threads.c.number).where(*own, threads.c.has_tombstone, ~is_listed)
        ).all()
