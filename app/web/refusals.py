"""Error responses: JSON for programs; an error page or a redirect to sign-in for browsers."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException
from starlette.types import Message

from app.bot.write_rules import Refused
from app.config import RepoConfig
from app.roles import NotAllowed
from app.text import one_line, shorten
from app.web import pages

_FOR_PROGRAMS = ("/api/", "/webhooks/", "/metrics", "/readyz")


def is_for_programs(request: Request) -> bool:
    path: str = request.scope["path"]
    return path.startswith(_FOR_PROGRAMS) or "application/json" in request.headers.get("accept", "")


def refuse(request: Request, error: HTTPException) -> Response:
    """The answer to an `HTTPException`."""
    status = error.status_code
    if is_for_programs(request):
        return JSONResponse({"detail": error.detail}, status, error.headers)
    if status == 401 and request.method == "GET":
        target = pages.here(request)
        query = "" if target == "/" else f"?{urlencode({'next': target})}"
        return RedirectResponse(f"/sign-in{query}", 303)
    detail = "you are not signed in, so nothing was changed" if status == 401 else str(error.detail)
    response = pages.render(
        request, "refusal.html", status, code=status, heading=HTTPStatus(status).phrase, detail=detail
    )
    response.headers.update(error.headers or {})
    return response


def refuse_change(request: Request, error: NotAllowed | Refused) -> Response:
    """The answer when a role is lacking, or the bot turns down what a maintainer asks of it."""
    return refuse(request, HTTPException(403 if isinstance(error, NotAllowed) else 400, str(error)))


def refuse_input(request: Request, error: RequestValidationError) -> Response:
    """Name each parameter that is wrong, without repeating what was sent."""
    faults = []
    for fault in error.errors()[:5]:
        name = [part for part in fault["loc"] if isinstance(part, str)][-1]
        faults.append(f"{shorten(one_line(name), 60)}: {fault['msg']}")
    return refuse(request, HTTPException(422, "; ".join(faults)))


@contextmanager
def refusing(kind: type[Exception], status: int = 400) -> Iterator[None]:
    """Answer an error of this `kind` with `status` and its message."""
    try:
        yield
    except kind as error:
        raise HTTPException(status, str(error)) from None


def known_label(config: RepoConfig, name: str) -> str:
    """The repository's label that a filter names, in whatever case."""
    if (label := config.label_named(name)) is None:
        raise HTTPException(422, f"label: must be one of {', '.join(config.all_labels)}")
    return label


def limited(request: Request, limit: int, refusal: str) -> Request:
    """`request`, answered with 413 as soon as its body is known to be over `limit` bytes."""
    declared, size = request.headers.get("content-length", ""), 0
    if declared.isdecimal() and int(declared) > limit:
        raise HTTPException(413, refusal)

    async def receive() -> Message:
        nonlocal size
        message = await request.receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise HTTPException(413, refusal)
        return message

    return Request(request.scope, receive)
