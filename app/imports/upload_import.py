"""Uploaded archives, from their first byte to the tally of their import."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, RowMapping, delete, insert, select, update

from app import tasks, times
from app.context import Context
from app.events import Event, Repo, RepoSeen, Trust
from app.imports import file_import
from app.redaction import redact
from app.sources import files
from app.sources.causes import Causes
from app.sources.limits import no_temporary_copy
from app.sources.outcomes import Failed, Outcome
from app.store.database import chunks
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.operations import upload_parts, uploads
from app.tasks import Task
from app.text import clean, shorten

_SET_ASIDE = tasks.c.kind == "upload", tasks.c.is_set_aside
_BROKE_OFF = "The import broke off each time. The worker's log says why."
MAX_BYTES = 256 * 2**20
_SLICE = 500
_PROBLEMS_KEPT = 10


def begin(connection: Connection, repository_id: int | None, name: str, actor: str, now: times.Time) -> int:
    """Make room for an upload, and return its id."""
    row = {"repository_id": repository_id, "name": name, "actor": actor, "at": now, "status": "receiving"}
    return int(connection.execute(insert(uploads).values(row).returning(uploads.c.id)).scalar_one())


def add_part(connection: Connection, upload_id: int, position: int, content: bytes) -> None:
    connection.execute(insert(upload_parts).values(upload_id=upload_id, position=position, content=content))
    connection.execute(
        update(uploads).where(uploads.c.id == upload_id).values(size=uploads.c.size + len(content))
    )


def release(connection: Connection, upload_id: int) -> None:
    """Let workers have an upload that has arrived whole."""
    releasing = update(uploads).where(uploads.c.id == upload_id).values(status="waiting")
    for at in connection.scalars(releasing.returning(uploads.c.at)).all():
        tasks.add(connection, at, "upload", key=upload_id)


def discard(connection: Connection, upload_id: int) -> None:
    connection.execute(delete(uploads).where(uploads.c.id == upload_id))


def discard_abandoned(context: Context) -> None:
    """Drop what a server that died was still receiving, and the bytes of what was set aside a week ago."""
    yesterday, last_week = (times.shifted(context.now(), -timedelta(days=days)) for days in (1, 7))
    with context.store.write() as connection:
        connection.execute(delete(uploads).where(uploads.c.status == "receiving", uploads.c.at < yesterday))
        for task in tasks.find(connection, *_SET_ASIDE, tasks.c.ran_at < last_week):
            _note_progress(connection, int(task.key), status="failed", problems=[_BROKE_OFF])
            tasks.drop(connection, tasks.c.id == task.id)


def _note_progress(connection: Connection, upload_id: int, **changes: Any) -> None:
    """An upload that has ended loses its bytes."""
    connection.execute(update(uploads).where(uploads.c.id == upload_id).values(changes))
    if changes.get("status") in ("done", "failed"):
        connection.execute(delete(upload_parts).where(upload_parts.c.upload_id == upload_id))


def _content(connection: Connection, upload_id: int) -> Iterator[bytes]:
    """An upload's bytes, one part in memory at a time."""
    position = 0
    own = select(upload_parts.c.content).where(upload_parts.c.upload_id == upload_id)
    while part := connection.scalar(own.where(upload_parts.c.position == position)):
        yield part
        position += 1


def latest(connection: Connection, repository_id: int | None, limit: int = 20) -> list[dict[str, Any]]:
    """The newest uploads for a repository, or with None the operator's."""
    own = select(uploads).where(uploads.c.repository_id == repository_id, uploads.c.status != "receiving")
    failed = {
        int(task.key): {"status": "failed", "problems": [_BROKE_OFF]}
        for task in tasks.find(connection, *_SET_ASIDE)
    }
    rows = connection.execute(own.order_by(uploads.c.id.desc()).limit(limit)).mappings()
    return [{**row, **failed.get(row["id"], {})} for row in rows]


def import_upload(context: Context, task: Task) -> None:
    """Import one upload, and note the progress after each slice."""

    def note(**changes: Any) -> None:
        with context.store.write() as connection:
            tasks.save(connection, task)
            _note_progress(connection, int(task.key), **changes)

    with context.store.read() as connection:
        upload = connection.execute(select(uploads).where(uploads.c.id == int(task.key))).mappings().first()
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
                file.writelines(_content(connection, upload["id"]))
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
