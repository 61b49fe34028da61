"""The members of zip and tar files. Nothing is extracted under a member's name."""

import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TypeAlias

from app.sources import folders
from app.sources.limits import Unreadable, no_temporary_copy
from app.sources.streams import read_chunks

Members: TypeAlias = Iterator[tuple[str, Iterator[bytes]]]

# The libraries report damage, passwords and unknown methods in all of these ways.
_FAULTS = (zipfile.BadZipFile, tarfile.TarError, RuntimeError, ValueError, OverflowError, OSError, EOFError)


def members(file: IO[bytes]) -> Members:
    """The name and content of each member worth reading, in the order of a folder."""
    with _faults("the archive is damaged or cut short"):
        file.seek(0)
        is_zip = file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
        file.seek(0)
        yield from _zip_members(file) if is_zip else _tar_members(file)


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


def _zip_members(file: IO[bytes]) -> Members:
    def content(entry: zipfile.ZipInfo) -> Iterator[bytes]:
        if entry.flag_bits & 1:
            raise Unreadable("it is protected by a password; unpack it yourself")
        with _faults("cannot unpack it"), archive.open(entry) as member:
            yield from read_chunks(member)

    with zipfile.ZipFile(file) as archive:
        entries: dict[str, list[zipfile.ZipInfo]] = {}
        for entry in archive.infolist():
            if not entry.filename.endswith("/"):
                entries.setdefault(entry.filename, []).append(entry)
        for name in folders.select(entries):
            yield from ((name, content(entry)) for entry in entries[name])


def _tar_members(file: IO[bytes]) -> Members:
    def content(entry: tarfile.TarInfo) -> Iterator[bytes]:
        with _faults("cannot unpack it"):
            if member := archive.extractfile(entry):
                yield from read_chunks(member)

    with tarfile.open(fileobj=file, mode="r:") as archive:
        entries: dict[str, list[tarfile.TarInfo]] = {}
        fault = None
        try:
            for entry in archive:
                if entry.isfile():
                    entries.setdefault(entry.name, []).append(entry)
        except tarfile.TarError as error:
            fault = error
        for name in folders.select(entries):
            yield from ((name, content(entry)) for entry in entries[name])
        if fault:
            raise fault


@contextmanager
def _faults(what: str) -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        raise Unreadable(f"{what}: {error}") from error
