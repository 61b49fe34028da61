"""Error responses: JSON for programs; for browsers the form's page, an error page or sign-in."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.types import Message

from app.bot.write_rules import Refused
from app.config import RepoConfig
from app.faults import in_plain_words
from app.roles import NotAllowed
from app.text import one_line, shorten
from app.threads.page_views import Stale
from app.views import story
from app.web import forms, pages, place, sign_in

_FOR_PROGRAMS = ("/api/", "/webhooks/", "/metrics", "/readyz")
_HEADINGS = {
    403: "You may not do this",
    404: "There is nothing here",
    500: "Something went wrong",
    503: "Try again in a moment",
}


def is_for_programs(request: Request) -> bool:
    path = place.of(request).route
    return path.startswith(_FOR_PROGRAMS) or "application/json" in request.headers.get("accept", "")


def refuse(request: Request, error: HTTPException) -> Response:
    """The answer to an `HTTPException` where there is no form to go back to."""
    status = error.status_code
    if is_for_programs(request):
        return JSONResponse({"detail": error.detail}, status, error.headers)
    if status == 401:
        return RedirectResponse(pages.sign_in_link(request, pages.here(request)), 303)
    phrase = HTTPStatus(status).phrase
    heading = _HEADINGS.get(status) or ("This cannot be shown" if request.method == "GET" else "Not saved")
    words = "" if error.detail == phrase else forms.sentence(str(error.detail))
    here = pages.here(request) if request.method == "GET" else None
    ways_on = {
        "again": status >= 500 and here,
        "other_sign_in": status == 403 and here and pages.sign_in_link(request, here),
    }
    response = pages.render(request, "refusal.html", status, heading=heading, words=words, **ways_on)
    response.headers.update(error.headers or {})
    return response


async def refuse_request(request: Request, error: HTTPException) -> Response:
    """The answer to an `HTTPException`. A browser is shown the form's own page, wherever it can be."""
    if is_for_programs(request):
        return refuse(request, error)
    if error.status_code == 401 and request.method != "GET":
        target = (await forms.refused(request)).get("on", "/")
        problem = "You are not signed in any more, so nothing was changed. Sign in to go back."
        return await run_in_threadpool(sign_in.page, request, target, 401, problem)
    fields = error.fields if isinstance(error, forms.WrongValues) else {}
    page = await forms.page_again(request, error.status_code, str(error.detail), fields)
    return page or refuse(request, error)


async def refuse_change(request: Request, error: NotAllowed | Refused) -> Response:
    """The answer when a role is lacking, or the bot turns down what a maintainer asks of it."""
    status = 403 if isinstance(error, NotAllowed) else 400
    return await refuse_request(request, HTTPException(status, str(error)))


async def refuse_stale(request: Request, error: Stale) -> Response:
    """The answer to a decision that would overrule one which its page did not show."""
    return await refuse_request(
        request, HTTPException(409, story.overtaken_by(error.theirs, on_github=error.on_github))
    )


async def refuse_input(request: Request, error: RequestValidationError) -> Response:
    """Name each parameter that is wrong. A program is not told again what it sent."""
    faults: dict[str, Mapping[str, Any]] = {}
    for fault in error.errors()[:20]:
        # After the parameter's place and name come the parts of its type.
        name = [part for part in fault["loc"] if isinstance(part, str)][:2][-1]
        faults.setdefault(shorten(one_line(name), 60), fault)
    detail = "; ".join(f"{name}: {fault['msg']}" for name, fault in faults.items())
    fields = {name: in_plain_words(fault) for name, fault in faults.items()}
    return await refuse_request(request, forms.WrongValues(fields, 422, detail))


@contextmanager
def refusing(kind: type[Exception], status: int = 400, *, field: str | None = None) -> Iterator[None]:
    """Answer an error of this `kind` with `status` and its message, which is about `field` if any."""
    try:
        yield
    except kind as error:
        if field:
            raise forms.WrongValues({field: str(error)}, status) from None
        raise HTTPException(status, str(error)) from None


def known_label(config: RepoConfig, name: str) -> str:
    """The repository's label that a filter names, in whatever case."""
    if (label := config.label_named(name)) is None:
        labels = ", ".join(config.all_labels)
        raise forms.WrongValues({"label": f"choose one of {labels}"}, 422, f"label: must be one of {labels}")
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
