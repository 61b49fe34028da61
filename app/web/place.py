"""Where a request's sender has this server: at its public address, or directly.

Every address that is given out has the public address's path, and a request may come with it or without.
So a proxy may strip it or pass it on, and the same links work for someone who goes around the proxy.
"""

from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from fastapi import Request


@dataclass(frozen=True, slots=True)
class Place:
    """What is known of the address in the sender's browser."""

    root: str
    """The public address's path, without a slash at the end."""
    route: str
    """The path that was asked for, below `root`."""
    site: str
    """The public address; without one, the address that was asked for."""
    is_https: bool
    """Whether the browser is taken to use HTTPS, even if a proxy ends it."""
    may_be_plain: bool
    """Whether it could be using plain HTTP. A proxy that adds no header looks like no proxy at all."""


def route_of(path: str, public: str | None) -> str:
    prefix = unquote(urlsplit(public or "").path)
    return path.removeprefix(prefix) or "/" if f"{path}/".startswith(f"{prefix}/") else path


def settle(request: Request, public: str | None, route: str, origin: str | None = None) -> None:
    """Work out the request's place, and route it there. `origin` is the browser's, if it is known."""
    scope, headers, wanted = request.scope, request.headers, urlsplit(public or "")
    origin, prefix = origin or headers.get("origin", ""), unquote(wanted.path)
    host = wanted.netloc.lower()
    is_surely_https = "https" in (scope["scheme"], headers.get("x-forwarded-proto")) or (
        wanted.scheme == "https" and host in (headers.get("host"), headers.get("x-forwarded-host"))
    )
    goes_around = origin.startswith("http://") and origin != f"http://{host}"
    is_https = is_surely_https or (wanted.scheme == "https" and not goes_around)
    scope.update(root_path=prefix, path=prefix + route)
    site = public or f"{'https' if is_https else 'http'}://{Request(scope).url.netloc}"
    request.state.place = Place(quote(prefix), route, site, is_https, not is_surely_https)


def of(request: Request) -> Place:
    place: Place = request.state.place
    return place
