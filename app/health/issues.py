"""The issues that stood open against a branch or milestone. Labels and milestones are today's."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, Text, cast, func, select

from app import tasks
from app.auth import installations
from app.evidence import branches
from app.health.scope import Scope
from app.store.tables.decisions import summaries, thread_labels
from app.store.tables.flakes import thread_evidence
from app.text import counted

_STALE_DAYS = 30
_NUMBER = re.compile(r"\d+")
_row = summaries.c


def labelled(scope: Scope, *labels: str) -> ColumnElement[bool]:
    own = thread_labels.c
    chosen = select(own.thread_id).where(
        own.repository_id == scope.repository.id, own.name.in_(labels), own.applied
    )
    return _row.thread_id.in_(chosen) & (_row.kind == "issue")


def open_ones(
    connection: Connection,
    scope: Scope,
    label: Literal["performance", "build-failure"],
    planned: set[int] | None,
) -> tuple[list[int], int]:
    """Their ids, the newest first; and how many more may be open, since no source gives their state."""
    query = select(*_row["thread_id", "title", "state"]).where(
        labelled(scope, label),
        func.coalesce(_row.opened_at, "") <= scope.as_of,
        _row.state.in_(("open", "unknown")) | (_row.closed_at > scope.as_of),
    )
    if label == "performance":
        query = query.join(thread_evidence, thread_evidence.c.thread_id == _row.thread_id).where(
            thread_evidence.c.slower
        )
    rows: Sequence[Row[Any]] = connection.execute(
        query.order_by(_row.opened_at.desc().nulls_last(), _row.number.desc())
    ).all()
    if planned is not None:
        rows = [row for row in rows if row.thread_id in planned]
    else:
        rows = [row for row in rows if _may_be_of(scope.branch, branches.named_in(row.title))]
    found = [row.thread_id for row in rows if row.state != "unknown"]
    return found, len(rows) - len(found)


def _may_be_of(branch: str | None, named: str | None) -> bool:
    """People write `7.x` for `release/7.x`, and `7.2.1` for what came from it."""
    if named is None or branch is None:
        return named is None
    return all(one == other for one, other in zip(*map(_NUMBER.findall, (branch, named)), strict=False))


def in_milestone(connection: Connection, scope: Scope) -> set[int] | None:
    """The ids of its threads, or of the tickets with that fix version. None if none was asked for."""
    if scope.milestone is None:
        return None
    wanted = scope.milestone.casefold()
    has_any = _row.milestone.is_not(None) | (cast(_row.fix_versions, Text) != "[]")
    query = select(*_row["thread_id", "milestone", "fix_versions"]).filter_by(
        repository_id=scope.repository.id
    )
    return {
        thread_id
        for thread_id, milestone, versions in connection.execute(query.where(has_any))
        if any(wanted == name.casefold() for name in (milestone or "", *(versions or ())))
    }


def gaps(connection: Connection, scope: Scope, unknown: int) -> list[str]:
    """Why an open issue may be missing."""
    own = _row.repository_id == scope.repository.id
    first = connection.scalar(select(func.min(_row.opened_at)).where(own))
    last = connection.scalar(select(func.max(_row.active_at)).where(own))
    if not (first or last) or (first or "") > scope.as_of:
        return ["No issues are on record, so slowdowns and build failures are not known."]
    found = _unread(connection, scope.repository.id)
    if last and last <= scope.days_ago(_STALE_DAYS):
        found.append(f"Nothing is on record of any issue since {last[:10]}.")
    if unknown:
        found.append(f"No source gives the state of {counted(unknown, 'issue')} that would count if open.")
    return found


def _unread(connection: Connection, repository_id: int) -> list[str]:
    source = installations.source(connection, repository_id)
    if not (source and (source.installed or source.enrolled)):
        return []
    if source.synced_at is None:
        return ["The first sync with GitHub has not finished."]
    states = [task.state for task in tasks.find(connection, tasks.named("sync", repository_id))]
    is_short = any("issues" in state.get(part, ()) for state in states for part in ("gaps", "left_out"))
    return ["GitHub has failed to list some issues."] * is_short
