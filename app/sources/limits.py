"""How much the readers accept. Input past a limit is refused by name, and the rest goes on."""

import tempfile
from collections.abc import Iterator

MEGABYTE = 1024 * 1024

MAX_MESSAGE_SIZE = 25 * MEGABYTE
"""Bytes in one mail or saved page. GitBox's largest mails, with a whole diff, are about 5 MB."""

MAX_HEADER_SIZE = 256 * 1024
"""Bytes in the headers of one mail."""

MAX_MIME_PARTS = 200
"""Parts in one mail, however they are nested."""

MAX_HTML_DEPTH = 2_000
"""Elements open at once in a saved page. HTML parsers slow down with the square of this."""

MAX_ARCHIVE_DEPTH = 4
"""Layers of packing. A `.tar.gz` is two, and a gzipped mbox inside it a third."""

MAX_EXPANSION_RATIO = 500
FREE_EXPANSION = 64 * MEGABYTE
"""A file may unpack to this much, plus `MAX_EXPANSION_RATIO` times the bytes read from it."""

EMPTY = "it is empty"


class Unreadable(Exception):
    """Input that cannot be read. The message names the cause."""


def too_large(what: str, limit: int | None = None) -> Unreadable:
    """The refusal of input over `limit`, by default that of a mail or page."""
    return Unreadable(f"the {what} is larger than the limit of {(limit or MAX_MESSAGE_SIZE) // MEGABYTE} MB")


def no_temporary_copy(error: OSError) -> str:
    """The cause, for input that could not be kept in a temporary file."""
    # Unlike `gettempdir`, this does not fail where no folder can be written.
    folder = f"the temporary folder {tempfile.tempdir}" if tempfile.tempdir else "any temporary folder"
    return f"cannot keep a copy in {folder}: {error.strerror or error}; make room there, or set TMPDIR"


class Expansion:
    """Counts what one file unpacks to, over all its layers, and stops a decompression bomb."""

    def __init__(self) -> None:
        self._allowed = FREE_EXPANSION

    @property
    def exceeded(self) -> bool:
        """Whether the file has unpacked to more than it may."""
        return self._allowed < 0

    def count_packed(self, size: int) -> None:
        """Count `size` more bytes read from the file itself."""
        self._allowed += MAX_EXPANSION_RATIO * size

    def watch(self, unpacked: Iterator[bytes]) -> Iterator[bytes]:
        """Pass on `unpacked` for as long as it stays within the limit."""
        for chunk in unpacked:
            self._allowed -= len(chunk)
            if self.exceeded:
                raise Unreadable(
                    f"it unpacks to more than the limit of {MAX_EXPANSION_RATIO} times its size; "
                    "if you trust it, unpack it yourself"
                )
            yield chunk


def check_depth(depth: int) -> None:
    """Refuse to open a layer of packing that already lies inside `depth` others."""
    if depth >= MAX_ARCHIVE_DEPTH:
        raise Unreadable(f"it is packed more than the limit of {MAX_ARCHIVE_DEPTH} layers deep")
