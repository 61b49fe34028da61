"""One thread, whole. Its text is read from the events on each request, so no copy of erased text remains."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, RowMapping

from app.events import Ref
from app.evidence import prose, timings
from app.flakes import queries as flakes
from app.flakes.rules.mentions import is_ours
from app.lifecycle.fold import fold
from app.lifecycle.history import History, Ticket
from app.names import ThreadName
from app.store import event_log
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables import decisions
from app.threads import queries as threads
from app.threads import shapes, summaries
from app.threads.neighbours import is_out_of_sight
from app.threads.shapes import Comment, Link, Thread, TimelineEntry, Timing

LINK_ORDER = (
    "duplicate",
    "recurrence",
    "proposed-fix",
    "disabled-by",
    "re-enabled-by",
    "suspected-cause",
    "tracked-in",
    "same-test",
    "same-error",
    "possible-duplicate",
    "mention",
)
# mypy cannot see the keys of an entry's details or of a timing, so these check them at run time.
_TIMELINE, _TIMINGS = TypeAdapter(list[TimelineEntry]), TypeAdapter(list[Timing])
_QUOTE_MARK = re.compile(r"(?i)\{quote\}|</?blockquote\b")
_SUPERSEDED_BY = {
    "possible-duplicate": {"duplicate", "recurrence"},
    "recurrence": {"duplicate"},
    "proposed-fix": {"disabled-by"},
    "mention": {"duplicate", "proposed-fix", "disabled-by", "re-enabled-by", "suspected-cause", "recurrence"},
}


def find(connection: Connection, name: ThreadName) -> Thread | None:
    """The thread called `name` as the operator sees it, or None."""
    repo_index = RepositoryIndex(connection)
    row = threads.locate(connection, repo_index, name)
    if found := row and whole(connection, repo_index, row):
        return found
    repository = repo_index.find(name.repo, name.host) if name.repo and not name.tracker else None
    return out_of_sight(connection, repo_index, repository, name.number) if repository else None


def whole(connection: Connection, repo_index: RepositoryIndex, row: RowMapping) -> Thread | None:
    """The thread whose summary is `row`; None if it has just been deleted, or has gone out of sight."""
    repository, thread_id = repo_index.by_id[row["repository_id"]], row["thread_id"]
    history = _history(connection, repository, thread_id)
    if history is None or is_out_of_sight(connection, repo_index, repository, history):
        return None
    return _with_texts(connection, repo_index, row, history)


def out_of_sight(
    connection: Connection, repo_index: RepositoryIndex, repository: Repository, number: int
) -> Thread | None:
    """A thread that was transferred to a private or unknown repository. Only the operator may see it."""
    found = event_log.thread_by_number(connection, repository.id, number)
    history = _history(connection, repository, found.id) if found else None
    if not (found and history and is_out_of_sight(connection, repo_index, repository, history)):
        return None
    unconcluded = dict.fromkeys(("closed_via", "outcome", "ready"))
    row = summaries.told_by(history) | {"thread_id": found.id, "repository_id": repository.id, "tracker": ""}
    return _with_texts(connection, repo_index, row | unconcluded, history)


def _history(connection: Connection, repository: Repository, thread_id: int) -> History | None:
    return fold(event_log.load(connection, repository, [thread_id])[thread_id], repository.default_branch)


def _with_texts(
    connection: Connection, repo_index: RepositoryIndex, row: Mapping[Any, Any], history: History
) -> Thread:
    repository, thread_id = repo_index.by_id[row["repository_id"]], row["thread_id"]
    [summary] = threads.describe(connection, repo_index, [row])
    links = _links(connection, repository, thread_id)
    moved = history.transferred_to
    texts = [
        history.body,
        *(comment.body for comment in history.comments if not is_ours(comment.body, comment.author)),
    ]
    measured = [timing for text in texts for timing in timings.find(_unquoted(text))]
    return {
        **summary,
        "ticket": _ticket(history.ticket) if history.ticket else None,
        "original_title": history.original_title,
        "body": history.body,
        "body_truncated": history.body_truncated,
        "transferred_to": {"repo": moved.repo, "number": moved.number} if moved else None,
        "unseen_since": history.unseen_since,
        "comments": [
            Comment(
                id=c.id,
                kind=c.kind,
                author=c.author,
                body=c.body,
                at=c.at,
                truncated=c.truncated,
                edited=c.edited,
                path=c.path,
            )
            for c in history.comments
        ],
        "timeline": _timeline(history, list(_proposals(connection, repository, links))),
        "links": links,
        "tests": flakes.names_in_thread(connection, repository, thread_id),
        "timings": _TIMINGS.validate_python(timing.to_json() for timing in measured),
    }


def _ticket(ticket: Ticket) -> shapes.Ticket:
    return {
        "type": ticket.issue_type,
        "priority": ticket.priority,
        "status": ticket.status,
        "resolution": ticket.resolution,
        "components": list(ticket.components),
        "affects_versions": list(ticket.affects_versions),
        "fix_versions": list(ticket.fix_versions),
        "links": [{"type": link.type, "outward": link.outward, "key": link.key} for link in ticket.links],
        "former_keys": list(ticket.former_keys),
    }


def _unquoted(text: str) -> str:
    """`text` without the lines that it quotes. The rest stays in place, as captions name the runs below."""
    quoted = {line.strip() for line in prose.split(text).quoted.split("\n")} - {""}
    if not quoted:
        return text
    kept, in_block = [], False
    for line in text.split("\n"):
        marks = len(_QUOTE_MARK.findall(line))
        is_quote = (
            in_block or marks or (line.lstrip().startswith(">") and line.lstrip(" \t>").strip() in quoted)
        )
        in_block ^= marks % 2 == 1
        kept.append("" if is_quote else line)
    return "\n".join(kept)


def _timeline(history: History, proposals: Sequence[TimelineEntry]) -> list[TimelineEntry]:
    """The thread's own entries, with each proposed fix at its time, or else just before the close."""
    entries = _TIMELINE.validate_python(
        {"kind": e.kind, "actor": e.actor, "at": e.at, "sources": e.sources, **e.details}
        for e in history.timeline
    )
    for proposal in proposals:
        ends = len(entries) - bool(entries and entries[-1]["kind"] == "closed" and not proposal["at"])
        later = (
            i
            for i, e in enumerate(entries)
            if e["kind"] != "opened" and (e["at"] or "") > (proposal["at"] or "~")
        )
        entries.insert(next(later, ends), proposal)
    return entries


def _proposals(
    connection: Connection, repository: Repository, links: Sequence[Link]
) -> Iterator[TimelineEntry]:
    """A timeline entry for each known pull request that is proposed as the fix."""
    numbers = [
        link["number"]
        for link in links
        if link["type"] == "proposed-fix" and not link["inverse"] and link["repo"] == repository.name
        if link["number"] is not None
    ]
    for pull in sorted(
        summaries.by_number(connection, repository.id, numbers), key=lambda pull: pull["number"]
    ):
        events = event_log.load(connection, repository, [pull["thread_id"]])[pull["thread_id"]]
        yield {
            "kind": "fix-proposed",
            "actor": pull["author"],
            "at": pull["opened_at"],
            "sources": sorted({event.source for event in events}),
            "repo": repository.name,
            "number": pull["number"],
        }


def _links(connection: Connection, repository: Repository, thread_id: int) -> list[Link]:
    """Every stage's links, each once, without those that a more specific one makes redundant."""
    by_target: dict[tuple[object, ...], dict[str, Link]] = {}
    rows = sorted(summaries.rows_of(connection, decisions.links, [thread_id]), key=lambda row: row["stage"])
    for row in rows:
        link: Link = {
            "type": row["type"],
            "repo": row["to_repo"] or repository.name,
            "number": row["to_number"],
            "commit": row["to_commit"],
            "key": row["to_key"],
            "score": row["score"],
            "confident": row["confident"],
            "inverse": row["inverse"],
            "reasons": row["reasons"],
            "title": None,
            "state": None,
        }
        target = link["repo"], link["key"] or link["number"], link["commit"]
        by_target.setdefault(target, {}).setdefault(row["type"], link)
    kept = [
        link
        for types in by_target.values()
        for kind, link in types.items()
        if not _SUPERSEDED_BY.get(kind, set()) & types.keys() and not _only_shares_a_test(link, types)
    ]
    own = [(Ref.of_key(k) if (k := link["key"]) else Ref(link["number"]), link) for link in kept]
    own = [(ref, link) for ref, link in own if ref.number and link["repo"] == repository.name]
    known = summaries.by_ref(connection, repository.id, (ref for ref, _ in own))
    for ref, link in own:
        if ref in known:
            link["title"], link["state"] = known[ref]["title"], known[ref]["state"]
    return sorted(kept, key=_link_order)


def _only_shares_a_test(link: Link, types: dict[str, Link]) -> bool:
    """Whether a weak duplicate link is explained by a shared test: it is slow in one, flaky in the other."""
    is_guess = link["type"] == "possible-duplicate" and link["score"] is not None and not link["confident"]
    return is_guess and "same-test" in types and not types["same-test"]["confident"]


def _link_order(link: Link) -> tuple[object, ...]:
    return (
        LINK_ORDER.index(link["type"]),
        -(link["score"] or 0),
        link["repo"],
        link["number"] or 0,
        str(link["key"]),
        str(link["commit"]),
    )
