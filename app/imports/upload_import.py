"""Import uploaded archives."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sqlalchemy import RowMapping

from app import tasks
from app.context import Context
from app.events import Event, Repo, RepoSeen, Trust
from app.imports import file_import, uploads
from app.redaction import redact
from app.sources import files
from app.sources.causes import Causes
from app.sources.limits import no_temporary_copy
from app.sources.outcomes import Failed, Outcome
from app.store.database import chunks
from app.store.repositories import Repository, RepositoryIndex
from app.tasks import Task
from app.text import clean, shorten

MAX_BYTES = 256 * 2**20
_SLICE = 500
_PROBLEMS_KEPT = 10


def discard_abandoned(context: Context) -> None:
    with context.store.write() as connection:
        uploads.discard_abandoned(connection, context.clock())


def import_upload(context: Context, task: Task) -> None:
    """Import one upload, and note the progress after each slice."""

    def note(**changes: Any) -> None:
        with context.store.write() as connection:
            tasks.save(connection, task)
            uploads.advance(connection, int(task.key), **changes)

    with context.store.read() as connection:
        upload = uploads.get(connection, int(task.key))
    if upload is None or upload["status"] not in ("waiting", "reading"):
        return
    note(status="reading", bytes_read=0)
    tally, causes, problems, sizes = Counter[str](), Causes(), list[str](), list[int]()
    for some in chunks(_read(context, upload, sizes), _SLICE):
        own = [outcome for outcome in some if outcome is not None]
        tally.update(
            asdict(file_import.store_outcomes(context, own, causes.add)), foreign=len(some) - len(own)
        )
        problems = [shorten(clean(redact(line)), 600) for line in causes.lines()[:_PROBLEMS_KEPT]]
        note(bytes_read=sum(sizes), tally=dict(tally), problems=problems)
    note(status="failed" if problems and not tally["events"] else "done", bytes_read=upload["size"])


def _read(context: Context, upload: RowMapping, sizes: list[int]) -> Iterator[Outcome | None]:
    with ExitStack() as cleanup:
        try:
            path = Path(
                cleanup.enter_context(tempfile.TemporaryDirectory(prefix="triagebox-upload-")), "upload"
            )
            with context.store.read() as connection, path.open("wb") as file:
                file.writelines(uploads.content(connection, upload["id"]))
                repo_index = RepositoryIndex(connection)
        except OSError as error:
            yield Failed(upload["name"], f"{no_temporary_copy(error)}. Then upload it again")
            return
        repository = None if upload["repository_id"] is None else repo_index.by_id[upload["repository_id"]]
        outcomes = files.read(
            path, name=upload["name"], repo=repository.name if repository else None, progress=sizes.append
        )
        yield from _confined(outcomes, repo_index, repository) if repository else outcomes


def _confined(
    outcomes: Iterable[Outcome], repo_index: RepositoryIndex, repository: Repository
) -> Iterator[Outcome | None]:
    """`outcomes`, with None for each event of another repository.

    The rest lose what they say of the repository itself: a file must not rename it or make it public.
    """
    repo = Repo(repository.name, repository.host, repository.github_id)
    for outcome in outcomes:
        if not isinstance(outcome, Event):
            yield outcome
        elif not _is_about(outcome.repo, repo_index, repository):
            yield None
        elif not isinstance(outcome, RepoSeen):
            yield replace(outcome, repo=repo, trust=min(outcome.trust, Trust.IMPORTED))


def _is_about(repo: Repo, repo_index: RepositoryIndex, repository: Repository) -> bool:
    if repo.github_id is not None and repository.github_id is not None:
        return (repo.host, repo.github_id) == (repository.host, repository.github_id)
    return repo_index.find(repo.name, repo.host) == repository
