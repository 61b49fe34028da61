"""A repository's issues by week and label, and how long they took to close."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import median

from sqlalchemy import Column, ColumnElement, Connection, func, select

from app import times
from app.config import BUILT_IN
from app.store.tables.decisions import summaries, thread_labels

WEEKS = 12
_CLOSES_SAMPLED = 2_000
_IS_ISSUE = summaries.c.kind == "issue"

_LABEL_JOIN = (thread_labels.c.thread_id == summaries.c.thread_id) & thread_labels.c.applied


@dataclass(frozen=True)
class Week:
    """Monday to Sunday, in UTC."""

    first: date
    last: date
    opened: int
    closed: int


@dataclass(frozen=True)
class Trend:
    """The issues with one label, or with None all issues."""

    label: str | None
    weeks: list[Week]
    open_now: int
    seconds_to_close: float | None
    """The median, over the issues closed in these weeks whose opening is dated too."""


@dataclass(frozen=True)
class Activity:
    """The last weeks, or those up to the newest thread."""

    trends: list[Trend]
    is_past: bool
    """The record ends before this week, as an old archive does."""
    undated: int
    """Issues that no chart can place."""


def activity(connection: Connection, repository_id: int, now: datetime) -> Activity:
    """Opened and closed issues for all labels and for each."""
    here = summaries.c.repository_id == repository_id
    # Not the latest activity: an old issue that is touched once more would move the charts to empty weeks.
    latest = connection.scalar(select(func.max(summaries.c.opened_at)).where(here))
    last_day = min(now.date(), date.fromisoformat(latest[:10])) if latest else now.date()
    is_past = (now.date() - last_day).days > 7 * WEEKS // 2
    last_day = last_day if is_past else now.date()
    end = last_day + timedelta(days=7 - last_day.weekday())
    start = end - timedelta(weeks=WEEKS)

    opened = _by_week(connection, repository_id, summaries.c.opened_at, start, end)
    closed = _by_week(connection, repository_id, summaries.c.closed_at, start, end)
    open_now, spans = _open_now(connection, repository_id), _spans(connection, repository_id, start, end)
    mondays = [start + timedelta(weeks=week) for week in range(WEEKS)]
    trends = [
        Trend(
            label,
            [Week(day, day + timedelta(days=6), opened[label, day], closed[label, day]) for day in mondays],
            open_now.get(label, 0),
            median(spans[label]) if spans[label] else None,
        )
        for label in (None, *BUILT_IN)
    ]
    undated = select(func.count()).where(here, summaries.c.opened_at.is_(None), _IS_ISSUE)
    return Activity(trends, is_past, connection.scalar(undated) or 0)


def _issues_within(
    repository_id: int, time: Column[str], start: date, end: date
) -> list[ColumnElement[bool]]:
    here = summaries.c.repository_id == repository_id
    return [here, time >= start.isoformat(), time < end.isoformat(), _IS_ISSUE]


def _by_week(
    connection: Connection, repository_id: int, time: Column[str], start: date, end: date
) -> Counter[tuple[str | None, date]]:
    day = func.substr(time, 1, 10).label("day")
    per_day = (
        select(day, func.count()).where(*_issues_within(repository_id, time, start, end)).group_by("day")
    )
    per_label = per_day.add_columns(thread_labels.c.name).join_from(summaries, thread_labels, _LABEL_JOIN)
    rows = [(*row, None) for row in connection.execute(per_day)]
    rows += [tuple(row) for row in connection.execute(per_label.group_by(thread_labels.c.name))]
    counts: Counter[tuple[str | None, date]] = Counter()
    for when, count, label in rows:
        found = date.fromisoformat(when)
        counts[label, found - timedelta(days=found.weekday())] += count
    return counts


def _open_now(connection: Connection, repository_id: int) -> dict[str | None, int]:
    still_open = select(func.count()).where(
        summaries.c.repository_id == repository_id, summaries.c.state == "open", _IS_ISSUE
    )
    per_label = still_open.add_columns(thread_labels.c.name).join_from(summaries, thread_labels, _LABEL_JOIN)
    counts = {label: count for count, label in connection.execute(per_label.group_by(thread_labels.c.name))}
    return counts | {None: connection.scalar(still_open) or 0}


def _spans(
    connection: Connection, repository_id: int, start: date, end: date
) -> dict[str | None, list[float]]:
    closes = (
        select(summaries.c.thread_id, summaries.c.opened_at, summaries.c.closed_at, thread_labels.c.name)
        .outerjoin_from(summaries, thread_labels, _LABEL_JOIN)
        .where(*_issues_within(repository_id, summaries.c.closed_at, start, end))
        .where(summaries.c.opened_at.is_not(None))
    )
    spans: dict[str | None, dict[int, float]] = defaultdict(dict)
    for row in connection.execute(closes.order_by(summaries.c.closed_at.desc()).limit(_CLOSES_SAMPLED)):
        seconds = max(times.seconds_between(row.opened_at, row.closed_at), 0)
        spans[None][row.thread_id] = spans[row.name][row.thread_id] = seconds
    return defaultdict(list, {label: list(found.values()) for label, found in spans.items()})
