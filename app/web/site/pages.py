"""Which of a repository's addresses have a page, under which name, and what is on it."""

import json
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from fastapi import Response
from markupsafe import Markup
from sqlalchemy import Connection

from app.context import Context
from app.digest import rendering, wording
from app.flakes import stored_records
from app.health import report
from app.store.repositories import Repository
from app.threads.shapes import ThreadSummary
from app.views import search
from app.web.dashboard import health, overview, regressions, tests, threads
from app.web.dashboard.rendering import PAGE_SIZE, offset_of
from app.web.site import badge, digests, search_index
from app.web.site.file_names import paged, safe
from app.web.site.visits import BASE, SiteVisit

_ROUTES: Mapping[str, tuple[Callable[..., Response], set[str]]] = {
    "": (overview.overview_page, set()),
    "tests": (tests.register_page, {"status", "shelf", "owned_by", "cause"}),
    "tests/owners": (tests.owners_page, set()),
    "test": (tests.test_page, {"name"}),
    "health": (partial(health.health_page, rows=sys.maxsize), {"branch"}),
    "slowdowns": (regressions.slowdowns_page, set()),
    "builds": (regressions.builds_page, {"error", "state"}),
    "builds/broken": (regressions.broken_tests_page, set()),
}
"""The dashboard's own, each with the fields that make a page of their own."""
_BODY = re.compile(r'<div role="main">|</div>\s*</body>')


@dataclass(frozen=True)
class Page:
    file: str
    """Below the repository's folder."""
    render: Callable[[], str | None]
    """Gives None if the dashboard has nothing there after all."""


class Pages:
    """Those of one repository."""

    def __init__(
        self, context: Context, connection: Connection, repository: Repository, is_whole: bool
    ) -> None:
        self._connection, self._repository = connection, repository
        found = report.of(connection, repository, context.now(), limit=0)
        self.badge = badge.svg(found, stored_records.end_of_record(connection, repository.id))
        self._visit = partial(
            SiteVisit.to, context, repository, is_whole=is_whole, badge=badge.verdict(found)[0]
        )
        shown = self._visit(BASE).shown(connection, repository)
        self.threads = {
            thread["key"] or str(thread["number"]): shown(thread)
            for thread in search.every(connection, repository, search.Search())
            if thread["labels"]
        }
        """The labelled ones, the newest first."""
        self.findable: list[search_index.Entry] = []
        """The threads and tests that were rendered, so that a search finds nothing that a page withholds."""
        self._digests = {each.week.name: each for each in digests.past(connection, repository, context.now())}

    def at(self, route: str, query: str) -> Page | None:
        """The page at an address below the repository's. None if the site has no such page."""
        fields: dict[str, Any] = dict(sorted(parse_qsl(query)))
        paging = {"page": int(fields.pop("page"))} if "page" in fields else {}
        visit = self._visit(f"{BASE}/{route}".rstrip("/") + f"?{query}")
        given = self._repository, visit, self._connection
        framed = partial(visit.render_in, self._connection, self._repository)
        stem, render = route or "index", None
        match route.split("/"):
            case _ if route in _ROUTES and fields.keys() <= _ROUTES[route][1]:
                render = partial(_ROUTES[route][0], *given, **fields, **paging)
            case ["threads"] if not fields or (
                "label" in fields and fields.keys() <= {"label", "kind", "state"}
            ):
                render = partial(self._list, framed, fields, **paging)
            case ["threads", name] if name in self.threads:
                stem, render = f"threads/{safe(name.lower())}", partial(threads.thread_page, *given, name)
            case ["digest"]:
                render = partial(framed, "digests", digests=self._digests, words=wording, kept=digests.KEPT)
            case ["digest", week] if week in self._digests:
                stem, render = route.lower(), partial(self._digest, framed, week)
            case ["search"]:
                render = partial(framed, "search")
        if fields:
            stem += f"/{safe(fields.get('name') or json.dumps(fields))}"
        file = paged(stem, paging.get("page", 1))
        return Page(file, partial(self._render, render, visit, file)) if render else None

    def _render(self, render: Callable[[], Response], visit: SiteVisit, file: str) -> str | None:
        if (response := render()).status_code != 200:
            return None
        if "thread" in visit.values:
            self.findable.append(search_index.of_thread(file, visit.values["thread"]))
        elif "details" in visit.values:
            self.findable.append(search_index.of_test(file, visit.values["details"].whole))
        return bytes(response.body).decode()

    def _list(self, framed: Callable[..., Response], fields: Mapping[str, str], page: int = 1) -> Response:
        by_label: dict[str | None, list[ThreadSummary]] = {None: []}
        for thread in self.threads.values():
            if fields.get("kind") in (None, thread["kind"]) and fields.get("state") in (
                None,
                thread["state"],
            ):
                for name in (None, *(label["name"] for label in thread["labels"])):
                    by_label.setdefault(name, []).append(thread)
        found = by_label.setdefault(fields.get("label"), [])
        return framed(
            "threads",
            threads=found[offset_of(page) :][:PAGE_SIZE],
            counts={name: len(own) for name, own in by_label.items()},
            fields=fields,
            page=page,
            has_more=page * PAGE_SIZE < len(found),
        )

    def _digest(self, framed: Callable[..., Response], week: str) -> Response:
        return framed(
            "digest",
            week=self._digests[week].week,
            mail=Markup(_BODY.split(rendering.html(self._digests[week], whole=True))[1]),
            earlier=max((name for name in self._digests if name < week), default=None),
            later=min((name for name in self._digests if name > week), default=None),
        )
