"""The queues of what waits for a decision."""

import json
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import JSONResponse
from pydantic import Field, FiniteFloat, TypeAdapter

from app.events import MAX_NUMBER
from app.views import queues
from app.web.access import ReadConnection, ReadRepo
from app.web.dashboard.rendering import REPO, Line, PageRequest
from app.web.dashboard.templating import QUEUES, capped
from app.web.forms import WrongValues

_PLACE = TypeAdapter(tuple[FiniteFloat, Annotated[int, Field(ge=0, le=MAX_NUMBER)], Line])

router = APIRouter(prefix=REPO)


@router.get("/queues")
def lengths(repository: ReadRepo, request: PageRequest, connection: ReadConnection) -> Response:
    """What an open page asks after a decision: the counts, and a page view that has seen everything."""
    waiting = {name: capped(count) for name, count in request.waiting(connection, repository).items()}
    return JSONResponse({"waiting": waiting, "view": request.http.state.page_view})


@router.get("/queues/{name}")
def queue_page(
    repository: ReadRepo,
    request: PageRequest,
    connection: ReadConnection,
    name: str,
    offset: Annotated[int, Query(ge=0, le=1_000_000)] = 0,
    after: Annotated[str, Query(max_length=5000)] = "",
) -> Response:
    if name not in QUEUES:
        raise HTTPException(404, "no such queue")
    try:
        start = _PLACE.validate_json(after) if after else offset
    except ValueError:
        raise WrongValues(
            {"after": "that is no place in this queue, so it is shown from the start"}, 422
        ) from None
    is_hidden, screen = request.hides(connection, repository), request.shown(connection, repository)
    page = queues.page(connection, repository, name, request.now, is_hidden, screen, start)
    return request.render_in(
        connection,
        repository,
        "queue",
        queue=QUEUES[name],
        items=page.items,
        offset=page.offset,
        not_called_flaky=name == "untracked" and queues.not_called_flaky(connection, repository, request.now),
        size=queues.PAGE_SIZE,
        end=page.end and json.dumps(page.end, separators=(",", ":"), ensure_ascii=False),
    )
