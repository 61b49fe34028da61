"""Hands mail to an SMTP server, and tells apart the ways in which that fails."""

import base64
import re
import smtplib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.message import EmailMessage

from app import mail_servers
from app.digest.smtp_replies import Fault, Stage, fault_of
from app.mail_servers import Server, ServerError
from app.redaction import MARK, redact
from app.text import clean, shorten

__all__ = ["Refused", "ServerError", "Session", "Uncertain", "check", "connected"]

# A spam filter may quote the links of the mail, and its reply is logged and shown.
_SIGNATURE = re.compile(r"(?<=-)[a-z2-7]{24}\b")

_ADVICE: dict[Fault, str] = {
    "login": "Check that TRIAGEBOX_SMTP_URL has a login that may send mail through this server",
    "sender": "Check that the login in TRIAGEBOX_SMTP_URL may send as TRIAGEBOX_MAIL_FROM",
    "message": "The server refused the message itself; ask whoever runs it",
    "server": "The server refuses our mail; ask whoever runs it",
}


class Refused(Exception):
    """The server did not take this mail. The message has its reply, and what to mend if the fault is ours."""

    def __init__(self, stage: Stage, code: int, text: bytes | str) -> None:
        self.fault = fault_of(stage, code, _decoded(text))
        reply, advice = _reply(code, text), _ADVICE.get(self.fault)
        super().__init__(f"{reply.rstrip('.')}. {advice}" if advice else reply)

    @property
    def for_good(self) -> bool:
        """The address is dead, so trying again is useless."""
        return self.fault == "address"


class Uncertain(Exception):
    """The whole mail was handed over, and the connection broke before the server's answer."""


class _Client(smtplib.SMTP):
    """Knows whether it has been told to go ahead with a mail's content."""

    last_code = 0

    def getreply(self) -> tuple[int, bytes]:
        self.last_code, text = super().getreply()
        return self.last_code, text


class _TlsClient(_Client, smtplib.SMTP_SSL):
    pass


class Session:
    """A connection that is ready to send."""

    def __init__(self, server: Server, client: _Client) -> None:
        self._server, self._client = server, client

    def send(self, message: EmailMessage, sender: str, recipient: str) -> None:
        """Send one mail. Raises `Refused`, `Uncertain`, or `ServerError` if the connection is lost."""
        content = message.as_bytes(policy=message.policy.clone(linesep="\r\n"))
        try:
            self._client.sendmail(sender, [recipient], content)
        except smtplib.SMTPRecipientsRefused as error:
            raise Refused("RCPT", *error.recipients[recipient]) from None
        except smtplib.SMTPSenderRefused as error:
            raise Refused("MAIL", error.smtp_code, error.smtp_error) from None
        except smtplib.SMTPResponseException as error:
            raise Refused("DATA", error.smtp_code, error.smtp_error) from None
        except OSError as error:
            if self._client.last_code == 354:
                raise Uncertain(f"the connection broke before {self._server} confirmed the mail") from None
            raise self._server.unreachable(error) from None


def check(url: str) -> None:
    """Connect and log in, sending nothing. Raises `ServerError`, which says what to mend."""
    with connected(url):
        pass


@contextmanager
def connected(url: str) -> Iterator[Session]:
    """A session with the server at `url`, encrypted and logged in. Raises `ServerError`."""
    server = mail_servers.parse(url, "smtp")
    client = None
    try:
        try:
            client = _connect(server)
            client.ehlo_or_helo_if_needed()
            if server.starts_tls(client.has_extn("starttls")):
                client.starttls(context=server.tls())
                client.ehlo()
            if server.user:
                _log_in(client, server)
        except smtplib.SMTPResponseException as error:
            raise ServerError(
                f"{server} turned us away: {_reply(error.smtp_code, error.smtp_error)}"
            ) from None
        except (OSError, UnicodeError) as error:
            raise server.unreachable(error) from None
        yield Session(server, client)
    finally:
        if client:
            with suppress(OSError):
                client.quit()
            client.close()


def _connect(server: Server) -> _Client:
    timeout = mail_servers.TIMEOUT_SECONDS
    if server.security == "tls":
        return _TlsClient(server.host, server.port, timeout=timeout, context=server.tls())
    return _Client(server.host, server.port, timeout=timeout)


def _log_in(client: _Client, server: Server) -> None:
    try:
        if (server.user + server.password).isascii():
            client.login(server.user, server.password)
        else:
            # smtplib's own login takes only ASCII.
            secret = base64.b64encode(f"\0{server.user}\0{server.password}".encode()).decode()
            code, text = client.docmd("AUTH", f"PLAIN {secret}")
            if code != 235:
                raise smtplib.SMTPAuthenticationError(code, text)
    except smtplib.SMTPAuthenticationError as error:
        if error.smtp_code < 500:
            raise ServerError(f"{server} cannot check logins for now ({error.smtp_code})") from None
        raise ServerError(
            f"{server} refused the login of {server.user} ({error.smtp_code}). Check the user and password "
            f"in {server.setting}; many providers want a password made for applications"
        ) from None
    except smtplib.SMTPServerDisconnected:
        raise
    except smtplib.SMTPException:
        raise ServerError(
            f"{server} offers no login by password. Remove the user and password from {server.setting}, "
            "or use the server's submission port, usually 587"
        ) from None


def _decoded(text: bytes | str) -> str:
    return text.decode(errors="replace") if isinstance(text, bytes) else text


def _reply(code: int, text: bytes | str) -> str:
    return shorten(redact(_SIGNATURE.sub(MARK, clean(f"{code} {_decoded(text)}"))), 300)
