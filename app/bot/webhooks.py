"""The bot's part in a live delivery: commands, its own deleted comment, and activity to react to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import select

from app.auth import credentials
from app.bot import bot_comments, ci_comments, commands, configuration, flake_issues, plan
from app.bot.plan import Activity
from app.bot.rules import comment_text
from app.context import Context
from app.events import Commented, CommentRemoved, Event
from app.lifecycle.people import is_bot
from app.sources import github_objects
from app.store.repositories import RepositoryIndex
from app.store.tables.operations import deliveries
from app.times import Time

_ACTIVITY = {
    "issues": ("opened", "edited", "reopened", "labeled", "unlabeled"),
    "pull_request": ("opened", "edited", "reopened", "ready_for_review"),
    "issue_comment": ("created", "edited", "deleted"),
}


@dataclass(frozen=True, slots=True)
class Arrival:
    """A parsed delivery, with the repository and thread of its first event."""

    id: int
    name: str
    received_at: Time
    payload: dict[str, Any]
    events: Sequence[Event]
    repository_id: int | None = None
    thread_id: int | None = None


def respond(context: Context, arrivals: Sequence[Arrival]) -> None:
    """Queue whatever `arrivals` call for. Their threads are up to date, and this can be repeated."""
    login = credentials.known_bot_login(context)
    activities: dict[int, Activity] = {}
    for arrival in arrivals:
        name, action = arrival.name, arrival.payload.get("action")
        if arrival.thread_id is None:
            _heed_repository(context, arrival)
            continue
        head = arrival.payload.get("after") if (name, action) == ("pull_request", "synchronize") else None
        if isinstance(head, str) and head.isalnum() and arrival.repository_id:
            ci_comments.pushed(context, arrival.repository_id, arrival.thread_id, head[:64])
        if action not in _ACTIVITY.get(name, ()) or (login and _sender(arrival) == login):
            continue
        if (mark := _mark_if_new(context, arrival)) is None:
            continue
        _heed_comment(context, arrival, login)
        activity = Activity(arrival.thread_id, mark, arrival.received_at, action in ("edited", "deleted"))
        if (earlier := activities.get(arrival.thread_id)) and earlier.changed_text:
            activity = replace(activity, changed_text=True)
        activities[arrival.thread_id] = activity
    plan.react(context, list(activities.values()), login)


def _heed_repository(context: Context, arrival: Arrival) -> None:
    name, payload = arrival.name, arrival.payload
    if name not in ("push", "repository", "workflow_run"):
        return
    # Not all of these hold an event that would lead to their repository.
    try:
        named = github_objects.Repository.model_validate(payload.get("repository")).to_repo()
    except ValueError:
        return
    with context.store.read() as connection:
        repository = RepositoryIndex(connection).identify(named)
    run = payload.get("workflow_run")
    if repository and name != "workflow_run":
        configuration.notice(context, name, payload, repository.id)
    elif repository and payload.get("action") == "completed" and isinstance(run, dict):
        mark = f"run {run.get('id')} {run.get('run_attempt')}"
        flake_issues.notice(context, repository.id, str(run.get("head_sha")), mark, arrival.received_at)


def _mark_if_new(context: Context, arrival: Arrival) -> str | None:
    """The hash of a delivery's body; None if that was dealt with before, under whatever GUID."""
    twin = deliveries.alias()
    done = select(twin).where(
        twin.c.thread_id == arrival.thread_id, twin.c.digest == deliveries.c.digest, twin.c.status == "done"
    )
    with context.store.read() as connection:
        digest: str | None = connection.scalar(
            select(deliveries.c.digest).where(deliveries.c.id == arrival.id, ~done.exists())
        )
    return digest


def _sender(arrival: Arrival) -> str | None:
    sender = arrival.payload.get("sender")
    login = sender.get("login") if isinstance(sender, dict) else None
    return login if isinstance(login, str) else None


def _heed_comment(context: Context, arrival: Arrival, login: str | None) -> None:
    repository_id, thread_id = arrival.repository_id, arrival.thread_id
    if repository_id is None or thread_id is None:
        return
    for event in arrival.events:
        match event:
            case Commented() if arrival.payload["action"] == "created" and not is_bot(event.actor):
                commands.notice(context, event, repository_id, thread_id)
            case CommentRemoved() if event.actor == login and event.body.startswith(comment_text.MARKER):
                with context.store.write() as connection:
                    bot_comments.mute(connection, repository_id, thread_id, _sender(arrival) or "someone")
