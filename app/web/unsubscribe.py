"""The unsubscribe link of a digest. The signed link is the only proof needed: no sign-in, and no cookie."""

from fastapi import APIRouter, Request, Response

from app.digest import subscriptions
from app.web import pages

router = APIRouter(prefix="/unsubscribe", include_in_schema=False)


@router.get("/{token}")
def ask(request: Request, token: str) -> Response:
    """Only asks, since mail scanners open every link."""
    return _answer(request, token, None)


@router.post("/{token}")
def unsubscribe(request: Request, token: str) -> Response:
    """The page's button, and a mail client's one click. RFC 8058 allows no redirect here."""
    return _answer(request, token, False)


@router.post("/{token}/undo")
def undo(request: Request, token: str) -> Response:
    return _answer(request, token, True)


def _answer(request: Request, token: str, set_to: bool | None) -> Response:
    context = request.app.state.context
    found = subscriptions.subscription(context, token)
    if found and set_to is not None:
        found = subscriptions.set_active(context, found, set_to)
    shown = {"subscription": found, "link": token, "undone": bool(set_to)}
    return pages.render(request, "unsubscribe.html", 200 if found else 404, **shown)
