"""Browser sessions, by the digest of their cookie."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from sqlalchemy import Connection, delete, insert, select, update

from app.store.tables.access import sessions
from app.times import Time


@dataclass(frozen=True, slots=True)
class Session:
    """One signed-in browser. The operator's has only the first three."""

    digest: str
    login: str
    expires_at: Time
    github_user_id: int | None = None
    sealed_token: str | None = field(default=None, repr=False)
    checked_at: Time | None = None
    grants: Mapping[str, str] | None = None


def add(connection: Connection, session: Session, now: Time) -> None:
    """Store a session, and clear away those that have expired."""
    connection.execute(delete(sessions).where(sessions.c.expires_at <= now))
    connection.execute(insert(sessions).values(asdict(session)))


def find(connection: Connection, digest: str, now: Time) -> Session | None:
    query = select(sessions).where(sessions.c.digest == digest, sessions.c.expires_at > now)
    row = connection.execute(query).mappings().first()
    return Session(**row) if row else None


def note_check(connection: Connection, digest: str, began_at: Time, grants: Mapping[str, str] | None) -> None:
    """Keep what GitHub said, unless a check that began later has already finished."""
    connection.execute(
        update(sessions)
        .where(sessions.c.digest == digest, sessions.c.checked_at <= began_at)
        .values(checked_at=began_at, grants=grants)
    )


def remove(connection: Connection, digest: str) -> None:
    connection.execute(delete(sessions).where(sessions.c.digest == digest))
