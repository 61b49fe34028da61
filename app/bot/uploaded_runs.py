"""Follow up a CI run that has just been uploaded. An imported one is history, and never comes here."""

import uuid

from app import tasks
from app.bot import ci_comments, flake_issues
from app.context import Context
from app.flakes.rules.runs import Run
from app.store.repositories import Repository
from app.tasks import Task


def uploaded(context: Context, repository: Repository, run: Run) -> None:
    """Note that the upload route has recorded `run`. A worker does the rest, and a repeat changes nothing."""
    if run.commit:
        with context.store.write() as connection:
            now, key = context.now(), uuid.uuid4().hex
            tasks.add(
                connection, now, "uploaded-run", repository.id, key, sha=run.commit, pull=run.pull, at=now
            )


def follow_up(context: Context, task: Task) -> None:
    repository, sha, at = tasks.repository_of(context, task), task.state["sha"], task.state["at"]
    if pull := task.state["pull"]:
        ci_comments.results_came(context, repository, pull, sha, at, are_complete=False)
    flake_issues.notice(context, repository.id, sha, task.key, at)
