"""Lead from a commit's hash, or a title that a revert quotes, to the pull request that was merged with it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sqlalchemy import Connection, select

from app.events import Ref
from app.lifecycle.surroundings import Other
from app.store.database import rows_in
from app.store.tables.commits import thread_commits
from app.store.tables.decisions import summaries
from app.threads.parsing import ParsedThread

_PREFIX = 7


def named_by(parsed: ParsedThread) -> list[Ref]:
    """The commits of its own repository that a thread was closed by, says something of, or reverts."""
    ending = parsed.history.ending
    refs = [remark.said.ref for remark in parsed.remarks if remark.said.claim != "mention" or parsed.tracker]
    refs += [parsed.shown_closer if ending and parsed.history.state == "closed" else None, *parsed.reverts]
    return list(dict.fromkeys(ref for ref in refs if ref and ref.commit and not ref.number and not ref.repo))


def resolve(parsed: ParsedThread, merged: Mapping[str, list[Other]]) -> tuple[list[Ref], list[Ref]]:
    """The pull requests that a thread names in these ways, and those of them that it reverts.

    `merged` holds pull requests by their `keys`. A title counts only if one alone has it.
    """
    named = [pull for ref in named_by(parsed) for pull in merged.get(_key(ref), ()) if pull.is_named_by(ref)]
    undone = [pull for pull in named if any(map(pull.is_named_by, parsed.reverts))]
    titled = merged.get(parsed.reverts_subject or "", [])
    undone = undone or (titled if len(titled) == 1 else [])
    return [pull.ref for pull in (*named, *undone) if pull.ref != parsed.facts.ref], [
        pull.ref for pull in undone
    ]


def keys(pull: Other) -> list[str]:
    """What leads to a merged pull request."""
    found = (pull.commit and pull.commit[:_PREFIX], pull.subject) if pull.state == "merged" else ()
    return list(filter(None, found))


def _key(ref: Ref) -> str:
    return (ref.commit or "")[:_PREFIX]


def _wanted(parsed: ParsedThread) -> set[str]:
    return set(filter(None, (*map(_key, named_by(parsed)), parsed.reverts_subject)))


def rows(repository_id: int, parsed: ParsedThread) -> Iterator[dict[str, Any]]:
    """The rows of `thread_commits` for one thread."""
    for found, is_merge in ((_wanted(parsed), False), (keys(parsed.facts), True)):
        for key in sorted(found):
            yield {
                "thread_id": parsed.thread_id,
                "repository_id": repository_id,
                "prefix": key,
                "is_merge": is_merge,
            }


def pulls(
    connection: Connection, repository_id: int, batch: Iterable[ParsedThread]
) -> Iterator[tuple[int, Other]]:
    """The stored pull requests that these threads may name, each with its thread's id."""
    row = thread_commits.c
    query = (
        select(*summaries.c["thread_id", "number", "facts"])
        .join(thread_commits, row.thread_id == summaries.c.thread_id)
        .where(row.repository_id == repository_id, row.is_merge)
    )
    for found in rows_in(connection, query, row.prefix, {key for parsed in batch for key in _wanted(parsed)}):
        yield found.thread_id, Other(Ref(found.number), **found.facts)


def naming(connection: Connection, repository_id: int, changed: Iterable[Mapping[Any, Any]]) -> set[int]:
    """The threads that may name a pull request with one of these summaries."""
    row = thread_commits.c
    query = select(row.thread_id).where(row.repository_id == repository_id, ~row.is_merge)
    found = {key for summary in changed for key in keys(Other(Ref(), **summary["facts"]))}
    return {each.thread_id for each in rows_in(connection, query, row.prefix, found)}
