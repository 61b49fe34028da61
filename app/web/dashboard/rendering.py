"""What every page shares: who is asking, the frame around the page, and the answer to a form."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Template
from pydantic import AfterValidator
from sqlalchemy import Connection

from app.auth.private_links import AnyThread, hide_private_links, is_hidden
from app.context import Context
from app.store.repositories import Repository, RepositoryIndex
from app.text import one_line
from app.threads import page_views
from app.threads.corrections import PageView
from app.times import Time
from app.views import queues
from app.web import access, forms, pages, place
from app.web.dashboard.templating import environment, path_of

REPO = "/repos/{owner}/{repo}"
PAGE_SIZE = 50

PageNumber = Annotated[int, Query(ge=1, le=100_000)]
Line = Annotated[str, AfterValidator(one_line)]
"""Text from a form or an address, without what a database refuses."""


@dataclass(frozen=True)
class Visit:
    """One request that has passed the access checks."""

    http: Request
    viewer: access.Viewer
    sent: Annotated[Mapping[str, str], Depends(forms.sent)]
    """The fields of the request's form."""

    @property
    def context(self) -> Context:
        context: Context = self.http.app.state.context
        return context

    @property
    def now(self) -> Time:
        return self.context.now()

    @property
    def actor(self) -> str:
        """The name under which a change is recorded. Anonymous viewers cannot make changes."""
        return self.viewer.login or ""

    @property
    def view(self) -> PageView | None:
        """The loading of a page that the request's form was on."""
        step = self.sent.get("step", "")
        is_step = step.isascii() and step.isdigit() and len(step) < 9
        return page_views.parse(self.sent.get("view", ""), int(step) if is_step else 0)

    def shown(self, connection: Connection, repository: Repository) -> Callable[[AnyThread], AnyThread]:
        """A function that removes a thread's pointers to repositories that the viewer may not read."""
        repo_index = RepositoryIndex(connection)
        return lambda thread: hide_private_links(thread, repository, repo_index, self.viewer)

    def base(self, repository: Repository | None) -> str:
        """The path under which a repository's pages lie, or with None the operator's."""
        return path_of(pages.root(self.http), repository) if repository else pages.root(self.http)

    def hides(self, connection: Connection, repository: Repository) -> queues.IsHidden:
        repo_index = RepositoryIndex(connection)
        return lambda name: is_hidden(name, repository, repo_index, self.viewer)

    def waiting(self, connection: Connection, repository: Repository) -> dict[str, int]:
        """The queues' lengths, for this viewer."""
        return queues.counts(connection, repository, self.now, self.hides(connection, repository))

    def here(self, path: str | None = None, /, **changes: object) -> str:
        """This page's address with some fields changed, or with None taken out, or its query on `path`."""
        fields = {**self.http.query_params, **changes}
        query = urlencode({name: value for name, value in fields.items() if value not in (None, "")})
        return f"{path or pages.here(self.http).partition('?')[0]}?{query}".removesuffix("?")

    def template(self, name: str) -> Template:
        return environment.get_template(f"pages/{name}.html")

    def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        """A page that belongs to no repository."""
        address = pages.here(self.http) if self.http.method == "GET" else self.sent.get("on", "")
        shared = {
            "request": self.http,
            "viewer": self.viewer,
            "now": self.context.clock(),
            "here": self.here,
            "root": pages.root(self.http),
            "base": pages.root(self.http),
            "address": address,
            "sign_in_link": pages.sign_in_link(self.http, address),
            "page_view": getattr(self.http.state, "page_view", ""),
            "form_fields": lambda name: forms.Fields(name, getattr(self.http.state, "refusal", None)),
        }
        return HTMLResponse(self.template(template).render(shared | values), status)

    def render_in(
        self,
        connection: Connection,
        repository: Repository,
        template: str,
        status: int = 200,
        /,
        **values: Any,
    ) -> Response:
        """A repository's page, in its frame."""
        frame = {
            "repository": repository,
            "repositories": self.viewer.readable(connection),
            "base": self.base(repository),
            "section": "".join(f"/{part}" for part in place.of(self.http).route.split("/")[4:]),
            "can_triage": self.viewer.can_triage(repository),
            "can_administer": self.viewer.can_administer(repository),
            "waiting": self.waiting(connection, repository),
            "is_hidden": self.hides(connection, repository),
        }
        return self.render(template, status, **frame, **values)

    def done(self, repository: Repository | None, path: str) -> Response:
        """Answer a change: a script needs no page, and a form is sent on to `path`."""
        return self._send_on(self.base(repository) + path)

    def back(self, repository: Repository | None, otherwise: str) -> Response:
        """Answer a change with the page that its form was on, if the form says so."""
        on = self.sent.get("on")
        return self._send_on(pages.local(self.http, on)) if on else self.done(repository, otherwise)

    def _send_on(self, address: str) -> Response:
        if "application/json" in self.http.headers.get("accept", ""):
            return Response(status_code=204)
        return RedirectResponse(address, 303)


async def _without_form(http: Request, viewer: access.Viewer) -> Visit:
    return Visit(http, viewer, {})


PageRequest = Annotated[Visit, Depends(Visit)]
FileRequest = Annotated[Visit, Depends(_without_form)]
"""A request whose body is left for its route to read, whatever type it claims."""


def offset_of(page: int) -> int:
    return (page - 1) * PAGE_SIZE
