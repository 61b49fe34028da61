"""A refused form comes back on its own page, with what was typed and each message beside its field.

Every form says which page it is `on`, and which `form` it is there. To refuse it, that page is rendered
again, and its templates ask `Fields` for each value and message.
"""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlencode

from fastapi import HTTPException, Request, Response
from markupsafe import Markup
from starlette.datastructures import ImmutableMultiDict
from starlette.types import Message

from app.web import pages

FILTERS = "filters"
"""The name of a page's form that is sent as its query."""

Typed = ImmutableMultiDict[str, str]
"""What a form has sent. Several boxes may share a name, of which a plain look-up gives the last."""


class WrongValues(HTTPException):
    """A message for each field that is wrong. `detail` is what a program is told."""

    def __init__(self, fields: Mapping[str, str], status: int = 400, detail: str | None = None) -> None:
        super().__init__(status, detail or "; ".join(fields.values()))
        self.fields = fields


@dataclass
class Refusal:
    """Why a form was refused. Templates find it at `request.state.refusal`."""

    form: str
    typed: Mapping[str, str]
    detail: str
    fields: Mapping[str, str]
    shown: set[str] = field(default_factory=set)

    def rest(self) -> str:
        """What the page has not said so far. It counts as said from here on."""
        messages = self.fields or {"": self.detail}
        left = [sentence(words) for name, words in messages.items() if name not in self.shown]
        self.shown.update(messages)
        return " ".join(left)


class Fields:
    """What the fields of one form show."""

    def __init__(self, name: str, refusal: Refusal | None) -> None:
        self.name = name
        self.refusal = refusal if refusal and refusal.form == name else None

    def value(self, name: str, stored: object = "") -> object:
        return self.refusal.typed.get(name, "") if self.refusal else stored

    def is_ticked(self, name: str, value: str, at_first: bool = False) -> bool:
        return value in Typed(self.refusal.typed).getlist(name) if self.refusal else at_first

    def marks(self, name: str) -> Markup:
        """The attributes that tie a wrong field to its message."""
        if not (self.refusal and name in self.refusal.fields):
            return Markup()
        return Markup(' aria-invalid="true" aria-describedby="{}"').format(_id_of_problem(name))

    def problem(self, name: str) -> Markup:
        if not (self.refusal and name in self.refusal.fields):
            return Markup()
        self.refusal.shown.add(name)
        message = Markup('<small class="problem" id="{}" role="alert">{}</small>')
        return message.format(_id_of_problem(name), sentence(self.refusal.fields[name]))

    def rest(self) -> Markup:
        """The messages that belong to none of the form's visible fields."""
        words = self.refusal.rest() if self.refusal else ""
        return Markup('<small class="problem" role="alert">{}</small>').format(words) if words else Markup()


def _id_of_problem(name: str) -> str:
    """A label's name may have spaces, which would make it several ids."""
    return f"problem-{quote(name)}"


def name_of(path: str, hidden: Mapping[str, object]) -> str:
    """A name for a form that is the same on every loading of its page."""
    return hashlib.sha256(repr((path, sorted(hidden.items()))).encode()).hexdigest()[:16]


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:] + ("" if words.endswith((".", "?")) else ".")


async def sent(request: Request) -> Mapping[str, str]:
    """The fields of the request's form, if it is one, without its files."""
    pairs = (await request.form()).multi_items()
    return Typed([(name, value) for name, value in pairs if isinstance(value, str)])


async def refused(request: Request) -> Mapping[str, str]:
    """The same for a request that has been refused. No page sends a multipart form, so none is waited for."""
    if request.headers.get("content-type", "").lower().startswith("application/x-www-form-urlencoded"):
        with suppress(RuntimeError, HTTPException):  # The body was refused, or a route has read it itself.
            return await sent(request)
    return {}


async def page_again(
    request: Request, status: int, detail: str, fields: Mapping[str, str]
) -> Response | None:
    """The page of a refused form or filter, or None if it is not known or cannot be shown."""
    typed: Mapping[str, str]
    if request.method == "GET":
        typed, form = request.query_params, FILTERS
        if not fields.keys() & typed.keys():
            return None
        path, query = request.scope["path"], urlencode({n: v for n, v in typed.items() if n not in fields})
        # Without the wrong filters, a route gets further and may find more.
        if earlier := getattr(request.state, "refusal", None):
            typed, fields, status = earlier.typed, {**earlier.fields, **fields}, 200
    else:
        typed = await refused(request)
        # Another site must not be able to fill in a form here.
        if "on" not in typed or request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
            return None
        path, _, query = pages.local(request, typed["on"]).partition("?")
        path, form = unquote(path), typed.get("form", "")
    page = await _get(request, path, query, Refusal(form, typed, detail, fields))
    if page.status_code != 200 or not page.headers.get("content-type", "").startswith("text/html"):
        return None
    page.status_code = status
    return page


async def _get(request: Request, path: str, query: str, refusal: Refusal) -> Response:
    """What the sender of `request` gets at an address of this site."""
    kept = ("type", "asgi", "http_version", "scheme", "server", "client", "root_path")
    scope = {name: request.scope[name] for name in kept if name in request.scope} | {
        "method": "GET",
        "path": path,
        "query_string": query.encode(),
        "headers": [pair for pair in request.scope["headers"] if not pair[0].startswith(b"content-")],
        "state": {"refusal": refusal},
    }
    page = Response()

    async def receive() -> Message:
        return {"type": "http.disconnect"}

    async def send(message: Message) -> None:
        if message["type"] == "http.response.start":
            page.status_code, page.raw_headers = message["status"], list(message["headers"])
        else:
            page.body = bytes(page.body) + message.get("body", b"")

    await request.app(scope, receive, send)
    return page
