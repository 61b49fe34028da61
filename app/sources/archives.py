"""The members of zip and tar files. Nothing is extracted under a member's name."""

import tarfile
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, TypeAlias, TypeVar

from app.sources import folders
from app.sources.limits import Unreadable, no_temporary_copy
from app.sources.streams import read_chunks

Entry = TypeVar("Entry")
Members: TypeAlias = Iterator[tuple[str, Iterator[bytes]]]

# The libraries report damage, passwords and unknown methods in all of these ways.
_FAULTS = (zipfile.BadZipFile, tarfile.TarError, RuntimeError, ValueError, OverflowError, OSError, EOFError)
_DAMAGED = "the archive is damaged or cut short"


def is_zip(file: IO[bytes]) -> bool:
    """Whether `file` starts as a zip does. It is left at its start."""
    file.seek(0)
    start = file.read(4)
    file.seek(0)
    return start in (b"PK\x03\x04", b"PK\x05\x06")


def members(file: IO[bytes]) -> Members:
    """The name and content of each member worth reading, in the order of a folder."""
    with _faults(_DAMAGED):
        if is_zip(file):
            yield from ((entry.filename, chunks) for entry, chunks in zip_members(file))
        else:
            yield from _tar_members(file)


def streamed_members(chunks: Iterator[bytes]) -> Members:
    """Like `members`, for an archive that arrives as a stream: it goes through a temporary file."""
    fault = None
    try:
        with tempfile.TemporaryFile() as file:
            try:
                file.writelines(chunks)
            except Unreadable as error:
                fault = error
            file.flush()
            try:
                yield from members(file)
            except Unreadable as error:
                fault = fault or error
    except OSError as error:
        raise Unreadable(no_temporary_copy(error)) from error
    if fault:
        raise fault


def zip_members(file: IO[bytes]) -> Iterator[tuple[zipfile.ZipInfo, Iterator[bytes]]]:
    """Like `members`, for a zip, with each member's whole entry in place of its name."""

    def content(entry: zipfile.ZipInfo) -> Iterator[bytes]:
        if entry.flag_bits & 1:
            raise Unreadable("it is protected by a password; unpack it yourself")
        with _faults("cannot unpack it"), archive.open(entry) as member:
            yield from read_chunks(member)

    with _faults(_DAMAGED), zipfile.ZipFile(file) as archive:
        for entry in _selected((entry.filename, entry) for entry in archive.infolist()):
            yield entry, content(entry)


def _tar_members(file: IO[bytes]) -> Members:
    def content(entry: tarfile.TarInfo) -> Iterator[bytes]:
        with _faults("cannot unpack it"):
            if member := archive.extractfile(entry):
                yield from read_chunks(member)

    with tarfile.open(fileobj=file, mode="r:") as archive:
        entries, fault = [], None
        try:
            for entry in archive:
                if entry.isfile():
                    entries.append((entry.name, entry))
        except tarfile.TarError as error:
            fault = error
        yield from ((entry.name, content(entry)) for entry in _selected(entries))
        if fault:
            raise fault


def _selected(named: Iterable[tuple[str, Entry]]) -> list[Entry]:
    """The entries worth reading, in order. An archive may hold one name twice."""
    entries: dict[str, list[Entry]] = {}
    for name, entry in named:
        entries.setdefault(name, []).append(entry)
    return [entry for name in folders.select(entries) for entry in entries[name]]


@contextmanager
def _faults(what: str) -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        raise Unreadable(f"{what}: {error}") from error
