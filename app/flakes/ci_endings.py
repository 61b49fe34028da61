"""Keep how each workflow run and its jobs ended. Results alone do not show a run that left none."""

from collections import defaultdict
from dataclasses import asdict, fields
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, insert, select

from app import times
from app.flakes.rules.endings import JobEnd, RunEnd, Unread
from app.store import repositories
from app.store.tables.flakes import ci_builds, ci_failures
from app.store.tables.github import workflow_runs
from app.times import Time

KEPT_FOR = timedelta(days=60)
"""Well past the time for which a commit's results wait for a rerun."""

c = workflow_runs.c
_PLAIN = [field.name for field in fields(RunEnd) if field.name not in ("pulls", "jobs", "unread")]


def save(connection: Connection, repository_id: int, run: RunEnd, now: Time) -> None:
    """Store a run, unless what is stored of it is newer or fuller."""
    if not repositories.lock(connection, repository_id):
        return
    if any(known.progress > run.progress for known in find(connection, repository_id, c.run == run.run)):
        return
    own = delete(workflow_runs).where(c.repository_id == repository_id)
    connection.execute(own.where(c.run == run.run))
    connection.execute(own.where(c.started_at < times.shifted(now, -KEPT_FOR)))
    row: dict[str, Any] = asdict(run) | {"repository_id": repository_id}
    connection.execute(insert(workflow_runs), [row | {"pull": pull} for pull in row.pop("pulls") or [0]])


def find(connection: Connection, repository_id: int, *conditions: ColumnElement[bool]) -> list[RunEnd]:
    """The runs that meet `conditions`, each with all its pull requests."""
    own = c.repository_id == repository_id
    chosen = select(c.run).where(own, *conditions).correlate(None)
    rows: dict[int, list[Row[Any]]] = defaultdict(list)
    for row in connection.execute(
        select(workflow_runs).where(own, c.run.in_(chosen)).order_by(c.run, c.pull)
    ):
        rows[row.run].append(row)
    return [
        RunEnd(
            **{name: getattr(same[0], name) for name in _PLAIN},
            pulls=tuple(row.pull for row in same if row.pull),
            jobs=tuple(JobEnd(**job) for job in same[0].jobs),
            unread=tuple(Unread(**item) for item in same[0].unread),
        )
        for same in rows.values()
    ]


def artifacts_made_up_for(connection: Connection, repository_id: int, fresh: RunEnd) -> set[str]:
    """The failing artifacts of earlier runs that stand as jobs of their own, and whose real jobs now pass."""
    passed, found = {job.name for job in fresh.jobs if job.ending == "success"}, set[str]()
    same = c.commit == fresh.commit, c.workflow == fresh.workflow, c.event == fresh.event, c.run != fresh.run
    for run in find(connection, repository_id, *same, c.started_at <= fresh.started_at):
        failed = {job.name for job in run.jobs if job.ending not in ("success", "skipped")}
        if failed and failed <= passed:
            own = {"repository_id": repository_id, "commit": run.commit, "run": str(run.run)}
            jobs = connection.scalars(select(ci_builds.c.job).filter_by(**own).join(ci_failures))
            found |= set(jobs) - {job.name for job in run.jobs}
    return found
