"""Look up the threads around a batch, as the store and the batch itself now have them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection

from app.events import Ref
from app.lifecycle.keywords import Role
from app.lifecycle.links import MAX_LINKS
from app.lifecycle.surroundings import Other, Surroundings
from app.names import slug
from app.store.repositories import Repository, RepositoryIndex
from app.threads import summaries
from app.threads.parsing import ParsedThread

_FACTS = [field.name for field in fields(Other) if field.name != "ref"]


def facts_json(other: Other) -> dict[str, Any]:
    """`other` as a summary stores it."""
    return {name: getattr(other, name) for name in _FACTS}


def named_by(parsed: ParsedThread) -> list[Ref]:
    """The threads that `parsed` names. Of too many, the latest are kept: they bear on the close."""
    ending = parsed.history.ending
    refs = [*(remark.said.ref for remark in parsed.remarks), ending.via if ending else None, *parsed.roles]
    return list(dict.fromkeys(Ref(r.number, repo=r.repo) for r in reversed(refs) if r and r.number))[
        :MAX_LINKS
    ]


def mention_rows(
    repo_index: RepositoryIndex, repository: Repository, parsed: ParsedThread, also: Sequence[Ref]
) -> Iterator[dict[str, Any]]:
    """The rows of `mentions` for one thread."""
    for ref in dict.fromkeys([*named_by(parsed), *also]):
        there = repo_index.repository_of(ref, repository)
        yield {
            "thread_id": parsed.thread_id,
            "to_repository_id": there.id if there else None,
            "to_slug": slug(ref.repo) if ref.repo else None,
            "to_number": ref.number,
            "role": parsed.roles.get(ref),
        }


def surroundings(
    connection: Connection,
    repo_index: RepositoryIndex,
    repository: Repository,
    batch: Mapping[int, ParsedThread | None],
) -> dict[int, Surroundings]:
    """The surroundings of each listed thread in `batch`."""
    parsed_threads = [parsed for parsed in batch.values() if parsed]
    known = {parsed.facts.ref: parsed.facts for parsed in parsed_threads if not parsed.tracker}
    wanted: dict[str | None, set[int]] = defaultdict(set)
    for parsed in parsed_threads:
        for ref in named_by(parsed):
            wanted[ref.repo].add(ref.number or 0)
    for name, numbers in wanted.items():
        there = repo_index.repository_of(Ref(repo=name), repository)
        for row in (
            summaries.by_number(connection, there.id, numbers) if there and there.informs(repository) else ()
        ):
            if row["thread_id"] not in batch:
                ref = Ref(row["number"], repo=name)
                known[ref] = Other(ref, **row["facts"])

    changes: dict[int, list[tuple[Other, Role]]] = defaultdict(list)
    for row in summaries.pulls_naming(connection, repository.id, [r.history.number for r in parsed_threads]):
        there = repo_index.by_id[row["repository_id"]]
        # A pull request in a private repository must not show on another's thread.
        if row["thread_id"] not in batch and there.informs(repository):
            ref = Ref(row["number"], repo=None if there.id == repository.id else there.name)
            changes[row["to_number"]].append((Other(ref, **row["facts"]), row["role"]))
    for parsed in parsed_threads:
        for ref in named_by(parsed):
            if ref.repo is None and ref.number and ref in parsed.roles:
                changes[ref.number].append((parsed.facts, parsed.roles[ref]))

    def around(parsed: ParsedThread) -> Surroundings:
        pulls = [] if parsed.tracker else changes[parsed.history.number]
        pulls = sorted(pulls, key=lambda pair: (pair[0].ref.repo or "", pair[0].ref.number or 0))
        named = {ref: known[ref] for ref in named_by(parsed) if ref in known}
        return Surroundings(named, [*pulls, *parsed.commits])

    return {parsed.thread_id: around(parsed) for parsed in parsed_threads}
