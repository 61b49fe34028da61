"""Run the commands of the start pages as they stand, against the fakes.

`.ci/check-wheel` tries the install, and `tests/run` the workflow.
"""

import re
import shlex

import httpx
import pytest

from tests import example_jira
from tests.bot.project import flaky
from tests.fake_github import FakeGitHub
from tests.harness import ROOT, run, serving
from tests.imports import fake_archive
from tests.sync.jira import fake_jira

pytestmark = pytest.mark.slow
TEST = "test_resize_keeps_ratio"


@pytest.fixture
def follow(monkeypatch, tmp_path):
    """Gives what each command printed, or the front page of what it serves, by the command's name."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def commands_of(page, **stand_ins):
        printed = {}
        for block in re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S):
            for program, *words in map(shlex.split, block.splitlines()):
                if program == "export":
                    monkeypatch.setenv(name := words[0].partition("=")[0], stand_ins[name])
                elif program == "triagebox" and words[0] in ("serve", "demo"):
                    quiet = ["--no-browser"] * (words[0] == "demo")
                    with serving(tmp_path, *words[1:], *quiet, command=words[0]) as server:
                        browser = httpx if words[0] == "demo" else server.client
                        printed[words[0]] = browser.get(server.link, follow_redirects=True, timeout=60).text
                elif program == "triagebox":
                    result = run(*words)
                    assert result.exit_code == 0, (words, result.output)
                    printed[words[0]] = result.stdout
                else:
                    assert [program, words[0]] == ["pipx", "install"]
        return printed

    return commands_of


def test_the_first_page(follow):
    assert "example-queue" in follow("index.md")["demo"]


def test_an_archive(follow, monkeypatch):
    title, text = flaky()
    opened = "example-reporter opened a new issue #20092:"
    with fake_archive.running() as archive:
        monkeypatch.setenv("TRIAGEBOX_ARCHIVE_URL", archive.url)
        mail = fake_archive.notification("2021-03-25", opened, 20092, text, repo="mxnet", title=title)
        archive.add("2021-03-25", mail, "issues@mxnet.apache.org")
        printed = follow("archive.md")
    assert all(TEST in printed[command] for command in ("list", "show", "flakes", "digest", "serve"))


def test_a_token(follow, monkeypatch):
    with FakeGitHub() as github:
        github.open_issue(github.add_repository(), *flaky())
        for name, value in github.settings(app=False).items():
            monkeypatch.setenv(f"TRIAGEBOX_{name.upper()}", value)
        printed = follow("github-app.md", TRIAGEBOX_GITHUB_TOKEN=github.token)
    assert "example-org/widgets" in printed["doctor"]
    assert TEST in printed["serve"]


def test_jira(follow):
    with fake_jira.running(is_cloud=False) as jira:
        jira.projects["KAFKA"] = "public"
        jira.add(example_jira.ticket("KAFKA-4", summary=f"Flaky test: {TEST} fails intermittently"))
        printed = follow("jira.md", TRIAGEBOX_JIRA_URL=jira.url)
    assert all(TEST in printed[command] for command in ("show", "flakes"))
