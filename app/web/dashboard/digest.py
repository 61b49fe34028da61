"""Any week's digest as it stood then, and confirming its recipients."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from fastapi.responses import HTMLResponse

from app.digest import building, rendering, subscriptions
from app.digest import queries as digests
from app.store import configs
from app.store.repositories import Repository
from app.web.access import AdminRepo, ReadConnection, ReadRepo
from app.web.dashboard.rendering import REPO, PageRequest
from app.web.digest_links import MAIL_POLICY
from app.web.refusals import refusing

router = APIRouter(prefix=f"{REPO}/digest")


@router.get("")
def digest_page(
    repository: ReadRepo,
    request: PageRequest,
    connection: ReadConnection,
    week: str = "",
    plain: bool = False,
) -> Response:
    with refusing(ValueError, field="week"):
        preview = _preview(request, repository, week)
    can_triage = request.viewer.can_triage(repository)
    return request.render_in(
        connection,
        repository,
        "digest",
        preview=preview,
        week=preview.digest.week,
        plain=plain,
        schedule=configs.load(connection, repository.id).digest,
        can_mail=request.context.settings.smtp_url is not None,
        hold=subscriptions.hold(connection, repository) if can_triage else None,
        recipients=subscriptions.recipients(connection, repository.id) if can_triage else {},
        unsubscribed=subscriptions.unsubscribed(connection, repository.id) if can_triage else [],
        sent=digests.history(connection, repository.id, 8) if can_triage else [],
    )


@router.get("/mail")
def mail(repository: ReadRepo, request: PageRequest, week: str = "", whole: bool = False) -> Response:
    with refusing(ValueError):
        preview = _preview(request, repository, week)
    html = rendering.html(preview.digest, whole=whole)
    # A link must not open inside the frame.
    return HTMLResponse(html.replace("<head>", '<head><base target="_top">', 1), headers=MAIL_POLICY)


@router.post("/confirm")
def confirm_recipients(
    repository: AdminRepo, request: PageRequest, address: Annotated[list[str], Form()]
) -> Response:
    """Only the addresses that the page showed, not one that has been added since."""
    subscriptions.confirm(request.context, repository, address, request.viewer)
    return request.back(repository, "/digest")


def _preview(request: PageRequest, repository: Repository, week: str) -> building.Preview:
    """Its links lead here. Signed ones would outlast the viewer's right to read."""
    page = f"{request.base(repository)}/digest/mail?whole=true&week="
    return building.preview(request.context, repository, week or None, lambda found: page + found.name)
