"""Forget a repository or a person, for good."""

import re
from typing import Any

from sqlalchemy import Connection, delete, func, or_, select, update

from app import tasks
from app.context import Context
from app.lifecycle.people import account
from app.operations import purge
from app.pipeline import backlog
from app.store import dirty, forgotten, provenance, register_stamps, repositories
from app.store.database import advisory_lock, chunks
from app.store.forgotten import GHOST
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables import core
from app.store.tables.base import of_kind
from app.store.tables.clones import clone_commits
from app.store.tables.core import events, texts, threads
from app.store.tables.operations import deliveries, uploads

_LOGIN_COLUMNS = ("actor", "undone_by", "muted_by", "created_by")
_NAMING = ("closed_by", "assignee")
_LOGIN = re.compile(r"\w[\w.@:'-]{0,127}(?:,? \(?\w[\w.'-]{0,40}\)?){0,5}(?:\[bot\])?")
"""Jira's may be an address, and its mail gives a person's name."""


def forget_repository(context: Context, repository: Repository) -> int:
    """Delete all that is kept of a repository. Returns the number of its threads."""
    with context.store.write() as connection:
        advisory_lock(connection, "repositories")
        repositories.lock(connection, repository.id)
        own = select(threads.c.id).where(threads.c.repository_id == repository.id)
        count = connection.scalar(select(func.count()).select_from(own.subquery())) or 0
        names = provenance.as_stored(connection, repository.id).names
        filed_here = func.lower(uploads.c.belongs_to).in_(names)
        connection.execute(update(uploads).where(filed_here).values(belongs_to=""))
        connection.execute(delete(deliveries).where(deliveries.c.repository_id == repository.id))
        repositories.remove(connection, repository.id)
    _finish(context, repository.name)
    return count


def forget_person(context: Context, login: str) -> int:
    """Erase what a person wrote, and their login. Returns the number of events. Raises ValueError."""
    login = login.removeprefix("@")
    if not _LOGIN.fullmatch(login) or login.lower() == GHOST:
        raise ValueError(f"{login!r} is not a login or a name")
    spellings = [account(login), f"{account(login)}[bot]"]
    with context.store.write() as connection:
        advisory_lock(connection, "repositories")
        for repository_id in sorted(RepositoryIndex(connection).by_id):
            repositories.lock(connection, repository_id)
            register_stamps.restamp(connection, repository_id)
        forgotten.add(connection, login)
        count = _anonymise_events(connection, spellings)
        _anonymise_records(connection, spellings)
    _finish(context, login)
    return count


def _people(data: dict[str, Any]) -> set[str]:
    named = (data.get(field, "") for field in ("actor", *_NAMING))
    return {name.lower() for name in (*named, *data.get("assignees", ()))}


def _anonymise_events(connection: Connection, spellings: list[str]) -> int:
    # SQL lowers only ASCII, and JSON may escape the rest.
    alike = "%" + re.sub(r"[^ -~]+", "%", spellings[0]) + "%"
    fields = ("actor", *_NAMING, "assignees")
    query = select(*events.c["id", "thread_id", "data"]).where(
        or_(*(func.lower(events.c.data[field].as_string()).like(alike) for field in fields))
    )
    found = [row for row in connection.execute(query) if not _people(row.data).isdisjoint(spellings)]
    for event_id, _, data in found:
        data |= {field: GHOST for field in _NAMING if data.get(field, "").lower() in spellings}
        if "assignees" in data:
            data["assignees"] = [GHOST if each.lower() in spellings else each for each in data["assignees"]]
        if data.get("actor", "").lower() in spellings:
            data = {name: value for name, value in data.items() if name != "sender_id"} | {"actor": GHOST}
            connection.execute(
                update(texts).where(texts.c.event_id == event_id, texts.c.body != "").values(body="")
            )
        connection.execute(update(events).where(events.c.id == event_id).values(data=data))
    dirty.mark(connection, {thread_id for _, thread_id, _ in found if thread_id})
    mentioned = core.commit_mentions.c
    for chunk in chunks(event_id for event_id, thread_id, _ in found if thread_id is None):
        dirty.mark_where(
            connection, threads.c.number.in_(select(mentioned.number).where(mentioned.event_id.in_(chunk)))
        )
    return len(found)


def _anonymise_records(connection: Connection, spellings: list[str]) -> None:
    """Their decisions stand, in no one's name. Rows that are about them alone, such as sessions, go."""
    for table in of_kind("record"):
        for column in (table.c[name] for name in _LOGIN_COLUMNS if name in table.c):
            theirs = func.lower(column).in_(spellings)
            if "thread_id" in table.c:
                dirty.mark_where(connection, threads.c.id.in_(select(table.c.thread_id).where(theirs)))
            if column.name == "actor" and "reason" in table.c:
                connection.execute(
                    update(table).where(theirs).values(reason=func.replace(table.c.reason, column, GHOST))
                )
            connection.execute(update(table).where(theirs).values({column: GHOST}))
        if "login" in table.c:
            connection.execute(delete(table).where(func.lower(table.c.login).in_(spellings)))
    authors = func.lower(clone_commits.c.author).in_([*spellings, f"@{spellings[0]}"])
    connection.execute(update(clone_commits).where(authors).values(author=None))
    tasks.drop(
        connection, tasks.c.kind == "command", func.lower(tasks.c.state["actor"].as_string()).in_(spellings)
    )


def _empty_deliveries(context: Context, name: str) -> None:
    """Empty the finished raw deliveries that hold `name`, in JSON or in a form."""
    spelled = re.escape(name.encode()).replace(b"/", b"(?:/|%2F)")
    holds_name = re.compile(rb'(?:"|%22)' + spelled + rb'(?:"|%22)', re.I)
    finished = deliveries.c.body.is_not(None), deliveries.c.status != "pending"
    with context.store.read() as connection:
        rows = connection.execute(
            select(deliveries.c.id, deliveries.c.body).where(*finished).execution_options(yield_per=100)
        )
        holding = [delivery_id for delivery_id, body in rows if holds_name.search(body)]
    for chunk in chunks(holding):
        with context.store.write() as connection:
            connection.execute(
                update(deliveries).where(deliveries.c.id.in_(chunk)).values(body=None, status="done")
            )


def _finish(context: Context, name: str) -> None:
    _empty_deliveries(context, name)
    backlog.catch_up(context)
    purge.drop_spare_copies(context.store)
