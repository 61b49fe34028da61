"""The JSON API for repositories and their threads."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeVar
from urllib.parse import quote

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from app.auth.private_links import hide_private_links
from app.events import ThreadKind
from app.lifecycle.history import State
from app.names import parse_thread
from app.roles import Role
from app.shapes import Shape
from app.store import configs
from app.store.repositories import RepositoryIndex
from app.threads import queries as threads
from app.threads.shapes import Thread, ThreadSummary
from app.views import thread
from app.web import place
from app.web.access import ReadConnection, ReadRepo, Viewer, WholeRepo, require_whole, unconfirmed
from app.web.refusals import known_label

_T = TypeVar("_T")
_RoleName = Literal["read", "triage", "admin"]
_ROLES: dict[Role, _RoleName] = {Role.READ: "read", Role.TRIAGE: "triage", Role.ADMIN: "admin"}


class Refusal(Shape):
    """The body of every answer with a status of 400 or above."""

    detail: str


class Repository(Shape):
    """A repository that the caller may read."""

    repo: str
    private: bool | None
    """Null if no source has said, which counts as private."""
    role: _RoleName
    """What the caller may do there."""


router = APIRouter(
    prefix="/api/v1", tags=["threads"], responses={"4XX": {"model": Refusal, "description": "Refused"}}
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
            where, query = (
                place.of(self.request),
                self.request.url.include_query_params(page=self.page + 1).query,
            )
            self.response.headers["Link"] = f'<{where.site}{quote(where.route)}?{query}>; rel="next"'

    def page_of(self, whole: list[_T]) -> list[_T]:
        """The page that was asked for, of a list that is at hand. Its total is announced."""
        self.announce(len(whole))
        return whole[self.offset :][: self.per_page]


Paging = Annotated[_Paging, Depends()]


@router.get("/repos")
def list_repositories(viewer: Viewer, connection: ReadConnection, paging: Paging) -> list[Repository]:
    """The repositories that the caller may read, by name."""
    if viewer.unconfirmed:
        raise unconfirmed()
    return [
        {"repo": repository.name, "private": repository.private, "role": _ROLES[viewer.role(repository)]}
        for repository in paging.page_of(viewer.readable(connection))
    ]


@router.get("/repos/{owner}/{repo}/issues")
def list_threads(
    repository: WholeRepo,
    viewer: Viewer,
    connection: ReadConnection,
    paging: Paging,
    label: str | None = None,
    state: State | None = None,
    kind: ThreadKind | None = None,
) -> list[ThreadSummary]:
    """A repository's threads, the highest numbers first. `Link` names the next page, as on GitHub.

    `label` is a built-in label or one of the repository's own, in any case.
    """
    if label is not None:
        label = known_label(configs.load(connection, repository.id), label)
    chosen, repo_index = threads.Filter(repository.id, label, state, kind), RepositoryIndex(connection)
    paging.announce(threads.count(connection, chosen))
    found = threads.page(connection, chosen, offset=paging.offset, limit=paging.per_page)
    return [hide_private_links(summary, repository, repo_index, viewer) for summary in found]


@router.get("/repos/{owner}/{repo}/issues/{number}")
def get_thread(
    repository: ReadRepo, viewer: Viewer, number: str, request: Request, connection: ReadConnection
) -> Thread:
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
