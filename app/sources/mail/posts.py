"""What a person wrote on a developers' list, if it may name a test. It is no issue."""

import hashlib
import re
from email.utils import parseaddr

from app.events import MAIL, Event, Posted
from app.evidence import proposals
from app.redaction import redact
from app.sources.mail.message import Message

MAX_TEXT = 100_000
"""Characters kept of one mail."""

_LIST_ID = re.compile(r"<([\w+-]{1,64}(?:\.[\w-]{1,63}){1,8})>", re.A)
_OF_DEVELOPERS = re.compile(r"(?:[\w-]+-)?(?:dev|devel|developers?)\.")
_FOR_FEW = re.compile(r"private|security")


def list_id(header: str | None) -> str | None:
    """What a List-Id header names, such as `dev.kafka.apache.org`."""
    found = _LIST_ID.search(header or "")
    return found[1].lower() if found else None


def is_for_developers(header: str | None) -> bool:
    name = list_id(header) or ""
    return bool(_OF_DEVELOPERS.match(name)) and not _FOR_FEW.search(name.partition(".")[0])


def number_for(*identity: object) -> int:
    """A mail's number as a thread. It is small enough for JavaScript."""
    return int.from_bytes(hashlib.blake2b(repr(identity).encode(), digest_size=6).digest())


def events(message: Message) -> list[Event]:
    own = "\n".join(line for line in message.body.split("\n") if not line.startswith(">"))[:MAX_TEXT].strip()
    proposed = proposals.propose(own, message.subject)
    if message.repo is None or not (proposed.titled or proposed.said or proposed.shown):
        return []
    name = parseaddr(message.sender or "")[0]
    return [
        Posted(
            **message.fields(message.repo),
            tracker=MAIL,
            number=number_for(message.message_id or (message.subject, own)),
            actor=name if name and "@" not in name else None,
            title=message.subject,
            body=redact(own),
            list_id=list_id(message.headers.get("list-id")),
        )
    ]
