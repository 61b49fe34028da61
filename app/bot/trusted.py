"""What can be said of a thread without polled mail, which anyone can forge and the bot never repeats."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, select

from app.bot.rules.facts import Issue
from app.bot.write_rules import Target
from app.events import Ref, Trust
from app.flakes.catalogue import Lookup
from app.labels import update as label_update
from app.lifecycle.fold import fold
from app.lifecycle.history import History
from app.names import ticket_url
from app.pipeline import refresh
from app.store import event_log
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.core import events
from app.store.tables.decisions import thread_labels
from app.threads import summaries
from app.threads.queries import label_of
from app.threads.shapes import Label


class ThreadLabel(Label):
    applied: bool


def _has_polled_mail(connection: Connection, thread_id: int) -> bool:
    polled = select(events.c.id).where(events.c.thread_id == thread_id, events.c.trust == Trust.POLLED)
    return connection.scalar(polled.limit(1)) is not None


def _unpolled(repository: Repository) -> Repository:
    # `event_log.load` leaves out polled mail for a private repository.
    return replace(repository, private=True)


def history(connection: Connection, repository: Repository, thread_id: int) -> History | None:
    own = event_log.load(connection, _unpolled(repository), [thread_id])[thread_id]
    return fold(own, repository.default_branch)


def labels(connection: Connection, target: Target) -> dict[str, ThreadLabel]:
    """The thread's applied and suggested labels, by name."""
    rows: Iterable[Mapping[Any, Any]]
    if _has_polled_mail(connection, target.thread_id):
        repo_index, unpolled = RepositoryIndex(connection), _unpolled(target.repository)
        parsed = refresh.parse_threads(connection, repo_index, unpolled, [target.thread_id])
        listed = list(filter(None, parsed.values()))
        lookup = Lookup(lambda: nullcontext(connection), target.repository, {})
        rows = label_update.label_rows(
            connection, target.repository, listed, refresh.titled_tests(lookup, listed)
        )
    else:
        rows = summaries.rows_of(connection, thread_labels, [target.thread_id])
    return {row["name"]: {**label_of(row), "applied": row["applied"]} for row in rows}


def issue(connection: Connection, repository: Repository, ref: Ref) -> Issue | None:
    """How another issue of the repository stands; None if it is gone, or only polled mail knows of it."""
    row = summaries.by_ref(connection, repository.id, [ref]).get(ref)
    if row is None or row["trust"] == Trust.POLLED:
        return None
    state, via = row["state"], row["closed_via"]
    if _has_polled_mail(connection, row["thread_id"]):
        known = history(connection, repository, row["thread_id"])
        state = known.state if known else "unknown"
        via = via if via and via["certainty"] == "confirmed" else None
    found = named(repository, Ref(row["number"], tracker=row["tracker"]), state)
    # A guess is not repeated in public, and another repository, which may be private, is never named.
    if state != "closed" or not via or via["certainty"] == "inferred" or not via["ref"] or via["ref"]["repo"]:
        return found
    return replace(found, closed_via=via["ref"]["number"])


def named(repository: Repository, ref: Ref, state: str = "unknown") -> Issue:
    return Issue(
        ref.number or 0, state, key=ref.key, url=ref.key and ticket_url(repository.jira_site, ref.key)
    )
