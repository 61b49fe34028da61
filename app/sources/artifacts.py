"""The JUnit reports in a zipped CI artifact, which anyone who can open a pull request may have made."""

import zipfile
import zlib
from dataclasses import dataclass, field
from typing import IO

from app.sources import charsets, folders, junit, strays, streams
from app.text import clean

MAX_UNZIPPED_BYTES = 500 * 2**20
MAX_FILES = 20_000

_HEAD_BYTES = 65_536
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
# The zip module unpacks the other methods without a bound on each piece.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


@dataclass
class Contents:
    """What could be read, and why the rest could not."""

    reports: list[junit.Report] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def read(download: IO[bytes], *, max_bytes: int = MAX_UNZIPPED_BYTES) -> Contents:
    """Read an artifact: a zip, or one file that was uploaded as it is. Nothing is unpacked to disk."""
    contents = Contents()
    try:
        download.seek(0)
        if download.read(4) != b"PK\x03\x04" and not zipfile.is_zipfile(download):
            _add(contents, download, "the artifact")
            return contents
        with zipfile.ZipFile(download) as archive:
            names = {name for name in folders.select(archive.namelist()) if name.lower().endswith(".xml")}
            members = [member for member in archive.infolist() if member.filename in names]
            # A member never yields more than the size that it declares.
            if len(members) > MAX_FILES or sum(member.file_size for member in members) > max_bytes:
                return Contents([], [f"it has over {MAX_FILES:,} XML files or {max_bytes:,} bytes of them"])
            for member in members:
                _add_member(contents, archive, member)
    except _DAMAGE as error:
        contents.problems.append(f"it is damaged ({type(error).__name__})")
    return contents


def _add_member(contents: Contents, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    name = clean(member.filename)[-100:]
    if member.compress_type not in _METHODS:
        contents.problems.append(f"{name} is neither stored nor deflated")
        return
    try:
        with archive.open(member) as stream:
            _add(contents, stream, name)
    except _DAMAGE as error:
        contents.problems.append(f"{name} is damaged ({type(error).__name__})")


def _add(contents: Contents, stream: IO[bytes], name: str) -> None:
    stream.seek(0)
    head = stream.read(_HEAD_BYTES)
    if junit.looks_like_junit(head):
        stream.seek(0)
        try:
            contents.reports.append(junit.read(stream, name))
        except junit.JUnitError as error:
            contents.problems.append(str(error))
    elif why := strays.spoilt_report(name, charsets.text(b"".join(streams.narrowed(iter([head]))))):
        contents.problems.append(f"{name}: {why}")
