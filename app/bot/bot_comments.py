"""What is known of the bot's one comment on a thread."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from app.store.database import put
from app.store.tables.actions import bot_comments


@dataclass(frozen=True, slots=True)
class BotComment:
    """The defaults describe a thread on which the bot has said nothing."""

    sections: frozenset[str] = frozenset()
    sha: str | None = None
    """The commit that the section on CI is about."""
    comment_id: int | None = None
    digest: str | None = None
    """A hash of the text, which tells whether there is news."""
    muted_by: str | None = None
    """Who deleted the comment. The bot then says nothing more there unless a maintainer asks."""


def get(connection: Connection, thread_id: int) -> BotComment:
    row = connection.execute(select(bot_comments).where(bot_comments.c.thread_id == thread_id)).first()
    if row is None:
        return BotComment()
    return BotComment(frozenset(row.sections), row.sha, row.comment_id, row.digest, row.muted_by)


def posted(connection: Connection, repository_id: int, thread_id: int, comment: BotComment) -> None:
    """Store the comment as it now stands on GitHub. `muted_by` stays as it is."""
    values = {"sections": sorted(comment.sections), "sha": comment.sha, "digest": comment.digest}
    thread = {"repository_id": repository_id, "thread_id": thread_id}
    put(connection, bot_comments, **thread, **values, comment_id=comment.comment_id)


def mute(connection: Connection, repository_id: int, thread_id: int, actor: str) -> None:
    """Forget the comment, and keep quiet on the thread."""
    forgotten = dict.fromkeys(("sha", "comment_id", "digest"))
    thread = {"repository_id": repository_id, "thread_id": thread_id}
    put(connection, bot_comments, **thread, **forgotten, sections=[], muted_by=actor)
