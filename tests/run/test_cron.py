"""`triagebox run` outside a workflow."""

import json
from datetime import UTC, datetime

import pytest

from app.config import config_file
from tests.bot.project import LIVE, flaky
from tests.harness import run


@pytest.fixture
def cron(github, new_database):
    own = {"TRIAGEBOX_DATABASE_URL": new_database()}

    def one_pass(*arguments, status=0, **given):
        github.clock.advance(minutes=15)
        chosen = given or github.settings()
        result = run(
            "run", "--json", *arguments, env=own | {f"TRIAGEBOX_{k.upper()}": v for k, v in chosen.items()}
        )
        assert result.exit_code == status, result.stderr
        return json.loads(result.stdout) if result.stdout else result.stderr

    return one_pass


def test_the_app_needs_no_server(github, cron):
    repos = [github.add_repository(f"example-org/{name}") for name in ("one", "two")]
    github.install(*repos)
    for repo in repos:
        github.push(repo, {config_file.PATH: LIVE})
    backlog = github.open_issue(repos[0], *flaky())
    assert cron()["repositories"] == 2
    issues = [github.open_issue(repo, *flaky(), by="example-second-reporter") for repo in repos]
    assert cron("--repo", repos[1].name)["written"] == 1
    assert cron()["written"] == 2
    assert [each.labels for each in (backlog, *issues)] == [[], ["flaky-test"], ["flaky-test"]]
    assert [each.author for each in issues[0].comments] == [github.bot]
    assert cron()["written"] == 0


def test_a_token_only_reads_whatever_the_repository_has_switched_on(github, cron):
    repo, given = github.add_repository(), github.settings(app=False, token=True)
    github.push(repo, {config_file.PATH: LIVE})
    cron("--repo", repo.name, **given)
    github.open_issue(repo, *flaky())
    counts = cron(**given)
    assert (counts["withheld"], github.requests(verb="POST")) == (1, [])


def test_a_new_store_does_not_send_what_a_lost_one_may_have(github, cron, office):
    repo = github.add_repository()
    github.push(repo, {config_file.PATH: "digest:\n  lists: [dev@example.org]\n  quiet_weeks: true\n"})
    given = github.settings(app=False, token=True) | {"smtp_url": office.url, "mail_from": "t@example.org"}
    github.clock.now = datetime(2024, 6, 3, 11, tzinfo=UTC)
    assert cron("--repo", repo.name, **given)["mails"] == 0
    github.clock.advance(days=7)
    assert [cron(**given)["mails"] for _ in range(2)] == [1, 0]


def test_wrong_use_is_explained(github, cron):
    assert "--repo" in cron(status=2, embeddings="off")
    assert "TRIAGEBOX_GITHUB_TOKEN" in cron("--repo", "example-org/widgets", status=2, embeddings="off")
    assert "OWNER/NAME" in cron("--repo", "widgets", status=2)
    assert "not installed" in cron("--repo", "example-org/absent", status=2)


def test_an_outage_ends_it_with_status_1(github, cron):
    github.install(repo := github.add_repository())
    cron()
    github.fail("GET", "/repositories", times=100)
    assert cron("--repo", repo.name, status=1)["written"] == 0


def test_an_unreadable_event_is_named(tmp_path):
    (tmp_path / "event.json").write_text("{")
    env = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_REPOSITORY": "a/b",
        "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
    }
    result = run("run", env=env)
    assert (result.exit_code, "GITHUB_EVENT_PATH" in result.stderr) == (2, True)
