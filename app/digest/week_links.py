"""The signed links by which a digest's reader opens its whole week, with no sign-in.

A link opens one week of one repository, and nothing else. It holds only while its reader is a recipient,
and one that was made in public ends when the repository turns private.
"""

import hmac
import re
from datetime import UTC, datetime

from app import times
from app.context import Context
from app.digest import building, register_sections, subscriptions
from app.digest.content import Digest
from app.digest.subscriptions import signature
from app.store import confirmed_recipients, stored_settings
from app.store.repositories import Repository

COPY = ""
"""In place of an address: whoever the operator gives a printed, written or copied digest to."""

_SECRET = "digest_link_secret"
"""Each repository has its own, since SQLite gives the id of one that is forgotten to the next."""
# The repository's id, the week, the second from which its list of dismissed and snoozed tests dates.
_TOKEN = re.compile(r"(([0-9]{1,18})-([0-9]{4}-W[0-9]{2})-([0-9]{1,11}))-([a-z2-7]{24})")


def _sign(secret: str, claim: str, address: str, in_private: bool) -> str:
    return signature(secret, f"{claim} {in_private} {address}")


def link(context: Context, repository: Repository, week: str, address: str) -> str | None:
    """The link for the mail to `address`; None without a server to point at."""
    if not (site := context.public_address()):
        return None
    secret = stored_settings.generated_secret(context.store, _SECRET, repository.id)
    with context.store.read() as connection:
        is_private = confirmed_recipients.is_private(connection, repository.id)
        # Not the present time, so that the same mail has the same text at each try.
        since = register_sections.shelved_since(connection, repository.id, context.now())
    claim = f"{repository.id}-{week}-{int(times.to_datetime(since).timestamp()) if since else 0}"
    token = f"{claim}-{_sign(secret, claim, address, is_private)}"
    return f"{site}/digests/{token}"


def digest_of(context: Context, token: str) -> Digest | None:
    """The week that a link opens, as its reader was told of it. None if it is not ours, or has ended."""
    if not (parts := _TOKEN.fullmatch(token)):
        return None
    claim, repository_id, name, second, given = parts.groups()
    repository = next((found for found in context.repositories() if found.id == int(repository_id)), None)
    with context.store.read() as connection:
        if repository is None or not (secret := stored_settings.get(connection, _SECRET, repository.id)):
            return None
        named = subscriptions.readers(connection, repository.id)
        readers = named.difference(confirmed_recipients.unconfirmed(connection, repository.id, named))
        made_when = {True, confirmed_recipients.is_private(connection, repository.id)}
        valid = (_sign(secret, claim, address, then) for address in (*readers, COPY) for then in made_when)
        if not any(hmac.compare_digest(given, each) for each in valid):
            return None
        at = times.from_datetime(datetime.fromtimestamp(int(second), UTC))
        return building.build(
            connection, repository, building.week_of(connection, repository, name), None, at
        )


def revoke(context: Context, repository: Repository) -> None:
    """End every link that was made so far."""
    with context.store.write() as connection:
        stored_settings.remove(connection, [_SECRET], repository.id)
