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
from dataclasses import replace
from datetime import timedelta

from cryptography.fernet import Fernet

from app import times
from app.auth import credentials, rights, stored_sessions
from app.auth.rights import Viewer
from app.auth.stored_sessions import Session
from app.context import Context
from app.github import errors, users
from app.github.auth import Token
from app.github.client import Client
from app.roles import Role
from app.store.repositories import RepositoryIndex

OPERATOR_LIFE = timedelta(days=30)
PERSON_LIFE = timedelta(hours=8)
"""As long as GitHub's token lasts. No refresh token is kept: signing in again is one click."""
READ_SECONDS = 300
CHANGE_SECONDS = 60
"""How old GitHub's word on someone's roles may be, for reading and for a change."""
RETRY_SECONDS = 15

_ROLES = {
    "admin": Role.ADMIN,
    "maintain": Role.ADMIN,
    "push": Role.TRIAGE,
    "triage": Role.TRIAGE,
    "pull": Role.READ,
}

log = logging.getLogger(__name__)


def oauth(context: Context) -> users.OAuth | None:
    """The way to sign in with GitHub, if there is an App with a client id and secret."""
    app = credentials.app_credentials(context)
    if app and app.client_id and app.client_secret:
        return users.OAuth(context.settings.github_web_url, app.client_id, app.client_secret)
    return None


def begin_for_operator(context: Context) -> str:
    """The secret of a new session for someone who has shown the API token."""
    secret = secrets.token_urlsafe(32)
    expires_at = times.from_datetime(context.clock() + OPERATOR_LIFE)
    with context.store.write() as connection:
        stored_sessions.add(
            connection, Session(_digest(context, secret), rights.OPERATOR, expires_at), context.now()
        )
    return secret


def begin_for_person(context: Context, github_token: str) -> str:
    """The secret of a new session for the owner of `github_token`. Raises `GitHubError`."""
    secret, now = secrets.token_urlsafe(32), context.now()
    client = _client(context, github_token)
    person = client.get("/user")
    session = Session(
        _digest(context, secret),
        person["login"],
        expires_at=times.from_datetime(context.clock() + PERSON_LIFE),
        github_user_id=person["id"],
        sealed_token=_cipher(context, secret).encrypt(github_token.encode()).decode(),
        checked_at=now,
        grants=_grants(client),
    )
    with context.store.write() as connection:
        stored_sessions.add(connection, session, now)
    return secret


def end(context: Context, secret: str) -> None:
    with context.store.write() as connection:
        stored_sessions.remove(connection, _digest(context, secret))


def viewer(context: Context, secret: str | None, *, changing: bool = False) -> Viewer:
    """Whoever has this cookie, or none. GitHub is asked again if its word on them is too old."""
    with context.store.read() as connection:
        session = (
            stored_sessions.find(connection, _digest(context, secret), context.now()) if secret else None
        )
    if secret and session and _is_due(session, context.now(), changing):
        session = _check_again(context, secret, session)
    with context.store.read() as connection:
        anyone = rights.anonymous(connection)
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
    return Viewer(
        session.login,
        csrf_token=csrf_token,
        roles={**anyone.roles, **own},
        unconfirmed=session.grants is None,
    )


def _is_due(session: Session, now: times.Time, changing: bool) -> bool:
    if session.checked_at is None:
        return False
    limit = RETRY_SECONDS if session.grants is None else CHANGE_SECONDS if changing else READ_SECONDS
    return abs(times.seconds_between(session.checked_at, now)) >= limit


def _check_again(context: Context, secret: str, session: Session) -> Session | None:
    """The session with the roles that GitHub gives now, and none if it is silent. None if it has ended."""
    began_at, grants = context.now(), None
    token = _cipher(context, secret).decrypt(session.sealed_token or "").decode()
    try:
        grants = _grants(_client(context, token))
    except errors.Unauthorized:
        end(context, secret)
        return None
    except errors.GitHubError as error:
        log.warning("could not check the roles of %s: %s", session.login, error)
    with context.store.write() as connection:
        stored_sessions.note_check(connection, session.digest, began_at, grants)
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
