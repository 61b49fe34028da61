"""One repository's part in a pass: what a server would have learnt from deliveries, and done about it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import PurePosixPath

from sqlalchemy import ColumnElement

from app import tasks, times
from app.auth import credentials, installations
from app.auth.credentials import Access
from app.bot import brakes, commands, configuration, plan
from app.bot.plan import Activity
from app.config import config_file
from app.context import Context
from app.deliveries import processing
from app.events import Trust
from app.github import errors
from app.github.writes import JOB_LOGIN
from app.pipeline import intake
from app.roles import Actor
from app.run import activity, earlier_runs, going_live, memory, recall
from app.run.job import Job
from app.run.work import Work
from app.sources import exports, webhooks
from app.sources.json_fields import explain
from app.store import configs, dirty
from app.store.repositories import Repository
from app.sync import recent, run_listing, turns
from app.times import Time

_OVERLAP = timedelta(minutes=1)
_CI_LOOK_BACK = timedelta(days=1)
_BY_HAND = Actor("a run by hand", is_operator=True)


@dataclass
class Remarks:
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What makes the pass end with status 1."""

    @contextmanager
    def about(self, what: str) -> Iterator[None]:
        """Note GitHub's refusal of `what`, and go on."""
        try:
            yield
        except errors.GitHubError as error:
            among = self.notes if isinstance(error, errors.RateLimited) else self.problems
            among.append(f"Could not {what}: {error}.")


class Visit:
    """Its methods are called in order. `job` is the workflow run, if it is this repository's own."""

    def __init__(self, context: Context, repository: Repository, access: Access, job: Job | None) -> None:
        self.context, self.repository, self._access, self._job = context, repository, access, job
        self.remarks, self._began = Remarks(), context.now()
        self.memory = memory.load(context, repository.id)
        self.is_prepared = False
        """The configuration and the bot's past are known, so that it can act."""
        self.keeps = job is None or job.keeps
        self._login: str | None = None

    def prepare(self, work: Work) -> None:
        """Find out who the bot is here, what it may do and since when, and take the triggering event."""
        if self._job and self._job.keeps and self._job.run_id:
            self.memory.runs.append(self._job.run_id)
            self.save()
        with self.remarks.about("prepare the pass"):
            self._sign_in()
            woken_at = min(self._take_event() or self._began, self._began)
            is_read = self._read_configuration(work)
            self._account_for_runs()
            if is_read:
                floor = self.memory.installed_at or min(self.memory.began, woken_at)
                going_live.date(self.context, self.repository, self._access, self.memory, floor, woken_at)
                self._want_reading(floor)
                self.is_prepared = True

    def save(self) -> None:
        memory.save(self.context, self.repository.id, self.memory)

    def _sign_in(self) -> None:
        if self._access.may_write and not credentials.job_login(self.context, self.repository):
            self._login = credentials.bot_login(self.context)
        elif self._job:
            try:
                login = self._access.client.graphql("query { viewer { login } }")["viewer"]["login"]
            except (errors.Rejected, errors.NotFound, errors.Concealed):
                login = JOB_LOGIN
            if login.endswith("[bot]"):
                self._login = login
                credentials.write_as_job(self.context, self.repository, login)
            else:
                self.remarks.notes.append(
                    "The token is a person's, so it only reads. Give the workflow's own."
                )

    def _account_for_runs(self) -> None:
        if (job := self._job) is None:
            return
        try:
            earlier_runs.account_for(self._access, job, self.memory, self.context.now())
        except (errors.NotFound, errors.Forbidden) as error:
            self.memory.sent_until = self.context.now()
            self.remarks.notes.append(
                f"The workflow's earlier runs are not known, so nothing is mailed or posted: {error}. "
                "That needs the permission actions: read."
            )

    def _take_event(self) -> Time | None:
        """The listings may lag behind it. Returns when it happened."""
        if self._job is None:
            return None
        try:
            events = webhooks.read(self._job.event, self._job.payload, origin="the workflow's event")
        except ValueError as error:
            self.remarks.problems.append(f"The triggering event is unreadable: {explain(error)}.")
            return None
        intake.take(self.context.store, events)
        return min(filter(None, (event.at for event in events)), default=None)

    def _read_configuration(self, work: Work) -> bool:
        with self.context.store.write() as connection:
            configuration.want_file(connection, self.repository.id, self.context.now())
        work.do("config")
        with self.context.store.read() as connection:
            [task] = tasks.find(connection, tasks.named("config", self.repository.id))
            refused = configs.origin(connection, self.repository.id).error
        if why := task.error or refused:
            is_only_early = task.due_at and not task.attempts
            among = self.remarks.notes if is_only_early else self.remarks.problems
            among.append(f"{config_file.PATH} is not in force, so nothing is triaged: {why}.")
        return not (why or task.due_at)

    def _want_reading(self, floor: Time) -> None:
        now, own = self.context.now(), self.repository.id
        live_from = max(self.memory.dealt_until, times.shifted(now, -_CI_LOOK_BACK))
        workflow = PurePosixPath(self._job.workflow).stem if self._job and self._job.workflow else None
        self.context.shared(turns.polled)[own] = turns.Polling(live_from, workflow, self.keeps)
        with self.context.store.write() as connection:
            recent.want(connection, own, now)
            tasks.retry(connection, now, tasks.named("recent", own))
            tasks.add(connection, now, "sync", own)
            long_ago = times.shifted(now, -run_listing.LONG_LOOK_BACK)
            tasks.drop(connection, _runs_of(own), tasks.c.due_at < long_ago)
            if self.woken_by_run:
                tasks.add(connection, now, "run", own, self.woken_by_run, run=self.woken_by_run, urgency=2)
            if self.memory.live_since and floor < times.shifted(self.memory.began, -recent.LOOK_BACK):
                recent.want_labels(connection, own, floor, now)

    @property
    def woken_by_run(self) -> int | None:
        return self._job.finished_run if self._job else None

    @property
    def _heard_until(self) -> Time | None:
        """Up to when this pass has read the last days, if it has."""
        with self.context.store.read() as connection:
            until = recent.read_until(connection, self.repository.id)
        return until if self.is_prepared and until and until >= self._began else None

    @property
    def is_caught_up(self) -> bool:
        """Whether the store has all threads, so that what the bot says of others is whole."""
        with self.context.store.read() as connection:
            source = installations.source(connection, self.repository.id)
            labels = tasks.named("old-labels", self.repository.id), tasks.c.due_at.is_not(None)
            is_behind = dirty.unread(connection, self.repository.id, 1) or tasks.count(connection, *labels)
        synced_at = source.synced_at if source else None
        is_joined = synced_at and synced_at >= times.shifted(self._began, -recent.LOOK_BACK)
        return bool(self._heard_until and is_joined and not is_behind)

    @property
    def is_ready(self) -> bool:
        """Whether a digest would be whole. CI may outrun the budget for good, so its runs get only a day."""
        now = self.context.now()
        with self.context.store.read() as connection:
            unread = tasks.count(connection, _runs_of(self.repository.id), tasks.c.due_at <= now)
        is_young = self.memory.began > times.shifted(now, -_CI_LOOK_BACK)
        return self.keeps and self.is_caught_up and not (unread and is_young)

    def recall(self) -> None:
        if self._login and self._heard_until:
            last = recall.since(self.context, self.repository, self._login, self.memory.recalled_until)
            # A comment that is read before its thread has to be looked at again.
            self.memory.recalled_until = last if self.is_caught_up else self.memory.recalled_until

    def react(self, work: Work) -> None:
        """Carry out commands, and queue writes. Until all is read, that is only new threads' labels."""
        if (until := self._heard_until) is None:
            return
        context, own, is_whole = self.context, self.repository.id, self.is_caught_up
        window = times.shifted(self._began, -recent.LOOK_BACK)
        stirs = self._stirs(window)
        if not is_whole:
            stirs = [
                each for each in stirs if each.opened_at >= window and not commands.any_in(each.comments)
            ]
        processing.bring_up_to_date(context, [(own, each.thread_id) for each in stirs])
        went_live = min(self.memory.live_since.values(), default=window)
        answered_until = max(window, self.memory.dealt_until, went_live)
        for stir in stirs:
            for said in stir.comments:
                commands.notice(context, said, own, stir.thread_id, is_old=(said.at or "") < answered_until)
        work.do("command")
        with context.store.read() as connection:
            unanswered = tasks.c.kind == "command", tasks.c.repository_id == own, tasks.c.due_at.is_not(None)
            waiting = {task.thread_id for task in tasks.find(connection, *unanswered)}
        for stir in (each for each in stirs if not each.is_own and each.thread_id not in waiting):
            done = Activity(
                stir.thread_id,
                f"at {stir.at}",
                stir.at,
                stir.changed_text,
                may_comment=is_whole,
                may_create=is_whole or went_live >= window,
                may_edit=stir.at >= self.memory.dealt_until,
            )
            plan.react(context, [done], None, at=stir.at)
        if is_whole and not waiting:
            self.memory.reacted_until = times.shifted(until, -_OVERLAP)
        if self._job and self._job.event == "workflow_dispatch":
            with context.store.write() as connection:
                brakes.release(connection, own, _BY_HAND, context.now(), send_held=False)

    def _stirs(self, window: Time) -> list[activity.Stir]:
        """Where the backfill lacks comments, an old thread's are read by themselves. Raises `GitHubError`."""
        start = max(window, self.memory.reacted_until)
        with self.context.store.read() as connection:
            stirs = activity.since(connection, self.repository, start, self._login)
            syncs = tasks.find(connection, tasks.named("sync", self.repository.id))
        if not any("comments" in each.state.get(part, ()) for each in syncs for part in ("gaps", "left_out")):
            return stirs
        for stir in (each for each in stirs if each.opened_at < window):
            for item in self._access.client.items(f"{self._access.path}/issues/{stir.number}/comments"):
                events = exports.read_comment(item, origin="GitHub's API", source="api", trust=Trust.GITHUB)
                intake.take(self.context.store, [replace(e, repo=self.repository.as_repo) for e in events])
        self.recall()
        with self.context.store.read() as connection:
            return activity.since(connection, self.repository, start, self._login)


def _runs_of(repository_id: int) -> ColumnElement[bool]:
    return (tasks.c.repository_id == repository_id) & tasks.c.kind.in_(run_listing.KINDS)
