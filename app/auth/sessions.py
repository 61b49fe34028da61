"""Browser sessions: begin one, find out what it may do now, and end it.

A session is a random secret in a cookie. Its row's key, its CSRF token and the key to the person's GitHub
token all derive from that secret. So any server can take any request, and a copy of the database opens
nothing. The API token is mixed in too: changing it ends every session.
"""

import base64
import hmac
import logging
import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta

from cryptography.fernet import Fernet
from sqlalchemy import delete, insert, select, update

from app import times
from app.auth import anonymous_reading, credentials, rights
from app.auth.rights import Viewer
from app.context import Context
from app.github import errors, users
from app.github.auth import Token
from app.github.client import Client
from app.roles import Role
from app.store.repositories import RepositoryIndex
from app.store.tables.access import sessions

OPERATOR_LIFE = timedelta(days=30)
PERSON_LIFE = timedelta(hours=8)
"""As long as GitHub's token lasts. No refresh token is kept: signing in again is one click."""
READ_SECONDS = 300
CHANGE_SECONDS = 60
"""How old the last check of someone's roles on GitHub may be, for reading and for a change."""
RETRY_SECONDS = 15

_ROLES = {
    "admin": Role.ADMIN,
    "maintain": Role.ADMIN,
    "push": Role.TRIAGE,
    "triage": Role.TRIAGE,
    "pull": Role.READ,
}

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Session:
    """One signed-in browser. The operator's has only the first three fields."""

    digest: str
    login: str
    expires_at: times.Time
    github_user_id: int | None = None
    sealed_token: str | None = field(default=None, repr=False)
    checked_at: times.Time | None = None
    grants: Mapping[str, str] | None = None


def oauth(context: Context) -> users.OAuth | None:
    """The way to sign in with GitHub, if there is an App with a client id and secret."""
    app = credentials.app_credentials(context)
    if app and app.client_id and app.client_secret:
        return users.OAuth(context.settings.github_web_url, app.client_id, app.client_secret)
    return None


def begin_for_operator(context: Context) -> str:
    """The secret of a new session for someone who has shown the API token."""
    secret, expires_at = secrets.token_urlsafe(32), times.shifted(context.now(), OPERATOR_LIFE)
    _add(context, Session(_digest(context, secret), rights.OPERATOR, expires_at))
    return secret


def begin_for_person(context: Context, github_token: str) -> str:
    """The secret of a new session for the owner of `github_token`. Raises `GitHubError`."""
    secret, now = secrets.token_urlsafe(32), context.now()
    client = _client(context, github_token)
    person = client.get("/user")
    session = Session(
        _digest(context, secret),
        person["login"],
        expires_at=times.shifted(now, PERSON_LIFE),
        github_user_id=person["id"],
        sealed_token=_cipher(context, secret).encrypt(github_token.encode()).decode(),
        checked_at=now,
        grants=_grants(client),
    )
    _add(context, session)
    return secret


def _add(context: Context, session: Session) -> None:
    """Store a session, and clear away those that have expired."""
    with context.store.write() as connection:
        connection.execute(delete(sessions).where(sessions.c.expires_at <= context.now()))
        connection.execute(insert(sessions).values(asdict(session)))


def end(context: Context, secret: str) -> None:
    with context.store.write() as connection:
        connection.execute(delete(sessions).where(sessions.c.digest == _digest(context, secret)))


def viewer(context: Context, secret: str | None, *, changing: bool = False) -> Viewer:
    """The owner of this cookie, or else a stranger. Roles are checked again if the last check is old."""
    session = _find(context, secret, changing) if secret else None
    with context.store.read() as connection:
        anyone = Viewer(roles=dict.fromkeys(anonymous_reading.open_ids(connection), Role.READ))
        if not (secret and session):
            return anyone
        known = RepositoryIndex(connection).by_id.values()
    csrf_token = _derive(context, secret, "csrf").hex()
    if session.github_user_id is None:
        return Viewer(session.login, is_operator=True, csrf_token=csrf_token)
    host, grants = credentials.host(context), session.grants or {}
    own = {
        repository.id: Role[grants[str(repository.github_id)]]
        for repository in known
        if repository.host == host and str(repository.github_id) in grants
    }
    roles = {**anyone.roles, **own}
    return Viewer(session.login, csrf_token=csrf_token, roles=roles, unconfirmed=session.grants is None)


def _find(context: Context, secret: str, changing: bool) -> Session | None:
    own = sessions.c.digest == _digest(context, secret), sessions.c.expires_at > context.now()
    with context.store.read() as connection:
        row = connection.execute(select(sessions).where(*own)).mappings().first()
    session = Session(**row) if row else None
    if session and _is_due(session, context.now(), changing):
        return _check_again(context, secret, session)
    return session


def _is_due(session: Session, now: times.Time, changing: bool) -> bool:
    if session.checked_at is None:
        return False
    limit = RETRY_SECONDS if session.grants is None else CHANGE_SECONDS if changing else READ_SECONDS
    return abs(times.seconds_between(session.checked_at, now)) >= limit


def _check_again(context: Context, secret: str, session: Session) -> Session | None:
    """The session with the roles that GitHub gives now (no roles if it is down). None if it has ended."""
    began_at, grants = context.now(), None
    token = _cipher(context, secret).decrypt(session.sealed_token or "").decode()
    try:
        grants = _grants(_client(context, token))
    except errors.Unauthorized:
        end(context, secret)
        return None
    except errors.GitHubError as error:
        log.warning("could not check the roles of %s: %s", session.login, error)
    # A check that began later may have finished already, and then its result stays.
    own = sessions.c.digest == session.digest, sessions.c.checked_at <= began_at
    with context.store.write() as connection:
        connection.execute(update(sessions).where(*own).values(checked_at=began_at, grants=grants))
    return replace(session, checked_at=began_at, grants=grants)


def _grants(client: Client) -> Mapping[str, str]:
    return {
        str(github_id): max(_ROLES[name] for name in known).name
        for github_id, held in users.permissions(client)
        if (known := held & _ROLES.keys())
    }


def _client(context: Context, token: str) -> Client:
    return Client(context.settings.github_api_url, Token(token), context.clock)


def _derive(context: Context, secret: str, purpose: str) -> bytes:
    key = context.api_token().encode()
    return hmac.digest(key, f"{purpose} {secret}".encode(errors="replace"), "sha256")


def _digest(context: Context, secret: str) -> str:
    return _derive(context, secret, "row").hex()


def _cipher(context: Context, secret: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(_derive(context, secret, "github token")))
