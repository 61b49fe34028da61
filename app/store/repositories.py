"""Repositories: which one a name or a GitHub id means, and what it is called now."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, delete, insert, select, tuple_, update

from app.events import Committed, Event, Ref, Repo, RepoSeen, ThreadEvent, Trust
from app.names import slug
from app.store import confirmed_recipients, dirty, merging, provenance, transfers
from app.store.database import advisory_lock
from app.store.provenance import Said
from app.store.tables.core import repositories, repository_names, threads
from app.store.tables.decisions import mentions


@dataclass(frozen=True, slots=True)
class Repository:
    """A repository as the store knows it."""

    id: int
    host: str
    github_id: int | None
    name: str
    private: bool | None
    """None if no source has said, which counts as private."""
    default_branch: str | None
    name_rank: str = ""
    facts_rank: str = ""
    jira_site: str | None = None

    @property
    def as_repo(self) -> Repo:
        """How an event names it, saying nothing new of it."""
        return Repo(self.name, self.host, self.github_id)

    def informs(self, other: "Repository") -> bool:
        """Whether its threads may affect those of `other`: if it is public, or both are just archives."""
        return (
            self.id == other.id or self.private is False or (self.private is None and other.private is None)
        )


_COLUMNS = [repositories.c[field.name] for field in fields(Repository)]
_ONE_BY_ONE = 5
"""Whoever asks for more repositories than this is probably listing them, so all are read."""
_IN_A_TURN = 20
"""A turn for each of thousands would keep all else in a worker's queue waiting for minutes."""
_NAMED = select(*_COLUMNS, repository_names.c.name).join(repository_names).order_by(repositories.c.id)


def _rows(connection: Connection, query: Select[*tuple[Any, ...]]) -> Sequence[Row[*tuple[Any, ...]]]:
    """An index may outlive the transaction that it was made in."""
    with connection.engine.connect() if connection.closed else nullcontext(connection) as opened:
        return opened.execute(query).all()


class _ById(Mapping[int, Repository]):
    def __init__(self, read: Callable[[Select[*tuple[Any, ...]]], Sequence[Row[*tuple[Any, ...]]]]) -> None:
        self._read, self._is_whole, self._misses = read, False, 0
        self.held: dict[int, Repository] = {}

    def where(self, *conditions: ColumnElement[bool]) -> list[Repository]:
        rows = self._read(select(*_COLUMNS).where(*conditions).order_by(repositories.c.id))
        return [self.held.setdefault(row.id, Repository(*row)) for row in rows]

    def _all(self) -> dict[int, Repository]:
        if not self._is_whole:
            self.held, self._is_whole = {each.id: each for each in self.where()}, True
        return self.held

    def __getitem__(self, key: int) -> Repository:
        if key not in self.held and not self._is_whole:
            self._misses += 1
            if self._misses > _ONE_BY_ONE:
                return self._all()[key]
            self.where(repositories.c.id == key)
        return self.held[key]

    def __iter__(self) -> Iterator[int]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())


class RepositoryIndex:
    """The repositories and their names. There may be thousands, so each is read when first asked for.

    Make a new one after changing a repository.
    """

    def __init__(self, connection: Connection) -> None:
        self._read = partial(_rows, connection)
        self.by_id = _ById(self._read)
        self._by_slug: dict[str, dict[int, set[str]]] = {}

    def _names(self, name: str) -> dict[int, set[str]]:
        """The names with the same slug, by their repository's id."""
        if (wanted := slug(name)) not in self._by_slug:
            found = self._by_slug[wanted] = defaultdict(set)
            # No name has a NUL or half a surrogate, which a database would refuse to look for.
            query = _NAMED.where(repository_names.c.slug == wanted)
            for row in self._read(query) if wanted.isprintable() else ():
                found[row.id].add(row[-1])
                self.by_id.held.setdefault(row.id, Repository(*row[:-1]))
        return self._by_slug[wanted]

    def find(self, name: str, host: str | None = None) -> Repository | None:
        """The repository called `name`, now or once. Of two, the one with that very name, then the latest."""
        wanted = name.lower()
        matches = [
            (wanted in names, found.name.lower() == wanted, found.name_rank, found.id)
            for found, names in self._with_slug(name, host)
        ]
        return self.by_id[max(matches)[-1]] if matches else None

    def _with_slug(self, name: str, host: str | None) -> list[tuple[Repository, set[str]]]:
        return [
            (self.by_id[i], names)
            for i, names in self._names(name).items()
            if i in self.by_id and host in (None, self.by_id[i].host)
        ]

    def ever_called(self, name: str, host: str) -> list[Repository]:
        """Every repository that has had this name. Another may take it after a rename."""
        return [found for found, _ in self._with_slug(name, host) if self.has_name(found, name)]

    def without_github_id(self, name: str, host: str) -> list[Repository]:
        """The repositories of this name that GitHub has not identified."""
        return [found for found, _ in self._with_slug(name, host) if found.github_id is None]

    def has_name(self, repository: Repository, name: str) -> bool:
        return name.lower() in self._names(name).get(repository.id, ())

    def identify(self, repo: Repo) -> Repository | None:
        """The repository that a source means. Different GitHub ids are never one, whatever their names."""
        if repo.github_id is None:
            return self.find(repo.name, repo.host)
        identity = repo.host, repo.github_id
        for found in self.by_id.held.values():
            if (found.host, found.github_id) == identity:
                return found
        same = repositories.c.host == repo.host, repositories.c.github_id == repo.github_id
        return next(iter(self.by_id.where(*same)), None)

    def localise(self, ref: Ref, within: Repository) -> Ref:
        """`ref` without its repository if that is `within`, else under that repository's present name."""
        found = self.find(ref.repo, within.host) if ref.repo else None
        if found is None:
            return ref
        return Ref(ref.number, ref.commit, None if found.id == within.id else found.name)

    def repository_of(self, ref: Ref, within: Repository) -> Repository | None:
        """The repository that `ref`, found in `within`, points into."""
        return self.find(ref.repo, within.host) if ref.repo else within


def lock(connection: Connection, repository_id: int) -> bool:
    """Keep other writers out of a repository until the transaction ends. False if it is gone."""
    query = (
        select(repositories.c.id).where(repositories.c.id == repository_id).with_for_update(key_share=True)
    )
    return connection.scalar(query) is not None


def for_one_turn(waiting: Sequence[int]) -> Sequence[int]:
    """Some of the repositories that have work. They are drawn by lot, so that none starves."""
    return waiting if len(waiting) <= _IN_A_TURN else random.sample(waiting, _IN_A_TURN)


def _rank(event: Event) -> str:
    """Sorts sources of a repository's name: GitHub's word first, then the latest."""
    # A commit's time is its author's to choose, and a ticket's repository is whatever it was filed under.
    is_filed = isinstance(event, ThreadEvent) and bool(event.tracker)
    at = "" if isinstance(event, Committed) or is_filed else event.at or ""
    trust = min(event.trust, Trust.IMPORTED) if is_filed else event.trust
    graduated = "/incubator-" not in event.repo.name
    repo = event.repo
    flags = f"{isinstance(event, RepoSeen):d}{graduated:d}{bool(repo.private):d}"
    return f"{trust:d}{repo.github_id is not None:d} {at:<20} {flags} {repo.name} {repo.default_branch}"


def register(
    connection: Connection, events: Iterable[Event], upload_id: int | None = None
) -> dict[Repo, int]:
    """Learn what `events` say of their repositories, and return the id of each."""
    ranks: dict[Repo, str] = {}
    names: dict[Repo, set[str]] = defaultdict(set)
    for event in events:
        ranks[event.repo] = max(_rank(event), ranks.get(event.repo, ""))
        if event.trust > Trust.POLLED:
            names[event.repo].add(event.repo.name)
        if isinstance(event, RepoSeen) and event.former_name:
            names[event.repo].add(event.former_name)
    if upload_id is not None:
        advisory_lock(connection, "repositories")
        provenance.hold_upload(connection, upload_id)
    repo_index = RepositoryIndex(connection)
    for repo in sorted(ranks, key=ranks.__getitem__, reverse=True):
        said = _said(repo, ranks[repo], names[repo])
        if upload_id is not None:
            for meant in _meant(repo_index, repo, said):
                provenance.keep_repository(connection, meant.id)
        if _has_news(repo_index, repo, said):
            advisory_lock(connection, "repositories")
            _learn(connection, RepositoryIndex(connection), repo, said)
            repo_index = RepositoryIndex(connection)
        if found := repo_index.identify(repo):
            provenance.note_said(connection, found.id, upload_id, said)
    return {repo: found.id for repo in ranks if (found := repo_index.identify(repo))}


def _said(repo: Repo, rank: str, names: set[str]) -> Said:
    said = Said(repo.name, rank if names else "", repo.github_id, names=sorted({n.lower() for n in names}))
    if repo.private is None:
        return said
    return replace(said, private=repo.private, default_branch=repo.default_branch, facts_rank=rank)


def _has_news(repo_index: RepositoryIndex, repo: Repo, said: Said) -> bool:
    if (found := repo_index.identify(repo)) is None:
        return True
    known = Said(
        found.name,
        found.name_rank,
        found.github_id,
        found.private,
        found.default_branch,
        found.facts_rank,
        [name for name in said.names if repo_index.has_name(found, name)],
    )
    return known.then(said) != known


def _meant(repo_index: RepositoryIndex, repo: Repo, said: Said) -> list[Repository]:
    """The repository that a source means, and then any that it shows to be the same."""
    names = said.names if repo.github_id is not None else []
    unidentified = (same for name in names for same in repo_index.without_github_id(name, repo.host))
    return list(dict.fromkeys(filter(None, (repo_index.identify(repo), *unidentified))))


def _learn(connection: Connection, repo_index: RepositoryIndex, repo: Repo, said: Said) -> None:
    if meant := _meant(repo_index, repo, said):
        repository_id = meant[0].id
        for other in meant[1:]:
            merging.absorb(connection, other.id, into=repository_id)
    else:
        creating = insert(repositories).values(host=repo.host, name=repo.name)
        repository_id = connection.execute(creating.returning(repositories.c.id)).scalar_one()
    restate(connection, repository_id, provenance.as_stored(connection, repository_id).then(said))


def restate(connection: Connection, repository_id: int, after: Said) -> None:
    """Give a repository these names and facts, and mark the threads that this bears on."""
    before, columns = provenance.as_stored(connection, repository_id), asdict(after)
    names = {*columns.pop("names"), after.name.lower()}
    connection.execute(update(repositories).where(repositories.c.id == repository_id).values(columns))
    for name in sorted(names.difference(before.names)):
        connection.execute(
            insert(repository_names).values(repository_id=repository_id, name=name, slug=slug(name))
        )
    if lost := set(before.names) - names:
        own = repository_names.c.repository_id == repository_id
        connection.execute(delete(repository_names).where(own, repository_names.c.name.in_(lost)))

    slugs = {slug(name) for name in (*names, *before.names)}
    has_other_names = names != set(before.names)
    if has_other_names or after.private != before.private:
        transfers.mark_left_behind(connection, lambda to: slug(to.repo or "") in slugs)
    if has_other_names or after.name != before.name:
        dirty.mark_where(
            connection, threads.c.id.in_(select(mentions.c.thread_id).where(mentions.c.to_slug.in_(slugs)))
        )
    if after.private != before.private:
        confirmed_recipients.forget(connection, repository_id)
        _mark_neighbours(connection, repository_id)
    if (after.private, after.default_branch) != (before.private, before.default_branch):
        dirty.mark_where(connection, threads.c.repository_id == repository_id)


def remove(connection: Connection, repository_id: int) -> None:
    """Delete a repository with all its rows, and mark the threads that it bore on. Hold its lock."""
    own = select(threads.c.id).where(threads.c.repository_id == repository_id)
    naming = select(mentions.c.thread_id).where(mentions.c.to_repository_id == repository_id)
    named = select(mentions.c.to_repository_id).where(mentions.c.thread_id.in_(own))
    dirty.mark_where(connection, threads.c.id.in_(naming) | threads.c.repository_id.in_(named))
    transfers.mark_left_behind(connection, lambda _: True)
    connection.execute(delete(repositories).where(repositories.c.id == repository_id))


def _mark_neighbours(connection: Connection, repository_id: int) -> None:
    """Mark the threads that name this repository's, or that they name: what those may show has changed."""
    own = select(threads.c.id).where(threads.c.repository_id == repository_id).correlate(None)
    naming = select(mentions.c.thread_id).where(mentions.c.to_repository_id == repository_id)
    named = select(mentions.c.to_repository_id, mentions.c.to_number).where(mentions.c.thread_id.in_(own))
    is_named = tuple_(threads.c.repository_id, threads.c.number).in_(named)
    dirty.mark_where(
        connection, (threads.c.repository_id != repository_id) & (threads.c.id.in_(naming) | is_named)
    )
