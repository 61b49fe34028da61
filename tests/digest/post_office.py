"""A real SMTP server on loopback, which keeps what it receives and can be told to refuse."""

import email
import email.policy
import ssl
from contextlib import contextmanager
from urllib.parse import quote

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests import certificates
from tests.harness import free_port

USER, PASSWORD = "example-sender", "example/pass:word@1"


class PostOffice:
    def __init__(self):
        self.url = ""
        self.received = []
        """Pairs of a recipient and a message."""
        self.encrypted = []
        self.refusals = {}
        """The answer to RCPT, by address."""
        self.mail_answer = self.data_answer = self.login_answer = None
        self.hangs_up_after_data = False

    def recipients(self):
        return sorted(recipient for recipient, _ in self.received)

    def mail_to(self, address):
        (message,) = [message for recipient, message in self.received if recipient == address]
        return message

    async def handle_MAIL(self, server, session, envelope, address, options):
        if self.mail_answer:
            return self.mail_answer
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.data_answer:
            return self.data_answer
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.received += [(recipient, message) for recipient in envelope.rcpt_tos]
        self.encrypted.append(server.transport.get_extra_info("ssl_object") is not None)
        if self.hangs_up_after_data:
            server.transport.abort()
        return "250 OK"


@contextmanager
def running(folder, security="starttls", password=PASSWORD):
    """`security` is `starttls`, `tls`, or `plain` for a relay with neither encryption nor login."""
    certificate, key = certificates.write(folder)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)

    def authenticate(server, session, envelope, mechanism, given):
        if office.login_answer:
            return AuthResult(success=False, handled=False, message=office.login_answer)
        right = (given.login, given.password) == (USER.encode(), password.encode())
        return AuthResult(success=right, handled=False)

    login = {"authenticator": authenticate}
    options = {
        "starttls": {"tls_context": tls, "require_starttls": True, "auth_required": True, **login},
        "tls": {"ssl_context": tls, "auth_require_tls": False, **login},
        "plain": {},
    }[security]
    office, port = PostOffice(), free_port()
    scheme = "smtps" if security == "tls" else "smtp"
    office.url = f"{scheme}://{USER}:{quote(password, safe='')}@127.0.0.1:{port}?ca={certificate}"
    if security == "plain":
        office.url = f"smtp://127.0.0.1:{port}"
    controller = Controller(office, "127.0.0.1", port, ready_timeout=60, **options)
    controller.start()
    try:
        yield office
    finally:
        controller.stop()
