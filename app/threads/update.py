"""Conclude a batch of threads against their neighbours, and write what lists and search need."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from sqlalchemy import Connection

from app.events import Ref
from app.lifecycle import links
from app.lifecycle.conclusions import Conclusions, conclude
from app.lifecycle.history import History
from app.lifecycle.remarks import Localise
from app.lifecycle.surroundings import Finding, Surroundings
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables import decisions
from app.threads import neighbours, overrides, search_index, summaries
from app.threads.groups import Groups
from app.threads.parsing import ParsedThread

_SEEN_BY_NEIGHBOURS = ("facts", "duplicate_claim", "canonical")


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
        r.thread_id: overrides.corrected(
            conclude(_localised(r.history, localise), r.remarks, around[r.thread_id]),
            r.history,
            r.corrections,
            localise,
        )
        for r in parsed_threads
    }
    before = {row["thread_id"]: row for row in summaries.rows_of(connection, decisions.summaries, batch)}
    claims: dict[int, Ref | None] = {row["number"]: None for row in before.values() if not row["tracker"]}
    claims |= {r.history.number: _claim(concluded[r.thread_id]) for r in parsed_threads if not r.tracker}
    groups = Groups(connection, repo_index, repository, claims)

    summary_rows: list[dict[str, Any]] = []
    mention_rows: list[dict[str, Any]] = []
    link_rows: list[dict[str, Any]] = []
    for parsed in parsed_threads:
        found, claim = concluded[parsed.thread_id], _claim(concluded[parsed.thread_id])
        original = (
            groups.original(None if parsed.tracker else parsed.history.number, claim) if claim else None
        )
        if claim and original is None and found.outcome == "duplicate":
            found = replace(found, outcome=None)
        summary_rows.append(_summary_row(repository, parsed, found, original))
        mention_rows += neighbours.mention_rows(repo_index, repository, parsed, [claim] if claim else [])
        link_rows += _link_rows(parsed, around[parsed.thread_id], found, original)

    old_mentions = list(summaries.rows_of(connection, decisions.mentions, batch))
    summaries.replace_rows(connection, decisions.summaries, batch, summary_rows)
    summaries.replace_rows(connection, decisions.mentions, batch, mention_rows)
    summaries.replace_links(connection, repository.id, "lifecycle", batch, link_rows)
    search_index.put(connection, {i: _searchable(r.history) if r else None for i, r in batch.items()})
    after = {row["thread_id"]: row for row in summary_rows}
    _mark_neighbours(connection, repository, batch, (before, after), (old_mentions, mention_rows))


def _searchable(history: History) -> tuple[str, str]:
    return history.title, search_index.text_of(history.body, (comment.body for comment in history.comments))


def _localised(history: History, localise: Localise) -> History:
    ending = history.ending
    return (
        replace(history, ending=replace(ending, via=localise(ending.via)))
        if ending and ending.via
        else history
    )


def _claim(found: Conclusions) -> Ref | None:
    return found.duplicate_of.ref if found.duplicate_of else None


def _finding_json(finding: Finding | None) -> dict[str, Any] | None:
    return asdict(finding) if finding else None


def _summary_row(
    repository: Repository, parsed: ParsedThread, found: Conclusions, original: Ref | None
) -> dict[str, Any]:
    claim = _claim(found)
    return {
        "thread_id": parsed.thread_id,
        "repository_id": repository.id,
        "tracker": parsed.tracker,
        **summaries.told_by(parsed.history),
        "facts": neighbours.facts_json(parsed.facts),
        "closed_via": _finding_json(found.closed_via),
        "outcome": found.outcome,
        "ready": _finding_json(found.ready),
        "duplicate_claim": asdict(claim) if claim else None,
        "canonical": asdict(original) if original else None,
    }


def _link_rows(
    parsed: ParsedThread, around: Surroundings, found: Conclusions, original: Ref | None
) -> Iterator[dict[str, Any]]:
    made = links.links(parsed.history, parsed.remarks, parsed.roles, parsed.blamed, around, found)
    if original and found.duplicate_of:
        made = [
            links.Link("duplicate", original, reason=found.duplicate_of.reason),
            *(m for m in made if m.ref != original),
        ]
    rejected = overrides.rejected(parsed.corrections)
    for link in made:
        if link.type == "possible-duplicate" and overrides.subject_of(link.ref) in rejected:
            continue
        yield {
            "thread_id": parsed.thread_id,
            "type": link.type,
            "to_repo": link.ref.repo,
            "to_number": link.ref.number,
            "to_commit": link.ref.commit,
            "inverse": link.inverse,
            "reasons": [link.reason] if link.reason and link.type != "mention" else [],
        }


def _mark_neighbours(
    connection: Connection,
    repository: Repository,
    batch: Mapping[int, ParsedThread | None],
    summary_rows: tuple[Mapping[int, Any], Mapping[int, Any]],
    mention_rows: tuple[list[Any], list[Any]],
) -> None:
    """Each pair is the rows before and after. Only what neighbours see counts, so the marking ends."""
    seen = [
        {i: [row[name] for name in _SEEN_BY_NEIGHBOURS] for i, row in rows.items()} for rows in summary_rows
    ]
    changed = {thread_id for thread_id in batch if seen[0].get(thread_id) != seen[1].get(thread_id)}
    numbers = {
        rows[i]["number"] for rows in summary_rows for i in changed if i in rows and not rows[i]["tracker"]
    }
    old, new = (
        {
            (row["thread_id"], row["to_repository_id"], row["to_number"], row["role"])
            for row in rows
            if row["role"]
        }
        for rows in mention_rows
    )
    targets: dict[int, set[int]] = defaultdict(set)
    for role in old | new:
        thread_id, target_repository, number, _ = role
        if target_repository and (thread_id in changed or role not in old or role not in new):
            targets[target_repository].add(number)
    summaries.mark_neighbours(connection, repository.id, numbers, targets, batch)
