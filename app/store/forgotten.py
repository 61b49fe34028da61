"""The people who were forgotten. Only hashes are kept, so that later imports can leave them out too."""

import hashlib
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from app.event_keys import event_key
from app.events import Assigned, Event, Planned, Snapshot
from app.lifecycle.people import account
from app.store import stored_settings

GHOST = "ghost"
"""Stands in for a forgotten login, as on GitHub."""

_SETTING = "forgotten"


def mark(login: str | None) -> str:
    return hashlib.sha256(account(login).encode()).hexdigest()


def everyone(connection: Connection) -> set[str]:
    """The `mark` of each forgotten person."""
    return set(stored_settings.get(connection, _SETTING) or ())


def add(connection: Connection, login: str) -> None:
    stored_settings.put(connection, _SETTING, sorted(everyone(connection) | {mark(login)}))


def without(event: Event, marks: Collection[str]) -> Event:
    """`event` without the names and the words of those people. It keeps its key."""
    changes: dict[str, Any] = {}
    if event.actor and mark(event.actor) in marks:
        changes = {"actor": GHOST, "sender_id": None} | ({"body": ""} if getattr(event, "body", None) else {})
    if isinstance(event, Snapshot) and event.closed_by and mark(event.closed_by) in marks:
        changes["closed_by"] = GHOST
    if isinstance(event, Assigned) and event.assignee and mark(event.assignee) in marks:
        changes["assignee"] = GHOST
    if isinstance(event, Planned) and any(mark(login) in marks for login in event.assignees):
        changes["assignees"] = tuple(GHOST if mark(login) in marks else login for login in event.assignees)
    return replace(event, **changes, key=event_key(event)) if changes else event
