"""Fixtures to import: the fake, and a Triagebox that is its App."""

import pytest

from tests.fake_github import FakeGitHub
from tests.harness import Box, Clock

_port = 0
"""The last fake's. A store holds the fake's address, so a scene can be copied only while that stays."""


@pytest.fixture
def github():
    """The fake, on a clock that moves when told to, and by `github.pace` seconds with each person's act."""
    global _port
    try:
        fake = FakeGitHub(Clock(), port=_port)
    except OSError:
        fake = FakeGitHub(Clock())
    _port = fake.port
    with fake:
        yield fake


def _connected(github, url):
    with Box(url, github.clock, **github.settings()) as box:
        github.hooks.target = box.receive
        yield box


@pytest.fixture
def hub(github, new_database):
    """A Box with the App's credentials and the fake's clock, which gets its webhooks. On each database."""
    yield from _connected(github, new_database())


@pytest.fixture
def quick_hub(github, tmp_path):
    """The same on SQLite alone."""
    yield from _connected(github, f"sqlite:///{tmp_path / 'hub.db'}")


@pytest.fixture
def reader(github, tmp_path):
    """A Box on SQLite that has only the plain token, and gets no webhooks."""
    with Box(
        f"sqlite:///{tmp_path / 'reader.db'}", github.clock, **github.settings(app=False, token=True)
    ) as box:
        yield box
