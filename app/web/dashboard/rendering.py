"""What every page shares: who is asking, the frame around the page, and the answer to a form."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import AfterValidator
from sqlalchemy import Connection

from app.auth.private_links import AnyThread, hide_private_links
from app.context import Context
from app.store.repositories import Repository, RepositoryIndex
from app.text import one_line
from app.times import Time
from app.views import queues
from app.web import access
from app.web.dashboard.templating import environment, path_of

REPO = "/repos/{owner}/{repo}"
PAGE_SIZE = 50

PageNumber = Annotated[int, Query(ge=1, le=100_000)]
Line = Annotated[str, AfterValidator(one_line)]
"""Text from a form or an address, without what a database refuses."""


@dataclass(frozen=True)
class _PageRequest:
    """One request that has passed the access checks."""

    http: Request
    viewer: access.Viewer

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

    def shown(self, connection: Connection, repository: Repository) -> Callable[[AnyThread], AnyThread]:
        """A function that removes a thread's pointers to repositories that the viewer may not read."""
        repo_index = RepositoryIndex(connection)
        return lambda thread: hide_private_links(thread, repository, repo_index, self.viewer)

    def here(self, **changes: object) -> str:
        """This page's query with some fields changed, or with None taken out."""
        fields = {**self.http.query_params, **changes}
        return "?" + urlencode({name: value for name, value in fields.items() if value not in (None, "")})

    def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        """A page that belongs to no repository."""
        shared = {"request": self.http, "viewer": self.viewer, "now": self.context.clock(), "here": self.here}
        page = environment.get_template(f"pages/{template}.html")
        return HTMLResponse(page.render(shared | values), status)

    def render_in(
        self,
        connection: Connection,
        repository: Repository,
        template: str,
        status: int = 200,
        /,
        **values: Any,
    ) -> Response:
        """A repository's page, in its frame. `values` may hold the queues' lengths, as `waiting`."""
        frame = {
            "repository": repository,
            "repositories": self.viewer.readable(connection),
            "base": path_of(repository),
            "section": "".join(f"/{part}" for part in self.http.url.path.split("/")[4:]),
            "can_triage": self.viewer.can_triage(repository),
            "can_administer": self.viewer.can_administer(repository),
            "waiting": values.pop("waiting", None) or queues.counts(connection, repository, self.now),
        }
        return self.render(template, status, **frame, **values)

    def done(self, repository: Repository, path: str) -> Response:
        """Answer a change: a script needs no page, and a form is sent on to `path`."""
        if "application/json" in self.http.headers.get("accept", ""):
            return Response(status_code=204)
        return RedirectResponse(path_of(repository) + path, 303)


PageRequest = Annotated[_PageRequest, Depends(_PageRequest)]


def offset_of(page: int) -> int:
    return (page - 1) * PAGE_SIZE
