"""`/setup`: create the GitHub App, and see what is connected. Only for the operator."""

from collections.abc import Mapping
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, Form, Request, Response

from app.auth import app_setup, credentials, sessions
from app.context import Context
from app.github import manifest
from app.sync import status as sync_status
from app.views import wording
from app.web import cookies, forms, headers, pages, place, sign_in
from app.web.access import require_operator

_FORM = "setup"

router = APIRouter(include_in_schema=False, dependencies=[Depends(require_operator)])


def _page(request: Request, status: int = 200, problem: str | None = None) -> Response:
    context: Context = request.app.state.context
    with context.store.read() as connection:
        connected = sync_status.every(connection, context.clock())
        errors = sync_status.app_errors(connection, context.clock())
    app, public, begun = (
        credentials.app_credentials(context),
        context.public_address(),
        app_setup.begun(context),
    )
    form = forms.Fields(_FORM, getattr(request.state, "refusal", None))
    problems = filter(None, (problem, credentials.storage_problem(context), *errors))
    return pages.render(
        request,
        "setup.html",
        status,
        problems=map(forms.sentence, problems),
        obstacle=app_setup.obstacle(context),
        app_id=app.app_id if app else None,
        install_url=app_setup.install_url(context),
        public=public,
        is_configured=bool(context.settings.base_url),
        is_begun=bool(begun),
        choices=begun or manifest.Choices("Triagebox", public or ""),
        form=form,
        first_wrong=form.refusal and next(iter(form.refusal.fields), None),
        permissions=manifest.PERMISSIONS.values(),
        sources=connected,
        sentence=forms.sentence,
        when=wording.when,
    )


def _origin(url: str) -> str:
    return "{0.scheme}://{0.netloc}".format(urlsplit(url))


@router.get("/setup")
def setup_page(request: Request) -> Response:
    return _page(request)


@router.post("/setup")
def begin(
    request: Request,
    typed: Annotated[Mapping[str, str], Depends(forms.sent)],
    name: Annotated[str, Form()] = "",
    public_url: Annotated[str, Form()] = "",
    organization: Annotated[str, Form()] = "",
    read_only: Annotated[bool, Form()] = False,
    for_anyone: Annotated[bool, Form()] = False,
) -> Response:
    # GitHub must send the browser back to where it is signed in, which only the browser knows.
    origin = request.headers.get("origin", "")
    origin = _origin(origin if origin.startswith(("http://", "https://")) else pages.site(request))
    try:
        choices = manifest.checked(manifest.Choices(name, public_url, organization, read_only, for_anyone))
        back = f"{origin}{pages.root(request)}/setup/created"
        form = app_setup.begin(request.app.state.context, choices, back)
    except manifest.BadChoices as error:
        request.state.refusal = forms.Refusal(_FORM, typed, str(error), error.fields)
        return _page(request, 400)
    except app_setup.SetupError:
        return _page(request, 400)  # It names the obstacle.
    response = pages.render(request, "setup_confirm.html", form=form, choices=choices)
    # The one form that goes to another site. Browsers check its redirects too: to a sign-in, and back.
    response.headers.update(headers.policy(form_action=f"'self' {_origin(form.url)} {origin}"))
    return response


@router.get("/setup/created")
def created(request: Request, code: str = "", state: str = "") -> Response:
    context: Context = request.app.state.context
    before, session = context.public_address(), cookies.get(request, cookies.SESSION)
    try:
        here = app_setup.finish(context, code, state)
    except app_setup.SetupError as error:
        return _page(request, 400, str(error))
    request.app.state.intake.reload_secrets()
    public = context.public_address()
    place.settle(request, public, "/setup", _origin(here))
    if session and public != before:
        # A cookie's name, path and flags follow from the public address.
        sessions.end(context, session)
        return sign_in.as_operator(request, f"{pages.root(request)}/setup")
    return pages.redirect(request, "/setup")
