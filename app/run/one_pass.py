"""The order of a pass: the last days, the backfill, the bot, and then what is sent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from app import tasks
from app.auth import credentials, installations
from app.bot.preconditions import Skip
from app.clones.update import TREE_TASK
from app.context import Context
from app.digest import pinned_issue, stored_digests
from app.digest import send as digest_send
from app.duplicates import update as duplicate_update
from app.labels import models
from app.pipeline import refresh, upgrade
from app.run import report
from app.run.job import Job
from app.run.report import Report
from app.run.visit import Remarks, Visit
from app.run.work import Work
from app.slack import outbox as slack_outbox
from app.slack import schedule as slack_schedule
from app.store.repositories import Repository, RepositoryIndex
from app.sync import enrolment, runner
from app.sync.jira import projects as jira_projects

REQUESTS, REQUESTS_UNSAVED = 500, 100
_READING, _JUDGING = 0.6, 0.8
"""The shares of the budget at which these stop, so that the rest is there for writing."""
_RESERVE_UNSAVED = 0.5
"""Runs whose store is not saved must leave enough of the hourly limit for the one whose store is."""

_THREADS = ("sync", "thread", "closer", "old-labels")
_JUDGE = (refresh.RETRY, "refresh", "review-labels", "embed", duplicate_update.RETRY, "rank-recent")
_HISTORY = (TREE_TASK, "run", "old-closer")
_OTHER_SOURCES = (
    "deliveries",
    "uploaded-run",
    "jira-projects",
    jira_projects.TASK,
    "poll-list",
    "poll-mailbox",
)
_UPKEEP = ("roll-up", "purge", "train", models.TRAINING_TASK)


@dataclass
class Outcome:
    reports: list[Report] = field(default_factory=list)
    remarks: Remarks = field(default_factory=Remarks)
    requests: int = 0


def run(
    context: Context, name: str | None, job: Job | None, requests: int | None, time: timedelta
) -> Outcome:
    """Do all that is due for the repository called `name`, or for all. Raises `enrolment.OutOfReach`."""
    keeps, outcome = job is None or job.keeps, Outcome()
    work = Work(context, requests or (REQUESTS if keeps else REQUESTS_UNSAVED), time)
    upgrade.notice(context)
    known = {each.id for each in context.repositories()}
    chosen: Sequence[Repository] = ()
    with outcome.remarks.about(f"reach {name or 'GitHub'}"):
        chosen = _choose(context, work, name)
    marks = {each.id: report.mark(context, each) for each in chosen}
    work.repository_ids = list(marks)
    visits = _visits(context, chosen, job)
    visited = {each.repository.id: each for each in visits}
    for visit in visits:
        visit.prepare(work)
        # A store that a pass has just made may replace one that was lost.
        if visit.repository.id not in known and not visit.memory.installed_at:
            visit.memory.sent_until = context.now()
        _forgo(visit)
        visit.save()
    work.repository_ids = [*marks.keys() - {each.repository.id for each in visits if not each.is_prepared}]
    _triage(work, visits, keeps, is_new=not known)
    if keeps:
        _send(context, work, chosen, visited, outcome.remarks)
        work.do(*_UPKEEP)
        work.allow(reserve=runner.RESERVE)
        work.do(*_THREADS)
        _read_history(work, visits, *_HISTORY)
        work.do(*_JUDGE, "rank")
    outcome.reports = [report.of(context, each, marks[each.id], visited.get(each.id)) for each in chosen]
    outcome.requests = work.allowance.made
    return outcome


def _choose(context: Context, work: Work, name: str | None) -> Sequence[Repository]:
    if name is None:
        if credentials.app_credentials(context):
            with context.store.write() as connection:
                tasks.add(connection, context.now(), "app")
            work.do("app", "installation")
        return context.repositories()
    with context.store.read() as connection:
        index = RepositoryIndex(connection)
        known = (
            index.find(name, credentials.host(context))
            if credentials.any_given(context)
            else index.find(name)
        )
    if known and (_is_connected(context, known) or not credentials.any_given(context)):
        return [known]
    return [enrolment.enrol(context, name)]


def _is_connected(context: Context, repository: Repository) -> bool:
    with context.store.read() as connection:
        source = installations.source(connection, repository.id)
    return bool(source and (source.installed or source.enrolled))


def _visits(context: Context, chosen: Sequence[Repository], job: Job | None) -> list[Visit]:
    with context.store.read() as connection:
        home = RepositoryIndex(connection).find(job.repo, credentials.host(context)) if job else None
    return [
        Visit(context, each, access, job if home and home.id == each.id else None)
        for each in chosen
        if _is_connected(context, each) and (access := credentials.client_for(context, each))
    ]


def _forgo(visit: Visit) -> None:
    """What was due depends on the configuration, so this waits until that has been read."""
    context, own, until = visit.context, visit.repository.id, visit.memory.sent_until
    if until is None or not visit.is_prepared:
        return
    with context.store.write() as connection:
        if context.settings.slack_webhook_url:
            slack_schedule.forgo(connection, own, until)
        week = digest_send.forgo(connection, own, until) if context.settings.smtp_url else None
    visit.memory.sent_until = None
    if week and visit.keeps and week.send_at > (visit.memory.installed_at or ""):
        visit.remarks.notes.append(
            f"The digest of {week.name} is not mailed: a run whose store is lost may have done so."
        )


def _read_history(work: Work, visits: Sequence[Visit], *kinds: str) -> None:
    """A run's results are told to its pull request, whose comment must be known by then."""
    for visit in visits:
        visit.recall()
    with work.only([each.repository.id for each in visits if each.is_caught_up]):
        work.do(*kinds)


def _triage(work: Work, visits: Sequence[Visit], keeps: bool, is_new: bool) -> None:
    work.do("recent")
    work.allow(_READING, runner.RESERVE if keeps else _RESERVE_UNSAVED)
    work.do(*_THREADS, "refresh")
    # A run that saves no store reads only what it needs itself.
    is_for_ci = any(visit.woken_by_run for visit in visits)
    _read_history(work, visits, *(_HISTORY if keeps or is_new else ["run"] * is_for_ci))
    work.allow(_JUDGING)
    work.do(*_JUDGE, "flakes")
    work.allow()
    for visit in visits:
        with visit.remarks.about("triage"):
            visit.recall()
            visit.react(work)
        visit.save()
    if any(visit.is_prepared for visit in visits):
        work.write()


def _send(
    context: Context, work: Work, chosen: Sequence[Repository], visits: dict[int, Visit], general: Remarks
) -> None:
    work.do(*_OTHER_SOURCES, "refresh")
    digest_send.end_warm_up(context)
    ready = [each for each in chosen if each.id not in visits or visits[each.id].is_ready]
    for repository in ready:
        remarks = visits[repository.id].remarks if repository.id in visits else general
        digest_send.queue_if_due(context, repository)
        if context.settings.slack_webhook_url:
            slack_schedule.queue_if_due(context, repository)
        with remarks.about("write the digest's issue"):
            try:
                pinned_issue.update(context, repository)
            except Skip as why:
                remarks.notes.append(f"The digest's issue: {why}.")
    with work.only([each.id for each in ready]):
        work.do(stored_digests.MAIL, slack_outbox.TASK)
