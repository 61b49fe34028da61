"""Follow up a CI run that has just been uploaded. An imported one is history, and never comes here."""

import uuid

from app.bot import ci_comments, errand_running, flake_issues
from app.context import Context
from app.flakes.rules.runs import Run
from app.store import errands
from app.store.errands import Errand
from app.store.repositories import Repository


def uploaded(context: Context, repository: Repository, run: Run) -> None:
    """Note that the upload route has recorded `run`. A worker does the rest, and a repeat changes nothing."""
    if run.commit:
        details = {"sha": run.commit, "pull": run.pull, "at": context.now()}
        with context.store.write() as connection:
            errands.add(connection, "upload", uuid.uuid4().hex, (repository.id, None), details, context.now())


def follow_up_some(context: Context) -> int:
    """Follow up one upload. Returns 1, or 0 if none waits."""
    return errand_running.run_one(context, "upload", _follow_up)


def _follow_up(context: Context, errand: Errand, repository: Repository) -> None:
    sha, pull, at = (errand.details[name] for name in ("sha", "pull", "at"))
    if pull:
        ci_comments.results_came(context, repository, pull, sha, at, are_complete=False)
    flake_issues.notice(context, repository.id, sha, errand.key, at)
    with context.store.write() as connection:
        errands.forget(connection, errand)
