"""Reads one raw mail."""

import re
from collections.abc import Sequence

from app.events import Trust
from app.sources import charsets, limits, streams
from app.sources.limits import Unreadable
from app.sources.mail import mime, senders
from app.sources.mail.message import Message
from app.sources.outcomes import Failed, Outcome, Skipped
from app.text import clean
from app.times import Time

_FIRST_HEADER = re.compile(r"[!-9;-~]{1,200}:")
_LEADING_SPACE = re.compile(rb"(?:\s|\xc2?\xa0|\xef\xbb\xbf)*+")
_END_OF_HEADERS = re.compile(rb"\n(?:[ \t]|\xc2?\xa0){0,100}\n(?![ \t]|\xc2?\xa0)|\n\n")
_TELLING_HEADER = re.compile(r"^(from|subject|date|message-id|to|received):", re.IGNORECASE | re.MULTILINE)
_TIMED_MESSAGE_ID = re.compile(r"<([0-9]{10})[0-9]{2}\.[0-9]+\.[0-9]+\.gitbox@")
_ENVELOPE_DATE = re.compile(r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .*")


def recognises(head: str) -> bool:
    """Whether a text that starts with `head` is one mail."""
    head = head.lstrip().partition("\n\n")[0]
    names = {name.lower() for name in _TELLING_HEADER.findall(head)}
    return _FIRST_HEADER.match(head) is not None and len(names) >= 2


def read_message(raw: bytes, *, origin: str, trust: Trust = Trust.IMPORTED) -> Sequence[Outcome]:
    """The events of one mail, or else one `Skipped` or one `Failed`."""
    if len(raw) > limits.MAX_MESSAGE_SIZE:
        return [Failed(origin, str(limits.too_large("mail")))]
    tidied = streams.with_plain_line_ends(streams.narrowed(iter([raw])))
    return read_tidied(b"".join(tidied), origin=origin, trust=trust)


def read_tidied(
    raw: bytes, *, origin: str, trust: Trust = Trust.IMPORTED, repo: str | None = None
) -> Sequence[Outcome]:
    """Like `read_message`, for bytes with LF line ends. They may start with an mbox's `From ` line."""
    try:
        message = _message(raw, origin, trust, repo)
    except Unreadable as error:
        return [Failed(origin, str(error))]
    return senders.read(message) if message else [Skipped(origin)]


def split(raw: bytes) -> tuple[bytes, bytes]:
    """The headers, with any `From ` line above them, and the body."""
    space = _LEADING_SPACE.match(raw)
    start = space.end() if space else 0
    gap = _END_OF_HEADERS.search(raw, start)
    return (raw[start : gap.start()], raw[gap.end() :]) if gap else (raw[start:], b"")


def _message(raw: bytes, origin: str, trust: Trust, repo: str | None) -> Message | None:
    """The decoded mail, or None if its headers already show that no reader wants it."""
    raw_head, raw_body = split(raw)
    if len(raw_head) > limits.MAX_HEADER_SIZE:
        raise Unreadable(f"its headers are larger than the limit of {limits.MAX_HEADER_SIZE // 1024} kB")
    head = clean(charsets.text(raw_head))
    envelope = head.partition("\n")[0] if head.startswith("From ") else ""
    headers = mime.headers(head)
    if not headers:
        raise Unreadable("it has no mail headers")
    sender, subject = headers.get("from") or None, headers.get("subject", "")
    message_id = headers.get("message-id") or None
    if not senders.readers_for(sender, subject, message_id, headers, repo):
        return None
    body, charset = mime.text_body(raw_body, headers)
    if charset and not charset.startswith(charsets.WIDE) and (not raw_head.isascii() or b"\x1b" in raw_head):
        # Headers cannot declare a charset for their raw bytes, so they have that of the body.
        subject = mime.headers(clean(charsets.text(raw_head, charset))).get("subject", "")
    sent = mime.parse_date(headers.get("date", "")) or _time_in(message_id)
    arrived = None if sent else mime.first_received(head) or _envelope_time(envelope)
    return Message(
        body=body,
        origin=origin,
        subject=subject,
        sender=sender,
        headers=headers,
        repo=repo,
        message_id=message_id,
        at=sent or arrived,
        at_is_arrival=arrived is not None,
        trust=trust,
    )


def _time_in(message_id: str | None) -> Time | None:
    """Until 2018 GitBox set no Date, but began its Message-IDs with the time in hundredths of a second."""
    match = _TIMED_MESSAGE_ID.match(message_id or "")
    return mime.from_timestamp(int(match[1])) if match else None


def _envelope_time(envelope: str) -> Time | None:
    match = _ENVELOPE_DATE.search(envelope)
    return mime.parse_date(match[0]) if match else None
