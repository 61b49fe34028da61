"""The dashboard on a store of the test's own, for viewers of any role."""

import pytest
from fastapi.testclient import TestClient

from app.auth.rights import Viewer
from app.roles import Role
from app.store.repositories import RepositoryIndex
from app.web import access
from app.web.application import create_app
from tests.examples import NAME

CSRF = "example-csrf-token"


@pytest.fixture
def visit():
    """A function that gives a client at the example repository, for someone with a role there alone."""

    def client(box, role=Role.ADMIN, *, operator=False):
        with box.store.read() as connection:
            found = RepositoryIndex(connection).find(NAME)
        viewer = Viewer("example-maintainer", operator, CSRF, roles={found.id: role} if found else {})
        app = create_app(box.context)
        app.dependency_overrides[access.identify] = lambda: viewer
        return TestClient(app, base_url=f"http://testserver/repos/{NAME}", headers={"X-CSRF-Token": CSRF})

    return client
