"""Look up other threads that bear on one: those it names, its original, and where it has moved to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from sqlalchemy import Connection

from app.events import Ref
from app.lifecycle import reverts
from app.lifecycle.history import History
from app.lifecycle.keywords import Role
from app.lifecycle.links import MAX_LINKS, canonical
from app.lifecycle.surroundings import Other, Surroundings
from app.names import slug
from app.store import event_log
from app.store.repositories import Repository, RepositoryIndex
from app.threads import merge_commits, summaries
from app.threads.parsing import ParsedThread

_Key: TypeAlias = tuple[int, str, str]
"""A number, a repository's name and a tracker. In a circle the least, and so the oldest, is the original."""


def named_by(parsed: ParsedThread) -> list[Ref]:
    """The threads that `parsed` names. Of too many, the latest are kept: they bear on the close."""
    refs = [
        *(remark.said.ref for remark in parsed.remarks),
        parsed.shown_closer,
        *parsed.roles,
        *parsed.reverts,
        *parsed.linked,
        parsed.decided_closer,
    ]
    latest_first = dict.fromkeys(
        Ref(r.number, None, r.repo, r.tracker) for r in reversed(refs) if r and r.number
    )
    return list(latest_first)[:MAX_LINKS]


def mention_rows(
    repo_index: RepositoryIndex,
    repository: Repository,
    parsed: ParsedThread,
    around: Surroundings,
    also: Sequence[Ref],
) -> Iterator[dict[str, Any]]:
    """The rows of `mentions` for one thread."""
    roles = _roles(parsed, around.undone)
    for ref in dict.fromkeys([*named_by(parsed), *around.named, *also]):
        there = repo_index.repository_of(ref, repository)
        yield {
            "thread_id": parsed.thread_id,
            "to_repository_id": there.id if there else None,
            "to_slug": slug(ref.repo) if ref.repo else None,
            "to_number": ref.number,
            "to_tracker": ref.tracker,
            "role": roles.get(ref),
        }


def _roles(parsed: ParsedThread, undone: Sequence[Ref]) -> dict[Ref, Role]:
    """What a pull request does to other threads. It reverts `undone` without giving their numbers."""
    reverted: dict[Ref, Role] = {ref: "reverts" for ref in (*parsed.reverts, *undone) if ref.number}
    roles = parsed.roles | reverted
    return {ref: roles[ref] for ref in (*named_by(parsed), *undone) if ref in roles}


def surroundings(
    connection: Connection,
    repo_index: RepositoryIndex,
    repository: Repository,
    batch: Mapping[int, ParsedThread | None],
) -> dict[int, Surroundings]:
    """The surroundings of each listed thread in `batch`."""
    parsed_threads = [parsed for parsed in batch.values() if parsed]
    own = {name: parsed for parsed in parsed_threads for name in parsed.names}
    known = _stored(connection, repo_index, repository, batch) | {
        ref: each.facts for ref, each in own.items()
    }
    merged: dict[str, list[Other]] = defaultdict(list)
    for other in known.values():
        for key in merge_commits.keys(other) if other.ref.repo is None else ():
            merged[key].append(other)
    resolved = {parsed.thread_id: merge_commits.resolve(parsed, merged) for parsed in parsed_threads}

    naming: dict[Ref, list[tuple[Ref, Role]]] = defaultdict(list)
    for pull in summaries.pulls_naming(connection, repository.id, [ref.number or 0 for ref in own]):
        there = repo_index.by_id[pull.repository_id]
        # A pull request in a private repository must not show on another's thread.
        if pull.thread_id not in batch and there.informs(repository):
            ref = Ref(pull.number, repo=None if there.id == repository.id else there.name)
            known[ref] = Other(ref, **pull.facts)
            naming[Ref(pull.to_number, tracker=pull.to_tracker)].append((ref, pull.role))

    def named(parsed: ParsedThread) -> dict[Ref, Other]:
        return {
            ref: known[ref] for ref in (*named_by(parsed), *resolved[parsed.thread_id][0]) if ref in known
        }

    def changes(parsed: ParsedThread) -> list[tuple[Other, Role]]:
        pulls = [pull for name in parsed.names for pull in naming[name]]
        in_order = sorted(pulls, key=lambda pair: (pair[0].repo or "", pair[0].number or 0))
        return [*((known[ref], role) for ref, role in in_order), *parsed.commits]

    for pull_ref, parsed in own.items():
        for ref, role in _roles(parsed, resolved[parsed.thread_id][1]).items():
            naming[ref].append((pull_ref, role))
    # The latest first, so that a revert is known to stand, or not, before what it reverts is judged.
    for parsed in sorted(own.values(), key=lambda each: reverts.order(each.facts), reverse=True):
        undoing = [change for change, role in changes(parsed) if role == "reverts"]
        known[parsed.facts.ref] = reverts.as_it_stands(parsed.facts, undoing)
    return {
        parsed.thread_id: Surroundings(
            named(parsed), changes(parsed), resolved[parsed.thread_id][1], parsed.linked
        )
        for parsed in parsed_threads
    }


def _stored(
    connection: Connection,
    repo_index: RepositoryIndex,
    repository: Repository,
    batch: Mapping[int, ParsedThread | None],
) -> dict[Ref, Other]:
    """The threads outside `batch` that it names, by number or by commit."""
    parsed_threads = [parsed for parsed in batch.values() if parsed]
    found = {
        pull.ref: pull
        for i, pull in merge_commits.pulls(connection, repository.id, parsed_threads)
        if i not in batch
    }
    wanted: dict[str | None, set[Ref]] = defaultdict(set)
    for parsed in parsed_threads:
        for ref in named_by(parsed):
            wanted[ref.repo].add(ref)
    for name, refs in wanted.items():
        there = repo_index.repository_of(Ref(repo=name), repository)
        if there and there.informs(repository):
            for ref, row in summaries.by_ref(connection, there.id, refs).items():
                if row["thread_id"] not in batch:
                    found[ref] = Other(ref, **row["facts"])
    return found


class Groups:
    """Finds the one original of each group of duplicates, by following what people have claimed."""

    def __init__(
        self,
        connection: Connection,
        repo_index: RepositoryIndex,
        repository: Repository,
        claims: Mapping[Ref, Ref | None],
    ) -> None:
        """`claims` holds what each thread of the batch is now said to duplicate."""
        self._connection, self._repo_index, self._repository = connection, repo_index, repository
        self._claims = {self._key(own, repository): self._key(to, repository) for own, to in claims.items()}
        self._originals: dict[_Key, _Key] = {}

    def original(self, own: Ref) -> Ref | None:
        """The original for a thread of the batch; None if it is the original itself."""
        start = self._key(own, self._repository)
        if start is None or (found := canonical(start, self._claim_of, self._originals)) == start:
            return None
        return Ref(found[0], None, None if found[1] == self._repository.name else found[1], found[2])

    def _key(self, ref: Ref | None, within: Repository) -> _Key | None:
        if ref is None or ref.number is None:
            return None
        there = self._repo_index.repository_of(ref, within)
        return ref.number, there.name if there else ref.repo or "", ref.tracker

    def _claim_of(self, key: _Key) -> _Key | None:
        if key not in self._claims:
            self._claims[key] = None
            there, ref = self._repo_index.find(key[1], self._repository.host), Ref(key[0], tracker=key[2])
            # What a private repository's thread duplicates is that repository's own business.
            if there and there.informs(self._repository):
                row = summaries.by_ref(self._connection, there.id, [ref]).get(ref)
                if row and row["duplicate_claim"]:
                    self._claims[key] = self._key(Ref(**row["duplicate_claim"]), there)
        return self._claims[key]


def is_out_of_sight(
    connection: Connection, repo_index: RepositoryIndex, repository: Repository, history: History
) -> bool:
    """Whether a thread has vanished, or moved to a repository that is not known to be public.

    It is also hidden once the moved thread has lost a comment or been deleted: this copy still has the text.
    """
    if history.transferred_to is None:
        return history.vanished
    there = repo_index.repository_of(history.transferred_to, repository)
    namesakes = repo_index.ever_called(history.transferred_to.repo or "", repository.host)
    if there is None or any(each.private is not False for each in (there, *namesakes)):
        return True
    arrived = event_log.thread_by_number(connection, there.id, history.transferred_to.number)
    return bool(arrived and arrived.has_tombstone)
