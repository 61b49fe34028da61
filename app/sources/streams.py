"""From a path to text: opening, decompressing and decoding, a chunk at a time.

The steps pass on iterators of chunks rather than files, so that a fault late in a stream
loses nothing that came before it.
"""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, AnyStr, TextIO

from app.sources import charsets
from app.sources.limits import EMPTY, Expansion, Unreadable, check_depth

STANDARD_INPUT = Path("-")
CHUNK_SIZE = 64 * 1024
ARCHIVE_HEAD_SIZE = 512

_ARCHIVE = re.compile(rb"PK(?:\x03\x04|\x05\x06)|.{257}ustar(?:\x0000|  \x00)", re.DOTALL)
_COMPRESSIONS: list[tuple[re.Pattern[bytes], Callable[[IO[bytes]], Any]]] = [
    (re.compile(rb"\x1f\x8b"), gzip.open),
    (re.compile(rb"BZh[1-9]1AY&SY"), bz2.open),
    (re.compile(rb"\xfd7zXZ\x00"), lzma.open),
]
# UTF-16 without a byte order mark shows itself by the zero half of each ASCII character.
_WIDE_ENCODINGS = [
    (re.compile(rb"\xff\xfe\x00\x00|\x00\x00\xfe\xff"), "utf-32"),
    (re.compile(rb"\xff\xfe|\xfe\xff"), "utf-16"),
    (re.compile(rb"(?:[^\x00]\x00){4}"), "utf-16-le"),
    (re.compile(rb"(?:\x00[^\x00]){4}"), "utf-16-be"),
]
_DECLARED_CHARSET = re.compile(
    rb"\s*+(?:<\?xml[^>]{0,100}?\sencoding|<(?:!doctype\s+html|html)\b.{0,2000}?<meta[^>]{0,100}?charset)"
    rb"\s*=\s*[\"']?(?!utf)([\w.-]{1,40})",
    re.IGNORECASE | re.DOTALL,
)


def shown(name: str) -> str:
    """A file's name as text that can be printed and stored. A byte that is not UTF-8 becomes `\\xe9`."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def name_of(path: Path) -> str:
    """What messages call a file, or `-`."""
    return "standard input" if path == STANDARD_INPUT else shown(str(path))


def is_archive(head: bytes) -> bool:
    """Whether a file that starts with `head` is a zip or tar file."""
    return _ARCHIVE.match(head) is not None


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open a file or `-` as text, compressed or not. Lines end at `\\n`, and a `\\r` is kept.

    Opening and reading both raise `Unreadable`, also for a file that is empty.
    """
    expansion = Expansion()
    with open_bytes(path, expansion.count_packed) as stream:
        chunks, _ = decompress(read_chunks(stream), expansion)
        head, chunks = peek(chunks, ARCHIVE_HEAD_SIZE, b"")
        if is_archive(head):
            raise Unreadable("it is a zip or tar file; unpack it, and name what it holds")
        yield as_text_file(_not_blank(decode(narrowed(chunks))))


@contextmanager
def open_bytes(path: Path, on_read: Callable[[int], None]) -> Iterator[IO[bytes]]:
    """Open a file or `-`, and tell `on_read` the size of every read from it."""
    if path == STANDARD_INPUT:
        yield io.BufferedReader(_Metered(sys.stdin.buffer, on_read))
        return
    try:
        file = path.open("rb", buffering=0)
    except OSError as error:
        raise Unreadable(f"cannot open it: {error.strerror}") from error
    with file:
        yield io.BufferedReader(_Metered(file, on_read))


def read_chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """The bytes of `stream`, with the faults of disks and decompressors as `Unreadable`."""
    read = getattr(stream, "read1", stream.read)
    try:
        while chunk := read(CHUNK_SIZE):
            yield chunk
    except EOFError as error:
        raise Unreadable("the compressed data is cut short; what came before was read") from error
    except (OSError, zlib.error, lzma.LZMAError) as error:
        raise Unreadable(f"the data is damaged: {error}") from error


def peek(chunks: Iterator[AnyStr], size: int, empty: AnyStr) -> tuple[AnyStr, Iterator[AnyStr]]:
    """The first `size` or so of `chunks`, and all of them again. A later fault is raised on reaching it."""
    head = empty
    try:
        while len(head) < size and (chunk := next(chunks, None)) is not None:
            head += chunk
    except Unreadable as error:
        if not head:
            raise
        return head, _then_raise(head, error)
    return head, chain([head] if head else [], chunks)


def decompress(chunks: Iterator[bytes], expansion: Expansion, depth: int = 0) -> tuple[Iterator[bytes], int]:
    """Undo any layers of gzip, bzip2 or xz. Returns the content and how deep it lies."""
    head, chunks = peek(chunks, 10, b"")
    for magic, opener in _COMPRESSIONS:
        if magic.match(head):
            check_depth(depth)
            content = read_chunks(opener(as_file(chunks)))
            return decompress(expansion.watch(content), expansion, depth + 1)
    return chunks, depth


def narrowed(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Turn UTF-16 and UTF-32 into UTF-8, and drop NULs and the byte order mark. Other bytes stay."""
    head, chunks = peek(chunks, 8, b"")
    if wide := next((name for mark, name in _WIDE_ENCODINGS if mark.match(head)), None):
        chunks = (text.encode() for text in codecs.iterdecode(chunks, wide, "replace"))
    for chunk in chain([next(chunks, b"").removeprefix(codecs.BOM_UTF8)], chunks):
        yield chunk.replace(b"\0", b"")


def decode(chunks: Iterator[bytes]) -> Iterator[str]:
    """`narrowed` bytes as text. XML and HTML may declare their charset."""
    head, chunks = peek(chunks, CHUNK_SIZE, b"")
    declared = _DECLARED_CHARSET.match(head)
    yield from codecs.iterdecode(chunks, *charsets.codec(declared and declared[1].decode().lower(), head))


def with_plain_line_ends(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Make every line end an LF, in a stream whose chunks may end inside a CRLF."""
    held = b""
    for chunk in chunks:
        data = held + chunk
        held = b"\r\r" if data.endswith(b"\r\r") else b"\r" if data.endswith(b"\r") else b""
        # Saving with CRLF doubles the CR of the lines that had one already.
        yield data.removesuffix(held).replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    yield b"\n" * len(held)


def as_file(chunks: Iterator[bytes]) -> IO[bytes]:
    """`chunks` as a file, for libraries that want one."""
    return io.BufferedReader(_Chunked(chunks), CHUNK_SIZE)


def as_text_file(chunks: Iterable[str]) -> TextIO:
    """`chunks` as a text file whose `buffer` is valid UTF-8."""
    return io.TextIOWrapper(as_file(chunk.encode() for chunk in chunks), encoding="utf-8", newline="\n")


def _not_blank(texts: Iterator[str]) -> Iterator[str]:
    is_blank = True
    for text in texts:
        is_blank = is_blank and text.isspace()
        yield text
    if is_blank:
        raise Unreadable(EMPTY)


def _then_raise(head: AnyStr, error: Unreadable) -> Iterator[AnyStr]:
    yield head
    raise error


class _Chunked(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._pending = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        pending = self._pending or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(pending))
        buffer[:size], self._pending = pending[:size], pending[size:]
        return size


class _Metered(io.RawIOBase):
    def __init__(self, file: IO[bytes], on_read: Callable[[int], None]) -> None:
        self._file = file
        self._on_read = on_read

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._file.seekable()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._on_read(len(data))
        return len(data)
