"""Look up other threads that bear on one: those it names, its original, and where it has moved to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from sqlalchemy import Connection

from app.events import Ref
from app.lifecycle.history import History
from app.lifecycle.keywords import Role
from app.lifecycle.links import MAX_LINKS, canonical
from app.lifecycle.surroundings import Other, Surroundings
from app.names import slug
from app.store import event_log
from app.store.repositories import Repository, RepositoryIndex
from app.threads import summaries
from app.threads.parsing import ParsedThread

_Key: TypeAlias = tuple[int, str]
"""A number and a repository's name. The number comes first so that in a circle the oldest is the original."""


def named_by(parsed: ParsedThread) -> list[Ref]:
    """The threads that `parsed` names. Of too many, the latest are kept: they bear on the close."""
    ending = parsed.history.ending
    refs = [*(remark.said.ref for remark in parsed.remarks), ending.via if ending else None, *parsed.roles]
    latest_first = dict.fromkeys(Ref(r.number, repo=r.repo) for r in reversed(refs) if r and r.number)
    return list(latest_first)[:MAX_LINKS]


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
        if there and there.informs(repository):
            for row in summaries.by_number(connection, there.id, numbers):
                if row["thread_id"] not in batch:
                    ref = Ref(row["number"], repo=name)
                    known[ref] = Other(ref, **row["facts"])

    changes: dict[int, list[tuple[Other, Role]]] = defaultdict(list)
    own_numbers = [parsed.history.number for parsed in parsed_threads]
    for pull in summaries.pulls_naming(connection, repository.id, own_numbers):
        there = repo_index.by_id[pull.repository_id]
        # A pull request in a private repository must not show on another's thread.
        if pull.thread_id not in batch and there.informs(repository):
            ref = Ref(pull.number, repo=None if there.id == repository.id else there.name)
            changes[pull.to_number].append((Other(ref, **pull.facts), pull.role))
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


class Groups:
    """Finds the one original of each group of duplicates, by following what people have claimed."""

    def __init__(
        self,
        connection: Connection,
        repo_index: RepositoryIndex,
        repository: Repository,
        claims: Mapping[int, Ref | None],
    ) -> None:
        """`claims` holds, by number, what each thread of the batch is now said to duplicate."""
        self._connection, self._repo_index, self._repository = connection, repo_index, repository
        self._claims = {(n, repository.name): self._key(ref, repository) for n, ref in claims.items()}

    def original(self, number: int | None, claim: Ref) -> Ref | None:
        """The original for thread `number`, whose own claim is `claim`; None if it is the original itself."""
        start = self._key(Ref(number) if number is not None else claim, self._repository)
        if start is None:
            return None
        found = canonical(start, self._claim_of)
        if number is not None and found == start:
            return None
        return Ref(found[0], repo=None if found[1] == self._repository.name else found[1])

    def _key(self, ref: Ref | None, within: Repository) -> _Key | None:
        if ref is None or ref.number is None:
            return None
        there = self._repo_index.repository_of(ref, within)
        return ref.number, there.name if there else ref.repo or ""

    def _claim_of(self, key: _Key) -> _Key | None:
        if key not in self._claims:
            self._claims[key] = None
            there = self._repo_index.find(key[1], self._repository.host)
            # What a private repository's thread duplicates is that repository's own business.
            if there and there.informs(self._repository):
                row = summaries.numbered(self._connection, there.id, key[0])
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
