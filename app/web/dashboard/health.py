"""Can we release?"""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app import times
from app.health import report, wording
from app.web import forms
from app.web.access import ReadConnection, ReadRepo
from app.web.dashboard.rendering import REPO, Line, PageRequest

ROWS = 10

Name = Annotated[Line, Query(max_length=255)]

router = APIRouter(prefix=REPO)


@router.get("/health")
def health_page(
    repository: ReadRepo,
    request: PageRequest,
    connection: ReadConnection,
    branch: Name = "",
    milestone: Name = "",
    as_of: Name = "",
    rows: Annotated[int, Query(ge=1, le=500)] = ROWS,
) -> Response:
    try:
        moment = min(times.parse(as_of), request.now) if as_of else request.now
    except ValueError:
        raise forms.WrongValues({"as_of": "give a day such as 2024-03-01"}) from None
    health = report.of(connection, repository, moment, branch, milestone, limit=rows, fold=True)
    for issues in (health["slowdowns"], health["build_failures"]):
        issues[:] = map(request.shown(connection, repository), issues)
    return request.render_in(
        connection,
        repository,
        "health",
        health=health,
        words=wording,
        branches=report.release_branches(connection, repository),
        asked={"branch": branch, "milestone": milestone, "as_of": as_of},
        rows=rows,
    )
