"""Put the routes together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext, suppress
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException

from app.bot.write_rules import Refused
from app.context import Context
from app.discovery import modules_of
from app.duplicates import indexes
from app.roles import NotAllowed
from app.threads.page_views import Stale
from app.web import api_docs, middleware, refusals, webhook


async def _release_indexes(context: Context) -> None:
    """A maintainer's decision ranks an issue in this process, which must not keep the index for long."""
    while True:
        await asyncio.sleep(60)
        with suppress(SQLAlchemyError):
            await asyncio.to_thread(indexes.release, context)


def create_app(context: Context, companion: AbstractContextManager[None] | None = None) -> FastAPI:
    """The web application on one store. `companion`, such as a worker, lives as long as it does."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with companion or nullcontext():
            async with app.state.intake.running():
                releasing = asyncio.create_task(_release_indexes(context))
                yield
                releasing.cancel()

    app = FastAPI(
        title="Triagebox",
        version=version("triagebox"),
        description=api_docs.INTRODUCTION,
        lifespan=lifespan,
        openapi_url=None,
    )
    app.state.context = context
    app.state.intake = webhook.Intake(context)
    app.add_middleware(middleware.RequestGuard, context=context)
    app.exception_handler(HTTPException)(refusals.refuse_request)
    app.exception_handler(NotAllowed)(refusals.refuse_change)
    app.exception_handler(Refused)(refusals.refuse_change)
    app.exception_handler(Stale)(refusals.refuse_stale)
    app.exception_handler(RequestValidationError)(refusals.refuse_input)

    @app.get("/healthz", tags=["operations"])
    async def healthz() -> dict[str, str]:
        """Answers for as long as the server runs."""
        return {"status": "ok"}

    for module in modules_of("app.web"):
        if router := getattr(module, "router", None):
            app.include_router(router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")), name="static")
    return app
