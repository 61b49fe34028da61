"""Slowdowns, and build failures by their error."""

from fastapi import APIRouter, Response

from app.flakes import ci, error_groups
from app.flakes import queries as flakes
from app.views import search, story
from app.web.access import ReadConnection, ReadRepo
from app.web.dashboard.rendering import REPO, PageNumber, PageRequest

REPORTS = 15
GROUPS = 20

router = APIRouter(prefix=REPO)


@router.get("/slowdowns")
def slowdowns_page(repository: ReadRepo, request: PageRequest, connection: ReadConnection) -> Response:
    reported = search.page(connection, repository, search.Search(label="performance", kind="issue"))
    return request.render_in(
        connection,
        repository,
        "slowdowns",
        steps=ci.slowdowns(connection, repository, request.now),
        reported=story.with_worst_timing(connection, repository, reported.threads[:REPORTS]),
        total=reported.total,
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
        broken=flakes.page(connection, repository, request.now, flakes.Filter(["broken"])),
        groups=groups,
        total=total,
        page=page,
        has_more=page * GROUPS < total,
    )
