"""What a delivery means beyond its events. It only notes work in the store, and asks nothing of GitHub.

Deliveries come late, out of order and again. So one that takes access away holds at once, while one that
gives access only makes a worker ask GitHub how things stand.
"""

from typing import Any

from pydantic import AliasChoices, AliasPath, Field, ValidationError

from app import tasks
from app.auth import credentials, installations
from app.clones.update import TREE_TASK
from app.context import Context
from app.events import RepoSeen, Trust
from app.sources.github_objects import Repository
from app.sources.json_fields import Lenient, Line, Number
from app.store import renames, repositories
from app.store.repositories import RepositoryIndex
from app.sync import closers, presence
from app.times import Time

_ABOUT_INSTALLATIONS = ("installation", "installation_repositories", "installation_target")
_ABOUT_NAMES = ("label", "milestone")
_ENDS: dict[str | None, installations.Status] = {"deleted": "removed", "suspend": "suspended"}


def _at(*path: str) -> Any:
    return Field(None, validation_alias=AliasPath(*path))


class _Named(Lenient):
    """A label or a milestone."""

    id: Number | None = None
    name: Line | None = Field(None, validation_alias=AliasChoices("name", "title"))


class _Payload(Lenient):
    action: Line | None = None
    installation_id: Number | None = _at("installation", "id")
    repository: Repository | None = None
    repositories_removed: list[Repository] | None = None
    issue: dict[str, Any] | None = None
    label: _Named | None = None
    milestone: _Named | None = None
    old_name: Line | None = _at("changes", "name", "from")
    old_title: Line | None = _at("changes", "title", "from")
    ref: Line | None = None
    run: Number | None = _at("workflow_run", "id")


def handle(context: Context, name: str, payload: dict[str, Any], received_at: Time) -> None:
    """Note the work that a delivery calls for. It may be called again with the same delivery."""
    try:
        said = _Payload.model_validate(payload)
    except ValidationError:
        return
    if name in _ABOUT_INSTALLATIONS and said.installation_id:
        _installation_changed(context, name, said.installation_id, said)
    elif said.repository:
        if said.label or said.milestone:
            _note_names(context, name, said.repository, said, received_at)
        if (name, said.action) == ("repository", "deleted"):
            _repository_deleted(context, said.repository)
        if credentials.any_given(context):
            _repository_spoke(context, name, said.repository, said)


def _note_names(context: Context, name: str, repository: Repository, said: _Payload, at: Time) -> None:
    kind: renames.Kind = "label" if said.label else "milestone"
    named = said.label or said.milestone
    if not (named and named.id and named.name):
        return
    was: str | None = None
    now: str | None = named.name
    if name == kind:
        was, now = (now, None) if said.action == "deleted" else (said.old_name or said.old_title, now)
    seen = RepoSeen(repo=repository.to_repo(), source="webhook", trust=Trust.GITHUB)
    with context.store.write() as connection:
        known = RepositoryIndex(connection).identify(seen.repo)
        repository_id = known.id if known else repositories.register(connection, [seen])[seen.repo]
        renames.note_one(connection, repository_id, kind, named.id, at, was=was, name=now)


def _repository_deleted(context: Context, named: Repository) -> None:
    with context.store.read() as connection:
        known = RepositoryIndex(connection).identify(named.to_repo())
    if known:
        presence.lose_open(context, known)


def _installation_changed(context: Context, name: str, installation_id: int, said: _Payload) -> None:
    with context.store.write() as connection:
        if name == "installation" and said.action in _ENDS:
            installations.save(connection, installation_id, _ENDS[said.action])
        removed = [found.id for found in said.repositories_removed or () if found.id]
        installations.withdraw(connection, installation_id, removed)
        tasks.add(connection, context.now(), "installation", key=installation_id)


def _repository_spoke(context: Context, name: str, named: Repository, said: _Payload) -> None:
    repo, now = named.to_repo(), context.now()
    with context.store.read() as connection:
        known = RepositoryIndex(connection).identify(repo)
        source = installations.source(connection, known.id) if known else None
    is_linked = source and source.installed and source.installation_id == said.installation_id
    to_check = said.installation_id if not is_linked or name == "repository" else None
    closed = said.issue if (name, said.action) == ("issues", "closed") else None
    finished = said.run if (name, said.action) == ("workflow_run", "completed") else None
    pushed = name == "push" and said.ref == f"refs/heads/{repo.default_branch}"
    if not (to_check or closed or finished or pushed or name in _ABOUT_NAMES):
        return
    with context.store.write() as connection:
        seen = RepoSeen(repo=repo, source="webhook", trust=Trust.GITHUB)
        repository_id = known.id if known else repositories.register(connection, [seen])[repo]
        if to_check:
            installations.presume(connection, to_check, repository_id)
            tasks.add(connection, now, "installation", key=to_check)
        if closed:
            closers.want(connection, repository_id, closed, now)
        elif finished:
            tasks.add(connection, now, "run", repository_id, finished, run=finished)
        elif pushed and is_linked:
            tasks.add(connection, now, TREE_TASK, repository_id)
        elif name in _ABOUT_NAMES and is_linked:
            tasks.add(connection, now, "sync", repository_id)
