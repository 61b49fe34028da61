"""Keep the digest in one pinned issue, which is edited in place. GitHub itself shows which week it has."""

import logging

from sqlalchemy import Connection, exists, select

from app.bot import brakes, throttle
from app.bot import send as bot_send
from app.bot.preconditions import OutOfReach, Skip
from app.context import Context
from app.digest import building, rendering, send, weeks
from app.events import Trust
from app.github import errors
from app.names import DIGEST_MARKER
from app.store import configs, stored_settings
from app.store.repositories import Repository
from app.store.tables.core import events

TITLE = "Triagebox: the weekly digest"
_FOOTER = "<sub>Triagebox edits this issue each week. Close it, and it is left alone.</sub>\n"
_DONE = "digest_issue_week"

log = logging.getLogger(__name__)


def update_all(context: Context) -> None:
    for repository in context.repositories():
        try:
            update(context, repository)
        except (Skip, errors.GitHubError) as error:
            log.warning("the digest's issue of %s: %s", repository.name, error)
        except Exception:
            # One repository must not cost the others their issue.
            log.exception("could not write the digest's issue of %s", repository.name)


def _is_wanted(connection: Connection, repository: Repository) -> bool:
    config = configs.load(connection, repository.id)
    return config.digest.issue and config.mode == "live" and not brakes.get(connection, repository.id)


def update(context: Context, repository: Repository) -> int | None:
    """Write the last week that is due. Returns the issue's number, if it has.

    Raises `GitHubError`, and `Skip` with what the maintainers should know.
    """
    with context.store.read() as connection:
        if not _is_wanted(connection, repository):
            return None
        week = weeks.last_due(context.now(), configs.load(connection, repository.id).digest)
        if (stored_settings.get(connection, _DONE, repository.id) or "") >= week.name:
            return None
        polled = events.c.repository_id == repository.id, events.c.trust == Trust.POLLED
        if connection.scalar(select(exists().where(*polled))):
            raise Skip("it would repeat polled mail, which anyone can forge")
    if not (send.is_time_for(context, week, week.send_at) and send.is_caught_up(context, repository)):
        return None

    def before_write() -> None:
        with context.store.write() as connection:
            if not _is_wanted(connection, repository):
                raise OutOfReach("it has just been switched off")
            throttle.book(connection, repository, context.clock())

    writer, marker = bot_send.writer_for(context, repository, before_write), f"{DIGEST_MARKER}{week.name} -->"
    issue = next(writer.own_issues(DIGEST_MARKER), None)
    is_due = issue is None or (issue.is_open and issue.body[: len(marker)] < marker)
    if is_due:
        with context.store.read() as connection:
            digest = building.build(connection, repository, week, None, context.now())
        body = "\n".join([marker, "", rendering.markdown(digest), _FOOTER])
        if issue:
            writer.edit_issue(issue.number, body)
        else:
            issue = writer.open_issue(TITLE, body, [])
            try:
                writer.pin(issue)
            except errors.GitHubError as error:
                raise Skip(f"#{issue.number} has it, and someone must pin that by hand: {error}") from None
    with context.store.write() as connection:
        stored_settings.put(connection, _DONE, week.name, repository.id)
    return issue.number if issue and is_due else None
