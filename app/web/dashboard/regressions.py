"""Slowdowns, and build failures by their error."""

from fastapi import APIRouter, Response

from app.flakes import ci, error_groups
from app.flakes import queries as flakes
from app.views import story
from app.web.access import ReadConnection, ReadRepo
from app.web.dashboard.rendering import REPO, PageNumber, PageRequest

REPORTS = 15
GROUPS = 20
BROKEN = 10

router = APIRouter(prefix=REPO)


@router.get("/slowdowns")
def slowdowns_page(repository: ReadRepo, request: PageRequest, connection: ReadConnection) -> Response:
    return request.render_in(
        connection,
        repository,
        "slowdowns",
        steps=ci.slowdowns(connection, repository, request.now),
        reported=story.slowdowns(connection, repository, REPORTS),
    )


@router.get("/builds")
def builds_page(
    repository: ReadRepo, request: PageRequest, connection: ReadConnection, page: PageNumber = 1
) -> Response:
    groups, total = error_groups.page(connection, repository, request.now, (page - 1) * GROUPS, GROUPS)
    return request.render_in(
        connection,
        repository,
        "builds",
        broken=flakes.broken(connection, repository, request.now, BROKEN),
        groups=groups,
        total=total,
        page=page,
        has_more=page * GROUPS < total,
    )
