"""The link by which an address confirms its subscription. The signed link is the only proof needed."""

from fastapi import APIRouter, Request, Response

from app.digest import sign_up
from app.web import pages

router = APIRouter(prefix="/subscribe", include_in_schema=False)


@router.get("/{token}")
def ask(request: Request, token: str) -> Response:
    """Only asks, since mail scanners open every link."""
    return _answer(request, token, confirm=False)


@router.post("/{token}")
def subscribe(request: Request, token: str) -> Response:
    return _answer(request, token, confirm=True)


def _answer(request: Request, token: str, *, confirm: bool) -> Response:
    repository, asked = sign_up.find(request.app.state.context, token, confirm=confirm) or (None, None)
    shown = {"repo": repository and repository.name, "asked": asked, "link": token}
    return pages.render(request, "subscribe.html", 200 if asked else 404, **shown)
