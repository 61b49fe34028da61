"""Compare the store with GitHub's lists of issues, and have the threads checked that do not fit."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, select

from app import tasks, times
from app.events import MAX_NUMBER
from app.github import errors
from app.github.client import PAGE_SIZE
from app.pipeline import refresh
from app.store import stored_settings, transfers
from app.store.database import chunks
from app.store.repositories import RepositoryIndex
from app.store.tables.core import dirty_threads, threads
from app.store.tables.decisions import summaries
from app.sync import paging, presence
from app.sync.turns import Turn, ask_about

OPEN_EVERY, ALL_EVERY = timedelta(days=1), timedelta(weeks=1)

_DIRTY = select(dirty_threads.c.thread_id)
_BURIED = select(threads.c.id).where(threads.c.has_tombstone)


def audit(turn: Turn) -> bool:
    """Read a page of the open issues, daily, or of all issues, weekly. Returns whether that has finished.

    A thread that the list lacks is asked about by itself, so an item that is stepped over does no harm.
    """
    place, now = turn.state["pass"], turn.context.now()
    if "finished" not in turn.state:
        # The backfill has just read them all.
        turn.state["audited_all"] = now
    if "url" not in place and not _begin(turn):
        return True
    try:
        if (reply := paging.read(turn, place)) is None:
            return False
    except errors.GitHubError as error:
        if isinstance(error, errors.Gone) or errors.is_withheld(error):
            turn.read_repository()
            presence.lose_open(turn.context, turn.repository, summaries.c.kind == "issue")
        raise
    place.pop("skipped", None)
    # The newest come first, so each page answers for the numbers down to its lowest.
    numbers, highest = {issue["number"] for issue in reply.data}, place.get("highest", MAX_NUMBER)
    lowest = min(numbers | {highest + 1}) if reply.next_url else 0
    believed: list[ColumnElement[bool]] = [summaries.c.number.between(lowest, highest)]
    if not place["all"]:
        believed.append(summaries.c.state.in_(["open", "unknown"]))
    if not (place["all"] or place["is_wanted"]):
        believed.append((summaries.c.state == "open") | summaries.c.thread_id.not_in(_BURIED))
    _refresh(turn, *believed, summaries.c.number.not_in(numbers))
    if missing := sorted(_stored(turn, *believed).keys() - numbers):
        with turn.context.store.write() as connection:
            for number in missing:
                tasks.add(connection, now, "thread", turn.repository.id, number, number=number)
    presence.note_shown(turn.context, turn.repository, numbers)
    # A pull request's count leaves out review comments, so every old one would seem to have lost some.
    compare_counts(
        turn, [each for each in reply.data if each["state"] == "open" or "pull_request" not in each]
    )
    if reply.next_url:
        place |= {"url": reply.next_url, "highest": lowest - 1}
        return False
    _check_destinations(turn)
    turn.state.update(dict.fromkeys(["audited", "audited_all"] if place["all"] else ["audited"], now))
    with turn.context.store.write() as connection:
        stored_settings.remove(connection, [presence.AUDIT_WANTED], turn.repository.id)
    return True


def _refresh(turn: Turn, *conditions: ColumnElement[bool]) -> None:
    """A thread that awaits its refresh may have been closed by what this pass has just read."""
    own = summaries.c.repository_id == turn.repository.id, summaries.c.thread_id.in_(_DIRTY)
    with turn.context.store.read() as connection:
        behind = connection.scalars(select(summaries.c.thread_id).where(*own, *conditions)).all()
    for chunk in chunks(behind, refresh.BATCH):
        refresh.refresh_or_set_aside(turn.context, turn.repository.id, chunk)


def _begin(turn: Turn) -> bool:
    """Choose the list to read. False if none is due."""
    now = turn.context.now()
    with turn.context.store.read() as connection:
        is_wanted = bool(stored_settings.get(connection, presence.AUDIT_WANTED, turn.repository.id))
    if not (is_wanted or _is_due(turn.state.get("audited"), now, OPEN_EVERY)):
        return False
    is_all = _is_due(turn.state.get("audited_all"), now, ALL_EVERY)
    first = f"{turn.path}/issues?per_page={PAGE_SIZE}{'&state=all' * is_all}"
    turn.state["pass"] |= {"url": first, "all": is_all, "is_wanted": is_wanted}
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
