"""A visit to one of the dashboard's pages that no server receives, by a stranger who may read."""

from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from fastapi import Request, Response
from jinja2 import Template
from sqlalchemy import Connection

from app.auth.rights import Viewer
from app.context import Context
from app.roles import Role
from app.store.repositories import Repository
from app.views import wording
from app.web.dashboard.rendering import Visit
from app.web.dashboard.templating import environment
from app.web.place import Place

BASE = "/repos/this/one"
"""Stands for the repository in addresses, since two can have one name."""


@dataclass(frozen=True)
class SiteVisit(Visit):
    """What it renders has `is_site` set. A template in `site/` is taken before its namesake in `pages/`."""

    values: dict[str, Any] = field(default_factory=dict)
    """What the page was rendered from."""

    @classmethod
    def to(
        cls, context: Context, repository: Repository | None, address: str, **state: object
    ) -> "SiteVisit":
        """The stranger may read only `repository`, whatever else the site has."""
        path, _, query = address.partition("?")
        scope = {
            "type": "http",
            "method": "GET",
            "path": path,
            "query_string": query.encode(),
            "headers": [],
            "app": SimpleNamespace(state=SimpleNamespace(context=context)),
            "state": {"place": Place("", path, "", is_https=False, may_be_plain=False), **state},
        }
        return cls(Request(scope), Viewer(roles={repository.id: Role.READ} if repository else {}), {})

    def base(self, repository: Repository | None) -> str:
        return BASE if repository else ""

    def waiting(self, connection: Connection, repository: Repository) -> dict[str, int]:
        return {}

    def template(self, name: str) -> Template:
        return environment.select_template([f"site/{name}.html", f"pages/{name}.html"])

    def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        if template == "thread":
            # On one page, so that a link to any comment finds it.
            values |= {"entries": wording.with_texts(values["thread"]), "has_more": False}
        self.values.update(values)
        return super().render(template, status, **values, is_site=True, made_at=self.now)
