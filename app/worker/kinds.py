"""Every kind of background work: its queue, its place there, and the function that does it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from app import tasks
from app.bot import commands, configuration, flake_issues, send, uploaded_runs, writing
from app.context import Context
from app.deliveries import processing
from app.digest import pinned_issue, sign_up
from app.digest import send as digest_send
from app.duplicates import embedding, indexes
from app.duplicates import update as duplicate_update
from app.flakes import ci_results
from app.imports import polling, stored_uploads, take_back, upload_import
from app.labels import demotion, models, training
from app.operations import health, purge
from app.pipeline import refresh
from app.replay import replay_runs
from app.slack import outbox as slack_outbox
from app.slack import schedule as slack_schedule
from app.slack import send as slack_send
from app.sync import reconciliation, runner, turns
from app.sync.jira import projects as jira_projects
from app.sync.jira import reading as jira_reading
from app.tasks import Policy

_MINUTE, _DAY = timedelta(minutes=1), timedelta(days=1)
_PATIENT = Policy(tries=10)
_COSTLY = Policy(tries=3)


@dataclass(frozen=True)
class Rows:
    """Work that is owed as rows of the `tasks` table."""

    run: tasks.Work
    policy: Policy = tasks.USUAL


@dataclass(frozen=True)
class Backlog:
    """Work that other rows already stand for: deliveries, dirty marks, the outbox."""

    waits: Callable[[Context], object]
    run: Callable[[Context], int]
    """Does a short piece, and returns its size. Any number of workers may run it at once."""


def every(period: timedelta, job: Callable[[Context], object]) -> Rows:
    """A job that one of all workers runs once in each period."""

    def run(context: Context, _: tasks.Task) -> None:
        job(context)

    return Rows(run, Policy(every=period))


def _network_heartbeat(context: Context, task: tasks.Task) -> None:
    writing.note_key(context, task)
    health.note_rate_limits(context)


_HEARTBEAT = every(_MINUTE, lambda _: None)
"""When it last ran shows that its lane is alive."""

QUEUES: dict[str, dict[str, Rows | Backlog]] = {
    "live": {
        "deliveries": Backlog(processing.waits, processing.process),
        "heartbeat": _HEARTBEAT,
        "uploaded-run": Rows(uploaded_runs.follow_up),
        "warm-indexes": Backlog(indexes.are_cold, indexes.warm),
        "rank-recent": Backlog(duplicate_update.recent_waits, duplicate_update.rank_recent),
    },
    "threads": {
        "heartbeat-bulk": _HEARTBEAT,
        refresh.RETRY: Rows(refresh.retry),
        "refresh": Backlog(refresh.waits, partial(refresh.refresh_some, limit=100)),
        "flakes": Rows(flake_issues.consider),
        "review-labels": every(5 * _MINUTE, demotion.review),
        "embed": Backlog(embedding.waits, embedding.embed_some),
        duplicate_update.RETRY: Rows(duplicate_update.retry),
        "rank": Backlog(duplicate_update.waits, partial(duplicate_update.rank_some, limit=25)),
    },
    "uploads": {
        stored_uploads.TAKE_BACK: Rows(take_back.run),
        stored_uploads.IMPORT: Rows(upload_import.import_upload, _COSTLY),
    },
    "long": {
        "replay": Rows(replay_runs.run, _COSTLY),
        "purge": every(_DAY, purge.purge),
        "discard-uploads": every(_DAY, stored_uploads.discard_abandoned),
        "roll-up": every(_DAY, ci_results.roll_up),
        "train": every(_DAY, training.want_all),
        models.TRAINING_TASK: Rows(training.train_on_schedule, _COSTLY),
    },
    # A file that switches the bot off is read before anything more is sent.
    "writes": {
        "new-configuration-files": Backlog(configuration.has_new_files, configuration.want_new_files),
        "configuration-files": every(6 * 60 * _MINUTE, configuration.want_every_file),
        "config": Rows(configuration.read_file, _PATIENT),
        "command": Rows(commands.carry_out, _PATIENT),
        writing.HEARTBEAT: Rows(_network_heartbeat, Policy(every=_MINUTE)),
        "outbox": Backlog(send.waits, send.send_some),
    },
    "reads": {
        "reconcile": every(15 * _MINUTE, reconciliation.want_all),
        **dict.fromkeys(turns.KINDS, Rows(runner.advance)),
        "jira-projects": every(jira_projects.EVERY, jira_projects.want_all),
        jira_projects.TASK: Rows(jira_reading.advance),
    },
    "mail": {
        "send-digests": every(_MINUTE, digest_send.queue_due),
        "digest-issues": every(5 * _MINUTE, pinned_issue.update_all),
        "digest-mail": Rows(digest_send.send_mail, digest_send.POLICY),
        sign_up.TASK: Rows(sign_up.send_request),
        "queue-slack": every(slack_schedule.EVERY, slack_schedule.queue_due),
        slack_outbox.TASK: Rows(slack_send.send, slack_send.POLICY),
        "poll-mailbox": Rows(polling.poll_mailbox, Policy(every=5 * _MINUTE)),
        "poll-list": Rows(polling.poll_list),
    },
}
"""Each queue does one thing at a time, the most urgent first."""
