"""Tokens with which CI uploads one repository's test results. Only their hashes are stored."""

import hashlib
import secrets
from dataclasses import dataclass, fields

from sqlalchemy import Connection, func, insert, select, update

from app.roles import Actor, Role
from app.store.tables.access import upload_tokens
from app.text import one_line
from app.times import Time

PREFIX = "tbu_"
MAX_NAME = 100

_STANDING = upload_tokens.c.revoked_at.is_(None)


@dataclass(frozen=True, slots=True)
class UploadToken:
    """What is known of a token, which is not the token itself."""

    id: int
    repository_id: int
    name: str
    created_by: str
    created_at: Time
    used_at: Time | None


_COLUMNS = [upload_tokens.c[field.name] for field in fields(UploadToken)]


def _digest(secret: str) -> str:
    # It is 256 random bits, so neither a salt nor a slow hash would add anything.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create(
    connection: Connection, repository_id: int, name: str, by: Actor, now: Time
) -> tuple[UploadToken, str]:
    """A new token and its secret, which cannot be had again. Raises `ValueError` for a bad name."""
    actor = by.require(Role.ADMIN, repository_id)
    if not 0 < len(name := one_line(name)) <= MAX_NAME:
        raise ValueError(f"a token needs a name of 1 to {MAX_NAME} characters")
    secret = PREFIX + secrets.token_hex(32)
    statement = insert(upload_tokens).values(
        repository_id=repository_id, digest=_digest(secret), name=name, created_by=actor, created_at=now
    )
    return UploadToken(*connection.execute(statement.returning(*_COLUMNS)).one()), secret


def latest_id(connection: Connection, repository_id: int) -> int:
    """That of the last token that was made, or 0."""
    own = upload_tokens.c.repository_id == repository_id
    return connection.scalar(select(func.max(upload_tokens.c.id)).where(own)) or 0


def made_after(
    connection: Connection, repository_id: int, token_id: int, name: str, by: Actor
) -> UploadToken | None:
    """The token of this name that `by` has made since that one, even if it has been revoked."""
    alike = {
        "repository_id": repository_id,
        "name": one_line(name),
        "created_by": by.require(Role.ADMIN, repository_id),
    }
    row = connection.execute(
        select(*_COLUMNS).filter_by(**alike).where(upload_tokens.c.id > token_id)
    ).first()
    return UploadToken(*row) if row else None


def of(connection: Connection, repository_id: int) -> list[UploadToken]:
    """The tokens of a repository that have not been revoked, the oldest first."""
    query = select(*_COLUMNS).where(upload_tokens.c.repository_id == repository_id, _STANDING)
    return [UploadToken(*row) for row in connection.execute(query.order_by(upload_tokens.c.id))]


def find(connection: Connection, secret: str) -> UploadToken | None:
    query = select(*_COLUMNS).where(upload_tokens.c.digest == _digest(secret), _STANDING)
    row = connection.execute(query).first()
    return UploadToken(*row) if row else None


def note_use(connection: Connection, token_id: int, now: Time) -> None:
    connection.execute(update(upload_tokens).where(upload_tokens.c.id == token_id).values(used_at=now))


def revoke(connection: Connection, repository_id: int, token_id: int, by: Actor, now: Time) -> bool:
    """End a token, unless that is done. False if the repository has no such token."""
    by.require(Role.ADMIN, repository_id)
    own = upload_tokens.c.id == token_id, upload_tokens.c.repository_id == repository_id
    at = func.coalesce(upload_tokens.c.revoked_at, now)
    return connection.execute(update(upload_tokens).where(*own).values(revoked_at=at)).rowcount > 0
