"""Whether a repository posts to Slack, and what became of its latest posts."""

from dataclasses import dataclass

from sqlalchemy import Connection

from app.context import Context
from app.slack import consent, outbox
from app.store.repositories import Repository
from app.times import Time

_POSTS = 8


@dataclass(frozen=True, slots=True)
class Post:
    kind: outbox.Kind
    status: outbox.Status
    note: str | None
    created_at: Time
    sent_at: Time | None


@dataclass(frozen=True, slots=True)
class State:
    mark: str | None
    """Names the operator's webhook without giving it away. None if there is none."""
    needs_consent: bool
    may_post: bool
    posts: list[Post]
    """The newest first. Notices that went out together are one."""


def state(context: Context, connection: Connection, repository: Repository) -> State:
    rows = outbox.find(connection, repository.id, limit=1000)
    posts = dict.fromkeys(Post(row.kind, row.status, row.note, row.created_at, row.sent_at) for row in rows)
    mark = consent.mark(context)
    needs_consent = mark is not None and consent.is_needed(connection, repository)
    return State(mark, needs_consent, consent.may_post(context, connection, repository), list(posts)[:_POSTS])
