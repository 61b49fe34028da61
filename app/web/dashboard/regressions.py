"""Slowdowns, and build failures by their error."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from app.flakes import ci, error_groups, list_mails
from app.flakes import queries as flakes
from app.views import story
from app.web.access import ReadConnection, ReadRepo
from app.web.dashboard.rendering import PAGE_SIZE, REPO, Line, PageNumber, PageRequest, offset_of

STEPS = 30
REPORTS = 15
GROUPS = 20
BROKEN = 10

router = APIRouter(prefix=REPO)


@router.get("/slowdowns")
def slowdowns_page(
    repository: ReadRepo, request: PageRequest, connection: ReadConnection, page: PageNumber = 1
) -> Response:
    every = ci.steps_up(connection, repository, request.now)
    steps = ci.unshelved(connection, repository, request.now, every)
    reported, shown = story.slowdowns(connection, repository, REPORTS), request.shown(connection, repository)
    return request.render_in(
        connection,
        repository,
        "slowdowns",
        steps=steps[(page - 1) * STEPS : page * STEPS],
        has_shelved=len(steps) < len(every),
        reported=[(shown(thread), timing) for thread, timing in reported],
        page=page,
        has_more=page * STEPS < len(steps),
    )


@router.get("/builds")
def builds_page(
    repository: ReadRepo,
    request: PageRequest,
    connection: ReadConnection,
    error: Annotated[Line, Query(max_length=64)] = "",
    state: Literal["", "open", "unknown"] = "",
    page: PageNumber = 1,
) -> Response:
    """With `error`, the issues of that one group."""
    if error:
        groups, _ = error_groups.page(connection, repository, request.now, 0, 1, error)
        issues = [each for group in groups for each in group["threads"] if state in ("", each["state"])]
        return request.render_in(
            connection,
            repository,
            "build_error",
            200 if groups else 404,
            groups=groups,
            state=state,
            issues=issues[offset_of(page) :][:PAGE_SIZE],
            page=page,
            has_more=page * PAGE_SIZE < len(issues),
        )
    groups, total = error_groups.page(connection, repository, request.now, (page - 1) * GROUPS, GROUPS)
    return request.render_in(
        connection,
        repository,
        "builds",
        broken=flakes.broken(connection, repository, request.now, BROKEN),
        jobs=list_mails.jobs(connection, repository, request.now) if page == 1 else [],
        groups=groups,
        total=total,
        page=page,
        has_more=page * GROUPS < total,
    )


@router.get("/builds/broken")
def broken_tests_page(
    repository: ReadRepo, request: PageRequest, connection: ReadConnection, page: PageNumber = 1
) -> Response:
    broken, total = flakes.broken(connection, repository, request.now, PAGE_SIZE, offset_of(page))
    has_more = page * PAGE_SIZE < total
    return request.render_in(
        connection, repository, "broken_tests", broken=broken, total=total, page=page, has_more=has_more
    )
