import pytest

from app import demo
from tests.harness import Box
from tests.web.site.reading import write


@pytest.fixture
def out(tmp_path):
    return tmp_path / "site"


@pytest.fixture(scope="session")
def demo_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with Box(f"sqlite:///{folder}/demo.db", data_dir=folder) as box:
        demo.load(box.context, folder)
        write(box, folder / "site")
    return folder / "site"
