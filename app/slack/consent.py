"""A repository that is not known to be public posts only to the webhook that its maintainer has allowed."""

import hashlib

from sqlalchemy import Connection

from app.context import Context
from app.roles import Actor, Role
from app.store import confirmed_recipients, repositories, stored_settings
from app.store.confirmed_recipients import SLACK
from app.store.repositories import Repository


def mark(context: Context) -> str | None:
    """Stands for the operator's webhook, if there is one."""
    url = context.settings.slack_webhook_url
    return hashlib.sha256(url.get_secret_value().encode()).hexdigest()[:16] if url else None


def is_needed(connection: Connection, repository: Repository) -> bool:
    return repository.private is not False or confirmed_recipients.is_private(connection, repository.id)


def may_post(context: Context, connection: Connection, repository: Repository) -> bool:
    if (webhook := mark(context)) is None:
        return False
    return (
        not is_needed(connection, repository)
        or stored_settings.get(connection, SLACK, repository.id) == webhook
    )


def give(context: Context, repository: Repository, webhook: str | None, by: Actor) -> None:
    """Allow the webhook with this `mark`, or none. It ends when the repository's visibility changes."""
    by.require(Role.ADMIN, repository.id)
    with context.store.write() as connection:
        repositories.lock(connection, repository.id)
        stored_settings.remove(connection, [SLACK], repository.id)
        if webhook and is_needed(connection, repository):
            stored_settings.put(connection, SLACK, webhook, repository.id)
