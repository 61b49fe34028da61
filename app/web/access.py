"""The guards that routes depend on. Being on loopback grants nothing.

A guard only refuses early. A function that changes something takes the `Actor` and calls `require` itself.
"""

import hmac
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPBearer
from sqlalchemy import Connection

from app.auth import rights, sessions, upload_tokens
from app.context import Context
from app.pipeline import backlog
from app.roles import NotAllowed, Role
from app.store.repositories import Repository, RepositoryIndex
from app.threads import page_views
from app.web import cookies, place

_READS = ("GET", "HEAD")
_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
_DOCUMENTED = Depends(HTTPBearer(scheme_name="token", auto_error=False))
"""Only tells OpenAPI that a route takes a token."""


def matches(given: str | None, expected: str) -> bool:
    return hmac.compare_digest((given or "").encode(errors="replace"), expected.encode())


def is_api_token(request: Request, given: str | None) -> bool:
    return bool(given) and matches(given, request.app.state.context.api_token())


def _bearer(request: Request) -> str | None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return given.strip() if scheme.lower() == "bearer" else None


def identify(request: Request) -> rights.Viewer:
    """Whoever sent the request, a stranger included. Templates find them at `request.state.viewer`.

    If a bearer token is sent, only that counts: a wrong one gets neither its cookie nor anonymous reading.
    """
    if (token := _bearer(request)) is None:
        secret = cookies.get(request, cookies.SESSION)
        viewer = sessions.viewer(request.app.state.context, secret, changing=request.method not in _READS)
    elif is_api_token(request, token):
        viewer = rights.Viewer(rights.OPERATOR, is_operator=True)
    else:
        viewer = rights.Viewer()
    request.state.viewer = viewer
    return viewer


Anyone = Annotated[rights.Viewer, Depends(identify)]


def _unknown(wanted: str = "the API token") -> HTTPException:
    return HTTPException(401, f"send {wanted} as `Authorization: Bearer`", {"WWW-Authenticate": "Bearer"})


def unconfirmed() -> HTTPException:
    """For a viewer whose roles are not known just now."""
    words = "GitHub could not be asked what you may do; try again in a moment"
    return HTTPException(503, words, {"Retry-After": str(sessions.RETRY_SECONDS)})


async def _sent_csrf_token(request: Request) -> str | None:
    kind = request.headers.get("content-type", "").lower()
    if "x-csrf-token" in request.headers or not kind.startswith(_FORMS):
        return request.headers.get("x-csrf-token")
    if not kind.startswith("multipart/"):
        # Keep the body for a route that reads it itself. If FastAPI has read the form, there is no need.
        with suppress(RuntimeError):
            await request.body()
    field = (await request.form()).get("csrf")
    return field if isinstance(field, str) else None


async def check_csrf_token(request: Request, viewer: Anyone) -> None:
    is_change = viewer.csrf_token and request.method not in _READS
    if is_change and not matches(await _sent_csrf_token(request), viewer.csrf_token):
        raise HTTPException(403, "the form is out of date: load the page again, and repeat the change")


async def _admit(request: Request, viewer: Anyone, _: Annotated[object, _DOCUMENTED]) -> rights.Viewer:
    if viewer.login is None and not (viewer.roles and request.method in _READS):
        raise _unknown()
    await check_csrf_token(request, viewer)
    return viewer


Viewer = Annotated[rights.Viewer, Depends(_admit)]
"""Someone who is signed in, or may read a repository anonymously. A change must carry the CSRF token."""


def require_operator(viewer: Viewer) -> rights.Viewer:
    """Let only the operator through."""
    if viewer.login is None:
        raise _unknown()
    if not viewer.is_operator:
        raise HTTPException(403, "only the operator may do this, with the API token")
    return viewer


Operator = Annotated[rights.Viewer, Depends(require_operator)]


class _Needs:
    """Resolves the path's repository for those who have a role there. To others it does not exist."""

    def __init__(self, role: Role) -> None:
        self._role = role

    def __call__(self, owner: str, repo: str, request: Request, viewer: Viewer) -> Repository:
        with request.app.state.context.store.read() as connection:
            repository = RepositoryIndex(connection).find(f"{owner}/{repo}")
        role = viewer.role(repository) if repository else Role.NONE
        if repository and role >= self._role:
            return repository
        if viewer.login is None:
            raise _unknown()
        if viewer.unconfirmed:
            raise unconfirmed()
        if role is Role.NONE:
            raise HTTPException(404, "no such repository")
        raise NotAllowed(self._role)


def _read(repository: Annotated[Repository, Depends(_Needs(Role.READ))], request: Request) -> Repository:
    context: Context = request.app.state.context
    if not place.of(request).route.startswith("/api/"):
        with context.store.read() as connection:
            request.state.page_view = page_views.begin(connection, repository.id, context.now())
    request.state.is_whole = backlog.before_answering(context, repository.id)
    return repository


ReadRepo = Annotated[Repository, Depends(_read)]
TriageRepo = Annotated[Repository, Depends(_Needs(Role.TRIAGE))]
AdminRepo = Annotated[Repository, Depends(_Needs(Role.ADMIN))]
"""For settings of every kind."""


def require_uploader(owner: str, repo: str, request: Request, _: Annotated[object, _DOCUMENTED]) -> None:
    """Let through the API token, and an upload token of the path's repository."""
    context: Context = request.app.state.context
    secret = _bearer(request) or ""
    if not is_api_token(request, secret):
        with context.store.read() as connection:
            token = upload_tokens.find(connection, secret)
            repository = RepositoryIndex(connection).find(f"{owner}/{repo}")
        if not (token and repository and token.repository_id == repository.id):
            raise _unknown("an upload token of this repository")
        with context.store.write() as connection:
            upload_tokens.note_use(connection, token.id, context.now())
    request.state.may_send_much = True


def may_send_much(request: Request) -> bool:
    """Whether the sender may change anything at all, and so could have reason to send a large body."""
    if getattr(request.state, "may_send_much", False):
        return True
    viewer = identify(request)
    return viewer.is_operator or any(role >= Role.TRIAGE for role in viewer.roles.values())


def _read_connection(request: Request) -> Iterator[Connection]:
    with request.app.state.context.store.read() as connection:
        yield connection


ReadConnection = Annotated[Connection, Depends(_read_connection)]


def require_whole(repository: ReadRepo, request: Request) -> Repository:
    """Refuse while a repository is only partly read: a program would take the answer to be complete."""
    if not request.state.is_whole:
        raise HTTPException(
            503,
            "the repository is still being read, so this would be incomplete; if that does not end, "
            "an import was stopped or no worker runs: see `triagebox doctor`",
            {"Retry-After": "30"},
        )
    return repository


WholeRepo = Annotated[Repository, Depends(require_whole)]
