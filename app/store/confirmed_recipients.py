"""Which recipients of a private repository's digest were chosen in the knowledge that it is private.

Only confirmations are kept, so an address of which nothing is on record is held. They are made only while
the repository is private, and forgotten whenever its visibility changes.
"""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from app.config import Digest
from app.roles import Actor, Role
from app.store import stored_settings
from app.store.tables.core import repositories
from app.store.tables.github import UNWATCHED

_CONFIRMED, _FILE_SEEN = "digest_confirmed", "config_file_seen_in_private"
SLACK = "slack_confirmed"
"""The same for Slack's webhook. See `slack.consent`."""


def is_private(connection: Connection, repository_id: int) -> bool:
    """A public repository counts as private too once Triagebox has stopped reading it from GitHub."""
    may_be = repositories.c.private | (~repositories.c.private & UNWATCHED)
    return bool(connection.scalar(select(may_be).where(repositories.c.id == repository_id)))


def _confirmed(connection: Connection, repository_id: int) -> set[str]:
    return set(stored_settings.get(connection, _CONFIRMED, repository_id) or ())


def unconfirmed(connection: Connection, repository_id: int, addresses: Iterable[str]) -> list[str]:
    """Those of `addresses`, which are in lower case, that must not be mailed yet."""
    if not is_private(connection, repository_id):
        return []
    return sorted(set(addresses) - _confirmed(connection, repository_id))


def confirm(connection: Connection, repository_id: int, addresses: Iterable[str], by: Actor) -> None:
    by.require(Role.ADMIN, repository_id)
    if is_private(connection, repository_id):
        confirmed = _confirmed(connection, repository_id).union(addresses)
        stored_settings.put(connection, _CONFIRMED, sorted(confirmed), repository_id)


def follow(connection: Connection, repository_id: int, before: Digest, after: Digest, named: Digest) -> None:
    """The recipients change. One that is new, and has just been `named`, is confirmed by that."""
    if is_private(connection, repository_id):
        confirmed = _confirmed(connection, repository_id) | (named.addresses - before.addresses)
        stored_settings.put(connection, _CONFIRMED, sorted(confirmed & after.addresses), repository_id)


def note_file_seen(connection: Connection, repository_id: int) -> bool:
    """Note a look at the repository's file. Returns whether what is new in it was written in private.

    That is known only if the look before this one was in private too.
    """
    was_seen = bool(stored_settings.get(connection, _FILE_SEEN, repository_id))
    if not was_seen and is_private(connection, repository_id):
        stored_settings.put(connection, _FILE_SEEN, True, repository_id)
    return was_seen


def forget(connection: Connection, repository_id: int) -> None:
    stored_settings.remove(connection, [_CONFIRMED, _FILE_SEEN, SLACK], repository_id)
