"""`/setup`: create the GitHub App, and see what is connected. Only for the operator."""

from typing import Annotated
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, Form, Request, Response

from app.auth import app_setup, credentials
from app.github import manifest
from app.sync import status as sync_status
from app.web import headers, pages
from app.web.access import require_access

router = APIRouter(include_in_schema=False, dependencies=[Depends(require_access)])


def _page(request: Request, choices: manifest.Choices | None = None, problem: str | None = None) -> Response:
    context = request.app.state.context
    with context.store.read() as connection:
        connected = sync_status.every(connection, context.clock())
        errors = sync_status.app_errors(connection, context.clock())
    app = credentials.app_credentials(context)
    return pages.render(
        request,
        "setup.html",
        400 if problem else 200,
        problem=problem or credentials.storage_problem(context),
        obstacle=app_setup.obstacle(context),
        app_id=app.app_id if app else None,
        install_url=app_setup.install_url(context),
        choices=choices or manifest.Choices("Triagebox", context.settings.base_url or ""),
        permissions=manifest.PERMISSIONS.values(),
        sources=connected,
        errors=errors,
    )


@router.get("/setup")
def setup_page(request: Request) -> Response:
    return _page(request)


@router.post("/setup")
def begin(
    request: Request,
    name: Annotated[str, Form()] = "",
    public_url: Annotated[str, Form()] = "",
    organization: Annotated[str, Form()] = "",
    read_only: Annotated[bool, Form()] = False,
    for_anyone: Annotated[bool, Form()] = False,
) -> Response:
    context = request.app.state.context
    choices = manifest.Choices(name, public_url, organization, read_only, for_anyone)
    here = pages.site(request)
    try:
        form = app_setup.begin(context, choices, f"{here}/setup/created")
    except app_setup.SetupError as error:
        return _page(request, choices, str(error))
    response = pages.render(request, "setup_confirm.html", form=form, choices=choices)
    # The one form that goes to another site. Browsers check its redirects too: to a sign-in, and back.
    origins = " ".join("{0.scheme}://{0.netloc}".format(urlsplit(url)) for url in (form.url, here))
    response.headers.update(headers.policy(form_action=f"'self' {origins}"))
    return response


@router.get("/setup/created")
def created(request: Request, code: str = "", state: str = "") -> Response:
    try:
        app_setup.finish(request.app.state.context, code, state)
    except app_setup.SetupError as error:
        return _page(request, problem=str(error))
    request.app.state.intake.reload_secrets()
    return pages.redirect(request, "/setup")
