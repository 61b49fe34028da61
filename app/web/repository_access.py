"""The page on which a repository is opened for anonymous reading, and its upload tokens are kept."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Path, Response

from app.auth import anonymous_reading, upload_tokens
from app.events import MAX_NUMBER
from app.store import repositories
from app.store.repositories import Repository
from app.web import pages
from app.web.access import AdminRepo
from app.web.dashboard.rendering import REPO, PageRequest
from app.web.refusals import refusing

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
            latest=upload_tokens.latest_id(connection, repository.id),
            address=f"{page.base(repository)}/access",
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
    with (
        refusing(anonymous_reading.NotPublic, 409, field="is_public"),
        page.context.store.write() as connection,
    ):
        if allow:
            anonymous_reading.open_(connection, repository, page.viewer, is_public=is_public)
        else:
            anonymous_reading.close(connection, repository, page.viewer)
    return page.done(repository, "/access")


@router.post("/tokens")
def create_token(
    repository: AdminRepo,
    page: PageRequest,
    name: Annotated[str, Form()] = "",
    after: Annotated[int, Form(ge=0, le=MAX_NUMBER)] = MAX_NUMBER,
) -> Response:
    """The secret is in this one answer. A redirect would have to put it in an address or a cookie.

    `after` is the last token that the form's page knew of, by which a repeated request is told.
    """
    with refusing(ValueError, 422, field="name"), page.context.store.write() as connection:
        repositories.lock(connection, repository.id)
        if not (earlier := upload_tokens.made_after(connection, repository.id, after, name, page.viewer)):
            _, secret = upload_tokens.create(connection, repository.id, name, page.viewer, page.now)
    return (
        _page(page, repository, earlier=earlier) if earlier else _page(page, repository, 201, secret=secret)
    )


@router.post("/tokens/{token_id}/revoke")
def revoke_token(
    repository: AdminRepo, page: PageRequest, token_id: Annotated[int, Path(ge=1, le=MAX_NUMBER)]
) -> Response:
    with page.context.store.write() as connection:
        if not upload_tokens.revoke(connection, repository.id, token_id, page.viewer, page.now):
            raise HTTPException(404, "this repository has no such token")
    return page.done(repository, "/access")
