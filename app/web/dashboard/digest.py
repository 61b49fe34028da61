"""Any week's digest as it stood then, and confirming its recipients."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Response
from fastapi.responses import HTMLResponse

from app.config import parts
from app.digest import building, rendering, sign_up, subscriptions
from app.digest import queries as digests
from app.slack import messages
from app.store import configs
from app.store.repositories import Repository
from app.web.access import AdminRepo, ReadConnection, ReadRepo
from app.web.dashboard.rendering import REPO, Line, PageRequest
from app.web.digest_links import MAIL_POLICY
from app.web.refusals import refusing

Only = Annotated[Line, Query(max_length=300)]

router = APIRouter(prefix=f"{REPO}/digest")


@router.get("")
def digest_page(
    repository: ReadRepo,
    request: PageRequest,
    connection: ReadConnection,
    week: str = "",
    plain: bool = False,
    slack: bool = False,
    only: Only = "",
) -> Response:
    with refusing(ValueError, field="only"):
        part = parts.parse(only) if only else None
    with refusing(ValueError, field="week"):
        preview = _preview(request, repository, week, part)
    can_triage = request.viewer.can_triage(repository)
    return request.render_in(
        connection,
        repository,
        "digest",
        preview=preview,
        week=preview.digest.week,
        plain=plain,
        slack=messages.as_text(messages.of_digest(preview.digest)) if slack else None,
        part=part,
        cannot_subscribe=sign_up.why_not(request.context, connection, repository),
        schedule=configs.load(connection, repository.id).digest,
        can_mail=request.context.settings.smtp_url is not None,
        hold=subscriptions.hold(connection, repository) if can_triage else None,
        recipients=subscriptions.recipients(connection, repository.id) if can_triage else {},
        unsubscribed=subscriptions.unsubscribed(connection, repository.id) if can_triage else [],
        sent=digests.history(connection, repository.id, 8) if can_triage else [],
    )


@router.get("/mail")
def mail(
    repository: ReadRepo, request: PageRequest, week: str = "", whole: bool = False, only: Only = ""
) -> Response:
    with refusing(ValueError):
        preview = _preview(request, repository, week, parts.parse(only) if only else None)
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


@router.post("/subscribe")
def subscribe(
    repository: ReadRepo,
    request: PageRequest,
    address: Annotated[Line, Form(max_length=300)],
    kind: Annotated[parts.Kind, Form()],
    value: Annotated[Line, Form(max_length=300)],
) -> Response:
    """For any reader who is signed in."""
    with refusing(ValueError, field="value"):
        part = parts.parse(f"{kind}:{value}")
    with refusing(ValueError, field="address"):
        sign_up.ask(request.context, repository, address, part, request.actor)
    return request.done(repository, f"/digest?{urlencode({'only': part, 'asked': 1})}")


def _preview(
    request: PageRequest, repository: Repository, week: str, part: parts.Part | None
) -> building.Preview:
    """Its links lead here. Signed ones would outlast the viewer's right to read."""
    page = f"{request.base(repository)}/digest/mail?whole=true&week="
    return building.preview(
        request.context, repository, week or None, lambda found: page + found.name, [part] if part else []
    )
