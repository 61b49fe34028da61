"""Tell a pull request which of its failures are known flakes, and later that they have passed."""

from sqlalchemy import Connection, func, select

from app.bot import bot_comments, comment, outbox
from app.bot.rules import comment_text
from app.bot.rules.facts import Checks
from app.bot.rules.markdown import listed
from app.bot.write_rules import Target
from app.context import Context
from app.flakes import ci
from app.flakes.shapes import CommitFailures
from app.store.repositories import Repository
from app.store.tables.flakes import ci_builds, ci_failures, ci_uploads
from app.text import counted
from app.threads import summaries
from app.times import Time

_GREEN = "is green"
_VERDICTS = {"known-flake": "known flake", "new-error": "new error", "new": "new failure"}


def runs_finished(context: Context, repository: Repository, pull_number: int, sha: str) -> None:
    """Queue the pull request's comment, or its update, now that the runs of `sha` are recorded.

    Call it for live runs only. It may be called again: the same results lead to no second action.
    """
    results_came(context, repository, pull_number, sha, context.now(), are_complete=True)


def results_came(
    context: Context, repository: Repository, pull_number: int, sha: str, at: Time, *, are_complete: bool
) -> None:
    """The same for results that came `at` a given time, and that may be only those of one job so far."""
    with context.store.read() as connection:
        row = summaries.numbered(connection, repository.id, pull_number)
        target = Target.of(connection, row["thread_id"]) if row else None
        if target is None or not _may_comment_on(target):
            return
        posted = bot_comments.get(connection, target.thread_id)
        results = ci.commit_failures(connection, repository, sha, context.now())
        checks = comment.checks_of(connection, repository, results)
        if posted.muted_by or not (checks.failures or _corrects(connection, target, results, are_complete)):
            return
    key = f"ci {checks.sha} {_fingerprint(results)}"
    intent = target.intent("comment", f"ci @{checks.sha}", "activity", key=key, reason=_reason(checks))
    with context.store.write() as connection:
        outbox.add(connection, intent, context.now(), target.rules.withheld("ci_comments", at))


def _may_comment_on(target: Target) -> bool:
    is_open_pull = (target.summary["kind"], target.summary["state"]) == ("pull", "open")
    is_wanted = target.rules.config.writes.ci_comments and not target.is_ignored
    return is_open_pull and target.is_on_github and is_wanted


def _corrects(connection: Connection, target: Target, results: CommitFailures, are_complete: bool) -> bool:
    """Whether results without a failing test make the bot's last comment, sent or pending, out of date."""
    said = [
        action
        for action in outbox.on_thread(connection, target.thread_id, "comment")
        if action.subject.startswith("ci @") and action.status in ("pending", "done")
    ]
    if not said or (said[-1].reason.endswith(_GREEN) and results["green"]):
        return False
    if are_complete:
        return True
    # Uploads come job by job, and one job's pass says nothing of another's failure.
    failed_before = (
        select(ci_builds.c.job)
        .join(ci_failures)
        .where(ci_builds.c.repository_id == target.repository.id, ~ci_failures.c.flaked)
        .where(ci_builds.c.commit == said[-1].subject.removeprefix("ci @"))
    )
    return set(connection.scalars(failed_before)) <= set(results["jobs"])


def _fingerprint(results: CommitFailures) -> str | None:
    """A digest of what the runs found. It leaves out our verdicts, which can change with no new run."""
    found = [
        (f.get("test"), f["job"], f["signatures"], f["passed_since"])
        for f in (*results["failures"], *results["job_failures"])
    ]
    return comment_text.digest(repr(sorted(found, key=repr)))


def _reason(checks: Checks) -> str:
    verdicts = [failure.verdict for failure in checks.failures]
    parts = [counted(verdicts.count(name), words) for name, words in _VERDICTS.items() if name in verdicts]
    parts += [counted(len(checks.failed_jobs), "failed job")] if checks.failed_jobs else []
    return f"CI on {checks.sha[:7]} {f'has {listed(parts)}' if parts else _GREEN}"


def is_outdated(connection: Connection, target: Target, sha: str, head: str) -> bool:
    """Whether the pull request has results for a later commit than `sha`.

    Comparing `sha` with `head` is not enough: Jenkins tests a merge commit of its own.
    """
    if head.startswith(sha):
        return False
    first_runs = (
        select(ci_builds.c.commit)
        .join(ci_uploads)
        .where(ci_builds.c.repository_id == target.repository.id, ci_uploads.c.pull == target.number)
        .group_by(ci_builds.c.commit)
        .order_by(func.min(ci_builds.c.at), func.min(ci_builds.c.id))
    )
    commits = connection.scalars(first_runs).all()
    return head in commits or sha in commits[:-1]
