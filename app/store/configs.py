"""The configuration in force for each repository, and where it came from.

While the default branch has `.github/triagebox.yml`, that sets the mode and whatever else it names. Saved
settings hold for the rest, so that committing a file loses none of them.
"""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, get_args

from sqlalchemy import Connection

from app import times
from app.config import Digest, RepoConfig, Switch, config_changes, shared_names
from app.roles import Actor, Role
from app.store import confirmed_recipients, dirty, register_stamps, stored_settings
from app.store.tables.core import threads

_STORED = ("config", "config_origin", "saved_config", "live_since")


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


def kept(connection: Connection, repository_id: int) -> dict[str, Any]:
    """The saved settings that hold beside the file, because it has never named them."""
    return stored_settings.get(connection, "kept_config", repository_id) or {}


def live_since(connection: Connection, repository_id: int) -> dict[Switch, times.Time]:
    """Since when each kind of write has been allowed without a break. Those that are not are left out."""
    return stored_settings.get(connection, "live_since", repository_id) or {}


def set_live_since(connection: Connection, repository_id: int, since: dict[Switch, times.Time]) -> None:
    stored_settings.put(connection, "live_since", since, repository_id)


def save(connection: Connection, repository_id: int, config: RepoConfig, now: times.Time, by: Actor) -> None:
    """Keep `config` as the saved settings, and put it in force unless a file is. Raises `SharedName`."""
    actor = by.require(Role.ADMIN, repository_id)
    shared_names.check(load(connection, repository_id), config)
    stored_settings.put(connection, "saved_config", _plain(config), repository_id)
    before = origin(connection, repository_id)
    if before.source != "file":
        source = Origin("settings", now, actor, before.error)
        _enforce(connection, repository_id, config, source, now, config.digest)


def file_read(
    connection: Connection, repository_id: int, named: config_changes.Values, now: times.Time
) -> None:
    """Put the settings that the file names in force. A saved value that it replaces does not return."""
    before, current = origin(connection, repository_id), load(connection, repository_id)
    beside = kept(connection, repository_id) if before.source == "file" else config_changes.chosen(current)
    # What is kept of an own label needs the label, which the file may be alone in naming.
    beside |= {key: True for key in map(config_changes.label_key, current.own_labels) if key in named}
    config = config_changes.overlaid(config_changes.changed(RepoConfig(), beside | {"mode": None}), named)
    shared_names.check(current, config)
    still = {key: value for key, value in config_changes.chosen(config).items() if key not in named}
    stored_settings.put(connection, "kept_config", still, repository_id)
    is_same = before.source == "file" and not config_changes.between(current, config)
    is_fresh = confirmed_recipients.note_file_seen(connection, repository_id)
    recipients = config_changes.changed(RepoConfig(), named if is_fresh else {}).digest
    source = Origin("file", before.changed_at if is_same else now)
    _enforce(connection, repository_id, config, source, now, recipients)


def file_refused(connection: Connection, repository_id: int, error: str | None) -> None:
    """Note why the file cannot be used. What was in force stays so."""
    noted = replace(origin(connection, repository_id), error=error)
    stored_settings.put(connection, "config_origin", asdict(noted), repository_id)


def file_missing(connection: Connection, repository_id: int, now: times.Time) -> None:
    """Go back to the saved settings, in shadow mode: deleting a file must never switch the bot on."""
    confirmed_recipients.note_file_seen(connection, repository_id)
    if origin(connection, repository_id).source != "file":
        file_refused(connection, repository_id, None)
        return
    saved = stored_settings.get(connection, "saved_config", repository_id)
    config = RepoConfig.model_validate({**(saved or {}), "mode": "shadow"})
    stored_settings.remove(connection, ["kept_config"], repository_id)
    source = Origin("defaults" if saved is None else "settings", now)
    _enforce(connection, repository_id, config, source, now, Digest())


def unite(connection: Connection, repository_id: int, *, into: int) -> None:
    """Add one repository's saved settings to those of another, whose mode and file still decide."""
    saved = stored_settings.get(connection, "saved_config", repository_id)
    own, now = origin(connection, into), times.from_datetime(times.now())
    if saved is None:
        return
    if own.source == "defaults":
        stored_settings.remove(connection, _STORED, into)
        return
    other = RepoConfig.model_validate(saved | {"mode": "shadow"})
    both = config_changes.united(
        RepoConfig.model_validate(stored_settings.get(connection, "saved_config", into) or {}), other
    )
    stored_settings.put(connection, "saved_config", _plain(both), into)
    if own.source == "file":
        # They come into force when the file is next read, which shows what it leaves unnamed.
        beside = config_changes.united(config_changes.changed(RepoConfig(), kept(connection, into)), other)
        stored_settings.put(connection, "kept_config", config_changes.chosen(beside), into)
    else:
        _enforce(connection, into, config_changes.united(load(connection, into), other), own, now, Digest())


def _plain(config: RepoConfig) -> dict[str, object]:
    return config.model_dump(mode="json", exclude_defaults=True)


def _enforce(
    connection: Connection,
    repository_id: int,
    config: RepoConfig,
    source: Origin,
    now: times.Time,
    named: Digest,
) -> None:
    """Put `config` in force. `named` has the recipients that someone has just entered, not restored ones."""
    current = load(connection, repository_id)
    confirmed_recipients.follow(connection, repository_id, current.digest, config.digest, named)
    # New label names or cut-offs mean that every thread is labelled again, and new globs that its names are
    # resolved again.
    if (config.labels, config.tests) != (current.labels, current.tests):
        dirty.mark_where(connection, threads.c.repository_id == repository_id)
    if config.tests != current.tests:
        register_stamps.restamp(connection, repository_id)
    before = live_since(connection, repository_id)
    since = {switch: before.get(switch, now) for switch in get_args(Switch) if config.allows(switch)}
    stored_settings.put(connection, "config", _plain(config), repository_id)
    stored_settings.put(connection, "config_origin", asdict(source), repository_id)
    set_live_since(connection, repository_id, since)
