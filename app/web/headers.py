"""The security headers of every answer. A route that sets one of them itself keeps its own."""

from functools import cache

_DIRECTIVES = {
    "default-src": "'none'",
    "script-src": "'self'",
    "style-src": "'self'",
    "img-src": "'self' data:",
    "font-src": "'self'",
    "connect-src": "'self'",
    "frame-src": "'self'",
    "form-action": "'self'",
    "base-uri": "'none'",
    "frame-ancestors": "'none'",
}


def policy(**changes: str) -> dict[str, str]:
    """The content security policy as a header, with some directives replaced: `policy(form_action=url)`."""
    directives = _DIRECTIVES | {name.replace("_", "-"): value for name, value in changes.items()}
    return {"Content-Security-Policy": "; ".join(f"{n} {value}".strip() for n, value in directives.items())}


@cache
def defaults(*, static: bool, https: bool) -> dict[str, str]:
    """All of them. Static files may be kept, but are checked again before each use."""
    headers = policy() | {
        "Cache-Control": "no-cache" if static else "no-store",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
    if https:
        headers["Strict-Transport-Security"] = "max-age=15552000"
    return headers
