"""The test reports in a zipped CI artifact, which anyone who can open a pull request may have made."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from app.sources import archives, formats, streams
from app.sources.limits import Unreadable
from app.sources.outcomes import Failed, Results
from app.sources.reports import Report, kinds
from app.text import clean

MAX_UNZIPPED_BYTES = 500 * 2**20
MAX_FILES = 20_000

# The zip module unpacks the other methods without a bound on each piece.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


@dataclass
class Contents:
    """What could be read, and why the rest could not."""

    reports: list[Report] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)
    """Why it could not read those that their runners also write as JUnit XML."""


def read(download: IO[bytes]) -> Contents:
    """Read an artifact: a zip, or one file that was uploaded as it is. Nothing is unpacked to disk."""
    contents = _read(download)
    contents.problems += [] if contents.reports else contents.copies
    return contents


def _read(download: IO[bytes]) -> Contents:
    contents = Contents()
    if not archives.is_zip(download):
        _add(contents, streams.read_chunks(download), "the artifact")
        return contents
    files = size = 0
    try:
        for entry, chunks in archives.zip_members(download):
            name = clean(entry.filename)[-100:]
            if not name.lower().endswith(kinds.EXTENSIONS):
                continue
            # A member never yields more than the size that it declares.
            files, size = files + 1, size + entry.file_size
            if files > MAX_FILES or size > MAX_UNZIPPED_BYTES:
                problem = f"it has over {MAX_FILES:,} XML files or {MAX_UNZIPPED_BYTES:,} bytes of them"
                return Contents([], [problem])
            if entry.compress_type in _METHODS:
                _add(contents, chunks, name)
            else:
                contents.problems.append(f"{name} is neither stored nor deflated")
    except Unreadable as error:
        contents.problems.append(str(error))
    return contents


def _add(contents: Contents, chunks: Iterator[bytes], name: str) -> None:
    try:
        for outcome in formats.read(chunks, origin=name, repo=None, among=[formats.REPORT]):
            if isinstance(outcome, Results):
                contents.reports.append(outcome.report)
            elif isinstance(outcome, Failed) and not outcome.unrecognised:
                contents.problems.append(f"{name}: {outcome.reason}")
            elif isinstance(outcome, Failed) and outcome.is_report:
                contents.copies.append(f"{name}: {outcome.reason}")
    except Unreadable as error:
        contents.problems.append(f"{name}: {error}")
