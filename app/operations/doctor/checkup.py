"""Run every check. They only read, and none sends a mail or writes to GitHub."""

from collections.abc import Iterator
from contextlib import closing
from typing import Literal

from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from app import tasks, times
from app.context import Context
from app.digest import smtp, subscriptions
from app.duplicates import update as duplicate_update
from app.duplicates.rules import embeddings
from app.flakes import coverage
from app.labels import models
from app.labels.rules import model
from app.mail_servers import ServerError
from app.operations.doctor import connection_to_github
from app.operations.doctor.findings import Finding
from app.pipeline import unfinished_imports
from app.settings import Settings
from app.store import dirty, schema
from app.store.database import StoreError
from app.store.repositories import RepositoryIndex
from app.store.tables.operations import deliveries
from app.sync.jira import projects as jira_projects
from app.text import shorten


def run(settings: Settings) -> Iterator[Finding]:
    """The findings, one by one. Without a database, the checks that need none still run."""
    try:
        context = Context.open(settings)
        with closing(context.store):
            yield from of_store(context)
    except (StoreError, DBAPIError) as error:
        yield Finding(
            "database",
            "problem",
            shorten(str(getattr(error, "orig", error)), 300),
            "Check TRIAGEBOX_DATABASE_URL and that the server runs; for SQLite, that TRIAGEBOX_DATA_DIR "
            "can be written to. GitHub is checked once the database works.",
        )
    yield _label_model()
    yield _embeddings(settings)
    yield _smtp(settings)


def of_store(context: Context) -> Iterator[Finding]:
    """The checks that need the database."""
    store = context.store
    kind = "SQLite" if store.is_sqlite else "PostgreSQL"
    # This deletes nothing, but fails if the database may not be written to.
    with store.write() as connection:
        connection.execute(deliveries.delete().where(deliveries.c.id < 0))
    yield Finding("database", "ok", f"{kind} at {schema.place(store.url)}, schema {schema.revisions()[-1]}")
    yield from connection_to_github.run(context)
    yield from _jira(context)
    yield from _worker(context)
    with store.read() as connection:
        known = RepositoryIndex(connection).by_id.values()
        holds = [subscriptions.hold(connection, repository) for repository in known]
        in_use = {repository.name: models.in_use(connection, repository.id) for repository in known}
        gaps = {each.name: coverage.gap(connection, each, context.now()) for each in known}
    for name, gap in sorted(gaps.items()):
        if gap:
            yield Finding("tests", "warning", f"{name}: {gap.reason}", gap.remedy)
    yield from (Finding("digest", "warning", hold.reason, hold.remedy) for hold in holds if hold)
    yield from _unfinished_work(context)

    for name, used in sorted(in_use.items()):
        if used.problem:
            yield Finding("label model", "warning", f"{name}: {used.problem}", "Run `triagebox train`.")


def _jira(context: Context) -> Iterator[Finding]:
    """How the last sync of each project went. Jira is not asked."""
    with context.store.read() as connection:
        known = RepositoryIndex(connection).by_id.values()
        found = [
            s
            for each in known
            for s in jira_projects.statuses(connection, context.settings, each, context.now())
        ]
    for status in found:
        name, again = f"{status.repo} {status.project}", f"Run `triagebox jira {status.repo}`."
        if status.status == "off":
            yield Finding("jira", "warning", f"{name} is not read", "Set TRIAGEBOX_JIRA_URL.")
        elif status.status == "current":
            yield Finding("jira", "ok", f"{name} was read at {status.synced_at}")
        else:
            level: Literal["problem", "warning"] = "problem" if status.status == "failing" else "warning"
            yield Finding("jira", level, f"{name}: {status.error or status.status}", again)


def _worker(context: Context) -> Iterator[Finding]:
    long_ago = times.from_datetime(context.clock() - tasks.PATIENCE)
    is_late = deliveries.c.status == "pending", deliveries.c.received_at < long_ago
    with context.store.read() as connection:
        late = connection.scalar(select(func.count()).where(*is_late))
        failed = connection.scalar(select(func.count()).where(deliveries.c.status == "failed"))
        set_aside = tasks.count(connection, tasks.c.is_set_aside)
    if set_aside:
        mend = "`triagebox tasks` lists them. Once the cause is mended, add --retry-all."
        yield Finding("worker", "warning", f"tasks that kept failing and were set aside: {set_aside:,}", mend)
    if late:
        mend = "Start `triagebox serve`, or `triagebox worker` with the same settings."
        yield Finding("worker", "problem", f"deliveries that have waited over five minutes: {late:,}", mend)
    if failed:
        mend = "The worker's log has each one's reason. Once it is mended, retry them at /deliveries."
        yield Finding("worker", "warning", f"deliveries that could not be processed: {failed:,}", mend)


def _unfinished_work(context: Context) -> Iterator[Finding]:
    with context.store.read() as connection:
        stopped, behind = unfinished_imports.described(connection), dirty.count(connection)
        unranked = duplicate_update.waiting(connection)
        has_worker = tasks.is_running(connection, context.now())
    if stopped:
        mend = "Unless it is still running, run it again; or keep what there is with `triagebox rebuild`."
        yield Finding("import", "warning", stopped, mend)
    if behind or unranked:
        yield Finding(
            "conclusions",
            "warning" if has_worker or not behind else "problem",
            f"threads that are yet to be read: {behind:,}; issues yet to be ranked: {unranked:,}",
            "A worker is at it." if has_worker else "Run `triagebox rebuild`, or start `triagebox serve`.",
        )


def _label_model() -> Finding:
    try:
        shipped = model.shipped()
        shipped.judge([model.Subject("A trial", "")])
    except (OSError, ValueError) as error:
        return Finding(
            "label model", "problem", str(error), "Install Triagebox again: the model is part of it."
        )
    return Finding("label model", "ok", f"the shipped model, version {shipped.version}")


def _embeddings(settings: Settings) -> Finding:
    try:
        embedder = embeddings.load(settings.embeddings)
    except embeddings.Unavailable as error:
        mend = (
            "Install Triagebox again, with Python 3.13 on an Intel Mac or macOS 13; "
            "or set TRIAGEBOX_EMBEDDINGS to `off`."
            if isinstance(error, embeddings.NoRuntime)
            else f"Put {' and '.join(embeddings.FILES)} of {embeddings.MODEL} in a folder, and set "
            "TRIAGEBOX_EMBEDDINGS to it; or set that to `off`."
        )
        return Finding("embedding model", "warning", f"duplicates are ranked by words alone: {error}", mend)
    if embedder is None:
        return Finding(
            "embedding model", "off", "duplicates are ranked by words alone", "Unset TRIAGEBOX_EMBEDDINGS."
        )
    return Finding("embedding model", "ok", f"{embeddings.MODEL}, version {embedder.version}")


def _smtp(settings: Settings) -> Finding:
    if settings.smtp_url is None:
        return Finding("smtp", "off", "no mail is sent", "Set TRIAGEBOX_SMTP_URL and TRIAGEBOX_MAIL_FROM.")
    try:
        smtp.check(settings.smtp_url.get_secret_value())
    except ServerError as error:
        return Finding("smtp", "problem", str(error), "Correct TRIAGEBOX_SMTP_URL, or start that server.")
    if not settings.mail_from:
        return Finding(
            "smtp", "problem", "the server answers, but mail has no sender", "Set TRIAGEBOX_MAIL_FROM."
        )
    return Finding("smtp", "ok", "the server answers, and takes the login if there is one")
