"""`POST /webhooks/github`: verify, store, answer. The work is the worker's."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from fastapi import APIRouter, HTTPException, Request, Response
from sqlalchemy.exc import SQLAlchemyError

from app.auth import credentials
from app.context import Context
from app.deliveries import inbox
from app.deliveries.inbox import Delivery
from app.sources import webhooks
from app.store import schema
from app.store.database import StoreError
from app.text import one_line
from app.web.refusals import limited, refusing
from app.worker.queues import Queue

_WAKE_SECONDS = 0.1
"""The least time between two calls to the workers, since each is a commit too."""
_MAX_HEADER = 200
_USUAL_BYTES, _MOST_REHEARSED_BYTES = 2**15, 2**20
_READY_SECONDS = 1.0
"""How long a successful trial write counts. Anyone may ask `/readyz` for one, and each is a commit."""

_T = TypeVar("_T")
_R = TypeVar("_R")

log = logging.getLogger(__name__)
router = APIRouter()


class Intake:
    """Commits deliveries in groups: all that arrive during one commit share the next."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._live = Queue(context.store.url, "live")
        self._waiting: asyncio.Queue[tuple[Delivery, asyncio.Future[None]]] = asyncio.Queue()
        self._stored = asyncio.Event()
        self._secrets = credentials.webhook_secrets(context)
        self._reload_at = 0.0
        self._ready_until = 0.0
        self._refused_bytes = 0
        # One thread does all the writing, because SQLite makes a second writer sleep.
        self._writer = ThreadPoolExecutor(1)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(loop()) for loop in (self._commit_groups, self._wake_workers)]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()

    async def secrets(self) -> list[str]:
        """What deliveries may be signed with. The store is asked for a new App's only every few seconds."""
        if time.monotonic() >= self._reload_at:
            self._reload_at = time.monotonic() + credentials.RELOAD_SECONDS
            with suppress(SQLAlchemyError):
                await asyncio.to_thread(self.reload_secrets)
        return self._secrets

    def reload_secrets(self) -> None:
        self._secrets = credentials.webhook_secrets(self._context)

    async def store(self, delivery: Delivery) -> None:
        """Return once `delivery` is committed."""
        committed = asyncio.get_running_loop().create_future()
        self._waiting.put_nowait((delivery, committed))
        await committed

    async def is_ready(self) -> bool:
        """Whether a delivery could be stored now. A full disk still answers reads, so a write is tried."""
        try:
            await self._in_writer(self._rehearse, self._context)
        except (SQLAlchemyError, StoreError):
            return False
        return True

    def _rehearse(self, context: Context) -> None:
        with context.store.read() as connection:
            if not schema.is_current(connection):
                raise StoreError("the store has an earlier release's schema")
        if time.monotonic() >= self._ready_until:
            size = _USUAL_BYTES + min(self._refused_bytes, _MOST_REHEARSED_BYTES)
            with context.store.write() as connection:
                inbox.rehearse(connection, size, context.clock())
            self._ready_until, self._refused_bytes = time.monotonic() + _READY_SECONDS, 0

    async def _commit_groups(self) -> None:
        while True:
            group = [await self._waiting.get()]
            group += [self._waiting.get_nowait() for _ in range(self._waiting.qsize())]
            failure = None
            try:
                if await self._in_writer(self._commit, [delivery for delivery, _ in group]):
                    self._stored.set()
            except Exception as error:
                failure = error
            for _, committed in group:
                if committed.cancelled():
                    continue
                if failure:
                    committed.set_exception(failure)
                else:
                    committed.set_result(None)

    def _in_writer(self, write: Callable[[_T], _R], rows: _T) -> Awaitable[_R]:
        return asyncio.get_running_loop().run_in_executor(self._writer, write, rows)

    def _commit(self, group: Sequence[Delivery]) -> list[int]:
        try:
            with self._context.store.write() as connection:
                return inbox.add(connection, group, self._context.clock())
        except SQLAlchemyError:
            self._ready_until, self._refused_bytes = 0, max(len(delivery.body) for delivery in group)
            raise

    async def _wake_workers(self) -> None:
        while True:
            await self._stored.wait()
            self._stored.clear()
            try:
                await self._in_writer(self._live.put, [(("deliveries", None), 0)])
            except Exception as error:
                log.warning("could not wake a worker; its sweep will find the deliveries: %s", error)
            await asyncio.sleep(_WAKE_SECONDS)


@router.post("/webhooks/github", status_code=202, tags=["webhooks"])
async def receive(request: Request) -> Response:
    """Take one delivery from GitHub, as JSON or as a form. 202 means that it is on disk.

    It may have 25 MB, and needs GitHub's `X-Hub-Signature-256` in place of a token.
    """
    intake: Intake = request.app.state.intake
    secrets = await intake.secrets()
    if not secrets:
        raise HTTPException(
            401,
            "deliveries are refused until TRIAGEBOX_WEBHOOK_SECRET is set, or an App is created at /setup",
        )
    body = await limited(request, webhooks.MAX_DELIVERY_BYTES, webhooks.TOO_LARGE).body()
    signature = request.headers.get("x-hub-signature-256", "")
    if not any(webhooks.is_signed(secret, body, signature) for secret in secrets):
        raise HTTPException(401, "X-Hub-Signature-256 is missing, or is not the signature of this body")
    name, guid = (
        one_line(request.headers.get(f"x-github-{h}", ""))[:_MAX_HEADER] for h in ("event", "delivery")
    )
    if not name:
        raise HTTPException(400, "the X-GitHub-Event header is missing")
    with refusing(ValueError):
        webhooks.decode(body)
    try:
        await intake.store(Delivery(guid, name, body))
    except SQLAlchemyError as error:
        log.error("could not store delivery %s: %s", guid, getattr(error, "orig", error))
        raise HTTPException(503, "the delivery could not be stored; send it again") from None
    return Response(b'{"status":"stored"}', 202, media_type="application/json")
