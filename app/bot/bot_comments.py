"""What is known of the bot's one comment on a thread."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select

from app.store.database import upsert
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
    """Note the comment as it now stands on GitHub. A muting stays."""
    values = {"sections": sorted(comment.sections), "sha": comment.sha, "digest": comment.digest}
    _put(connection, repository_id, thread_id, values | {"comment_id": comment.comment_id})


def mute(connection: Connection, repository_id: int, thread_id: int, actor: str) -> None:
    """Forget the comment, and keep quiet on the thread."""
    forgotten = dict.fromkeys(("sha", "comment_id", "digest"))
    _put(connection, repository_id, thread_id, {**forgotten, "sections": [], "muted_by": actor})


def _put(connection: Connection, repository_id: int, thread_id: int, values: dict[str, Any]) -> None:
    statement = upsert(connection, bot_comments).values(
        repository_id=repository_id, thread_id=thread_id, **values
    )
    connection.execute(statement.on_conflict_do_update(index_elements=["thread_id"], set_=values))
