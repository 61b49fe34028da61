"""A decision made by keyboard in live mode reaches the fake GitHub, and so does its undo.

The server, the worker and the browser are real. At each stage the action log must say what GitHub has.
"""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import func, select

from app.config.config_file import PATH
from app.store.tables.actions import actions
from tests.bot.project import LIVE, flaky
from tests.bot.test_end_to_end import NAME, is_backfilled, is_idle
from tests.fake_github import FakeGitHub
from tests.harness import TOKEN, Box, eventually, serving
from tests.web.dashboard.test_writing import WRITES, rows

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(chromium, tmp_path_factory):
    """Two reports of one flaky test from before the bot went live, which only suggests the label."""
    folder = tmp_path_factory.mktemp("live")
    url = f"sqlite:///{folder / 'live.db'}"
    with (
        FakeGitHub() as github,
        Box(url) as box,
        serving(folder, database_url=url, **github.settings()) as server,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium) as browser,
    ):
        github.hooks.target = f"{server.url}/webhooks/github"
        repo = github.add_repository(NAME)
        issues = [github.open_issue(repo, *flaky(), by=f"example-reporter-{n}") for n in range(2)]
        github.push(repo, {PATH: LIVE + "labels: {flaky-test: {apply: 1, suggest: 0.2}}"})
        github.install(repo)
        eventually(lambda: is_backfilled(box) and is_idle(box), seconds=180)
        context = browser.new_context(base_url=f"{server.url}/repos/{NAME}/")
        queue, log = context.new_page(), context.new_page()
        queue.goto(f"{server.url}/?token={TOKEN}")
        expect(queue.get_by_text(WRITES)).to_be_visible()
        yield SimpleNamespace(github=github, box=box, repo=repo, issues=issues, queue=queue, log=log)


def open_queue(site, name, length):
    eventually(lambda: site.queue.request.get(f"queues/{name}").text().count("<article") == length)
    site.queue.goto(f"queues/{name}")
    expect(site.queue.locator("article").first).to_be_focused()


def logged(site, last):
    site.log.goto("actions")
    return rows(LexborHTMLParser(site.log.content()))[-last:]


def count(site):
    with site.box.store.read() as connection:
        return connection.scalar(select(func.count()).select_from(actions))


def press(site, key):
    """Press a key in the queue, and wait until it has led to an action."""
    before = count(site)
    site.queue.keyboard.press(key)
    # Asking the page for something lets Playwright go on with its own work.
    eventually(lambda: site.queue.title() and count(site) > before)


def settle(site):
    eventually(lambda: is_idle(site.box), seconds=120)


@contextmanager
def github_being_slow(site):
    """GitHub answers nothing until the block ends."""
    with site.github.lock:
        yield
    settle(site)


def test_a_label_and_its_undo(site):
    open_queue(site, "labels", 2)

    def labels():
        return [label for issue in site.issues for label in issue.labels]

    with github_being_slow(site):
        press(site, "a")
        assert (logged(site, 1), labels()) == (
            [("Waiting to add the label flaky-test", "Waiting", "Undo")],
            [],
        )
    assert (logged(site, 1), labels()) == ([("Added the label flaky-test", "Done", "Undo")], ["flaky-test"])

    with github_being_slow(site):
        press(site, "u")
        assert labels() == ["flaky-test"]
        assert logged(site, 2) == [
            ("To be undone: add the label flaky-test", "Undo waiting"),
            ("Waiting to remove the label flaky-test", "Waiting"),
        ]
    assert labels() == []
    # The log that is open follows by itself.
    expect(site.log.locator("li .badge")).to_contain_text(["Done", "Undone"], timeout=60_000)
    assert logged(site, 2) == [
        ("Undone: add the label flaky-test", "Undone"),
        ("Removed the label flaky-test", "Done"),
    ]


def test_a_duplicate_and_its_undo_during_a_suspension(site):
    first, second = site.issues
    open_queue(site, "duplicates", 1)
    with github_being_slow(site):
        press(site, "a")
        assert (logged(site, 1), second.comments) == (
            [("Waiting to write its comment", "Waiting", "Undo")],
            [],
        )
    assert logged(site, 1) == [("Wrote its comment", "Done", "Undo")]
    assert [f"#{first.number}" in comment.body for comment in second.comments] == [True]

    site.github.suspend(site.repo.installation)
    settle(site)
    press(site, "u")
    assert (logged(site, 1), len(second.comments)) == ([("Would have updated its comment", "Withheld")], 1)
    expect(site.log.get_by_text("written to GitHub: the App's installation is suspended")).to_be_visible()

    site.github.suspend(site.repo.installation, False)
    eventually(lambda: "Retry" in logged(site, 1)[0])
    site.log.get_by_role("button", name="Retry").click()
    eventually(lambda: site.log.title() and not second.comments)
    settle(site)
    assert logged(site, 2) == [("Wrote its comment", "Done"), ("Deleted its comment", "Done")]
    assert (first.comments, second.state) == ([], "open")
