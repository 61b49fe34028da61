"""Headers, dates and bodies of raw mail.

Most mail on a list is either plain ASCII or of no interest, so the few headers that matter are
picked out directly. A body with anything to decode goes to the `email` package, as bytes.
"""

import base64
import binascii
import re
from datetime import UTC, datetime
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime

from app import times
from app.sources import charsets, limits
from app.sources.limits import Unreadable
from app.sources.pages import html_text
from app.text import clean, one_line

_HEADER = re.compile(
    r"\n(from|subject|date|message-id|content-type|content-transfer-encoding|x-github-sender"
    r"|list-id|x-jenkins-job|x-jenkins-result)[ \t]*:"
    r"(.*(?:\n[ \t].*)*)",
    re.IGNORECASE | re.ASCII,
)
_RECEIVED = re.compile(r"\nreceived:(.*(?:\n[ \t].*)*)", re.IGNORECASE)
_HEADER_KEPT = 4_000
_ENCODED_WORDS = re.compile(r"(?:=\?[\w*-]{1,40}\?[bqBQ]\?[!->@-~]*\?=(?:\s+(?==\?))?)+", re.ASCII)
_PLAIN = re.compile(r'text/plain(?:; ?charset="?(?:utf-8|us-ascii)"?)?', re.IGNORECASE)
_FIRST_YEAR = 1971
"""Archives write 1 January 1970 for a time that they do not know."""


def headers(head: str) -> dict[str, str]:
    """The headers that the readers use, by lower-case name, unfolded and decoded."""
    found: dict[str, str] = {}
    for name, value in _HEADER.findall("\n" + head):
        if (key := name.lower()) not in found:
            value = value[:_HEADER_KEPT]
            found[key] = one_line(_ENCODED_WORDS.sub(_decode_words, value) if "=?" in value else value)
    return found


def parse_date(value: str) -> times.Time | None:
    """A mail date in UTC, or None if it is not one."""
    try:
        moment = parsedate_to_datetime(value)
        return times.from_datetime(moment) if moment.year >= _FIRST_YEAR else None
    except (ValueError, OverflowError, IndexError):
        return None


def from_timestamp(seconds: int) -> times.Time:
    """A Unix time in UTC."""
    return times.from_datetime(datetime.fromtimestamp(seconds, UTC))


def first_received(head: str) -> times.Time | None:
    """When the first server got the mail. Later hops differ from one archive to the next."""
    stamps = (parse_date(hop[-200:].rpartition(";")[2]) for hop in reversed(_RECEIVED.findall("\n" + head)))
    return next(filter(None, stamps), None)


def text_body(body: bytes, known: dict[str, str]) -> tuple[str, str | None]:
    """The mail's plain parts, or else its HTML part, as text, and their charset. `known` is its `headers`."""
    content_type = known.get("content-type", "text/plain")
    encoding = known.get("content-transfer-encoding", "").lower()
    if encoding in ("", "7bit", "8bit", "binary") and body.isascii() and _PLAIN.fullmatch(content_type):
        return body.decode(), None
    head = f"Content-Type: {content_type}\nContent-Transfer-Encoding: {encoding}\n\n".encode()
    parts = [part for part in _parts(head + body) if part.get_content_disposition() != "attachment"]
    # A gateway may put its banner in a part of its own.
    if plain := [part for part in parts if part.get_content_type().startswith("text/plain")]:
        texts = [(_payload(part), part.get_content_charset()) for part in plain]
        return "\n".join(text for text, _ in texts), max(texts, key=lambda each: len(each[0]))[1]
    for part in parts:
        if part.get_content_type() == "text/html":
            return html_text.render(html_text.parse(_payload(part))), part.get_content_charset()
    if content_type.lower().startswith("multipart/") and not parts:
        raise Unreadable("its MIME parts cannot be told apart: the boundary is missing")
    return "", None


def _parts(raw: bytes) -> list[Message]:
    count = 0

    def counted(**options: object) -> Message:
        nonlocal count
        count += 1
        if count > limits.MAX_MIME_PARTS + 2:  # The parser also makes the mail itself, and one on trial.
            raise Unreadable(f"it has more than the limit of {limits.MAX_MIME_PARTS} MIME parts")
        return Message()

    def leaves(part: Message) -> list[Message]:
        if part.get_content_maintype() != "multipart":
            return [part]  # A forwarded mail is not looked into.
        children = part.get_payload() if part.is_multipart() else []
        return [leaf for child in children if isinstance(child, Message) for leaf in leaves(child)]

    try:
        return leaves(message_from_bytes(raw, counted))
    except (ValueError, TypeError, LookupError) as error:
        raise Unreadable(f"its MIME headers are malformed: {error}") from error


def _payload(part: Message) -> str:
    if str(part.get("content-transfer-encoding", "")).strip().lower() == "base64":
        # The lenient decoder would turn damage, or a list's appended footer, into noise.
        encoded = str(part.get_payload()).strip().partition("\n\n--")[0]
        try:
            data = base64.b64decode("".join(encoded.split()), validate=True)
        except (binascii.Error, ValueError) as error:
            raise Unreadable("its body is not valid base64") from error
    else:
        payload = part.get_payload(decode=True)
        data = payload if isinstance(payload, bytes) else b""
    return clean(charsets.text(data, part.get_content_charset()))


def _decode_words(words: re.Match[str]) -> str:
    try:
        pieces = decode_header(words[0])
    except HeaderParseError:
        return words[0]
    # A language may follow the charset, after a star.
    return "".join(
        data if isinstance(data, str) else charsets.text(data, (charset or "").partition("*")[0])
        for data, charset in pieces
    )
