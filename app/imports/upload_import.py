"""Import an uploaded archive. What names no repository is held back until someone says where it belongs."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sqlalchemy import RowMapping

from app import tasks
from app.context import Context
from app.events import BuildPosted, Event, Posted, Ref, Repo, RepoSeen, Snapshot, Trust
from app.imports import file_import, stored_uploads
from app.redaction import redact
from app.sources import files
from app.sources.causes import Causes
from app.sources.limits import no_temporary_copy
from app.sources.outcomes import Failed, Outcome
from app.store import provenance
from app.store.database import chunks
from app.store.repositories import Repository, RepositoryIndex
from app.tasks import Task
from app.text import clean, shorten
from app.threads.corrections import subject_of

MAX_BYTES = 256 * 2**20
_SLICE = 500
_PROBLEMS_KEPT = 10
_UNNAMED_SHOWN = 3
_NOWHERE = Repo("?/?")
"""Readers are given this for input that names no repository. No input can name it."""


def import_upload(context: Context, task: Task) -> None:
    """Import one upload, or after an answer the rest of it, and note the progress after each slice."""
    with context.store.write() as connection:
        upload = stored_uploads.find(connection, int(task.key), lock=True)
        if upload is None or upload["status"] not in ("waiting", "reading"):
            return
        tasks.save(connection, task)
        stored_uploads.change(connection, upload["id"], status="reading", bytes_read=0)
        repo_index = RepositoryIndex(connection)
    reading = _Reading(context, upload, repo_index)

    def note(**changes: Any) -> None:
        with context.store.write() as connection:
            stored_uploads.find(connection, upload["id"], lock=True)
            provenance.hold_upload(connection, upload["id"])
            tasks.save(connection, task)
            stored_uploads.change(connection, upload["id"], **changes)

    with suppress(provenance.Withdrawn):
        for some in chunks(reading.outcomes(), _SLICE):
            reading.store(some)
            note(**reading.progress())
        note(**reading.result())


class _Reading:
    """One pass over an upload: for what names its repository, or after the answer for what does not."""

    def __init__(self, context: Context, upload: RowMapping, repo_index: RepositoryIndex) -> None:
        self._context, self._upload, self._repo_index = context, upload, repo_index
        self._only = repo_index.by_id.get(upload["repository_id"])
        self._is_answered = upload["belongs_to"] is not None
        self._sizes, self._causes, self._unnamed = list[int](), Causes(), list[str]()
        self._held: set[tuple[str, int]] = set()
        earlier = upload["tally"] or {}
        # What an earlier pass stored is still this upload's doing.
        self._tally = Counter(earlier if self._is_answered else {"new": earlier.get("new", 0)})
        self._tally["filed"] = 0

    def outcomes(self) -> Iterator[Outcome]:
        name = self._upload["name"]
        with ExitStack() as cleanup:
            try:
                folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="triagebox-upload-"))
                with self._context.store.read() as connection, Path(folder, "upload").open("wb") as file:
                    file.writelines(stored_uploads.content(connection, self._upload["id"]))
            except OSError as error:
                self._causes.add(Failed(name, f"{no_temporary_copy(error)}. Then upload it again"))
                return
            yield from files.read(
                Path(folder, "upload"), name=name, repo=_NOWHERE.name, progress=self._sizes.append
            )

    def store(self, some: list[Outcome]) -> None:
        own = list(self._filed(some) if self._is_answered else self._named(some))
        stored = file_import.store_outcomes(
            self._context, own, self._causes.add, upload_id=self._upload["id"]
        )
        self._tally.update(
            {"filed": stored.events, "new": stored.new} if self._is_answered else asdict(stored)
        )

    def progress(self) -> dict[str, Any]:
        problems = [shorten(clean(redact(line)), 600) for line in self._causes.lines()[:_PROBLEMS_KEPT]]
        if self._is_answered:
            problems = [*self._upload["problems"], *problems]
        return {"bytes_read": sum(self._sizes), "tally": dict(+self._tally), "problems": problems}

    def result(self) -> dict[str, Any]:
        read = self._tally["events"] + self._tally["filed"]
        self._tally["new"] = min(self._tally["new"], read)
        result = self.progress() | {"bytes_read": self._upload["size"]}
        if self._unnamed:
            return result | {"status": "asking", "unnamed": self._unnamed}
        return result | {"status": "failed" if result["problems"] and not read else "done"}

    def _named(self, some: list[Outcome]) -> Iterator[Outcome]:
        """A repository's own upload says nothing of it: a file must not rename it or make it public."""
        for outcome in some:
            if not isinstance(outcome, Event):
                yield outcome
            elif outcome.repo == _NOWHERE:
                # A person's mail alone is not worth a question. It is filed if one is asked anyway.
                self._tally["skipped"] += type(outcome) is Posted
                self._hold_back(outcome)
            elif self._only is None:
                yield outcome
            elif not self._is_about(outcome.repo, self._only):
                self._tally["foreign"] += 1
            elif not isinstance(outcome, RepoSeen):
                yield replace(outcome, repo=self._only.as_repo, trust=min(outcome.trust, Trust.IMPORTED))

    def _is_about(self, repo: Repo, repository: Repository) -> bool:
        if repo.github_id is not None and repository.github_id is not None:
            return (repo.host, repo.github_id) == (repository.host, repository.github_id)
        return self._repo_index.find(repo.name, repo.host) == repository

    def _hold_back(self, event: Event) -> None:
        # Every thread of a page, an export or Jira's mail has a snapshot.
        if not isinstance(event, Snapshot | BuildPosted) or (event.tracker, event.number) in self._held:
            return
        self._held.add((event.tracker, event.number))
        self._tally["unnamed"] += 1
        if len(self._unnamed) < _UNNAMED_SHOWN:
            name = subject_of(Ref(event.number, tracker=event.tracker)) if isinstance(event, Snapshot) else ""
            self._unnamed.append(shorten(clean(redact(f"{name} {event.title or ''}")), 120))

    def _filed(self, some: list[Outcome]) -> list[Outcome]:
        if not (name := self._upload["belongs_to"]):
            return []
        known = self._only or self._repo_index.find(name)
        repo = known.as_repo if known else Repo(name)
        return [
            replace(each, repo=repo) for each in some if isinstance(each, Event) and each.repo == _NOWHERE
        ]
