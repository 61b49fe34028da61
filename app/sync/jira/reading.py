"""Walk through one project's tickets, a page in each turn.

The walk is in the order of the keys, which an update does not change. The first takes whole tickets. A later
one lists the times of update, and fetches what has changed: of the last hours, or now and then of all
tickets, to find those that Jira has stopped showing.
"""

import re
from collections.abc import Callable, Collection, Iterator
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection

from app import tasks, times
from app.context import Context
from app.events import Event, Ref, Rekeyed, Trust
from app.pipeline import intake
from app.sources.jira import rest, tickets
from app.sources.json_fields import explain
from app.store import configs
from app.sync.jira import projects, stored_tickets
from app.sync.jira.client import Client, Object, Page, Refused
from app.sync.jira.stored_tickets import Seen
from app.tasks import AT_ONCE, Task
from app.text import shorten

AUDIT_EVERY = timedelta(hours=6)
_OVERLAP = timedelta(hours=14)
"""JQL reads a time in a zone that it does not name, up to twelve hours behind. The rest is for clocks."""
_UNSETTLED = timedelta(minutes=10)
"""A ticket that was this fresh at the last walk is fetched again: a second can hold two updates."""
_TRIES_FOR_ONE = 3
_UNREADABLE_KEPT = 20
_STEP_BACK = 50


def advance(context: Context, task: Task) -> timedelta | None:
    repository = tasks.repository_of(context, task)
    with context.store.read() as connection:
        wanted = configs.load(connection, repository.id).jira.projects
        with_token = projects.with_token(connection, context.settings, repository.id)
    if task.key not in wanted and projects.used_token(task):
        # No one would notice any more that a ticket has become restricted.
        stored_tickets.hide_all(context, repository, task.key, wanted)
        task.state.clear()
    if not (task.key in wanted and context.settings.jira_url):
        return None
    if task.key in with_token and not context.settings.jira_token:
        raise tasks.Failed(
            f"{task.key} is to be read with a token, and TRIAGEBOX_JIRA_TOKEN is not set", final=True
        )
    try:
        return _Turn(context, task, wanted, with_token).take()
    except tasks.Postponed as wait:
        tasks.put_off(context, wait.until, tasks.c.kind == projects.TASK)
        raise


def work_off(context: Context, repository_id: int, progress: Callable[[int], None], *, wait: bool) -> None:
    """Read a repository's projects here and now. See `tasks.work_off`."""
    tasks.work_off(context, repository_id, [projects.TASK], advance, progress, wait=wait)


def _clients(_: Context) -> dict[bool, Client]:
    return {}


class _Turn:
    def __init__(self, context: Context, task: Task, wanted: Collection[str], with_token: set[str]) -> None:
        self._context, self._wanted, self._with_token = context, wanted, with_token
        self._project, self._state = task.key, task.state
        self._repository = tasks.repository_of(context, task)
        self._has_token = task.key in with_token
        known = context.shared(_clients)
        if self._has_token not in known:
            known[self._has_token] = Client(context.settings, context.clock, with_token=self._has_token)
        self._client = known[self._has_token]

    def take(self) -> timedelta | None:
        rights = [self._context.settings.jira_url, self._has_token]
        if self._state.get("rights") != rights:
            for stale in ("walk", "audited_at"):
                self._state.pop(stale, None)
        if "walk" not in self._state:
            self._begin()
            self._state["rights"] = rights
        walk = self._state["walk"]
        page = self._page(walk)
        if page is None:
            return AT_ONCE
        self._store(walk, page)
        if not page.is_last:
            # A page of Server's starts with the last ticket of the one before, to show that none slipped by.
            walk["overlaps"] = len(page.tickets) > 1
            walk["cursor"] = page.token or (walk["cursor"] or 0) + len(page.tickets) - walk["overlaps"]
            return AT_ONCE
        del self._state["walk"]
        self._state |= {"synced_at": walk["began"]} | ({} if walk["since"] else {"audited_at": walk["began"]})
        return None

    def _begin(self) -> None:
        now, state = self._context.now(), self._state
        if not self._client.shows(self._project):
            state.pop("audited_at", None)
            stored_tickets.hide_all(self._context, self._repository, self._project, self._wanted)
            raise tasks.Failed(self._why_unseen(), final=True)
        is_audited = times.shifted(now, -AUDIT_EVERY) < state.get("audited_at", "")
        since = state["synced_at"] if is_audited else None
        state["walk"] = {
            "began": now,
            "since": since,
            "whole": "synced_at" not in state,
            "cursor": None,
            "last": 0,
        }

    def _why_unseen(self) -> str:
        if self._has_token:
            return f"Jira has no project {self._project} that the token may read"
        name = self._repository.name
        return (
            f"Jira shows no project {self._project} to everyone. If all who read {name} here may see it, "
            f"the operator can run: triagebox jira {name} --project {self._project} --with-token"
        )

    def _page(self, walk: dict[str, Any]) -> Page | None:
        """None if the place was lost, and has been moved back."""
        since = walk["since"] and times.shifted(walk["since"], -_OVERLAP)[:16].replace("T", " ")
        jql = (
            f'project = "{self._project}"'
            + (f' AND updated >= "{since}"' if since else "")
            + " ORDER BY key ASC"
        )
        cursor = walk["cursor"]
        try:
            page = self._client.page(jql, cursor, whole=walk["whole"])
        except Refused as error:
            # Cloud's tokens expire, and the project may have been closed.
            if not cursor or error.status != 400:
                del self._state["walk"]
                raise
            walk["cursor"] = None
            return None
        first = _number(page.tickets[0]) if page.tickets else None
        # Tickets that leave the list pull the later ones forward. A page of one has no room for the check.
        has_slipped = walk.get("overlaps") and (first is None or first > walk["last"])
        if isinstance(cursor, int) and cursor > 0 and has_slipped:
            walk["cursor"] = max(cursor - _STEP_BACK, 0)
            return None
        return page

    def _store(self, walk: dict[str, Any], page: Page) -> None:
        """The place moves on with each ticket that is stored, so even a strict rate limit lets it end."""
        found = {number: each for each in page.tickets if (number := _number(each)) > walk["last"]}
        repository_id, up_to = self._repository.id, None if page.is_last else max(found, default=0)
        with self._context.store.read() as connection:
            held = set() if walk["since"] else self._held(connection, walk["last"], up_to)
            seen = stored_tickets.seen(connection, repository_id, self._project, held | found.keys())
        events, last = list[Event](), walk["last"]
        try:
            for number in sorted(seen):
                events += self._tried(number, found.get(number), seen[number], whole=walk["whole"])
                last = number
        finally:
            self._state["new"] = self._state.get("new", 0) + intake.take(self._context.store, events).new
            walk["last"] = last

    def _held(self, connection: Connection, above: int, up_to: int | None) -> set[int]:
        """The numbers to ask for if a full listing lacks them."""
        unreadable = (Ref.of_key(key).number or 0 for key in self._state.get("unreadable", ()))
        held = stored_tickets.held(connection, self._repository.id, self._project, self._wanted, above, up_to)
        return held | {
            number for number in unreadable if number > above and (up_to is None or number <= up_to)
        }

    def _tried(self, number: int, listed: Object | None, seen: Seen, *, whole: bool) -> list[Event]:
        """One ticket that cannot be had must not hold up the rest."""
        key, unreadable = f"{self._project}-{number}", self._state.setdefault("unreadable", {})
        try:
            events = list(self._events(number, listed, seen, whole=whole))
        except (tasks.Failed, ValueError) as error:
            fails = self._state["walk"].setdefault("fails", {})
            fails[key] = fails.get(key, 0) + 1
            if isinstance(error, tasks.Failed) and fails[key] < _TRIES_FOR_ONE:
                raise
            if len(unreadable) < _UNREADABLE_KEPT:
                unreadable[key] = shorten(
                    explain(error) if isinstance(error, ValueError) else str(error), 200
                )
            return []
        unreadable.pop(key, None)
        return events

    def _events(self, number: int, listed: Object | None, seen: Seen, *, whole: bool) -> Iterator[Event]:
        key, ticket = f"{self._project}-{number}", listed
        if not (listed and (whole or rest.is_restricted(listed))):
            if listed and self._is_unchanged(listed, seen):
                return
            ticket = self._client.ticket(key)
        if ticket is None or rest.is_restricted(ticket) or not self._may_keep(ticket["key"]):
            yield from self._hidden(number, seen)
            return
        self._client.complete(ticket)
        # Jira answers with all the fields that were asked for, if they have a value.
        ticket["fields"].setdefault("security", None)
        if self._has_token and (links := ticket["fields"].get("issuelinks")):
            ticket["fields"]["issuelinks"] = list(filter(self._may_name, links))
        place, site = self._place(ticket["key"]), self._context.settings.jira_url
        read = rest.read(
            ticket, place["repo"], origin=place["origin"], source="api", trust=Trust.GITHUB, site=site
        )
        yield from (each for each in read if isinstance(each, Event))
        with self._context.store.read() as connection:
            yield from list(stored_tickets.gone_comments(connection, self._repository, place, ticket))
        if ticket["key"] != key:
            yield Rekeyed(**place, former_key=key)
        yield from seen.change(self._place(key), self._context.now(), hides=False)
        self._state["read"] = self._state.get("read", 0) + 1

    def _is_unchanged(self, listed: Object, seen: Seen) -> bool:
        updated, synced_at = times.parse(str(listed["fields"].get("updated"))), self._state["synced_at"]
        return (
            not seen.is_hidden and updated == seen.updated and updated < times.shifted(synced_at, -_UNSETTLED)
        )

    def _may_keep(self, key: str) -> bool:
        """The token also follows a ticket into a project that it was not allowed for."""
        return not self._has_token or Ref.of_key(key).tracker in self._with_token

    def _may_name(self, link: Object) -> bool:
        """Jira shows a link only to those who may see its other end."""
        key = (link.get("outwardIssue") or link.get("inwardIssue") or {}).get("key", "")
        return (
            bool(re.fullmatch(tickets.KEY, key)) and self._may_keep(key) and self._client.is_unrestricted(key)
        )

    def _hidden(self, number: int, seen: Seen) -> list[Event]:
        return seen.change(self._place(f"{self._project}-{number}"), self._context.now(), hides=True)

    def _place(self, key: str) -> tickets.Where:
        return stored_tickets.place(self._repository, key)


def _number(ticket: Object) -> int:
    return Ref.of_key(ticket["key"]).number or 0
