"""Sync one repository because someone asked, and keep it on the schedule from then on."""

from collections.abc import Callable

from app import tasks
from app.auth import credentials, installations
from app.context import Context
from app.github import errors
from app.github.client import Client
from app.store.repositories import Repository, RepositoryIndex
from app.sync import installation_checks, presence, runner
from app.sync.turns import CATCHING_UP, KINDS, ask_about, sync_now, tasks_of


class OutOfReach(Exception):
    """No credential reaches the repository. The message says what to do."""


def enrol(context: Context, name: str, *, afresh: bool = False) -> Repository:
    """Find `name` on GitHub and make its sync due; `afresh`, from the beginning.

    Raises `OutOfReach` or `GitHubError`.
    """
    repository = _through_app(context, name) or _through_token(context, name)
    with context.store.write() as connection:
        if afresh:
            tasks.drop(connection, tasks_of(repository.id), tasks.c.kind.in_(CATCHING_UP))
        presence.want_audit(connection, repository.id)
        sync_now(connection, context.now(), repository.id)
    return repository


def _learn(context: Context, client: Client, name: str) -> Repository:
    with context.store.read() as connection:
        known = RepositoryIndex(connection).find(name, credentials.host(context))
        source = installations.source(connection, known.id) if known else None
    # That a former name no longer answers says nothing of the repository.
    known = known if known and known.name.lower() == name.lower() else None
    try:
        return ask_about(context, client, f"/repos/{name}", known)
    except errors.Moved as moved:
        return ask_about(context, client, moved.location, known, former_name=name)
    except errors.GitHubError as error:
        if known and source and source.enrolled and not source.installed and errors.is_withheld(error):
            presence.lose_open(context, known)
        raise


def _through_app(context: Context, name: str) -> Repository | None:
    app = credentials.app(context)
    if app is None:
        return None
    try:
        try:
            installation_id = app.client.get(f"/repos/{name}/installation")["id"]
        except errors.Moved as moved:
            installation_id = app.client.get(moved.location)["id"]
    except errors.NotFound:
        return None
    is_active, _ = installation_checks.check(context, app, installation_id)
    if not is_active:
        return None
    repository = _learn(context, app.installation(installation_id), name)
    installation_checks.link(context, installation_id, repository.id, again=False)
    return repository


def _through_token(context: Context, name: str) -> Repository:
    client = credentials.token_client(context)
    if client is None and credentials.any_given(context):
        raise OutOfReach(
            f"the App is not installed on {name}, or is suspended: install it, or set TRIAGEBOX_GITHUB_TOKEN"
        )
    if client is None:
        raise OutOfReach(
            credentials.storage_problem(context)
            or "there is no credential for GitHub: set TRIAGEBOX_GITHUB_TOKEN, or create the App at /setup"
        )
    try:
        repository = _learn(context, client, name)
    except errors.NotFound:
        raise OutOfReach(f"GitHub has no repository {name} that TRIAGEBOX_GITHUB_TOKEN may read") from None
    with context.store.write() as connection:
        installations.set_source(connection, repository.id, enrolled=True)
    return repository


def withdraw(context: Context, repository: Repository) -> bool:
    """Take a repository off the token's schedule. Returns whether the App keeps it on its own."""
    with context.store.write() as connection:
        source = installations.source(connection, repository.id)
        if source:
            installations.set_source(connection, repository.id, enrolled=False)
        if not (is_installed := bool(source and source.installed)):
            tasks.drop(connection, tasks_of(repository.id))
    return is_installed


def work_off(
    context: Context, repository: Repository, progress: Callable[[int], None], *, wait: bool
) -> None:
    """Read the repository here and now. See `tasks.work_off`."""
    tasks.work_off(context, repository.id, KINDS, runner.advance, progress, wait=wait)
