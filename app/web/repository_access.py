"""The page on which a repository is opened for anonymous reading, and its upload tokens are kept."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Path, Response

from app.auth import anonymous_reading, upload_tokens
from app.events import MAX_NUMBER
from app.store.repositories import Repository
from app.web import pages
from app.web.access import AdminRepo
from app.web.dashboard.rendering import REPO, PageRequest

router = APIRouter(prefix=f"{REPO}/access", include_in_schema=False)


def _page(page: PageRequest, repository: Repository, status: int = 200, **values: Any) -> Response:
    with page.context.store.read() as connection:
        return page.render_in(
            connection,
            repository,
            "access",
            status,
            private=anonymous_reading.is_private(connection, repository),
            is_open=repository.id in anonymous_reading.open_ids(connection),
            tokens=upload_tokens.of(connection, repository.id),
            site=pages.site(page.http),
            **values,
        )


@router.get("")
def access_page(repository: AdminRepo, page: PageRequest) -> Response:
    return _page(page, repository)


@router.post("/anonymous")
def set_anonymous_reading(
    repository: AdminRepo,
    page: PageRequest,
    allow: Annotated[bool, Form()],
    is_public: Annotated[bool, Form()] = False,
) -> Response:
    try:
        with page.context.store.write() as connection:
            if allow:
                anonymous_reading.open_(connection, repository, page.viewer, is_public=is_public)
            else:
                anonymous_reading.close(connection, repository, page.viewer)
    except anonymous_reading.NotPublic as error:
        return _page(page, repository, 409, problem=str(error))
    return page.done(repository, "/access")


@router.post("/tokens")
def create_token(repository: AdminRepo, page: PageRequest, name: Annotated[str, Form()] = "") -> Response:
    """The secret is in this one answer. A redirect would have to put it in an address or a cookie."""
    try:
        with page.context.store.write() as connection:
            _, secret = upload_tokens.create(connection, repository.id, name, page.viewer, page.now)
    except ValueError as error:
        return _page(page, repository, 422, problem=str(error))
    return _page(page, repository, 201, secret=secret)


@router.post("/tokens/{token_id}/revoke")
def revoke_token(
    repository: AdminRepo, page: PageRequest, token_id: Annotated[int, Path(ge=1, le=MAX_NUMBER)]
) -> Response:
    with page.context.store.write() as connection:
        if not upload_tokens.revoke(connection, repository.id, token_id, page.viewer, page.now):
            raise HTTPException(404, "this repository has no such token")
    return page.done(repository, "/access")
