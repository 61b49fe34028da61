import pytest

from tests.clones.clones import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
