"""Send the outbox's next action, and record how that went. No worker ever waits here."""

import logging
from collections.abc import Callable

from sqlalchemy import Connection, select

from app import tasks
from app.auth import credentials, installations
from app.bot import comment_writes, flake_issues, label_writes, throttle, undo, writing
from app.bot.outbox import Action, Kind
from app.bot.preconditions import Objection, OutOfReach, Result, Skip
from app.bot.rules import budget
from app.context import Context
from app.github import errors, names
from app.github.writes import Writer
from app.store.repositories import Repository
from app.store.tables.core import threads
from app.times import Time

log = logging.getLogger(__name__)

_WRITES: dict[Kind, Callable[[Context, Writer, Action], Result]] = {
    "add-label": label_writes.add_label,
    "remove-label": label_writes.remove_label,
    "comment": comment_writes.write_comment,
    "remove-comment": comment_writes.remove_comment,
    "open-issue": flake_issues.open_issue,
    "close-issue": flake_issues.close_issue,
}
_WITH_LABELS = ("add-label", "remove-label", "open-issue")


def waits(context: Context) -> bool:
    with context.store.read() as connection:
        return throttle.next_due(connection, context.clock()) is not None


def send_some(context: Context) -> int:
    """Deal with one action. Returns 1, or 0 if none may go now."""
    with context.store.write() as connection:
        claimed = throttle.claim(connection, context.clock())
    if claimed is None:
        return 0
    action, repository = claimed
    outcome: Result | Exception
    try:
        if action.failures > budget.MAX_FAILURES:
            raise errors.Rejected("a worker died each time that it took this action")
        writer = _writer(context, action, repository)
        if action.kind in _WITH_LABELS:
            names.read(context, writer.client, writer.path, repository.id, "label")
        outcome = _WRITES[action.kind](context, writer, action)
    except Exception as error:
        outcome = error
    _settle(context, action, outcome)
    return 1


def writer_for(context: Context, repository: Repository, before_write: Callable[[], None]) -> Writer:
    """Raises `OutOfReach` and `GitHubError`."""
    access = credentials.client_for(context, repository)
    if access and (login := credentials.job_login(context, repository)):
        return Writer(access.client, access.path, login, before_write, forgets=True)
    with context.store.read() as connection:
        source = installations.source(connection, repository.id)
    why = installations.hindrance(source) if credentials.app_credentials(context) else writing.NO_KEY
    if why or not (access and access.may_write) or (login := credentials.bot_login(context)) is None:
        raise OutOfReach(why or "the App has just lost its access")
    return Writer(access.client, access.path, login, before_write)


def _writer(context: Context, action: Action, repository: Repository) -> Writer:
    def before_write() -> None:
        with context.store.write() as connection:
            is_mine = throttle.spend(connection, action, repository, context.clock())
        if not is_mine:
            raise Skip("it was undone, or another worker took it over")

    return writer_for(context, repository, before_write)


def _settle(context: Context, action: Action, outcome: Result | Exception) -> None:
    now = context.clock()
    with context.store.write() as connection:
        match outcome:
            case dict():
                throttle.finish(connection, action, now, "done", result=outcome)
            # What a person asked for can be tried again. The bot's own judgement would be old by then.
            case OutOfReach() if action.cause != "activity":
                throttle.finish(connection, action, now, "failed", str(outcome))
            case Skip():
                throttle.finish(connection, action, now, "skipped", str(outcome))
            case errors.RateLimited():
                throttle.postpone(connection, action, outcome.retry_at, str(outcome))
            case errors.GitHubError() if why := _absence(outcome):
                throttle.finish(connection, action, now, "skipped", why)
                _have_thread_checked(connection, action, context.now())
            case errors.Uncertain() | errors.Unauthorized():
                throttle.fail(connection, action, now, str(outcome))
            case errors.GitHubError():
                throttle.finish(connection, action, now, "failed", str(outcome))
            case _:
                log.error("action %s failed", action.id, exc_info=outcome)
                throttle.fail(connection, action, now, f"{type(outcome).__name__}; see the worker's log")
        if action.cause == "undo":
            is_needless = isinstance(outcome, Skip) and not isinstance(outcome, Objection)
            undo.settle(connection, action, has_worked=isinstance(outcome, dict) or is_needless)


def _absence(error: errors.GitHubError) -> str | None:
    """Why there was nothing to write to, if so."""
    if isinstance(error, errors.Gone):
        return "it was deleted" if errors.is_deleted(error) else f"GitHub no longer shows it ({error})"
    if isinstance(error, errors.Moved):
        return "it was moved to another repository"
    if errors.is_withheld(error) and not isinstance(error, errors.Uncertain):
        return "it is no longer on GitHub, or out of the App's reach"
    return None


def _have_thread_checked(connection: Connection, action: Action, now: Time) -> None:
    """Sync finds out what has become of the thread, so that it is not shown as open any longer."""
    if number := connection.scalar(select(threads.c.number).where(threads.c.id == action.thread_id)):
        tasks.add(connection, now, "thread", action.repository_id, number, number=number)
