"""Splits an mbox, or a Pipermail archive, into mails without holding more than one in memory."""

import re
from collections.abc import Iterable, Iterator
from typing import IO

from app.events import Trust
from app.sources import charsets, limits, streams
from app.sources.limits import Unreadable
from app.sources.mail import frame, mime, raw_mail, senders
from app.sources.outcomes import Failed, Outcome
from app.text import clean

_SPACE = r"(?: |\xc2?\xa0)"
_TIME = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .{0,30} [0-9]{1,2}:[0-9]{2}.{0,40}\n"
# Many archives leave a body's "From " lines unescaped, so an envelope must show a time or lead to a header.
_ENVELOPE = re.compile(
    rf"\n(?=From (?:.{{0,300}} {_TIME}"
    r"|.{0,300}\n(?i:from|return-path|received|delivered-to|date|subject|message-id|x-[a-z-]{1,40}):))"
)
_RAW_ENVELOPE = re.compile(_ENVELOPE.pattern.replace(" ", _SPACE).encode())
_ENVELOPE_AND_HEADER = re.compile(_ENVELOPE.pattern + r".*\n[!-9;-~]{1,200}:")
_EXACT_ENVELOPE = re.compile(rf"From \S{{0,300}}(?: at \S{{1,300}})? {{1,9}}{_TIME}")
_PATCH_DATE = "Mon Sep 17 00:00:00 2001"
"""`git format-patch` imitates an mbox, always with this date."""
_LOOKAHEAD = 500
_ESCAPED_FROM = re.compile(rf"\n>(>*From{_SPACE})".encode())
_FOOTER = f"\n{frame.FOOTER}".encode()


def starts(head: str) -> bool:
    """Whether `head` is the start of an mbox."""
    return _ENVELOPE.match("\n" + head.lstrip()) is not None


def starts_later(head: str) -> bool:
    """Whether `head` holds an mbox below something else, as when the file's start was cut off."""
    return any(_PATCH_DATE not in found[0] for found in _ENVELOPE_AND_HEADER.finditer(head))


def read_mbox(
    stream: IO[bytes], *, origin: str, trust: Trust = Trust.IMPORTED, repo: str | None = None
) -> Iterator[Outcome]:
    """The outcomes of every mail in `stream`. If it breaks off, the last one is a `Failed` that says so."""
    return read_chunks(streams.narrowed(streams.read_chunks(stream)), origin=origin, trust=trust, repo=repo)


def read_chunks(
    chunks: Iterable[bytes], *, origin: str, trust: Trust = Trust.IMPORTED, repo: str | None = None
) -> Iterator[Outcome]:
    """Like `read_mbox`, for `streams.narrowed` bytes."""
    number, line = 0, 0
    try:
        for raw, lines in _mails(streams.with_plain_line_ends(chunks)):
            if raw is None or raw.strip():
                number += 1
                where = f"{origin}, message {number} (line {max(line, 1)})"
                if raw is None:
                    yield Failed(where, str(limits.too_large("mail")))
                else:
                    yield from raw_mail.read_tidied(
                        _ESCAPED_FROM.sub(rb"\n\1", raw), origin=where, trust=trust, repo=repo
                    )
            line += lines
    except Unreadable as error:
        yield Failed(f"{origin}, message {number + 1} (line {max(line, 1)})", str(error))


def _mails(chunks: Iterator[bytes]) -> Iterator[tuple[bytes | None, int]]:
    """Each mail's bytes, or None for one over the limit, and its number of lines."""
    held, size, lines = bytearray(), 0, 0
    is_open = False

    def mail() -> tuple[bytes | None, int]:
        return bytes(held) if size <= limits.MAX_MESSAGE_SIZE else None, lines

    try:
        for section, its_size, its_lines in _sections(chunks):
            if not (is_open and _continues(held, section)):
                yield mail()
                held, size, lines = bytearray(), 0, 0
                is_open = bool(section.strip())
            size, lines = size + its_size, lines + its_lines
            if len(held) <= limits.MAX_MESSAGE_SIZE:
                held += section
    except Unreadable:
        yield mail()
        raise
    yield mail()


def _continues(mail: bytearray, section: bytes) -> bool:
    """Whether the `From ` line that starts `section` is only a line in the body of `mail`."""
    head = _head(section) + "\n"
    envelope, _, headers = head.partition("\n")
    if _PATCH_DATE in envelope:
        return True
    is_exact, has_headers = _EXACT_ENVELOPE.match(head), raw_mail.recognises(headers)
    if (is_exact and has_headers) or _is_from_gitbox(head):
        return False
    # A mail of GitBox's is not over before its footer.
    closes = _FOOTER in section and _FOOTER not in mail and _is_from_gitbox(_head(bytes(mail)))
    return closes or not (is_exact or has_headers)


def _is_from_gitbox(head: str) -> bool:
    return senders.is_gitbox(mime.headers(head).get("from", ""))


def _head(raw: bytes) -> str:
    return clean(charsets.text(raw_mail.split(raw[: limits.MAX_HEADER_SIZE])[0]))


def _sections(chunks: Iterator[bytes]) -> Iterator[tuple[bytes, int, int]]:
    """What lies between lines that may be envelopes, cut at the limit, with its size and number of lines."""
    held: list[bytes] = []
    size = lines = 0
    for piece, is_last in _pieces(chunks):
        if size <= limits.MAX_MESSAGE_SIZE:
            held.append(piece)
        size += len(piece)
        lines += piece.count(b"\n")
        if is_last:
            yield b"".join(held), size, lines
            held, size, lines = [], 0, 0


def _pieces(chunks: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    """The bytes in pieces, each with whether a section ends there. A section cut off by a fault does not."""
    rest = b"\n"
    fault = None
    finished = False
    while not finished:
        try:
            chunk = next(chunks, None)
        except Unreadable as error:
            chunk, fault = None, error
        finished = chunk is None
        text = rest + (chunk or b"")
        # An envelope near the end of the text may be incomplete, and waits for the next chunk.
        settled = len(text) if finished else max(len(text) - _LOOKAHEAD, 0)
        start = 0
        for envelope in _RAW_ENVELOPE.finditer(text):
            if envelope.end() > settled:
                break
            yield text[start : envelope.end()], True
            start = envelope.end()
        yield text[start:settled], finished and fault is None
        rest = text[settled:]
    if fault:
        raise fault
