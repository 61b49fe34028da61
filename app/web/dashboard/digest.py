"""Any week's digest as it stood then, and confirming its recipients."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from fastapi.responses import HTMLResponse

from app.digest import building, subscriptions
from app.digest import queries as digests
from app.store import configs
from app.store.repositories import Repository
from app.web import headers
from app.web.access import AdminRepo, Reading, ReadRepo
from app.web.dashboard.rendering import REPO, Visit, refuse

# Mail has its styles inline, which no page of ours may. So it gets a frame and a policy of its own.
_MAIL_POLICY = headers.policy(style_src="'unsafe-inline'", script_src="'none'", frame_ancestors="'self'")

router = APIRouter(prefix=f"{REPO}/digest")


@router.get("")
def digest_page(
    repository: ReadRepo, visit: Visit, connection: Reading, week: str = "", plain: bool = False
) -> Response:
    preview, can_triage = _preview(visit, repository, week), visit.viewer.can_triage(repository)
    return visit.render_in(
        connection,
        repository,
        "digest",
        preview=preview,
        week=preview.digest.week,
        plain=plain,
        schedule=configs.load(connection, repository.id).digest,
        can_mail=visit.context.settings.smtp_url is not None,
        hold=subscriptions.hold(connection, repository) if can_triage else None,
        sent=digests.history(connection, repository.id, 8) if can_triage else [],
    )


@router.get("/mail")
def mail(repository: ReadRepo, visit: Visit, week: str = "") -> Response:
    html = _preview(visit, repository, week).html
    # A link must not open inside the frame.
    return HTMLResponse(html.replace("<head>", '<head><base target="_top">', 1), headers=_MAIL_POLICY)


@router.post("/confirm")
def confirm_recipients(
    repository: AdminRepo, visit: Visit, address: Annotated[list[str], Form()]
) -> Response:
    """Only the addresses that the page showed, not one that has been added since."""
    subscriptions.confirm(visit.context, repository, address, visit.viewer)
    return visit.done(repository, "/digest")


def _preview(visit: Visit, repository: Repository, week: str) -> building.Preview:
    try:
        return building.preview(visit.context, repository, week or None)
    except ValueError as error:
        refuse(error)
