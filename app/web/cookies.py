"""Cookies that scripts cannot read, other sites cannot send with a form, and HTTPS keeps to itself."""

import hashlib
from datetime import timedelta

from fastapi import Request, Response

from app.web import place

SESSION = "triagebox"


def _name(request: Request, name: str, secure: bool) -> str:
    # With `__Host-`, a browser lets no sibling domain and no plain HTTP answer set the cookie. But it
    # would go to every other application on the host, so a site under a path takes the weaker prefix.
    if root := place.of(request).root:
        return f"{'__Secure-' if secure else ''}{name}-{hashlib.sha256(root.encode()).hexdigest()[:8]}"
    return f"__Host-{name}" if secure else name


def get(request: Request, name: str) -> str | None:
    kinds = (True, False) if place.of(request).may_be_plain else (True,)
    return next(filter(None, (request.cookies.get(_name(request, name, kind)) for kind in kinds)), None)


def put(request: Request, response: Response, name: str, value: str, life: timedelta) -> None:
    where = place.of(request)

    def set_cookie(secure: bool, value: str, seconds: int) -> None:
        own, path = _name(request, name, secure), where.root or "/"
        response.set_cookie(own, value, seconds, path=path, secure=secure, httponly=True, samesite="lax")

    set_cookie(where.is_https, value, int(life.total_seconds()))
    if _name(request, name, not where.is_https) in request.cookies:
        set_cookie(not where.is_https, "", 0)


def drop(request: Request, response: Response, name: str) -> None:
    put(request, response, name, "", timedelta(0))
