"""Give a task that reads from GitHub its turn."""

from collections.abc import Callable
from datetime import datetime, timedelta

from app import tasks
from app.auth import credentials
from app.clones.update import TREE_TASK
from app.context import Context
from app.github import task_errors
from app.github.auth import App
from app.store.repositories import RepositoryIndex
from app.sync import (
    closers,
    installation_checks,
    recent,
    reconciliation,
    redelivery,
    thread_checks,
    trees,
    workflow_runs,
)
from app.sync.turns import CATCHING_UP, Turn
from app.tasks import Task

RESERVE = 0.25
"""The share of each hour's requests that catching up leaves for live work."""
_SHORT_PAUSE = timedelta(seconds=30)
_WITHOUT_ACCESS = timedelta(hours=6)
_OF_THE_APP: dict[str, Callable[[Context, App, Task], timedelta | None]] = {
    "app": installation_checks.survey,
    "installation": installation_checks.advance,
    "redelivery": redelivery.advance,
}
_OF_A_REPOSITORY: dict[str, Callable[[Turn], timedelta | None]] = {
    "sync": reconciliation.advance,
    "recent": recent.advance,
    "old-labels": recent.advance_labels,
    "thread": thread_checks.advance,
    TREE_TASK: trees.advance,
    "closer": closers.advance,
    "old-closer": closers.advance,
    "run": workflow_runs.advance,
    "old-run": workflow_runs.advance,
}


def advance(context: Context, task: Task) -> timedelta | None:
    """Do the task's next request or few."""
    try:
        with task_errors.translated():
            pause = _advance(context, task)
    except tasks.Postponed as wait:
        _pause_others(context, task, wait.until)
        raise
    except Exception as error:
        if (isinstance(error, tasks.Failed) and error.final) or task.attempts >= tasks.USUAL.tries:
            # Whatever was in hand starts afresh when the task is next asked for.
            task.state.pop("pass", None)
        else:
            _pause_others(context, task, context.clock() + _SHORT_PAUSE)
        raise
    if pause is None and "problem" in task.state:
        raise tasks.Failed(task.state.pop("problem"), final=True)
    return pause


def _advance(context: Context, task: Task) -> timedelta | None:
    if not credentials.any_given(context):
        raise tasks.Postponed(context.clock() + _SHORT_PAUSE)
    if task.repository_id is None:
        app = credentials.app(context)
        return _OF_THE_APP[task.kind](context, app, task) if app else None
    with context.store.read() as connection:
        repository = RepositoryIndex(connection).by_id.get(task.repository_id)
    access = credentials.client_for(context, repository) if repository else None
    if repository is None or access is None:
        reason = "the App is not installed there, or is suspended, and there is no token"
        raise tasks.Postponed(context.clock() + _WITHOUT_ACCESS, reason)
    if task.kind in CATCHING_UP:
        access.client.limits.check("graphql" if task.kind == "old-closer" else "core", RESERVE)
    return _OF_A_REPOSITORY[task.kind](Turn(context, task, repository, access.client, access.path))


def _pause_others(context: Context, task: Task, until: datetime) -> None:
    """What stopped this task would stop each of the repository's others of its kind in turn."""
    if task.repository_id is not None:
        tasks.put_off(context, until, tasks.c.repository_id == task.repository_id, tasks.c.kind == task.kind)
