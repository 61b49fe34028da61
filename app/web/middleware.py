"""What every request passes through. It is plain ASGI, and makes no query for a webhook delivery."""

import logging
from urllib.parse import urlsplit

from fastapi import Request
from sqlalchemy import exc
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.auth.rights import Viewer
from app.context import Context
from app.web import access, headers, pages, place, refusals, sign_in, webhook

SMALL_BODY = 2**20
"""The most that is taken from someone who may change nothing."""

_WEBHOOK = "/webhooks/github"
_WITHOUT_QUERY = (_WEBHOOK, "/healthz", "/readyz", "/static/")
_STRANGER = Viewer()
_DATABASE_AWAY = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)

log = logging.getLogger(__name__)


class RequestGuard:
    """Finds the request's place, adds the security headers, takes `?token=` links, and answers failures."""

    def __init__(self, app: ASGIApp, context: Context) -> None:
        self._app, self._context = app, context
        self._public = context.settings.base_url
        """The public address, as it was last seen."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        scope.setdefault("state", {})["viewer"] = _STRANGER
        request, path, started = Request(scope, receive), scope["path"], False
        place.settle(request, self._public, place.route_of(path, self._public))

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                _complete(MutableHeaders(scope=message), message["status"], place.of(request))
            await send(message)

        try:
            if not (self._context.settings.base_url or place.of(request).route.startswith(_WITHOUT_QUERY)):
                self._public = await run_in_threadpool(self._context.public_address)
                place.settle(request, self._public, place.route_of(path, self._public))
            if place.of(request).route == _WEBHOOK and scope["method"] == "POST":
                await _deliver(request, send_with_headers)
            else:
                await self._serve(request, send_with_headers)
        except _DATABASE_AWAY as error:
            if started:
                raise
            log.error("the database is away: %s", getattr(error, "orig", error))
            away = HTTPException(503, "the database cannot be reached; try again soon", {"Retry-After": "10"})
            await refusals.refuse(Request(scope), away)(scope, receive, send_with_headers)
        except Exception:
            if not started:
                fault = HTTPException(500, "something went wrong; the server's log has the details")
                await refusals.refuse(Request(scope), fault)(scope, receive, send_with_headers)
            raise

    async def _serve(self, request: Request, send: Send) -> None:
        answer = self._app
        if await _is_token_link(request):
            answer = await run_in_threadpool(sign_in.as_operator, request, pages.here(request))
        await answer(request.scope, _limited(request), send)


def _complete(own: MutableHeaders, status: int, where: place.Place) -> None:
    for name, value in headers.defaults(
        static=where.route.startswith("/static/"), https=where.is_https
    ).items():
        own.setdefault(name, value)
    if status == 307:
        # The router adds or drops a last slash, and names the host that a proxy has asked for.
        own["location"] = urlsplit(own["location"])._replace(scheme="", netloc="").geturl()


async def _deliver(request: Request, send: Send) -> None:
    """Go straight to the webhook's handler. FastAPI's routing costs as much as the handler itself."""
    try:
        answer = await webhook.receive(request)
    except HTTPException as refusal:
        answer = refusals.refuse(request, refusal)
    await answer(request.scope, request.receive, send)


async def _is_token_link(request: Request) -> bool:
    return (
        request.method == "GET"
        and "token" in request.query_params
        and not refusals.is_for_programs(request)
        and await run_in_threadpool(access.is_api_token, request, request.query_params["token"])
    )


def _limited(request: Request) -> Receive:
    """FastAPI reads a form before it runs a route's guards, so a stranger's could fill the disk."""
    size = 0

    async def receive() -> Message:
        nonlocal size
        message = await request.receive()
        before, size = size, size + len(message.get("body", b""))
        if before <= SMALL_BODY < size and not await run_in_threadpool(access.may_send_much, request):
            raise HTTPException(413, f"a body over {SMALL_BODY >> 20} MB is taken only from a maintainer")
        return message

    return receive
