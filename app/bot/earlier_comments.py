"""What a workflow's comment must respect of earlier runs, which its store may know nothing of."""

from dataclasses import replace

from sqlalchemy import Connection, select

from app.auth import installations
from app.bot import bot_comments, comment, trusted
from app.bot.bot_comments import BotComment
from app.bot.outbox import Action
from app.bot.preconditions import Skip
from app.bot.rules import posted_text
from app.bot.write_rules import Target
from app.context import Context
from app.github.writes import OwnComment, Writer
from app.store import stored_settings
from app.store.tables.core import events, threads
from app.times import Time


def heed(
    context: Context, writer: Writer, target: Target, action: Action, found: OwnComment | None
) -> dict[str, str]:
    """The sections of the comment that is there. Raises `Skip` if it has the answer, or one was deleted."""
    posted, is_asked = posted_text.sections(found.body) if found else {}, action.subject == "explain"
    if found and is_asked and "explain" in posted and found.updated_at > action.created_at:
        raise Skip("it has been explained")
    adds = action.cause == "activity" and set(action.subject.partition(" @")[0].split()) - posted.keys()
    deletion = writer.last_deletion(writer.thread(target.number)) if adds or not found else None
    with context.store.write() as connection:
        own = connection, target.repository.id, target.thread_id
        known = bot_comments.get(connection, target.thread_id)
        if deletion:
            bot_comments.mute(*own, deletion[1])
        # A comment that is gone without a trace was withdrawn by the bot itself.
        bot_comments.posted(*own, replace(known, comment_id=found.id) if found else BotComment())
    if deletion and (not is_asked or deletion[0] >= action.created_at):
        raise Skip(f"{deletion[1]} deleted the bot's comment")
    return posted


def kept(
    connection: Connection, target: Target, action: Action, posted: dict[str, str], now: Time
) -> dict[str, str]:
    """The `posted` sections that stay as they are, since what is behind them may be lost to this store."""
    names = {"ci"} if not action.subject.startswith("ci @") else set()
    if action.cause == "activity" or action.subject == "explain":
        names |= {
            name
            for name in ("related", "history")
            if _names_a_stranger(connection, target, posted.get(name, ""))
        }
    if posted_text.has_figures(history := posted.get("history", "")):
        began = stored_settings.get(connection, installations.JOB_SINCE, target.repository.id)
        label = trusted.labels(connection, target).get("flaky-test")
        is_older = (target.summary["opened_at"] or "") < began
        if (
            is_older
            and label
            and label["applied"]
            and posted_text.is_about(history, comment.subjects(connection, target, now))
        ):
            names.add("history")
    return {name: posted[name] for name in names & posted.keys()}


def _names_a_stranger(connection: Connection, target: Target, section: str) -> bool:
    """Whether it names a thread that this store has never seen, as GitHub may fail to list one."""
    named = posted_text.issues(section)
    seen = (
        select(threads.c.number)
        .join(events, events.c.thread_id == threads.c.id)
        .where(
            threads.c.repository_id == target.repository.id,
            threads.c.tracker == "",
            threads.c.number.in_(named),
            events.c.type == "Snapshot",
        )
    )
    return bool(named and named.difference(connection.scalars(seen)))
