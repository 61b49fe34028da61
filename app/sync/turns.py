"""What a task about one repository works with."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection

from app import tasks
from app.clones.update import TREE_TASK
from app.context import Context
from app.events import Event, Repo, RepoSeen, Trust
from app.github import errors
from app.github.client import Client, Reply
from app.pipeline import intake
from app.sources import github_objects
from app.store import stored_settings
from app.store.repositories import Repository, RepositoryIndex
from app.sync import presence
from app.sync.gaps import Gap
from app.tasks import Task
from app.times import Time

CATCHING_UP = ("sync", "thread", TREE_TASK, "old-labels", "old-run", "old-closer")
"""These take only the time and the requests that the others leave."""
KINDS = ("app", "installation", "recent", "closer", "redelivery", "run", *CATCHING_UP)
"""The kinds of task that read from GitHub, the most urgent first."""

_WITHHELD = "withheld_by_github"


class Outage(errors.Uncertain):
    """GitHub as a whole does not answer, so nothing follows about what was asked for."""


@dataclass(frozen=True, slots=True)
class Polling:
    """How this process reads a repository for which it gets no deliveries, and still acts."""

    live_from: Time
    """A run that has ended since then is told of."""
    own_workflow: str | None = None
    """The name of the workflow that runs this process. Its runs test nothing."""
    reads_runs: bool = True


def polled(_: Context) -> dict[int, Polling]:
    """For `Context.shared`: by repository."""
    return {}


@dataclass(frozen=True, slots=True)
class Turn:
    """One turn of a task."""

    context: Context
    task: Task
    repository: Repository
    client: Client
    path: str

    @property
    def state(self) -> dict[str, Any]:
        """Saved even if the turn fails, so change it only after the work that it stands for."""
        return self.task.state

    @property
    def repo(self) -> Repo:
        """The repository by its id. An issue's JSON has only its name, which another may have had."""
        return self.repository.as_repo

    @property
    def polling(self) -> Polling | None:
        return self.context.shared(polled).get(self.repository.id)

    def read_repository(self) -> None:
        """Learn how the repository stands. Raises `GitHubError` if it is out of reach."""
        try:
            ask_about(self.context, self.client, self.path, self.repository)
        except errors.GitHubError as error:
            # That the App was removed says nothing of the repository.
            if errors.is_withheld(error) and not (
                isinstance(error, errors.Forbidden) and error.status == 404
            ):
                presence.lose_open(self.context, self.repository)
            raise

    def rule_out_outage(self) -> None:
        """After a server error: raise `Outage` unless GitHub still answers for the repository itself."""
        try:
            self.read_repository()
        except errors.Uncertain as error:
            raise Outage(str(error), error.status) from None

    @property
    def gaps(self) -> list[Gap]:
        """What the step in hand could not read the last time."""
        return list(self.state.get("gaps", {}).get(self.state["pass"]["step"], ()))

    def set_gaps(self, gaps: list[Gap]) -> None:
        """Replace the gaps of the step in hand."""
        every = self.state.get("gaps", {}) | {self.state["pass"]["step"]: gaps}
        self.state["gaps"] = {step: own for step, own in every.items() if own}

    def next_page(self, listing: str, params: dict[str, Any], etag: str | None) -> Reply:
        """The page that the pass has come to, or else the first of `listing`, which may answer 304."""
        if url := self.state["pass"].get("url"):
            return self.client.page(url)
        return self.client.page(f"{self.path}/{listing}", params, etag)

    def take(self, events: Iterable[Event]) -> int:
        """Store events of this repository. Returns how many were new."""
        return intake.take(self.context.store, [replace(event, repo=self.repo) for event in events]).new


def tasks_of(repository_id: int | None) -> ColumnElement[bool]:
    """A repository's reading from GitHub; with None, the App's own."""
    return tasks.c.kind.in_(KINDS) & (tasks.c.repository_id == repository_id)


def sync_now(connection: Connection, now: Time, repository_id: int) -> None:
    """Sync a repository and end its tasks' pauses, because what they failed on may have been mended."""
    tasks.add(connection, now, "sync", repository_id)
    tasks.retry(connection, now, tasks_of(repository_id))


def ask_about(
    context: Context, client: Client, path: str, known: Repository | None, former_name: str | None = None
) -> Repository:
    """Read a repository. A public one that GitHub will not show counts as private until it does again."""
    try:
        described = client.get(path)
    except errors.GitHubError as error:
        if known and known.private is False and errors.is_withheld(error):
            with context.store.write() as connection:
                stored_settings.put(connection, _WITHHELD, True, known.id)
            repo = Repo(known.name, known.host, known.github_id, private=True)
            intake.take(
                context.store, [RepoSeen(repo=repo, source="api", trust=Trust.GITHUB, at=context.now())]
            )
        raise
    if known and _is_withheld(context, known):
        with context.store.write() as connection:
            stored_settings.put(connection, _WITHHELD, False, known.id)
    return learn_repository(context, described, former_name)


def _is_withheld(context: Context, repository: Repository) -> bool:
    with context.store.read() as connection:
        return bool(stored_settings.get(connection, _WITHHELD, repository.id))


def learn_repository(context: Context, described: Any, former_name: str | None = None) -> Repository:
    """Take in GitHub's description of a repository as it is now, which outranks any earlier name."""
    repo = github_objects.Repository.model_validate(described).to_repo()
    with context.store.read() as connection:
        known = RepositoryIndex(connection).identify(repo)
    # An installation may go on listing a blocked repository as public.
    if known and _is_withheld(context, known):
        repo = replace(repo, private=True)
    now = repo.name, repo.private, repo.default_branch
    if known and not former_name and (known.name, known.private, known.default_branch) == now:
        return known
    seen = RepoSeen(repo=repo, source="api", trust=Trust.GITHUB, at=context.now(), former_name=former_name)
    repository_id, _ = intake.take(context.store, [seen]).places[0]
    with context.store.read() as connection:
        return RepositoryIndex(connection).by_id[repository_id]
