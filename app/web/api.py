"""The JSON API for repositories and their threads."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from app.auth.private_links import hide_private_links
from app.names import parse_thread
from app.store.repositories import RepositoryIndex
from app.threads import queries as threads
from app.threads.queries import Json
from app.views import thread
from app.web import api_models, pages
from app.web.access import ReadConnection, ReadRepo, Viewer
from app.web.completeness import WholeRepo, require_whole

router = APIRouter(
    prefix="/api/v1",
    tags=["threads"],
    responses={"4XX": {"model": api_models.Refusal, "description": "Refused"}},
)


@dataclass
class _Paging:
    request: Request
    response: Response
    page: Annotated[int, Query(ge=1, le=1_000_000)] = 1
    per_page: Annotated[int, Query(ge=1, le=100)] = 50

    @property
    def offset(self) -> int:
        return (self.page - 1) * self.per_page

    def announce(self, total: int) -> None:
        """Give the total, and name the next page as GitHub does."""
        self.response.headers["X-Total-Count"] = str(total)
        if self.page * self.per_page < total:
            url = self.request.url.include_query_params(page=self.page + 1)
            self.response.headers["Link"] = f'<{pages.site(self.request)}{url.path}?{url.query}>; rel="next"'


Paging = Annotated[_Paging, Depends()]


def _gives(model: Any) -> dict[str, Any]:
    return {"response_model": None, "responses": {200: {"model": model}}}


@router.get("/repos", **_gives(list[api_models.Repository]))
def list_repositories(viewer: Viewer, connection: ReadConnection, paging: Paging) -> list[Json]:
    """The repositories that the caller may read, by name."""
    readable = sorted(
        filter(viewer.can_read, RepositoryIndex(connection).by_id.values()),
        key=lambda r: (r.name.lower(), r.id),
    )
    paging.announce(len(readable))
    return [
        {"repo": repository.name, "private": repository.private, "role": viewer.role(repository).name.lower()}
        for repository in readable[paging.offset :][: paging.per_page]
    ]


@router.get("/repos/{owner}/{repo}/issues", **_gives(list[api_models.ThreadSummary]))
def list_threads(
    repository: WholeRepo,
    viewer: Viewer,
    connection: ReadConnection,
    paging: Paging,
    label: Literal["flaky-test", "performance", "build-failure"] | None = None,
    state: Literal["open", "closed", "merged", "unknown"] | None = None,
    kind: Literal["issue", "pull"] | None = None,
) -> list[Json]:
    """A repository's threads, the highest numbers first. `Link` names the next page, as on GitHub."""
    chosen, repo_index = threads.Filter(repository.id, label, state, kind), RepositoryIndex(connection)
    paging.announce(threads.count(connection, chosen))
    found = threads.page(connection, chosen, offset=paging.offset, limit=paging.per_page)
    return [hide_private_links(summary, repository, repo_index, viewer) for summary in found]


@router.get("/repos/{owner}/{repo}/issues/{number}", **_gives(api_models.Thread))
def get_thread(
    repository: ReadRepo, viewer: Viewer, number: str, request: Request, connection: ReadConnection
) -> Json:
    """One issue or pull request, whole. `number` may also be a ticket's key, such as `KAFKA-4`."""
    missing, repo_index = HTTPException(404, "no such thread"), RepositoryIndex(connection)
    try:
        name = parse_thread(f"{repository.name}#{number}")
    except ValueError:
        raise missing from None
    row = threads.in_repository(connection, repository, name.number, name.tracker)
    if found := row and thread.whole(connection, repo_index, row):
        return hide_private_links(found, repository, repo_index, viewer)
    if (
        viewer.is_operator
        and not name.tracker
        and (found := thread.out_of_sight(connection, repo_index, repository, name.number))
    ):
        return found
    require_whole(repository, request)
    raise missing
