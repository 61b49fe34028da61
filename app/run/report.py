"""What a pass has done for one repository, and what it has left."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, func, select

from app import tasks, times
from app.bot import action_log, brakes, outbox
from app.bot.action_log import LogEntry
from app.context import Context
from app.digest import subscriptions
from app.run import recall
from app.run.visit import Remarks, Visit
from app.slack import outbox as slack_outbox
from app.store import configs
from app.store.repositories import Repository
from app.store.tables.actions import actions
from app.store.tables.core import events
from app.store.tables.mail import digest_mails
from app.sync import status, turns
from app.text import counted
from app.times import Time


@dataclass(frozen=True, slots=True)
class Mark:
    """How things stood before the pass."""

    at: Time
    event: int
    action: int
    waiting: frozenset[int]


@dataclass(frozen=True, slots=True)
class Report:
    repository: Repository
    is_live: bool
    is_ready: bool
    """All has been read that its digest needs."""
    events: int
    actions: Sequence[LogEntry]
    """The newest first, without those that proved needless."""
    mails: int
    posts: int
    tasks_left: int
    remarks: Remarks


def mark(context: Context, repository: Repository) -> Mark:
    with context.store.read() as connection:
        event, action = (connection.scalar(select(func.max(each.c.id))) or 0 for each in (events, actions))
        waiting = outbox.find(
            connection, actions.c.repository_id == repository.id, actions.c.status == "pending"
        )
    return Mark(context.now(), event, action, frozenset(each.id for each in waiting))


def of(context: Context, repository: Repository, before: Mark, visit: Visit | None) -> Report:
    own, remarks = repository.id, visit.remarks if visit else Remarks()
    is_ready, is_caught_up = (visit.is_ready, visit.is_caught_up) if visit else (True, True)
    with context.store.read() as connection:

        def count(*conditions: ColumnElement[bool]) -> int:
            return connection.scalar(select(func.count()).where(*conditions)) or 0

        since = count(
            actions.c.repository_id == own, actions.c.id >= min(before.waiting, default=before.action + 1)
        )
        entries = [
            each
            for each in action_log.log(connection, repository, limit=since)
            if each["id"] > before.action or each["id"] in before.waiting
            if each["status"] != "skipped" and not each["reason"].startswith(recall.REASON)
        ]
        if visit and visit.is_prepared:
            _remark_on_reading(context, connection, visit, before, is_caught_up)
        _remark_on_sending(connection, repository, entries, remarks)
        return Report(
            repository,
            configs.load(connection, own).mode == "live",
            is_ready,
            count(events.c.repository_id == own, events.c.id > before.event),
            entries,
            count(digest_mails.c.repository_id == own, digest_mails.c.sent_at >= before.at),
            count(slack_outbox.c.repository_id == own, slack_outbox.c.sent_at >= before.at),
            tasks.count(connection, turns.tasks_of(own), tasks.c.due_at.is_not(None)),
            remarks,
        )


def _remark_on_reading(
    context: Context, connection: Connection, visit: Visit, before: Mark, is_caught_up: bool
) -> None:
    own, remarks = visit.repository.id, visit.remarks
    found = status.describe(connection, visit.repository, context.clock(), times.to_datetime(before.at))
    if not is_caught_up:
        remarks.notes.append("Not all threads have been read yet, so comments and the digest wait.")
    remarks.notes += [f"Left out {part}: {why}." for part, why in found["left_out"].items()]
    remarks.notes += [f"{gap['summary']}." for gap in found["missing"]]
    for task in tasks.find(
        connection,
        tasks.c.kind == "command",
        tasks.c.repository_id == own,
        tasks.c.ran_at >= before.at,
        limit=20,
    ):
        if why := task.error or task.state.get("note"):
            among = remarks.problems if task.error and (task.attempts or not task.due_at) else remarks.notes
            among.append(f"A command of {task.state['actor']} was not carried out: {why}.")
    lately = turns.tasks_of(own), tasks.c.error.is_not(None), tasks.c.ran_at >= before.at
    for task in tasks.find(connection, *lately, limit=5):
        is_wait = task.due_at and not task.attempts
        among = remarks.problems if task.kind in ("recent", "sync") and not is_wait else remarks.notes
        among.append(
            f"Reading from GitHub has stopped: {task.error}." if is_wait else f"Could not read: {task.error}."
        )


def _remark_on_sending(
    connection: Connection, repository: Repository, entries: Sequence[LogEntry], remarks: Remarks
) -> None:
    if failed := [each for each in entries if each["status"] == "failed"]:
        remarks.problems.append(f"{counted(len(failed), 'write')} failed: {failed[0]['note']}.")
    if brake := brakes.get(connection, repository.id):
        remarks.notes.append(
            f"The brake is on ({brake['reason']}). "
            "Run the workflow by hand to drop what it holds, or see: triagebox brake"
        )
    if hold := subscriptions.hold(connection, repository):
        remarks.notes.append(
            f"The digest is held for {counted(len(hold.addresses), 'recipient')}. {hold.remedy}"
        )
    unsent = (
        digest_mails.c.repository_id == repository.id,
        digest_mails.c.status == "pending",
        digest_mails.c.error.is_not(None),
    )
    if refused := connection.scalar(select(func.count()).where(*unsent)):
        remarks.problems.append(
            f"{counted(refused, 'mail')} of the digest could not be sent, and will be tried again."
        )
