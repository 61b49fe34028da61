"""Render the pages about access, and know this site's own addresses."""

from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlencode

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from fastapi.templating import Jinja2Templates

from app.web import place

_templates = Jinja2Templates(directory=Path(__file__).with_name("templates"))


def render(request: Request, name: str, status: int = 200, **values: Any) -> Response:
    return _templates.TemplateResponse(request, name, {"root": root(request), **values}, status)


def root(request: Request) -> str:
    """What every path of this site starts with: nothing, or the public address's path."""
    return place.of(request).root


def redirect(request: Request, route: str) -> Response:
    return RedirectResponse(root(request) + route, 303)


def local(request: Request, target: str) -> str:
    """`target`, with `root` if it lacks it, if it is a path on this site; else the home page."""
    # Browsers read a backslash as a slash, and drop tabs and line breaks.
    plain = target.isascii() and target.isprintable() and "\\" not in target
    path, start = target.partition("#")[0].partition("?")[0], root(request)
    if not (plain and path.startswith("/")) or path.startswith("//") or ".." in unquote(path).split("/"):
        return f"{start}/"
    return target if f"{path}/".startswith(f"{start}/") else start + target


def here(request: Request) -> str:
    """The path and query that were asked for, without a token."""
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    return local(request, quote(request.scope["path"]) + (f"?{query}" if query else ""))


def sign_in_link(request: Request, target: str) -> str:
    """The address of the sign-in page that leads on to `target`."""
    start = root(request)
    return f"{start}/sign-in" + ("" if target in ("", f"{start}/") else f"?{urlencode({'next': target})}")


def site(request: Request) -> str:
    """This server's address as its users know it, without a slash at the end."""
    return place.of(request).site
