import os

import pytest

from app.imports import ponymail
from tests.imports import dovecot, fake_archive


@pytest.fixture(autouse=True)
def archive(_own_settings, monkeypatch):
    """Every test here has the fake archive in its settings, so none can reach the real one."""
    with fake_archive.running() as running:
        monkeypatch.setenv("TRIAGEBOX_ARCHIVE_URL", running.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(ponymail, "RETRY_SECONDS", (0, 0))
        yield running


@pytest.fixture(scope="session")
def imap_server():
    if dovecot.program() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Dovecot (dovecot-imapd) is not installed")
    with dovecot.running() as server:
        yield server


@pytest.fixture
def mailbox(imap_server):
    return imap_server.new_mailbox()
