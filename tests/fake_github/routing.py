"""Requests, responses and the table of routes."""

import base64
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

from tests.fake_github.model import Caller, Repository

ROUTES = []


@dataclass
class Request:
    verb: str
    path: str
    """Without the Enterprise prefix, and still percent-encoded."""
    query: dict
    headers: dict
    """With names in lower case."""
    content: bytes
    caller: Caller = field(default_factory=lambda: Caller("nobody"))
    repo: Repository | None = None
    route: "Route | None" = None

    @property
    def body(self):
        """The JSON or form that was sent."""
        if "urlencoded" in self.headers.get("content-type", ""):
            return dict(parse_qsl(self.content.decode()))
        return json.loads(self.content) if self.content else {}


@dataclass
class Response:
    data: object = None
    """Bytes are sent as they are, and anything else as JSON."""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Refusal(Exception):
    """Ends a request with one of GitHub's errors."""

    def __init__(self, status, message="Not Found", headers=None):
        body = {
            "message": message,
            "documentation_url": "https://docs.example.org/rest",
            "status": str(status),
        }
        self.response = Response(body, status, headers or {})


@dataclass(frozen=True)
class Route:
    verb: str
    template: str
    pattern: re.Pattern
    needs: str
    handler: Callable


def route(verb, template, needs):
    """Register `handler(github, request, **parts)`, which returns a `Response` or the JSON of a 200.

    A template that starts with `{repo}` answers under both `/repos/OWNER/NAME` and `/repositories/ID`, and
    sets `request.repo`. `needs` is a permission such as `issues:write`; or a kind of caller (`app`,
    `installation`, `user`); or `token` for any but the App; or `nothing`; or `web`, outside the API.
    """
    pattern = template.replace("{repo}", "(?P<repo>/repos/[^/]+/[^/]+|/repositories/[0-9]+)")
    pattern = re.sub(r"\{(number|id)\}", r"(?P<\1>[0-9]+)", pattern).replace("{path}", "(?P<path>.+)")
    pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", pattern)

    def register(handler):
        ROUTES.append(Route(verb, template, re.compile(pattern), needs, handler))
        return handler

    return register


def found(thing):
    """`thing`, or a 404 if it is None."""
    if thing is None:
        raise Refusal(404)
    return thing


def paged(github, request, items, shape, key=None, cursor="after"):
    """One page of `items`. The next link has a cursor; deep page numbers fail, and `last` is left out."""
    size = min(int(request.query.get("per_page", 30)), github.max_page_size)
    page = int(request.query.get("page", 1))
    if cursor in request.query:
        start = int(base64.b64decode(request.query[cursor]).removeprefix(b"cursor:"))
    elif page > github.deepest_page:
        raise Refusal(422, "Pagination with the page parameter is not supported for large datasets")
    else:
        start = (page - 1) * size
    headers = {}
    if start + size < len(items):
        onward = {**request.query, "page": page + 1, cursor: base64.b64encode(b"cursor:%d" % (start + size))}
        headers["Link"] = f'<{github.api_url}{request.path}?{urlencode(onward)}>; rel="next"'
    for pattern, when, status in github.chokes:
        if re.search(pattern, request.path) and when(request, items[start : start + size]):
            return Response(b"<html><h1>Bad Gateway</h1></html>", status, {"Content-Type": "text/html"})
    shown = [shape(item) for item in items[start : start + size]]
    return Response({"total_count": len(items), key: shown} if key else shown, headers=headers)


def ordered(request, items, direction):
    """`items` as `since`, `sort` and `direction` ask."""
    recent = [item for item in items if item.updated_at >= request.query.get("since", "")]
    stamp = "updated_at" if request.query.get("sort") == "updated" else "created_at"
    backward = request.query.get("direction", direction) == "desc"
    return sorted(recent, key=lambda item: (getattr(item, stamp), item.id), reverse=backward)
