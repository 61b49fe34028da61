"""Ask GitHub where the App is installed, and start the backfill of each repository that is new."""

from datetime import timedelta

from app import tasks
from app.auth import credentials, installations
from app.context import Context
from app.github import errors
from app.github.auth import App
from app.github.client import PAGE_SIZE
from app.sync.turns import learn_repository, sync_now
from app.tasks import AT_ONCE, Task


def survey(context: Context, app: App, task: Task) -> None:
    """Have every installation checked: those that GitHub lists, and those that it no longer does."""
    try:
        credentials.bot_login(context, ask_again=True)
    except (errors.Unauthorized, errors.NotFound):
        task.state["is_refused"] = True
        raise
    task.state.pop("is_refused", None)
    listed = {found["id"] for found in app.client.items("/app/installations")}
    with context.store.write() as connection:
        for installation_id in sorted(listed | installations.unremoved(connection)):
            tasks.add(connection, context.now(), "installation", key=installation_id)


def advance(context: Context, app: App, task: Task) -> timedelta | None:
    """Check one installation, and then a page of its repositories a turn."""
    installation_id = int(task.key)
    if "pass" not in task.state:
        is_active, has_changed = check(context, app, installation_id)
        if not is_active:
            return None
        first = f"/installation/repositories?per_page={PAGE_SIZE}"
        task.state["pass"] = {"url": first, "seen": [], "changed": has_changed}
    current = task.state["pass"]
    try:
        reply = app.installation(installation_id).page(current["url"])
    except errors.Forbidden:
        # It may have been suspended or removed since the check.
        del task.state["pass"]
        raise
    for described in reply.data["repositories"]:
        link(context, installation_id, learn_repository(context, described).id, again=current["changed"])
    current["seen"] += [described["id"] for described in reply.data["repositories"]]
    if reply.next_url:
        current["url"] = reply.next_url
        return AT_ONCE
    with context.store.write() as connection:
        gone = installations.covered(connection, installation_id).difference(current["seen"])
        installations.withdraw(connection, installation_id, gone)
    del task.state["pass"]
    return None


def check(context: Context, app: App, installation_id: int) -> tuple[bool, bool]:
    """Store an installation's status. Returns whether it is active, and whether anything has changed."""
    credentials.bot_login(context)
    try:
        found = app.client.get(f"/app/installations/{installation_id}")
    except errors.NotFound:
        with context.store.write() as connection:
            installations.save(connection, installation_id, "removed")
        return False, True
    account, permissions = found.get("account") or {}, found.get("permissions") or {}
    facts = {"account": account.get("login") or account.get("slug"), "permissions": permissions}
    status: installations.Status = "suspended" if found.get("suspended_at") else "active"
    with context.store.write() as connection:
        return status == "active", installations.save(connection, installation_id, status, **facts)


def link(context: Context, installation_id: int, repository_id: int, *, again: bool) -> None:
    """Read a repository through this installation from now on. With `again`, sync it even if it was."""
    with context.store.read() as connection:
        source = installations.source(connection, repository_id)
    if source and source.installation_id == installation_id and source.synced_at and not again:
        return
    with context.store.write() as connection:
        installations.set_source(connection, repository_id, installation_id=installation_id)
        sync_now(connection, context.now(), repository_id)
