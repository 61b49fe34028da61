import pytest

from tests.bot.project import LIVE, Project
from tests.fake_github.fixtures import github, hub, quick_hub  # noqa: F401
from tests.fake_github.scenes import built_once


def _install(github, box):  # noqa: F811
    return Project(github, box).repo


@pytest.fixture
def shadow(github, quick_hub):  # noqa: F811
    """A project that has only installed the App."""
    return Project(github, quick_hub, installed=built_once(_install, github, quick_hub))


@pytest.fixture
def live(shadow):
    """A project that has switched the bot on."""
    shadow.configure(LIVE)
    return shadow


@pytest.fixture
def live_on_each(github, hub):  # noqa: F811
    """The same, once on each database."""
    project = Project(github, hub)
    project.configure(LIVE)
    return project
