"""A digest as a mail: its headers, and its two parts."""

import hashlib
from datetime import datetime
from email import policy
from email.errors import HeaderParseError
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import format_datetime, parseaddr

from app.digest import rendering, wording
from app.digest.content import Digest
from app.mail_servers import ServerError
from app.text import one_line

# At the usual width, the library would turn a long unsubscribe link into encoded words that no client reads.
_UNFOLDED = policy.SMTP.clone(max_line_length=998)


def sender(setting: str) -> Address:
    """Read `TRIAGEBOX_MAIL_FROM`. Raises `ServerError`."""
    name, address = parseaddr(one_line(setting))
    try:
        if address.isascii() and "@" in address:
            return Address(name or "Triagebox", addr_spec=address)
    except (ValueError, IndexError, HeaderParseError):
        pass
    raise ServerError("TRIAGEBOX_MAIL_FROM must be an address, such as `Triagebox <triage@example.org>`")


def compose(
    digest: Digest, origin: Address, to: str | None, now: datetime, unsubscribe: str | None = None
) -> EmailMessage:
    """The mail for one recipient. A list gets no `unsubscribe` link, since any reader could use it."""
    message = EmailMessage(policy.SMTP)
    text = rendering.text(digest, unsubscribe)
    is_plain = text.isascii() and max(map(len, text.splitlines())) < 998
    message.set_content(text, cte="7bit" if is_plain else "quoted-printable")
    message.add_alternative(rendering.html(digest, unsubscribe), subtype="html", cte="quoted-printable")
    message.policy = _UNFOLDED
    message["Subject"] = wording.subject(digest)
    message["From"] = origin
    if to:
        message["To"] = to
    message["Date"] = format_datetime(now)
    # The same mail has the same id, so that a repeat after a crash is dropped by most clients and archives.
    mark = hashlib.sha256(f"{to}\n{text}".encode()).hexdigest()[:20]
    message["Message-ID"] = f"<digest.{digest.week.name}.{mark}@{origin.domain}>"
    message["Auto-Submitted"] = "auto-generated"
    if unsubscribe:
        message["List-Unsubscribe"] = f"<{unsubscribe}>"
        # RFC 8058 allows one click only over HTTPS. Any other link is for the reader to open.
        if unsubscribe.lower().startswith("https://"):
            message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    return message
