"""The configuration in force for each repository, and where it came from.

`.github/triagebox.yml` wins while the default branch has one. Otherwise the saved settings hold.
"""

from dataclasses import asdict, dataclass, replace
from typing import Literal, get_args

from sqlalchemy import Connection

from app import times
from app.config import RepoConfig, Switch
from app.roles import Actor, Role
from app.store import dirty, stored_settings
from app.store.tables.core import threads


@dataclass(frozen=True, slots=True)
class Origin:
    """Where the configuration in force came from."""

    source: Literal["defaults", "settings", "file"] = "defaults"
    changed_at: times.Time | None = None
    changed_by: str | None = None
    error: str | None = None
    """Why the file as it now stands is not in force."""


def load(connection: Connection, repository_id: int) -> RepoConfig:
    return RepoConfig.model_validate(stored_settings.get(connection, "config", repository_id) or {})


def origin(connection: Connection, repository_id: int) -> Origin:
    return Origin(**stored_settings.get(connection, "config_origin", repository_id) or {})


def live_since(connection: Connection, repository_id: int) -> dict[Switch, times.Time]:
    """Since when each kind of write has been allowed without a break. Those that are not are left out."""
    return stored_settings.get(connection, "live_since", repository_id) or {}


def save(connection: Connection, repository_id: int, config: RepoConfig, now: times.Time, by: Actor) -> None:
    """Keep `config` as the saved settings, and put it in force unless a file is."""
    actor = by.require(Role.ADMIN, repository_id)
    stored_settings.put(connection, "saved_config", _plain(config), repository_id)
    before = origin(connection, repository_id)
    if before.source != "file":
        _enforce(connection, repository_id, config, Origin("settings", now, actor, before.error), now)


def file_read(connection: Connection, repository_id: int, config: RepoConfig, now: times.Time) -> None:
    """Put the file's configuration in force."""
    before = origin(connection, repository_id)
    is_same = before.source == "file" and config == load(connection, repository_id)
    _enforce(connection, repository_id, config, Origin("file", before.changed_at if is_same else now), now)


def file_refused(connection: Connection, repository_id: int, error: str | None) -> None:
    """Note why the file cannot be used. What was in force stays so."""
    noted = replace(origin(connection, repository_id), error=error)
    stored_settings.put(connection, "config_origin", asdict(noted), repository_id)


def file_missing(connection: Connection, repository_id: int, now: times.Time) -> None:
    """Go back to the saved settings, in shadow mode: deleting a file must never switch the bot on."""
    if origin(connection, repository_id).source != "file":
        file_refused(connection, repository_id, None)
        return
    saved = stored_settings.get(connection, "saved_config", repository_id)
    config = RepoConfig.model_validate({**(saved or {}), "mode": "shadow"})
    _enforce(connection, repository_id, config, Origin("defaults" if saved is None else "settings", now), now)


def _plain(config: RepoConfig) -> dict[str, object]:
    return config.model_dump(mode="json", exclude_defaults=True)


def _enforce(
    connection: Connection, repository_id: int, config: RepoConfig, source: Origin, now: times.Time
) -> None:
    # New label names or cut-offs mean that every thread is labelled again.
    if config.labels != load(connection, repository_id).labels:
        dirty.mark_where(connection, threads.c.repository_id == repository_id)
    before = live_since(connection, repository_id)
    since = {switch: before.get(switch, now) for switch in get_args(Switch) if config.allows(switch)}
    stored_settings.put(connection, "config", _plain(config), repository_id)
    stored_settings.put(connection, "config_origin", asdict(source), repository_id)
    stored_settings.put(connection, "live_since", since, repository_id)
