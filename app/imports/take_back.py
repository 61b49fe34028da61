"""Take an upload back: first its events, then the threads and repositories that are left with none."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, delete, exists, func, select

from app import tasks
from app.auth.rights import OPERATOR
from app.context import Context
from app.duplicates import stored_documents
from app.imports import stored_uploads
from app.imports.stored_uploads import TAKE_BACK, WITHDRAWN
from app.labels import models
from app.pipeline import refresh, withdrawal
from app.roles import Actor, Role
from app.store import provenance, repositories
from app.store.database import advisory_lock
from app.store.provenance import Said
from app.store.repositories import RepositoryIndex
from app.store.tables.base import of_kind
from app.store.tables.core import events, repository_names, threads
from app.store.tables.decisions import corrections, summaries
from app.store.tables.github import github_sources
from app.store.tables.learning import label_models, replays
from app.store.tables.operations import event_sources, repository_settings, repository_sources, uploads
from app.store.tables.operations import tasks as task_rows
from app.tasks import Task
from app.times import Time

_THREADS_AT_ONCE = 200
_FOLLOW_FROM_EVENTS = (threads, repository_names, repository_sources, task_rows, label_models, replays)
_OWN_SETTINGS = ("label-model", "last-training", "label-survey", "digest_link_secret")
"""A repository has rows in those tables, and these settings, without anyone having chosen anything."""


@dataclass(frozen=True)
class Loss:
    """What would go with an upload."""

    events: int
    threads: int
    """Those that no other source knows."""
    changed_threads: int
    decided_threads: int
    """Those of `threads` on which someone has made a decision."""
    repositories: list[str]


def is_possible(upload: Mapping[str, Any]) -> bool:
    """Whether an upload of `stored_uploads.latest` has stored anything, and it is known what."""
    if upload["status"] in WITHDRAWN:
        return bool(upload["is_stuck"])
    return bool(upload["digest"] and upload["repositories"])


def role_needed(upload: Mapping[str, Any], actor: Actor) -> Role:
    # The operator's name is a login on GitHub too.
    is_own = upload["actor"] != OPERATOR and upload["actor"].lower() == (actor.login or "").lower()
    return Role.TRIAGE if is_own else Role.ADMIN


def request(connection: Connection, upload_id: int, login: str, now: Time) -> None:
    """Stop reading an upload, and have a worker take it back. Asking again only revives a stuck task."""
    upload = stored_uploads.find(connection, upload_id, lock=True)
    if upload and upload["status"] not in WITHDRAWN:
        stored_uploads.change(connection, upload_id, status="taking-back", undone_by=login, unnamed=None)
        tasks.drop(
            connection, tasks.c.kind.in_((stored_uploads.IMPORT, TAKE_BACK)), tasks.c.key == str(upload_id)
        )
        tasks.add(connection, now, TAKE_BACK, key=upload_id)
    tasks.retry(connection, now, tasks.named(TAKE_BACK, key=upload_id), tasks.c.is_set_aside)


def loss(connection: Connection, upload_id: int) -> Loss:
    def only_its(event_id: ColumnElement[int]) -> ColumnElement[bool]:
        # With a test for this upload's id, SQLite would go through all its rows for each event.
        rows = exists().where(event_sources.c.event_id == event_id).correlate_except(event_sources)
        return rows & ~rows.where(event_sources.c.upload_id.is_distinct_from(upload_id))

    def count(query: Select[Any]) -> int:
        return connection.scalar(select(func.count()).select_from(query.subquery())) or 0

    brought = select(event_sources.c.event_id).where(event_sources.c.upload_id == upload_id)
    going = select(events.c.thread_id).where(events.c.id.in_(brought), only_its(events.c.id))
    touched, other = select(threads.c.id).where(threads.c.id.in_(going)), events.alias()
    emptied = touched.where(~exists().where(other.c.thread_id == threads.c.id, ~only_its(other.c.id)))
    repo_index = RepositoryIndex(connection)
    return Loss(
        events=count(going),
        threads=(gone := count(emptied)),
        changed_threads=count(touched) - gone,
        decided_threads=count(emptied.where(exists().where(corrections.c.thread_id == threads.c.id))),
        repositories=sorted(
            repo_index.by_id[each].name
            for each in connection.scalars(_reached(upload_id)).all()
            if provenance.said_without(connection, each, upload_id) is None and not _is_used(connection, each)
        ),
    )


def run(context: Context, task: Task) -> timedelta | None:
    """Do one short part. What is left to do shows in the store, so any part may be repeated."""
    upload_id = int(task.key)
    with context.store.read() as connection:
        upload = stored_uploads.find(connection, upload_id)
    if upload is None or upload["status"] != "taking-back":
        return None
    if _drop_events(context, task) or _drop_threads(context, task) or _leave_repository(context, task):
        return tasks.AT_ONCE
    with context.store.write() as connection:
        stored_uploads.change(connection, upload_id, status="taken-back", problems=[])
        tasks.save(connection, task)
    return None


def _reached(upload_id: int) -> Select[int]:
    return (
        select(repository_sources.c.repository_id)
        .where(repository_sources.c.upload_id == upload_id)
        .distinct()
    )


def _drop_events(context: Context, task: Task) -> bool:
    upload_id = int(task.key)
    with context.store.write() as connection:
        first = events.c.id.in_(withdrawal.next_of(upload_id, 1))
        if (repository_id := connection.scalar(select(events.c.repository_id).where(first))) is None:
            return False
        if repositories.lock(connection, repository_id):
            repository = RepositoryIndex(connection).by_id[repository_id]
            if kept := withdrawal.withdraw_some(connection, repository, upload_id):
                tally = connection.scalar(select(uploads.c.tally).where(uploads.c.id == upload_id)) or {}
                stored_uploads.change(
                    connection, upload_id, tally=tally | {"kept": tally.get("kept", 0) + kept}
                )
        tasks.save(connection, task)
    return True


def _drop_threads(context: Context, task: Task) -> bool:
    """A thread's row stays, unlisted, for the sake of any record that points at it, such as a decision."""
    is_bare = [
        ~exists().where(table.c.thread_id == threads.c.id)
        for table in of_kind("events", "record")
        if "thread_id" in table.c
    ]
    with context.store.read() as connection:
        own = threads.c.repository_id.in_(_reached(int(task.key))), threads.c.id > task.state.get("after", 0)
        bare = select(threads.c.id, threads.c.repository_id).where(*own, *is_bare).order_by(threads.c.id)
        found = connection.execute(bare.limit(_THREADS_AT_ONCE)).all()
    for repository_id in sorted({row.repository_id for row in found}):
        thread_ids = [row.id for row in found if row.repository_id == repository_id]
        # Only a refresh tells the threads that name these, and the register, that they are gone.
        refresh.refresh_or_set_aside(context, repository_id, thread_ids)
        with context.store.write() as connection:
            if repositories.lock(connection, repository_id):
                is_unlisted = ~exists().where(summaries.c.thread_id == threads.c.id)
                connection.execute(delete(threads).where(threads.c.id.in_(thread_ids), is_unlisted, *is_bare))
                stored_documents.outdate_indexes(connection, repository_id)
                # A report holds threads' ids, which SQLite gives out again.
                connection.execute(delete(replays).where(replays.c.repository_id == repository_id))
            tasks.save(connection, task)
    if found:
        task.state["after"] = found[-1].id
    return bool(found)


def _leave_repository(context: Context, task: Task) -> bool:
    upload_id = int(task.key)
    with context.store.write() as connection:
        advisory_lock(connection, "repositories")
        if (repository_id := connection.scalar(_reached(upload_id).limit(1))) is None:
            return False
        repositories.lock(connection, repository_id)
        said = provenance.said_without(connection, repository_id, upload_id)
        provenance.drop_said(connection, repository_id, upload_id)
        if said is None and not (
            _is_used(connection, repository_id) or _has(connection, events, repository_id)
        ):
            repositories.remove(connection, repository_id)
        else:
            stored = provenance.as_stored(connection, repository_id)
            said = said or Said(stored.name)
            if _has(connection, github_sources, repository_id):
                said = replace(said, github_id=stored.github_id)
            repositories.restate(connection, repository_id, said)
            if _has(connection, label_models, repository_id) or models.survey(connection, repository_id):
                models.want_training(connection, repository_id, context.now())
        tasks.save(connection, task)
    return True


def _has(connection: Connection, table: Table, repository_id: int, *conditions: ColumnElement[bool]) -> bool:
    return bool(
        connection.scalar(select(exists().where(table.c.repository_id == repository_id, *conditions)))
    )


def _is_used(connection: Connection, repository_id: int) -> bool:
    """Whether someone has decided, chosen or sent anything there."""
    is_chosen = [~repository_settings.c.name.startswith(name, autoescape=True) for name in _OWN_SETTINGS]
    return any(
        _has(connection, table, repository_id, *(is_chosen if table is repository_settings else ()))
        for table in of_kind("record")
        if "repository_id" in table.c and table not in _FOLLOW_FROM_EVENTS
    )
