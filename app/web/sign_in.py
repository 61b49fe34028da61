"""Signing in, with the API token or with GitHub, and signing out."""

import secrets
from datetime import timedelta
from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from app.auth import sessions
from app.github import errors
from app.github.manifest import SIGN_IN_PATH
from app.github.users import OAuth
from app.web import access, cookies, pages

_ATTEMPT = "triagebox-sign-in"
_ATTEMPT_LIFE = timedelta(minutes=10)
_MAX_TARGET = 3500
"""A browser drops a cookie of over 4 KB."""

router = APIRouter(include_in_schema=False)


def page(
    request: Request, target: str, status: int = 200, problem: str | None = None, *, is_wrong: bool = False
) -> Response:
    context = request.app.state.context
    # GitHub sends the browser back to the public address, so that is where its attempt must begin.
    public, with_github = context.public_address(), sessions.oauth(context) is not None
    return pages.render(
        request,
        "sign_in.html",
        status,
        next=pages.local(request, target),
        public=public,
        with_github=with_github,
        problem=problem,
        is_wrong=is_wrong,
    )


def _end_session(request: Request) -> None:
    if secret := cookies.get(request, cookies.SESSION):
        sessions.end(request.app.state.context, secret)


def _enter(request: Request, secret: str, life: timedelta, target: str) -> Response:
    _end_session(request)
    response = RedirectResponse(pages.local(request, target), 303)
    cookies.put(request, response, cookies.SESSION, secret, life)
    return response


def as_operator(request: Request, target: str) -> Response:
    """Sign in a browser that has shown the API token, and send it on to `target`."""
    secret = sessions.begin_for_operator(request.app.state.context)
    return _enter(request, secret, sessions.OPERATOR_LIFE, target)


@router.get("/sign-in")
def sign_in_page(request: Request, _: access.Anyone, next: str = "/") -> Response:
    return page(request, next)


@router.post("/sign-in")
def sign_in_with_token(
    request: Request, token: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    if access.is_api_token(request, token.strip()):
        return as_operator(request, next)
    return page(request, next, 401, is_wrong=True)


def _oauth(request: Request) -> OAuth:
    if oauth := sessions.oauth(request.app.state.context):
        return oauth
    raise HTTPException(404, "signing in with GitHub is not set up on this server")


GitHub = Annotated[OAuth, Depends(_oauth)]


@router.get("/sign-in/github")
def leave_for_github(request: Request, github: GitHub, next: str = "/") -> Response:
    """The attempt is kept in the browser alone, so a stranger cannot make the server store anything."""
    state, verifier = secrets.token_urlsafe(24), secrets.token_urlsafe(48)
    response = RedirectResponse(
        github.authorization_url(pages.site(request) + SIGN_IN_PATH, state, verifier), 303
    )
    target = quote(pages.local(request, next), safe="")
    attempt = f"{state}.{verifier}.{target if len(target) <= _MAX_TARGET else ''}"
    cookies.put(request, response, _ATTEMPT, attempt, _ATTEMPT_LIFE)
    return response


@router.get(SIGN_IN_PATH)
def return_from_github(
    request: Request, github: GitHub, state: str = "", code: str = "", error: str = ""
) -> Response:
    expected, _, rest = (cookies.get(request, _ATTEMPT) or "").partition(".")
    verifier, _, quoted = rest.partition(".")
    target = unquote(quoted)
    if not (expected and verifier and access.matches(state, expected)):
        return page(
            request, target, 400, "That sign-in took too long, or began in another browser. Try again."
        )
    if error == "redirect_uri_mismatch":
        wanted = pages.site(request) + SIGN_IN_PATH
        problem = f"GitHub does not know this server's address. Give the App the callback URL {wanted}."
        response = page(request, target, 400, problem)
    elif not code:
        response = page(request, target, 403, "The sign-in was not approved on GitHub.")
    else:
        try:
            token = github.exchange(pages.site(request) + SIGN_IN_PATH, code, verifier)
            secret = sessions.begin_for_person(request.app.state.context, token)
            response = _enter(request, secret, sessions.PERSON_LIFE, target)
        except errors.Rejected as refusal:
            response = page(request, target, 400, f"The sign-in failed: {refusal}.")
        except errors.GitHubError:
            response = page(request, target, 502, "GitHub could not be asked who you are. Try again.")
    cookies.drop(request, response, _ATTEMPT)
    return response


@router.get("/sign-out")
def sign_out_page(request: Request, viewer: access.Anyone) -> Response:
    """A link must not sign anyone out, so this only offers the button."""
    return page(request, "/") if viewer.csrf_token else pages.redirect(request, "/sign-in")


@router.post("/sign-out", dependencies=[Depends(access.check_csrf_token)])
def sign_out(request: Request) -> Response:
    response = pages.redirect(request, "/sign-in")
    if request.state.viewer.csrf_token:
        _end_session(request)
        cookies.drop(request, response, cookies.SESSION)
    return response
