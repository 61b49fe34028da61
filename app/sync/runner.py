"""Give one task its turn, and decide from how that ends when it has the next."""

import logging
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import datetime, timedelta

from app.auth import credentials
from app.context import Context
from app.github import errors
from app.github.auth import App
from app.store import github_tasks
from app.store.github_tasks import Kind, Task
from app.store.repositories import RepositoryIndex
from app.sync import closers, installation_checks, reconciliation, redelivery, thread_checks, workflow_runs
from app.sync.turns import Turn

RESERVE = 0.25
"""The share of each hour's requests that catching up leaves for live work."""
MAX_FAILURES = 8

_FIRST_PAUSE = timedelta(seconds=30)
_WITHOUT_ACCESS = timedelta(hours=6)
_OF_THE_APP: dict[Kind, Callable[[Context, App, Task], timedelta | None]] = {
    "app": installation_checks.survey,
    "installation": installation_checks.advance,
    "redelivery": redelivery.advance,
}
_OF_A_REPOSITORY: dict[Kind, Callable[[Turn], timedelta | None]] = {
    "sync": reconciliation.advance,
    "thread": thread_checks.advance,
    "closer": closers.advance,
    "old-closer": closers.advance,
    "run": workflow_runs.advance,
    "old-run": workflow_runs.advance,
}

log = logging.getLogger(__name__)


class _NoAccess(Exception):
    """No credential reaches what the task is about."""


def run_next(context: Context, kinds: Collection[Kind], repository_id: int | None = None) -> int:
    """Advance the most urgent task of these kinds. Returns 1, or 0 if none is due."""
    with context.store.read() as connection:
        if not github_tasks.any_due(connection, context.clock(), kinds, repository_id):
            return 0
    if not credentials.any_given(context):
        return 0
    with context.store.write() as connection:
        task = github_tasks.claim(connection, context.clock(), kinds, repository_id)
    if task is None:
        return 0
    # A request that comes between two turns may be about what the first had already read.
    task = replace(task, asked=task.state.setdefault("asked", task.asked))
    try:
        pause = _advance(context, task)
    except errors.RateLimited as error:
        _put_back(context, task, error.retry_at, str(error), others=error.retry_at)
    except _NoAccess as error:
        later = context.clock() + _WITHOUT_ACCESS
        _put_back(context, task, later, str(error), others=later)
    except Exception as error:
        _failed(context, task, error)
    else:
        if pause is None:
            _put_back(context, task, None, task.state.pop("problem", None))
        else:
            _put_back(context, task, context.clock() + pause)
    return 1


def _advance(context: Context, task: Task) -> timedelta | None:
    if task.failures > MAX_FAILURES:
        raise errors.Rejected("a worker died each time that it took this on")
    if task.repository_id is None:
        app = credentials.app(context)
        return _OF_THE_APP[task.kind](context, app, task) if app else None
    with context.store.read() as connection:
        repository = RepositoryIndex(connection).by_id.get(task.repository_id)
    access = credentials.client_for(context, repository) if repository else None
    if repository is None or access is None:
        raise _NoAccess("the App is not installed there, or is suspended, and there is no token")
    if task.kind in github_tasks.BULK:
        access.client.limits.check("graphql" if task.kind == "old-closer" else "core", RESERVE)
    return _OF_A_REPOSITORY[task.kind](Turn(context, task, repository, access.client, access.path))


def _failed(context: Context, task: Task, error: Exception) -> None:
    is_expected = isinstance(error, errors.GitHubError)
    # Another error's text may quote what was being read.
    message = str(error) if is_expected else f"an unexpected {type(error).__name__}; the log has more"
    log.warning(
        "reading from GitHub (%s %s) failed: %s", task.kind, task.key, message, exc_info=not is_expected
    )
    may_pass = not is_expected or isinstance(error, errors.Uncertain | errors.Forbidden)
    if may_pass and task.failures < MAX_FAILURES:
        now = context.clock()
        due = now + _FIRST_PAUSE * 2 ** (task.failures - 1)
        _put_back(context, task, due, message, others=now + _FIRST_PAUSE, failures=task.failures)
    else:
        # Whatever was in hand starts afresh when the task is next asked for.
        task.state.pop("pass", None)
        _put_back(context, task, None, message)


def _put_back(
    context: Context,
    task: Task,
    due: datetime | None,
    error: str | None = None,
    *,
    others: datetime | None = None,
    failures: int = 0,
) -> None:
    if due is None:
        del task.state["asked"]
    with context.store.write() as connection:
        if others:
            github_tasks.hold_back(connection, task, others)
        github_tasks.put_back(connection, task, due, context.clock(), error=error, failures=failures)
