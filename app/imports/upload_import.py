"""Import uploaded archives, a slice at a time, so that a large one holds up no other work."""

import tempfile
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sqlalchemy import RowMapping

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
from app.text import clean, shorten

MAX_BYTES = 256 * 2**20
MAX_ATTEMPTS = 3
_SLICE = 500
_PROBLEMS_KEPT = 10


class _InHand:
    """The import that this process is part-way through."""

    def __init__(self, _: Context) -> None:
        self.lock = threading.Lock()
        self.slices: Iterator[int] = iter(())


def import_some(context: Context) -> int:
    """Import the next slice of an upload. Returns its size, or 0 if none waits."""
    in_hand = context.shared(_InHand)
    with in_hand.lock:
        if done := next(in_hand.slices, 0):
            return done
        with context.store.read() as connection:
            upload = uploads.next_due(connection, context.clock())
        if upload is None:
            return 0
        in_hand.slices = _slices(context, upload)
        return next(in_hand.slices, 1)


def _slices(context: Context, upload: RowMapping) -> Iterator[int]:
    def note(attempt: int, **changes: Any) -> bool:
        with context.store.write() as connection:
            return uploads.advance(connection, upload["id"], attempt, context.clock(), **changes)

    attempt = upload["attempts"] + 1
    if attempt > MAX_ATTEMPTS:
        note(
            attempt - 1,
            status="failed",
            problems=[f"The import broke off {MAX_ATTEMPTS} times: see the log."],
        )
        return
    if not note(attempt - 1, attempts=attempt, status="reading", bytes_read=0):
        return
    tally: Counter[str] = Counter()
    causes, problems, sizes = Causes(), list[str](), list[int]()
    for some in chunks(_read(context, upload, sizes), _SLICE):
        own = [outcome for outcome in some if outcome is not None]
        tally.update(
            asdict(file_import.store_outcomes(context, own, causes.add)), foreign=len(some) - len(own)
        )
        problems = [shorten(clean(redact(line)), 600) for line in causes.lines()[:_PROBLEMS_KEPT]]
        if not note(attempt, bytes_read=sum(sizes), tally=dict(tally), problems=problems):
            return
        yield len(some)
    note(attempt, status="failed" if problems and not tally["events"] else "done", bytes_read=upload["size"])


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
