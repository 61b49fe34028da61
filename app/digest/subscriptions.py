"""Who gets a repository's digest, and the signed links by which people leave it."""

import base64
import hmac
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from urllib.parse import quote

from sqlalchemy import Connection, delete, select

from app.config import parts
from app.config.parts import Part
from app.context import Context
from app.roles import Actor
from app.store import configs, confirmed_recipients, repositories, stored_settings
from app.store.database import upsert
from app.store.repositories import Repository
from app.store.tables.mail import digest_mails, digest_subscriptions, digest_unsubscribed


@dataclass(frozen=True)
class Subscription:
    """One person's place on one repository's digest."""

    repository_id: int
    repo: str
    address: str
    active: bool


@dataclass(frozen=True)
class Hold:
    """The recipients of a private repository's digest who may have been named while it was public."""

    repo: str
    addresses: list[str]

    @property
    def reason(self) -> str:
        return (
            f"The digest to {', '.join(self.addresses)} is held: {self.repo} is private or no longer "
            "watched, and no maintainer has confirmed that they may read about it."
        )

    @property
    def remedy(self) -> str:
        return f"Remove them, or confirm them: triagebox digest --repo {self.repo} --confirm-recipients"


def recipients(connection: Connection, repository_id: int) -> dict[str, bool]:
    """Each address, in lower case, with whether it is a list."""
    chosen = configs.load(connection, repository_id).digest
    gone = _left(connection, repository_id)
    people = dict.fromkeys(sorted(readers(connection, repository_id) - gone), False)
    return people | {address.lower(): True for address in chosen.lists}


def readers(connection: Connection, repository_id: int) -> set[str]:
    """Those whom the configuration names or who have subscribed, even if they have left since."""
    return configs.load(connection, repository_id).digest.addresses.union(
        _subscribed(connection, repository_id)
    )


def parts_for(connection: Connection, repository_id: int, address: str) -> list[Part]:
    """Empty for the whole digest. A list's readers cannot narrow what the configuration gives it."""
    chosen = configs.load(connection, repository_id).digest
    named = (each.partition(" ") for each in chosen.parts)
    found = [parts.parse(part) for to, _, part in named if to.lower() == address]
    if address in map(str.lower, chosen.lists) and not found:
        return []
    return list(dict.fromkeys([*found, *_subscribed(connection, repository_id).get(address, ())]))


def _subscribed(connection: Connection, repository_id: int) -> dict[str, list[Part]]:
    """A private repository has none: nothing would tell when one of them may no longer read it."""
    row, found = digest_subscriptions.c, defaultdict[str, list[Part]](list)
    query = select(digest_subscriptions).where(
        row.repository_id == repository_id, row.confirmed_at.is_not(None)
    )
    rows = connection.execute(query.order_by(row.kind, row.value)).all()
    for each in rows if rows and not confirmed_recipients.is_private(connection, repository_id) else ():
        found[each.address].append(Part(each.kind, each.value))
    return found


def unsubscribed(connection: Connection, repository_id: int) -> list[str]:
    """The people whom the configuration names, but who have left."""
    named = configs.load(connection, repository_id).digest.addresses
    return sorted(named.difference(recipients(connection, repository_id)))


def _left(connection: Connection, repository_id: int) -> set[str]:
    own = digest_unsubscribed.c
    return set(connection.scalars(select(own.address).where(own.repository_id == repository_id)))


def hold(connection: Connection, repository: Repository) -> Hold | None:
    """Who gets no digest until a maintainer confirms them, if anyone."""
    held = confirmed_recipients.unconfirmed(connection, repository.id, recipients(connection, repository.id))
    return Hold(repository.name, held) if held else None


def confirm(context: Context, repository: Repository, addresses: Iterable[str], by: Actor) -> None:
    """Let a private repository's digest go to those of `addresses` that are still its recipients."""
    with context.store.write() as connection:
        repositories.lock(connection, repository.id)
        current = configs.load(connection, repository.id).digest.addresses
        confirmed_recipients.confirm(connection, repository.id, current.intersection(addresses), by)


def unsubscribe_link(context: Context, repository_id: int, address: str, sender: str) -> str:
    """The link for a person's mail. Without a dashboard to point at, it writes to the sender."""
    if not (site := context.public_address()):
        return f"mailto:{quote(sender, safe='@')}?subject=unsubscribe"
    token = _token(link_secret(context), repository_id, address)
    return f"{site}/unsubscribe/{token}"


def subscription(context: Context, token: str) -> Subscription | None:
    """What a link's token stands for; None if we did not sign it."""
    secret = link_secret(context)
    if (repository := repository_named_in(context, token)) is None:
        return None
    to_people = digest_mails.c.repository_id == repository.id, ~digest_mails.c.is_list
    with context.store.read() as connection:
        for address in connection.scalars(select(digest_mails.c.address).where(*to_people).distinct()).all():
            if hmac.compare_digest(token, _token(secret, repository.id, address)):
                active = address not in _left(connection, repository.id)
                return Subscription(repository.id, repository.name, address, active)
    return None


def set_active(context: Context, found: Subscription, active: bool) -> Subscription:
    """Unsubscribe, or undo that. The configuration is not touched, since it may be a file on GitHub."""
    who = {"repository_id": found.repository_id, "address": found.address}
    with context.store.write() as connection:
        if active:
            connection.execute(delete(digest_unsubscribed).filter_by(**who))
        else:
            leaving = upsert(connection, digest_unsubscribed).values(**who, at=context.now())
            connection.execute(leaving.on_conflict_do_nothing())
    return replace(found, active=active)


def leave(context: Context, repository: Repository, address: str) -> bool:
    """Unsubscribe someone who has asked by mail. False if they are not among the digest's people."""
    with context.store.read() as connection:
        lists = configs.load(connection, repository.id).digest.lists
        people = readers(connection, repository.id).difference(map(str.lower, lists))
    if is_known := address.lower() in people:
        set_active(context, Subscription(repository.id, repository.name, address.lower(), True), False)
    return is_known


def repository_named_in(context: Context, token: str) -> Repository | None:
    """The one whose id starts a link's token. Its signature is yet to be checked, which needs ASCII."""
    by_id = {str(each.id): each for each in context.repositories()}
    return by_id.get(token.partition("-")[0]) if token.isascii() else None


def link_secret(context: Context) -> str:
    # A secret of its own, so that links in old mail outlive a change of the API token.
    return stored_settings.generated_secret(context.store, "unsubscribe_secret")


def _token(secret: str, repository_id: int, address: str) -> str:
    """It signs the address without holding it, which keeps addresses out of servers' logs."""
    return f"{repository_id}-{signature(secret, f'{repository_id} {address}')}"


def signature(secret: str, claim: str) -> str:
    return base64.b32encode(hmac.digest(secret.encode(), claim.encode(), "sha256")[:15]).decode().lower()
