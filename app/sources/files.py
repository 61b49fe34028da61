"""Reads whatever a path holds: a file, a folder, an archive or standard input."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from app.sources import archives, folders, formats, streams
from app.sources.limits import Expansion, Unreadable, check_depth
from app.sources.outcomes import Failed, Outcome, Results
from app.sources.strays import Strays


def read(
    path: Path,
    *,
    name: str | None = None,
    repo: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> Iterator[Outcome]:
    """Yield what `path` holds. Bad input is a `Failed`, never an exception, and so is having nothing to read.

    `name` is what an uploaded file was called. `repo` is for input that does not name its repository.
    `progress` is told each further number of bytes read; they add up to `total_size(path)`.
    """
    strays = Strays()
    for file in _files(path):
        outcomes: Iterable[Outcome] = (
            [file]
            if isinstance(file, Failed)
            else _FileReader(file, repo, progress, _size(file), strays).outcomes(
                name or streams.name_of(file)
            )
        )
        for outcome in outcomes:
            strays.has_reports |= isinstance(outcome, Results)
            strays.has_faults |= isinstance(outcome, Failed)
            yield outcome
    yield from strays.settle(name or streams.name_of(path))


def total_size(path: Path) -> int | None:
    """The bytes on disk that `read` will go through, or None if that cannot be known."""
    if _is_folder(path):
        return sum(_size(file) or 0 for file in folders.walk(path) if isinstance(file, Path))
    return _size(path)


def _files(path: Path) -> Iterator[Path | Failed]:
    return folders.walk(path) if _is_folder(path) else iter([path])


# Unlike pathlib, os.path answers False for a path that may not be examined. Opening it then says why.
def _is_folder(path: Path) -> bool:
    return path != streams.STANDARD_INPUT and os.path.isdir(path)  # noqa: PTH112


def _size(path: Path) -> int | None:
    is_file = path != streams.STANDARD_INPUT and os.path.isfile(path)  # noqa: PTH113
    return path.stat().st_size if is_file else None


@dataclass
class _FileReader:
    """Reads one file, unpacking each layer of compression or archive."""

    path: Path
    repo: str | None
    progress: Callable[[int], None] | None
    unreported: int | None
    strays: Strays
    expansion: Expansion = field(default_factory=Expansion)

    def outcomes(self, origin: str) -> Iterator[Outcome]:
        try:
            with streams.open_bytes(self.path, self._count) as file:
                head, chunks = streams.peek(streams.read_chunks(file), streams.ARCHIVE_HEAD_SIZE, b"")
                if streams.is_archive(head) and file.seekable():
                    yield from self._members(archives.members(file), origin, depth=0, hidden=False)
                else:
                    yield from self._content(chunks, origin, depth=0, hidden=False)
        except Unreadable as error:
            yield Failed(origin, str(error))
        self._report(self.unreported or 0)

    def _content(self, chunks: Iterator[bytes], origin: str, depth: int, hidden: bool) -> Iterator[Outcome]:
        chunks, depth = streams.decompress(chunks, self.expansion, depth)
        head, chunks = streams.peek(chunks, streams.ARCHIVE_HEAD_SIZE, b"")
        if streams.is_archive(head):
            yield from self._members(archives.streamed_members(chunks), origin, depth, hidden)
            return
        self.strays.files += 1
        for outcome in formats.read(chunks, origin=origin, repo=self.repo):
            if isinstance(outcome, Failed) and outcome.unrecognised:
                self.strays.add(outcome, hidden=hidden)
            else:
                yield outcome

    def _members(self, members: archives.Members, origin: str, depth: int, hidden: bool) -> Iterator[Outcome]:
        check_depth(depth)
        for name, chunks in members:
            where, is_hidden = f"{origin}/{streams.shown(name)}", hidden or folders.is_hidden(name)
            try:
                yield from self._content(self.expansion.watch(chunks), where, depth + 1, is_hidden)
            except Unreadable as error:
                if self.expansion.exceeded:
                    raise
                yield Failed(where, str(error))

    def _count(self, size: int) -> None:
        self.expansion.count_packed(size)
        self._report(size)

    def _report(self, size: int) -> None:
        # Parts of an archive are read twice and others never, yet the reports must add up to its size.
        if self.unreported is not None:
            size = min(size, self.unreported)
            self.unreported -= size
        if size and self.progress:
            self.progress(size)
