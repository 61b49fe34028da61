"""Keep each repository's configuration current: from its file on GitHub, or from a maintainer's settings."""

import base64
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection

from app import tasks
from app.auth import credentials, installations
from app.auth.credentials import Access
from app.bot.write_rules import Refused
from app.clones.update import TREE_TASK
from app.config import RepoConfig, config_changes, config_file, config_form
from app.config.config_changes import Change
from app.config.config_file import BadConfig
from app.config.shared_names import SharedName
from app.context import Context
from app.github import errors, task_errors
from app.labels import label_settings
from app.roles import Actor, Role
from app.store import configs, repositories, stored_settings
from app.store.repositories import Repository
from app.tasks import Task
from app.times import Time

_MAX_LISTED_COMMITS = 2048
_WATCHED = "config_files_watched"


class Conflict(Refused):
    """Someone has changed a setting since it was shown, to something else than is now wanted."""

    def __init__(self, changes: list[Change]) -> None:
        super().__init__(f"changed meanwhile: {', '.join(change.key for change in changes)}")
        self.changes = changes
        """From what is in force to what was wanted."""


def change_settings(
    context: Context, repository: Repository, edit: Callable[[RepoConfig], RepoConfig], by: Actor
) -> list[Change]:
    """Put in force what `edit` makes of the settings, which no one else changes meanwhile.

    Returns what changed. Raises `Refused` while the repository's own file is in force.
    """
    by.require(Role.ADMIN, repository.id)
    with context.store.write() as connection:
        repositories.lock(connection, repository.id)
        if configs.origin(connection, repository.id).source == "file":
            raise Refused(f"{config_file.PATH} configures {repository.name}: change that file, or delete it")
        before = configs.load(connection, repository.id)
        after = edit(before)
        if changes := config_changes.between(before, after):
            try:
                configs.save(connection, repository.id, after, context.now(), by)
            except SharedName as error:
                raise Refused(f"{error}. Nothing was changed") from None
            _follow(connection, repository.id, before, context.now())
    return changes


def save_edits(context: Context, repository: Repository, edits: list[Change], by: Actor) -> None:
    """Save what was edited on a page that may be old: all, or nothing.

    Raises `Refused`, `Conflict`, and `WrongSettings` if the edits do not go with what others have set.
    """

    def edit(current: RepoConfig) -> RepoConfig:
        defaults, held = {e.key: config_changes.default(e.key) for e in edits}, config_changes.every(current)
        if any(each.key not in held and each.after != defaults[each.key] for each in edits):
            raise Refused("a label whose settings you changed is no longer learned: load the page again")
        now = defaults | held
        if clashes := [replace(e, before=now[e.key]) for e in edits if now[e.key] not in (e.before, e.after)]:
            raise Conflict(clashes)
        return config_form.edited(current, {each.key: each.after for each in edits})

    change_settings(context, repository, edit, by)


def want_file(connection: Connection, repository_id: int, now: Time) -> None:
    """Have a worker read the file, even if an earlier try has paused."""
    tasks.add(connection, now, "config", repository_id)
    tasks.retry(connection, now, tasks.named("config", repository_id))


def _readable(connection: Connection) -> list[int]:
    return [s.repository_id for s in installations.sources(connection) if s.installed or s.enrolled]


def want_every_file(context: Context) -> None:
    """Catch up with pushes that were never delivered, as with a plain token none is."""
    with context.store.write() as connection:
        for repository_id in _readable(connection):
            tasks.add(connection, context.now(), "config", repository_id)


def has_new_files(context: Context) -> bool:
    with context.store.read() as connection:
        return _readable(connection) != (stored_settings.get(connection, _WATCHED) or [])


def want_new_files(context: Context) -> int:
    """Want the file of each repository that has come within reach, as on an install. Returns how many."""
    with context.store.write() as connection:
        readable = _readable(connection)
        new = set(readable).difference(stored_settings.get(connection, _WATCHED) or ())
        stored_settings.put(connection, _WATCHED, readable)
        for repository_id in sorted(new):
            want_file(connection, repository_id, context.now())
    return len(new)


def notice(context: Context, name: str, payload: Mapping[str, Any], repository_id: int) -> None:
    """Want the file if a delivery shows that it may have changed."""
    has_new_default = name == "repository" and "default_branch" in (payload.get("changes") or ())
    # Recipients that the file gains after this look are known to have been named in private.
    is_now_private = name == "repository" and payload.get("action") == "privatized"
    if has_new_default or is_now_private or (name == "push" and _may_touch_file(payload)):
        with context.store.write() as connection:
            want_file(connection, repository_id, context.now())


def _may_touch_file(push: Mapping[str, Any]) -> bool:
    if push.get("ref") != f"refs/heads/{push['repository'].get('default_branch')}":
        return False
    commits = push.get("commits") or []
    touched = (
        path for c in commits for kind in ("added", "modified", "removed") for path in c.get(kind) or ()
    )
    return bool(push.get("forced")) or len(commits) >= _MAX_LISTED_COMMITS or config_file.PATH in touched


def read_file(context: Context, task: Task) -> None:
    repository = tasks.repository_of(context, task)
    access = credentials.client_for(context, repository)
    named, problem = None, None
    with task_errors.translated():
        try:
            content = fetch(access) if access else None
            named = None if content is None else config_file.named(content)
        except BadConfig as error:
            problem = str(error)
        except errors.Forbidden as error:
            problem = f"the file cannot be read, which needs the permission Contents: read ({error})"
    with context.store.write() as connection:
        repositories.lock(connection, repository.id)
        # After a later push, what was read may be out of date.
        if tasks.save(connection, task) or access is None:
            return
        before = configs.load(connection, repository.id)
        if problem:
            configs.file_refused(connection, repository.id, problem)
        elif named is not None:
            try:
                configs.file_read(connection, repository.id, named, context.now())
            except (ValidationError, SharedName) as error:
                why = config_form.problem(error) if isinstance(error, ValidationError) else error
                configs.file_refused(connection, repository.id, f"with the saved settings, {why}")
        else:
            configs.file_missing(connection, repository.id, context.now())
        _follow(connection, repository.id, before, context.now())


def _follow(connection: Connection, repository_id: int, before: RepoConfig, now: Time) -> None:
    """New globs may make tests of other files, and a new label has to be learned."""
    after = configs.load(connection, repository_id)
    if after.tests != before.tests and repository_id in _readable(connection):
        tasks.add(connection, now, TREE_TASK, repository_id)
    label_settings.follow(connection, repository_id, before, now)


def fetch(access: Access, commit: str | None = None) -> bytes | None:
    """The file on the default branch, or at `commit`. Raises `GitHubError` and `BadConfig`."""
    try:
        found = access.client.get(
            f"{access.path}/contents/{config_file.PATH}", **({"ref": commit} if commit else {})
        )
    except errors.NotFound:
        # A repository that is out of reach answers 404 too, and that says nothing about its file.
        access.client.get(access.path)
        return None
    if not isinstance(found, dict) or found.get("type") != "file":
        raise BadConfig("it is not a file")
    config_file.check_size(found["size"])
    return base64.b64decode(found["content"])
