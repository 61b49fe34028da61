"""The web application on an example organisation, and the kinds of people who visit it."""

import re

import httpx
from fastapi.testclient import TestClient
from sqlalchemy import select

from app.auth import anonymous_reading, upload_tokens
from app.store.repositories import RepositoryIndex
from app.store.tables import metadata
from app.web.application import create_app
from tests.examples import ADMIN
from tests.fake_github.scenes import built_once

PUBLIC, PRIVATE = "example-org/widgets", "example-org/vault"
REPORT = b'<testsuite><testcase classname="example" name="test_upload"/></testsuite>'


def _install(github, box):
    public, private = github.add_repository(PUBLIC), github.add_repository(PRIVATE, private=True)
    installation = github.install(public, private)
    for repo in (public, private):
        github.open_issue(repo)
    box.work()
    return public, private, installation


class Site:
    """One public and one private repository, each with an issue, in which the App is installed."""

    def __init__(self, github, box):
        self.github, self.box = github, box
        self.public, self.private, self.installation = built_once(_install, github, box)
        github.callback_urls = [
            f"{box.context.public_address() or 'http://testserver'}/sign-in/github/callback"
        ]
        self.app = create_app(box.context)

    def repository(self, name):
        with self.box.store.read() as connection:
            return RepositoryIndex(connection).find(name)

    def open_to_everyone(self, name=PUBLIC):
        repository = self.repository(name)
        with self.box.store.write() as connection:
            anonymous_reading.open_(connection, repository, ADMIN)

    def upload_token(self, name):
        repository, now = self.repository(name), self.box.context.now()
        with self.box.store.write() as connection:
            return upload_tokens.create(connection, repository.id, "example-ci", ADMIN, now)[1]

    def rows(self, *, but=()):
        """All that the store holds."""
        with self.box.store.read() as connection:
            return {
                table.name: sorted(map(repr, connection.execute(select(table))))
                for table in metadata.sorted_tables
                if table.name not in but
            }

    def stranger(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return TestClient(self.app, headers=headers, follow_redirects=False, client=("127.0.0.1", 50000))

    def script(self):
        """A program that has the API token."""
        return self.stranger(self.box.context.api_token())

    def operator(self):
        """A browser that has opened the link with the token."""
        browser = self.stranger()
        assert browser.get("/", params={"token": self.box.context.api_token()}).status_code == 303
        return browser

    def approve(self, browser, login="example-visitor", **query):
        """Go to GitHub and agree. Returns the address that GitHub sends the browser back to."""
        self.github.browser_user = login
        there = browser.get("/sign-in/github", params=query).headers["location"]
        return httpx.get(there, trust_env=False).headers["location"]

    def person(self, login="example-visitor", **roles):
        """A browser signed in with GitHub, with a role in the `public` or the `private` repository."""
        for repo, role in roles.items():
            getattr(self, repo).roles[login] = role
        browser = self.stranger()
        assert browser.get(self.approve(browser, login)).status_code == 303
        return browser


def csrf(browser):
    """The CSRF token that the browser's pages carry; empty if it is not signed in."""
    found = re.search(r'name="csrf" value="(\w+)"', browser.get("/sign-in").text)
    return found[1] if found else ""


def submit(browser, path, **fields):
    return browser.post(path, data={"csrf": csrf(browser), **fields})


def issue(name, number=1):
    return f"/api/v1/repos/{name}/issues/{number}"
