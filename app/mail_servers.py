"""The URL of an IMAP or SMTP server, and the words for what goes wrong in reaching one."""

import ipaddress
import re
import socket
import ssl
from dataclasses import dataclass, field
from typing import Literal, TypeAlias
from urllib.parse import parse_qsl, unquote, urlsplit

from app.redaction import MARK, redact

Protocol: TypeAlias = Literal["imap", "smtp"]

TIMEOUT_SECONDS = 30
_PORTS = {"imap": 143, "imaps": 993, "smtp": 587, "smtps": 465}
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


class ServerError(Exception):
    """A mail server cannot be used. The message says how to mend it, and never holds the password."""


@dataclass(frozen=True)
class Server:
    """Where a server is, and how to talk to it."""

    protocol: Protocol
    host: str
    port: int
    security: Literal["tls", "starttls", "off"]
    user: str = ""
    password: str = field(default="", repr=False)
    folder: str = "INBOX"
    ca_file: str | None = None

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def setting(self) -> str:
        return _setting(self.protocol)

    @property
    def is_local(self) -> bool:
        """Whether the connection stays on this machine, where no one can listen in."""
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def tls(self) -> ssl.SSLContext:
        """A context that verifies the certificate and the name. The mail libraries' own does neither."""
        try:
            return ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise ServerError(
                f"{self.setting}: cannot read certificates from {self.ca_file}: {error}"
            ) from None

    def starts_tls(self, offered: bool) -> bool:
        """Whether to send STARTTLS. Anyone on the way could strip the offer, so its absence is an error."""
        if self.security != "starttls":
            return False
        if not offered and not self.is_local:
            raise ServerError(
                f"{self} does not offer STARTTLS. Use {self.protocol}s:// and its port in {self.setting}, "
                "or add ?tls=off for a relay that needs no login"
            )
        return offered

    def unreachable(self, error: Exception) -> ServerError:
        """What to say of a failure of the network or of TLS."""
        plain, secure = f"{self.protocol}://", f"{self.protocol}s://"
        if isinstance(error, ssl.SSLCertVerificationError):
            return ServerError(
                f"the certificate of {self} is not trusted ({error.verify_message.rstrip('.')}). Use the "
                f"name on it in {self.setting}; for a private authority, add ?ca=/path/to/authority.pem"
            )
        if isinstance(error, ssl.SSLError) and self.security == "tls":
            return ServerError(
                f"{self} does not speak TLS from the start. For STARTTLS, begin {self.setting} with {plain}"
            )
        if isinstance(error, socket.gaierror | UnicodeError):
            return ServerError(f"cannot find the host {self.host}. Check its spelling in {self.setting}")
        advice = "" if self.security == "tls" else f"; a port that speaks TLS from the start needs {secure}"
        # A confused server quotes the command that it was sent.
        cause = str(getattr(error, "strerror", None) or error)
        cause = redact(cause.replace(self.password, MARK) if self.password else cause)
        return ServerError(
            f"cannot talk to {self} ({cause}). Check the host and port in {self.setting}{advice}"
        )


def _setting(protocol: Protocol) -> str:
    return f"TRIAGEBOX_{protocol.upper()}_URL"


def parse(url: str, protocol: Protocol) -> Server:
    """Read `imaps://user:password@host:port/folder?ca=FILE` and its kin. Raises `ServerError`."""
    setting = _setting(protocol)
    malformed = ServerError(
        f"{setting} must look like {protocol}s://user:password@host (TLS) or {protocol}://user:password@host "
        "(STARTTLS). In the user and password, write / as %2F, ? as %3F, # as %23 and % as %25"
    )
    try:
        parts = urlsplit(url.strip())
        port = parts.port
    except ValueError:
        raise malformed from None
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    folder = unquote(parts.path.strip("/"))
    if (
        parts.scheme not in (protocol, f"{protocol}s")
        or not parts.hostname
        # An @ further on means that a password was cut in two, and half of it read as the host.
        or "@" in parts.path + parts.query + parts.fragment
        or _CONTROL.search(user + password + folder)
    ):
        raise malformed
    options = dict(parse_qsl(parts.query, keep_blank_values=True))
    if options.keys() - {"ca", "tls"} or options.get("tls", "off") != "off":
        raise ServerError(f"{setting} takes only the options ca=FILE and tls=off")
    server = Server(
        protocol,
        parts.hostname,
        port or _PORTS[parts.scheme],
        "tls" if parts.scheme != protocol else "off" if "tls" in options else "starttls",
        user,
        password,
        folder or "INBOX",
        options.get("ca") or None,
    )
    if server.security == "off" and user and not server.is_local:
        raise ServerError(f"{setting}: a password is never sent over the network without TLS. Remove tls=off")
    return server
