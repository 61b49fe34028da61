"""Whether the bot's writes go out to GitHub now, and if not, why. Pages and commands say only this."""

from typing import Literal, TypedDict, get_args

from sqlalchemy import Connection, select

from app import tasks
from app.auth import credentials, installations
from app.bot import brakes, outbox, throttle
from app.config import RepoConfig, Switch, config_file
from app.context import Context
from app.store.repositories import Repository
from app.store.tables.actions import actions

HEARTBEAT = "heartbeat-network"
"""That of the lane that writes."""
NO_KEY = "the App's id and key are missing from the worker's settings"


class Writing(TypedDict):
    state: Literal["live", "shadow", "stopped"]
    summary: str
    why_not: str | None
    """What stops the writes that the mode allows. In shadow mode those are only undoings."""
    out_of_reach: str | None
    """The part of that which no wait will mend: why the App cannot write there."""


def of(
    context: Context,
    connection: Connection,
    repository: Repository,
    config: RepoConfig,
    brake: brakes.Brake | None,
    source: installations.Source | None,
) -> Writing:
    unreachable = _out_of_reach(context, connection, source)
    why_not = unreachable or _delay(context, connection, repository)
    if config.mode == "shadow":
        is_undoing = bool(outbox.being_undone(connection, repository.id))
        summary = f"Shadow mode: {'only undoing' if is_undoing else 'nothing'} is written to GitHub"
        why_not = why_not if is_undoing else None
        return Writing(state="shadow", summary=summary, why_not=why_not, out_of_reach=unreachable)
    if not why_not and brake:
        why_not = f"the brake is on ({brake['reason']}), so only single decisions and undoing go out"
    if not why_not and not any(map(config.allows, get_args(Switch))):
        why_not = "every kind of write is switched off"
    if not why_not and source and source.read_only:
        why_not = f"the App may not write to {source.read_only[0]}"
    if why_not:
        summary = "Live, but it cannot write" if unreachable else "Live, but held up"
        return Writing(state="stopped", summary=summary, why_not=why_not, out_of_reach=unreachable)
    return Writing(state="live", summary="Live: it writes to GitHub", why_not=None, out_of_reach=None)


def note_key(context: Context, heartbeat: tasks.Task) -> None:
    """Tell other processes, whose settings may differ, whether the one that writes has the App's key."""
    heartbeat.state["has_key"] = credentials.app_credentials(context) is not None


def _out_of_reach(
    context: Context, connection: Connection, source: installations.Source | None
) -> str | None:
    has_key = credentials.app_credentials(context) is not None
    # An App that has just been stored reaches the worker before its next heartbeat.
    if not has_key or context.settings.github_app_id:
        beats = tasks.find(connection, tasks.named(HEARTBEAT))
        has_key = beats[0].state.get("has_key", has_key) if beats else has_key
    if has_key:
        return installations.hindrance(source)
    if credentials.storage_problem(context):
        return "the App's stored key cannot be read"
    return NO_KEY if source and source.installed else "no GitHub App is set up"


def _delay(context: Context, connection: Connection, repository: Repository) -> str | None:
    if not tasks.is_running(connection, context.now(), HEARTBEAT):
        return "no worker is running"
    if any(check.state.get("is_refused") for check in tasks.find(connection, tasks.named("app"))):
        return "GitHub refused the App's id or key at the last check"
    unread = tasks.named("config", repository.id), tasks.c.due_at.is_not(None), tasks.c.error.is_not(None)
    if tasks.count(connection, *unread, ~tasks.c.is_set_aside):
        return f"GitHub could not be asked for {config_file.PATH}, which is read before any write"
    if why := throttle.why_waiting(connection, repository, context.clock()):
        return why
    latest = select(actions.c.status, actions.c.note, actions.c.failures).where(
        actions.c.repository_id == repository.id, actions.c.attempts > 0
    )
    tried = connection.execute(latest.order_by(actions.c.id.desc()).limit(1)).first()
    if tried and tried.status == "pending" and tried.note and tried.failures:
        return "its last write did not get through to GitHub, and will be tried again"
    return None
