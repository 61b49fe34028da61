"""What every request passes through. It is plain ASGI, and makes no query for a webhook delivery."""

import logging

from fastapi import Request
from sqlalchemy import exc
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.auth.rights import Viewer
from app.web import access, headers, pages, refusals, sign_in, webhook

SMALL_BODY = 2**20
"""The most that is taken from someone who may change nothing."""

_WEBHOOK = "/webhooks/github"
_STRANGER = Viewer()
_DATABASE_AWAY = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)

log = logging.getLogger(__name__)


class RequestGuard:
    """Adds the security headers, takes `?token=` links, and answers failures without their details."""

    def __init__(self, app: ASGIApp, https: bool) -> None:
        self._app = app
        self._headers = {static: headers.defaults(static=static, https=https) for static in (False, True)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        scope.setdefault("state", {})["viewer"] = _STRANGER
        added, started = self._headers[scope["path"].startswith("/static/")], False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                own = MutableHeaders(scope=message)
                for name, value in added.items():
                    own.setdefault(name, value)
            await send(message)

        try:
            if scope["path"] == _WEBHOOK and scope["method"] == "POST":
                await _deliver(Request(scope, receive), send_with_headers)
            else:
                await self._serve(Request(scope, receive), send_with_headers)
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
