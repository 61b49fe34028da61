"""A real Dovecot on loopback, in a temporary folder. It runs as root or as an ordinary user."""

import grp
import imaplib
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from tests import certificates
from tests.harness import eventually, free_port

PASSWORD = 'exämple "pass/word'

_CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
ssl = required
ssl_cert = <{certificate}
ssl_key = <{key}
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
first_valid_gid = 0
auth_failure_delay = 0
mail_fsync = never
mail_location = maildir:{folder}/mail/%u
passdb {{
  driver = passwd-file
  args = {folder}/passwords
}}
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={folder}/mail/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


def program():
    return shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")


class Dovecot:
    def __init__(self, folder):
        self.port, self.tls_port = free_port(), free_port()
        self.certificate, key = certificates.write(folder)
        # Root starts it as nobody, so that it is set up in the same way for everyone.
        self.account = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        owner = {"uid": self.account.pw_uid, "gid": self.account.pw_gid, "user": self.account.pw_name}
        owner["group"] = grp.getgrgid(self.account.pw_gid).gr_name
        self.mail = folder / "mail"
        self._users = [f"example-{number}" for number in range(50)]
        (folder / "passwords").write_text("".join(f"{u}:{{PLAIN}}{PASSWORD}\n" for u in self._users), "utf-8")
        (folder / "dovecot.conf").write_text(_CONFIG.format(folder=folder, key=key, **owner, **vars(self)))
        for path in (folder, *folder.iterdir()):
            os.chown(path, self.account.pw_uid, self.account.pw_gid)

    def is_up(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.tls_port)) == 0

    def new_mailbox(self):
        return Mailbox(self, self._users.pop())


class Mailbox:
    def __init__(self, server, user):
        self._server, self.user = server, user

    def url(self, scheme="imaps", folder=""):
        port = self._server.tls_port if scheme == "imaps" else self._server.port
        login = f"{self.user}:{quote(PASSWORD, safe='')}"
        return f"{scheme}://{login}@127.0.0.1:{port}/{quote(folder)}?ca={self._server.certificate}"

    @contextmanager
    def owner(self):
        """A connection of the mailbox's owner, who may change it."""
        tls = ssl.create_default_context(cafile=self._server.certificate)
        with imaplib.IMAP4_SSL("127.0.0.1", self._server.tls_port, ssl_context=tls, timeout=60) as client:
            client.authenticate("PLAIN", lambda _: f"\0{self.user}\0{PASSWORD}".encode())
            yield client

    def files(self):
        """The inbox's mails on disk."""
        return [file for name in ("new", "cur") for file in (self._server.mail / self.user / name).iterdir()]

    def add(self, *mails, folder="INBOX"):
        with self.owner() as client:
            client.create(folder)
            for mail in mails:
                raw = mail if isinstance(mail, bytes) else mail.encode()
                assert client.append(folder, None, None, raw)[0] == "OK"


@contextmanager
def running():
    with tempfile.TemporaryDirectory(prefix="triagebox-dovecot-") as folder:
        server = Dovecot(Path(folder))
        account = server.account
        switch = {"user": account.pw_uid, "group": account.pw_gid} if os.geteuid() == 0 else {}
        command = [program(), "-F", "-c", f"{folder}/dovecot.conf"]
        with subprocess.Popen(command, cwd=folder, start_new_session=True, **switch) as process:
            try:
                eventually(lambda: process.poll() is not None or server.is_up())
                assert process.poll() is None, "Dovecot did not start"
                yield server
            finally:
                process.terminate()
