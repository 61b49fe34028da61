import os

import pytest

from app import logs
from app.context import Context
from app.run import work
from tests.bot.project import LIVE
from tests.digest import post_office
from tests.fake_github.fixtures import github, quick_hub  # noqa: F401
from tests.run.actions import Actions


@pytest.fixture(autouse=True)
def _on_the_fakes_clock(github, monkeypatch):  # noqa: F811
    """Commands in this process take the fake's time, and sleep by moving it."""
    opened = Context.open
    monkeypatch.setattr(
        Context, "open", lambda given, clock=github.clock, **more: opened(given, clock, **more)
    )
    monkeypatch.setattr(work, "sleep", lambda seconds: github.clock.advance(seconds=seconds))
    monkeypatch.setattr(logs, "configure", lambda _: None)
    for name in [name for name in os.environ if name.startswith("GITHUB_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def shadow(github, tmp_path):  # noqa: F811
    """A repository that has only added the workflow."""
    return Actions(github, tmp_path)


@pytest.fixture
def live(shadow):
    """One that has switched the bot on, and has had a scheduled run."""
    shadow.configure(LIVE)
    shadow.on_schedule()
    return shadow


@pytest.fixture
def office(tmp_path):
    with post_office.running(tmp_path, "plain") as running:
        yield running
