"""Find the one original of each group of duplicates."""

from collections.abc import Mapping
from typing import TypeAlias

from sqlalchemy import Connection

from app.events import Ref
from app.lifecycle.links import canonical
from app.store.repositories import Repository, RepositoryIndex
from app.threads import summaries

_Key: TypeAlias = tuple[int, str]
"""A number and a repository's name. The number comes first so that in a circle the oldest is the original."""


class Groups:
    """Follows people's claims, in a batch and beyond it."""

    def __init__(
        self,
        connection: Connection,
        repo_index: RepositoryIndex,
        repository: Repository,
        claims: Mapping[int, Ref | None],
    ) -> None:
        """`claims` holds, by number, what each thread of the batch is now said to duplicate."""
        self._connection, self._directory, self._repository = connection, repo_index, repository
        self._claims = {
            (number, repository.name): self._key(ref, repository) for number, ref in claims.items()
        }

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
        there = self._directory.repository_of(ref, within)
        return ref.number, there.name if there else ref.repo or ""

    def _claim_of(self, key: _Key) -> _Key | None:
        if key not in self._claims:
            self._claims[key] = None
            there = self._directory.find(key[1], self._repository.host)
            # What a private repository's thread duplicates is that repository's own business.
            if there and there.informs(self._repository):
                for row in summaries.by_number(self._connection, there.id, [key[0]]):
                    self._claims[key] = (
                        self._key(Ref(**row["duplicate_claim"]), there) if row["duplicate_claim"] else None
                    )
        return self._claims[key]
