"""The page on which a repository is opened for anonymous reading, and its upload tokens are kept."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Path, Response

from app.auth import anonymous_reading, upload_tokens
from app.events import MAX_NUMBER
from app.store.repositories import Repository
from app.web import pages
from app.web.access import AdminRepo
from app.web.dashboard.rendering import REPO, Visit

router = APIRouter(prefix=f"{REPO}/access", include_in_schema=False)


def _page(visit: Visit, repository: Repository, status: int = 200, **values: Any) -> Response:
    with visit.context.store.read() as connection:
        return visit.render_in(
            connection,
            repository,
            "access",
            status,
            private=anonymous_reading.is_private(connection, repository),
            is_open=repository.id in anonymous_reading.open_ids(connection),
            tokens=upload_tokens.of(connection, repository.id),
            site=pages.site(visit.request),
            **values,
        )


@router.get("")
def access_page(repository: AdminRepo, visit: Visit) -> Response:
    return _page(visit, repository)


@router.post("/anonymous")
def set_anonymous_reading(
    repository: AdminRepo,
    visit: Visit,
    allow: Annotated[bool, Form()],
    is_public: Annotated[bool, Form()] = False,
) -> Response:
    try:
        with visit.context.store.write() as connection:
            if allow:
                anonymous_reading.open_(connection, repository, visit.viewer, vouched=is_public)
            else:
                anonymous_reading.close(connection, repository, visit.viewer)
    except anonymous_reading.NotPublic as error:
        return _page(visit, repository, 409, problem=str(error))
    return visit.done(repository, "/access")


@router.post("/tokens")
def create_token(repository: AdminRepo, visit: Visit, name: Annotated[str, Form()] = "") -> Response:
    """The secret is in this one answer. A redirect would have to put it in an address or a cookie."""
    try:
        with visit.context.store.write() as connection:
            _, secret = upload_tokens.create(connection, repository.id, name, visit.viewer, visit.now)
    except ValueError as error:
        return _page(visit, repository, 422, problem=str(error))
    return _page(visit, repository, 201, secret=secret)


@router.post("/tokens/{token_id}/revoke")
def revoke_token(
    repository: AdminRepo, visit: Visit, token_id: Annotated[int, Path(ge=1, le=MAX_NUMBER)]
) -> Response:
    with visit.context.store.write() as connection:
        if not upload_tokens.revoke(connection, repository.id, token_id, visit.viewer, visit.now):
            raise HTTPException(404, "this repository has no such token")
    return visit.done(repository, "/access")
