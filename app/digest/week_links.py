"""The signed links by which a digest's reader opens its whole week, with no sign-in.

A link opens one week of one repository, and nothing else. It holds only for as long as that reader would
still be mailed the digest, and one that was made in public ends when the repository turns private.
"""

import hmac
import re
from dataclasses import dataclass

from sqlalchemy import Connection, select

from app.context import Context
from app.digest import building
from app.digest.content import Digest
from app.digest.subscriptions import link_secret, signature
from app.store import configs, confirmed_recipients, repositories, stored_settings
from app.store.repositories import Repository
from app.store.tables.mail import digest_mails

COPY = ""
"""In place of an address: whoever the operator gives a printed, written or copied digest to."""

_REVOKED = "digest_links_revoked"
_TOKEN = re.compile(r"([0-9]{1,18})-([0-9]{4}-W[0-9]{2})-([a-z2-7]{24})")


@dataclass(frozen=True)
class _Signer:
    secret: str
    repository_id: int
    is_private: bool
    revoked: int

    @classmethod
    def of(cls, secret: str, connection: Connection, repository: Repository) -> "_Signer":
        is_private = confirmed_recipients.is_private(connection, repository.id)
        revoked = stored_settings.get(connection, _REVOKED, repository.id) or 0
        return cls(secret, repository.id, is_private, revoked)

    def sign(self, week: str, address: str, in_private: bool) -> str:
        return signature(
            self.secret, f"week {self.repository_id} {week} {self.revoked} {in_private} {address}"
        )

    def made(self, given: str, week: str, address: str) -> bool:
        made_when = {True, self.is_private}
        return any(hmac.compare_digest(given, self.sign(week, address, then)) for then in made_when)


def link(context: Context, repository: Repository, week: str, address: str) -> str | None:
    """The link for the mail to `address`; None without a server to point at."""
    if not context.settings.base_url:
        return None
    secret = link_secret(context)
    with context.store.read() as connection:
        signer = _Signer.of(secret, connection, repository)
    token = f"{repository.id}-{week}-{signer.sign(week, address, signer.is_private)}"
    return f"{context.settings.base_url.rstrip('/')}/digests/{token}"


def digest_of(context: Context, token: str) -> Digest | None:
    """The week that a link opens, as its reader was told of it. None if it is not ours, or has ended."""
    if not (parts := _TOKEN.fullmatch(token)):
        return None
    repository = next((found for found in context.repositories() if found.id == int(parts[1])), None)
    if repository is None:
        return None
    name, given, secret = parts[2], parts[3], link_secret(context)
    with context.store.read() as connection:
        signer = _Signer.of(secret, connection, repository)
        named = configs.load(connection, repository.id).digest.addresses
        named.difference_update(confirmed_recipients.unconfirmed(connection, repository.id, named))
        mails = select(*digest_mails.c["address", "sent_at"]).filter_by(
            repository_id=repository.id, week=name
        )
        readers = {address: sent_at for address, sent_at in connection.execute(mails) if address in named}
        for address, sent_at in (*readers.items(), (COPY, None)):
            if signer.made(given, name, address):
                week = building.week_of(connection, repository, name)
                return building.build(connection, repository, week, None, sent_at or context.now())
    return None


def revoke(context: Context, repository: Repository) -> None:
    """End every link that was made so far."""
    with context.store.write() as connection:
        repositories.lock(connection, repository.id)
        before = stored_settings.get(connection, _REVOKED, repository.id) or 0
        stored_settings.put(connection, _REVOKED, before + 1, repository.id)
