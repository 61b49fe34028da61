"""The queues of what waits for a decision."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from app.views import queues
from app.web.access import ReadConnection, ReadRepo
from app.web.dashboard.rendering import REPO, PageRequest
from app.web.dashboard.templating import QUEUES

router = APIRouter(prefix=REPO)


@router.get("/queues/{name}")
def queue_page(
    repository: ReadRepo,
    request: PageRequest,
    connection: ReadConnection,
    name: str,
    offset: Annotated[int, Query(ge=0, le=1_000_000)] = 0,
) -> Response:
    if name not in QUEUES:
        raise HTTPException(404, "no such queue")
    waiting = queues.counts(connection, repository, request.now)
    items = queues.page(
        connection, repository, name, request.now, request.shown(connection, repository), offset
    )
    is_longer = offset + queues.PAGE_SIZE < waiting[name] or waiting[name] > queues.COUNTED
    return request.render_in(
        connection,
        repository,
        "queue",
        queue=QUEUES[name],
        waiting=waiting,
        items=items,
        offset=offset,
        size=queues.PAGE_SIZE,
        has_more=is_longer and bool(items),
    )
