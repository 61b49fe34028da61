"""Conclude a batch of threads against their neighbours, and write what lists and search need."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, fields, replace
from functools import partial
from typing import Any

from sqlalchemy import Connection, select

from app.events import Ref
from app.evidence import branches
from app.lifecycle import links, reverts
from app.lifecycle.conclusions import Conclusions, conclude
from app.lifecycle.history import History
from app.lifecycle.remarks import Localise
from app.lifecycle.surroundings import Other, Surroundings
from app.names import ThreadName
from app.store import dirty, ticket_moves
from app.store.database import rows_in
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables import decisions
from app.store.tables.commits import thread_commits
from app.store.tables.core import threads
from app.threads import corrections, merge_commits, neighbours, search_index, summaries
from app.threads.neighbours import Groups
from app.threads.parsing import ParsedThread

_FACTS = [field.name for field in fields(Other) if field.name != "ref"]
_Role = tuple[int, int | None, Ref, str]
"""A pull request's id, the repository and thread that it names, and what it does to that thread."""


def write(
    connection: Connection,
    repo_index: RepositoryIndex,
    repository: Repository,
    batch: Mapping[int, ParsedThread | None],
) -> None:
    """Write the batch, in which None is an unlisted thread, and mark the neighbours that it changes."""
    localise: Localise = partial(repo_index.localise, within=repository)
    parsed_threads = [parsed for parsed in batch.values() if parsed]
    around = neighbours.surroundings(connection, repo_index, repository, batch)
    concluded = {
        each.thread_id: conclusions_of(each, around[each.thread_id], localise) for each in parsed_threads
    }
    before = summaries.by_id(connection, batch)
    claims: dict[Ref, Ref | None] = dict.fromkeys(name for row in before.values() for name in _names(row))
    claims |= {name: _claim(concluded[each.thread_id]) for each in parsed_threads for name in each.names}
    groups = Groups(connection, repo_index, repository, claims)

    summary_rows: list[dict[str, Any]] = []
    mention_rows: list[dict[str, Any]] = []
    link_rows: list[dict[str, Any]] = []
    for parsed in parsed_threads:
        found, claim = concluded[parsed.thread_id], _claim(concluded[parsed.thread_id])
        original = groups.original(parsed.facts.ref) if claim else None
        # A ticket's outcome is its resolution, whatever the links say.
        if claim and original is None and found.outcome == "duplicate" and not parsed.history.ticket:
            found = replace(found, outcome=None)
        near = around[parsed.thread_id]
        summary_rows.append(_summary_row(repository, parsed, near, found, original))
        mention_rows += neighbours.mention_rows(
            repo_index, repository, parsed, near, [claim] if claim else []
        )
        link_rows += _link_rows(parsed, near, found, original)

    old_mentions = list(summaries.rows_of(connection, decisions.mentions, batch))
    summaries.replace_rows(connection, decisions.summaries, batch, summary_rows)
    summaries.replace_rows(connection, decisions.mentions, batch, mention_rows)
    commit_rows = [row for parsed in parsed_threads for row in merge_commits.rows(repository.id, parsed)]
    summaries.replace_rows(connection, thread_commits, batch, commit_rows)
    summaries.replace_links(connection, repository.id, "lifecycle", batch, link_rows)
    search_index.put(connection, {i: _searchable(r.history) if r else None for i, r in batch.items()})
    after = {row["thread_id"]: row for row in summary_rows}
    changed = {i for i in batch if _seen_by_neighbours(before.get(i)) != _seen_by_neighbours(after.get(i))}
    versions = [rows[i] for rows in (before, after) for i in changed if i in rows]
    stale = _naming(connection, repository, versions) | merge_commits.naming(
        connection, repository.id, versions
    )
    stale |= _named_by_pulls(connection, changed, _roles(old_mentions), _roles(mention_rows))
    moved = [
        after[i]
        for i in changed & before.keys() & after.keys()
        if before[i]["canonical"] != after[i]["canonical"]
    ]
    stale |= _further_duplicates(connection, repository, moved, batch)
    dirty.mark(connection, sorted(stale.difference(batch)))


def _searchable(history: History) -> tuple[str, str]:
    return history.title, search_index.text_of(history.body, (comment.body for comment in history.comments))


def conclusions_of(parsed: ParsedThread, around: Surroundings, localise: Localise) -> Conclusions:
    """Our conclusions about a thread, with maintainers' decisions in their place."""
    history = parsed.history
    if history.ending and history.ending.via:
        history = replace(history, ending=replace(history.ending, via=parsed.shown_closer))
    found, own = conclude(history, parsed.remarks, around), ThreadName(None, history.number, parsed.tracker)
    return corrections.corrected(found, history, own, parsed.corrections, around, localise)


def _claim(found: Conclusions) -> Ref | None:
    return found.duplicate_of.ref if found.duplicate_of else None


def _summary_row(
    repository: Repository,
    parsed: ParsedThread,
    around: Surroundings,
    found: Conclusions,
    original: Ref | None,
) -> dict[str, Any]:
    facts = reverts.as_it_stands(
        parsed.facts, (change for change, role in around.changes if role == "reverts")
    )
    claim, history = _claim(found), parsed.history
    branch = branches.of_pull(history.title, history.base_branch, repository.default_branch)
    return {
        "thread_id": parsed.thread_id,
        "repository_id": repository.id,
        "tracker": parsed.tracker,
        **summaries.told_by(history),
        "branch": branch if history.kind == "pull" else None,
        "facts": {name: getattr(facts, name) for name in _FACTS},
        "closed_via": asdict(found.closed_via) if found.closed_via else None,
        "outcome": found.outcome,
        "ready": asdict(found.ready) if found.ready else None,
        "duplicate_claim": asdict(claim) if claim else None,
        "canonical": asdict(original) if original else None,
    }


def _link_rows(
    parsed: ParsedThread, around: Surroundings, found: Conclusions, original: Ref | None
) -> Iterator[dict[str, Any]]:
    made = links.links(parsed.history, parsed.remarks, parsed.roles, parsed.blamed, around, found)
    if original and found.duplicate_of:
        others = [link for link in made if link.ref != original]
        made = [links.Link("duplicate", original, reason=found.duplicate_of.reason), *others]
    rejected = corrections.rejected(parsed.corrections)
    for link in made:
        if (
            link.type.endswith("duplicate")
            and link.ref != original
            and corrections.subject_of(link.ref) in rejected
        ):
            continue
        yield {
            "thread_id": parsed.thread_id,
            "type": link.type,
            "to_repo": link.ref.repo,
            "to_number": link.ref.number,
            "to_commit": link.ref.commit,
            "to_key": link.ref.key,
            "inverse": link.inverse,
            "reasons": [link.reason] if link.reason and link.type != "mention" else [],
        }


def _seen_by_neighbours(summary: Mapping[Any, Any] | None) -> list[Any] | None:
    """Only a change to these columns makes other threads stale, so that marking them comes to an end."""
    seen = "facts", "duplicate_claim", "canonical", "former_keys"
    return [summary[name] for name in seen] if summary else None


def _names(summary: Mapping[Any, Any]) -> list[Ref]:
    return [
        Ref(summary["number"], tracker=summary["tracker"]),
        *map(Ref.of_key, summary["former_keys"] or ()),
    ]


def _naming(connection: Connection, repository: Repository, changed: Iterable[Mapping[Any, Any]]) -> set[int]:
    """The threads that name one with these summaries."""
    mention, names = decisions.mentions.c, {name for row in changed for name in _names(row)}
    query = select(*mention["thread_id", "to_number", "to_tracker"]).where(
        mention.to_repository_id == repository.id
    )
    rows = rows_in(connection, query, mention.to_number, {name.number for name in names})
    return {thread_id for thread_id, number, tracker in rows if Ref(number, tracker=tracker) in names}


def _further_duplicates(
    connection: Connection, repository: Repository, moved: list[Any], batch: Collection[int]
) -> set[int]:
    """The duplicates of those that have a new original, and theirs. One by one, each would be a batch."""
    found: set[int] = set()
    while moved:
        naming = summaries.by_id(connection, _naming(connection, repository, moved).difference(found, batch))
        moved = [
            row for row in naming.values() if row["duplicate_claim"] and row["repository_id"] == repository.id
        ]
        found.update(row["thread_id"] for row in moved)
    return found


def _roles(mentions: Iterable[Mapping[Any, Any]]) -> set[_Role]:
    return {
        (m["thread_id"], m["to_repository_id"], Ref(m["to_number"], tracker=m["to_tracker"]), m["role"])
        for m in mentions
        if m["role"]
    }


def _named_by_pulls(connection: Connection, changed: set[int], old: set[_Role], new: set[_Role]) -> set[int]:
    """The threads that a changed pull request names, and those for which its role is new or gone."""
    refs: dict[int, set[Ref]] = defaultdict(set)
    for _, repository_id, ref, _ in (old ^ new) | {role for role in old if role[0] in changed}:
        if repository_id:
            refs[repository_id].add(ref)
    found: set[int] = set()
    for repository_id, named in refs.items():
        query = select(*threads.c["id", "number", "tracker"]).where(threads.c.repository_id == repository_id)
        rows = rows_in(connection, query, threads.c.number, {ref.number for ref in named})
        own = [row for row in rows if Ref(row.number, tracker=row.tracker) in named]
        found.update(row.id for row in own)
        found.update(ticket_moves.of(connection, [row.id for row in own if row.tracker]))
    return found
