"""Lists of threads, in the JSON shape that scripts rely on."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, RowMapping, exists, func, select

from app.config import BUILT_IN
from app.events import Ref
from app.lifecycle.details import split_label_run
from app.names import ThreadName, ticket_url, web_url
from app.store import configs
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.core import events
from app.store.tables.decisions import summaries, thread_labels
from app.threads.shapes import Finding, Label, ThreadSummary
from app.threads.summaries import by_ref, rows_of, tracker_label_counts

_GOES_BY_NUMBER = (summaries.c.tracker == "") | ~exists().where(
    events.c.thread_id == summaries.c.thread_id, events.c.type == "TicketShown"
)
"""GitHub's thread, or else a plain row that has a key beside its number. Never a ticket from Jira."""


@dataclass(frozen=True)
class Filter:
    """Which threads to list. None is "any"."""

    repository_id: int | None = None
    label: str | None = None
    state: str | None = None
    kind: str | None = None
    ready_to_close: bool = False

    def conditions(self) -> list[ColumnElement[bool]]:
        wanted = {"repository_id": self.repository_id, "state": self.state, "kind": self.kind}
        conditions = [summaries.c[name] == value for name, value in wanted.items() if value is not None]
        if self.label:
            own = thread_labels.c.thread_id == summaries.c.thread_id
            conditions.append(
                exists().where(own, thread_labels.c.name == self.label, thread_labels.c.applied)
            )
        if self.ready_to_close:
            conditions.append(summaries.c.ready.is_not(None))
        return conditions


def count(connection: Connection, chosen: Filter) -> int:
    return connection.scalar(select(func.count()).select_from(summaries).where(*chosen.conditions())) or 0


def page(connection: Connection, chosen: Filter, *, offset: int, limit: int) -> list[ThreadSummary]:
    """Part of the matching threads, the highest numbers first."""
    query = select(summaries).order_by(summaries.c.number.desc(), summaries.c.thread_id)
    rows = connection.execute(query.where(*chosen.conditions()).offset(offset).limit(limit)).mappings().all()
    return describe(connection, RepositoryIndex(connection), rows)


def every(connection: Connection, chosen: Filter) -> Iterator[ThreadSummary]:
    """All matching threads, by repository and number."""
    repo_index = RepositoryIndex(connection)
    query = select(summaries).order_by(summaries.c.tracker, summaries.c.number)
    for repository in sorted(repo_index.by_id.values(), key=lambda r: (r.name.lower(), r.github_id or 0)):
        label = chosen.label and (
            configs.load(connection, repository.id).label_named(chosen.label) or chosen.label
        )
        here = summaries.c.repository_id == repository.id, *replace(chosen, label=label).conditions()
        rows = connection.execute(query.where(*here)).mappings()
        for part in rows.partitions(1000):
            yield from describe(connection, repo_index, part)


def repositories(connection: Connection) -> list[tuple[Repository, int]]:
    """The repositories that have threads, by name, each with its number of threads."""
    known = RepositoryIndex(connection).by_id
    counts = connection.execute(
        select(summaries.c.repository_id, func.count()).group_by(summaries.c.repository_id)
    )
    return sorted(
        ((known[i], total) for i, total in counts if i in known), key=lambda pair: pair[0].name.lower()
    )


def locate(connection: Connection, repo_index: RepositoryIndex, name: ThreadName) -> RowMapping | None:
    """The summary of the thread `name`. See `_GOES_BY_NUMBER` for what a bare number finds."""
    query = select(summaries).where(
        summaries.c.number == name.number, *([] if name.tracker else [_GOES_BY_NUMBER])
    )
    if name.repo:
        repository = repo_index.find(name.repo, name.host)
        if repository is None:
            return None
        query = query.where(summaries.c.repository_id == repository.id)
    if name.tracker or name.host:
        query = query.where(summaries.c.tracker == name.tracker)
    first = query.order_by(summaries.c.tracker, summaries.c.thread_id).limit(1)
    if (row := connection.execute(first).mappings().first()) or not name.tracker:
        return row
    places = [repo_index.find(name.repo, name.host)] if name.repo else repo_index.by_id.values()
    moved = (in_repository(connection, each, name.number, name.tracker) for each in places if each)
    return next(filter(None, moved), None)


def in_repository(
    connection: Connection, repository: Repository, number: int, tracker: str = ""
) -> RowMapping | None:
    """Like `locate`, by the repository's id: two repositories may have had one name."""
    if tracker:
        return next(iter(by_ref(connection, repository.id, [Ref(number, tracker=tracker)]).values()), None)
    query = select(summaries).where(summaries.c.repository_id == repository.id, summaries.c.number == number)
    return (
        connection.execute(query.where(_GOES_BY_NUMBER).order_by(summaries.c.tracker).limit(1))
        .mappings()
        .first()
    )


def describe(
    connection: Connection, repo_index: RepositoryIndex, rows: Sequence[Mapping[Any, Any]]
) -> list[ThreadSummary]:
    """Summaries as JSON, in a fixed number of queries."""
    labels: dict[int, list[RowMapping]] = defaultdict(list)
    for label in rows_of(connection, thread_labels, [row["thread_id"] for row in rows]):
        labels[label["thread_id"]].append(label)
    with_runs = {row["repository_id"] for row in rows if row["label_run"]}
    known_labels = {i: set(tracker_label_counts(connection, i)) for i in with_runs}
    return [
        _summary(repo_index.by_id[row["repository_id"]], row, labels[row["thread_id"]], known_labels)
        for row in rows
    ]


def _summary(
    repository: Repository, row: Mapping[Any, Any], labels: list[RowMapping], known: Mapping[int, set[str]]
) -> ThreadSummary:
    tracker_labels = list(row["tracker_labels"])
    if row["label_run"]:
        tracker_labels = sorted({*tracker_labels, *split_label_run(row["label_run"], known[repository.id])})
    labels = sorted(labels, key=lambda label: _place(label["name"]))
    url = web_url(repository.host, repository.name, row["number"], is_pull=row["kind"] == "pull")
    key = Ref(row["number"], tracker=row["tracker"]).key
    return {
        "repo": repository.name,
        "number": row["number"],
        "key": key,
        "url": ticket_url(repository.jira_site, key) if key else url,
        "kind": row["kind"],
        "title": row["title"],
        "author": row["author"],
        "state": row["state"],
        "opened_at": row["opened_at"],
        "closed_at": row["closed_at"],
        "active_at": row["active_at"],
        "labels": [label_of(label) for label in labels if label["applied"]],
        "suggested_labels": [label_of(label) for label in labels if not label["applied"]],
        "closed_via": _finding(repository, row["closed_via"]),
        "outcome": row["outcome"],
        "ready_to_close": row["ready"] is not None,
        "ready_because": _finding(repository, row["ready"]),
        "tracker_labels": tracker_labels,
        "milestone": row["milestone"],
        "assignees": list(row["assignees"] or ()),
        "comment_count": row["comment_count"],
    }


def _place(label: str) -> tuple[int, str]:
    return BUILT_IN.index(label) if label in BUILT_IN else len(BUILT_IN), label.lower()


def label_of(row: Mapping[Any, Any]) -> Label:
    """A row of `thread_labels` as JSON."""
    return Label(name=row["name"], source=row["source"], score=row["score"], reasons=list(row["reasons"]))


def _finding(repository: Repository, finding: Mapping[str, Any] | None) -> Finding | None:
    if finding is None:
        return None
    ref = finding["ref"] or {}
    return {
        "repo": ref.get("repo") or repository.name,
        "number": ref.get("number"),
        "commit": ref.get("commit"),
        "certainty": finding["certainty"],
        "reason": finding["reason"],
        "comment": finding["comment_id"],
    }
