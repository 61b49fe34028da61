"""Tell a pull request which of its failures are known flakes, and later what has become of them."""

from datetime import timedelta

from sqlalchemy import Connection

from app import tasks, times
from app.bot import bot_comments, comment, outbox
from app.bot.outbox import Action
from app.bot.rules import comment_text
from app.bot.rules.facts import Checks
from app.bot.rules.markdown import listed
from app.bot.write_rules import Target
from app.context import Context
from app.flakes import ci, pull_results
from app.flakes.shapes import CommitFailures, Verdict
from app.store.repositories import Repository
from app.text import counted
from app.threads import summaries
from app.times import Time

_TIME_TO_START = timedelta(minutes=5)
GREEN = "is green"
_VERDICTS: dict[Verdict, str] = {
    "known-flake": "known flake",
    "broken": "broken test",
    "unknown-error": "unknown error",
    "suspect": "suspect failure",
    "new-error": "new error",
    "new": "new failure",
}


def pushed(context: Context, repository_id: int, thread_id: int, head: str) -> None:
    """Have a new head's runs looked at if the comment tells of CI: one that waits sends no delivery."""
    with context.store.write() as connection:
        if bot_comments.get(connection, thread_id).sha:
            due = times.shifted(context.now(), _TIME_TO_START)
            tasks.add(connection, due, "run", repository_id, f"on {head}", head=head)


def runs_finished(
    context: Context, repository: Repository, pull_number: int, sha: str, at: Time | None = None
) -> None:
    """Queue the pull request's comment, or its update, now that the runs of `sha` are recorded.

    Call it for live runs only. It may be called again: the same results lead to no second action.
    """
    results_came(context, repository, pull_number, sha, at or context.now(), are_complete=True)


def results_came(
    context: Context, repository: Repository, pull_number: int, sha: str, at: Time, *, are_complete: bool
) -> None:
    """The same for results that came `at` a given time, and that may be only those of one job so far."""
    with context.store.read() as connection:
        row = summaries.numbered(connection, repository.id, pull_number)
        target = Target.of(connection, row["thread_id"]) if row else None
        if target is None or not _may_comment_on(target):
            return
        if bot_comments.get(connection, target.thread_id).muted_by:
            return
        results = ci.commit_failures(connection, repository, sha, context.now(), pull=pull_number)
        checks = comment.checks_of(connection, repository, results)
        earlier = outbox.on_thread(connection, target.thread_id, "comment")
    earlier = [action for action in earlier if action.subject.startswith("ci @")]
    subject, found = f"ci @{checks.sha}", _fingerprint(results)
    same_commit = [action for action in earlier if action.subject == subject]
    # A branch can be reset to a commit that the comment has moved on from.
    if earlier and earlier[-1].subject == subject and earlier[-1].key.endswith(found):
        return
    if not (checks.failures or _corrects(earlier, checks, are_complete)):
        return
    # Results can return to what they were, as when a rerun is cancelled and the next one passes.
    key = f"ci {checks.sha} {len(same_commit)} {found}"
    intent = target.intent("comment", subject, "activity", key=key, reason=_reason(checks))
    with context.store.write() as connection:
        outbox.add(connection, intent, at, target.rules.withheld("ci_comments", at))


def _may_comment_on(target: Target) -> bool:
    is_open_pull = (target.summary["kind"], target.summary["state"]) == ("pull", "open")
    is_wanted = target.rules.config.writes.ci_comments and not target.is_ignored
    return is_open_pull and target.is_on_github and is_wanted


def _corrects(earlier: list[Action], checks: Checks, are_complete: bool) -> bool:
    """Whether results without a failing test make the bot's last comment, sent or pending, out of date."""
    said = [action for action in earlier if action.status in ("pending", "done")]
    if not said:
        return False
    was_green, is_same_commit = (
        said[-1].reason.endswith(GREEN),
        f"ci @{checks.sha}".startswith(said[-1].subject),
    )
    if checks.is_green:
        return not was_green
    # Uploads come job by job. Each edit is a mail, so the comment waits for those that are still to come.
    is_only_early = not checks.failed_jobs and all(gap.why == "missing" for gap in checks.gaps)
    return is_same_commit or not is_only_early or (are_complete and not was_green)


def _fingerprint(results: CommitFailures) -> str:
    """A digest of what the runs found. It leaves out our verdicts, which can change with no new run."""
    found = [
        (f.get("test"), f["job"], f["signatures"], f["passed_since"], min(len(f["attempts"]), ci.TIMES_OVER))
        for f in (*results["failures"], *results["job_failures"])
    ]
    return comment_text.digest(repr((sorted(found, key=repr), results["gaps"], results["green"]))) or ""


def _reason(checks: Checks) -> str:
    verdicts = [failure.verdict for failure in checks.failures]
    parts = [counted(verdicts.count(name), words) for name, words in _VERDICTS.items() if name in verdicts]
    parts += [counted(len(checks.failed_jobs), "failed job")] if checks.failed_jobs else []
    found = f"has {listed(parts)}" if parts else GREEN if checks.is_green else "has incomplete results"
    return f"CI on {checks.sha[:7]} {found}"


def current_commit(connection: Connection, target: Target, sha: str, head: str) -> str:
    """The commit for the comment: `sha`, unless the pull request has a later one's results."""
    return pull_results.load(connection, target.repository.id, sha, target.number).current(sha, head)
