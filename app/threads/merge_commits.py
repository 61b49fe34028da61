"""Lead from a commit's hash to the pull request that was merged as it."""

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
    refs = [remark.said.ref for remark in parsed.remarks if remark.said.claim != "mention"]
    refs += [parsed.shown_closer if ending and parsed.history.state == "closed" else None, *parsed.reverts]
    return list(dict.fromkeys(ref for ref in refs if ref and ref.commit and not ref.number and not ref.repo))


def rows(repository_id: int, parsed: ParsedThread) -> Iterator[dict[str, Any]]:
    """The rows of `thread_commits` for one thread."""
    hashes = [(ref.commit, False) for ref in named_by(parsed)] + [(parsed.facts.commit, True)]
    for prefix, is_merge in sorted({(commit[:_PREFIX], is_merge) for commit, is_merge in hashes if commit}):
        yield {
            "thread_id": parsed.thread_id,
            "repository_id": repository_id,
            "prefix": prefix,
            "is_merge": is_merge,
        }


def pulls(connection: Connection, repository_id: int, commits: Iterable[Ref]) -> Iterator[tuple[int, Other]]:
    """The stored pull requests that may have been merged as these commits, each with its thread's id."""
    row = thread_commits.c
    query = (
        select(*summaries.c["thread_id", "number", "facts"])
        .join(thread_commits, row.thread_id == summaries.c.thread_id)
        .where(row.repository_id == repository_id, row.is_merge)
    )
    for found in rows_in(connection, query, row.prefix, {(ref.commit or "")[:_PREFIX] for ref in commits}):
        yield found.thread_id, Other(Ref(found.number), **found.facts)


def naming(connection: Connection, repository_id: int, changed: Iterable[Mapping[Any, Any]]) -> set[int]:
    """The threads that name the commit of a pull request with one of these summaries."""
    row = thread_commits.c
    query = select(row.thread_id).where(row.repository_id == repository_id, ~row.is_merge)
    prefixes = {commit[:_PREFIX] for summary in changed if (commit := summary["facts"]["commit"])}
    return {found.thread_id for found in rows_in(connection, query, row.prefix, prefixes)}
