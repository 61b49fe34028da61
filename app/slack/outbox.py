"""Each post that is owed or was made, once. No row holds anyone's words: a post is worded as it is sent."""

from collections.abc import Collection
from typing import Any, Literal, TypeAlias

from sqlalchemy import ColumnElement, Connection, Row, select, update

from app import tasks
from app.store.database import chunks, upsert
from app.store.tables.actions import slack_posts
from app.times import Time

Kind: TypeAlias = Literal["digest", "daily", "notice"]
Status: TypeAlias = Literal["pending", "sent", "unconfirmed", "failed", "skipped"]
"""`unconfirmed`: the request went out, and no answer came. It is not sent again."""

TASK = "slack-post"
"""Its key is a `Kind`."""
c = slack_posts.c


def add(connection: Connection, repository_id: int, kind: Kind, keys: Collection[str], now: Time) -> None:
    """Within a repository, only the first post with a key counts."""
    own = {"repository_id": repository_id, "kind": kind, "status": "pending", "created_at": now}
    if keys:
        connection.execute(
            upsert(connection, slack_posts).on_conflict_do_nothing(), [{**own, "key": key} for key in keys]
        )
        tasks.add(connection, now, TASK, repository_id, kind)


def find(
    connection: Connection, repository_id: int, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[Row[Any]]:
    """The newest first."""
    query = select(slack_posts).where(c.repository_id == repository_id, *conditions)
    return list(connection.execute(query.order_by(c.created_at.desc(), c.key.desc()).limit(limit)))


def note(
    connection: Connection,
    repository_id: int,
    keys: Collection[str],
    status: Status,
    why: str | None,
    sent_at: Time | None = None,
) -> None:
    for chunk in chunks(keys):
        own = update(slack_posts).where(c.repository_id == repository_id, c.key.in_(chunk))
        connection.execute(own.values(status=status, note=why, sent_at=sent_at))
