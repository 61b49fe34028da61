import pytest

from app.bot import configuration
from app.bot import queries as bot
from app.bot.write_rules import Refused
from app.config import RepoConfig
from app.config.config_file import PATH
from tests.bot.project import LIVE, Project
from tests.examples import ADMIN


def standing(project):
    shown = project.view(bot.configuration)
    return shown["source"], shown["config"]["mode"], shown["error"]


def save(project, **settings):
    configuration.change_settings(
        project.context, project.repository, lambda _: RepoConfig(**settings), ADMIN
    )


def test_the_file_is_read_on_install(github, hub):
    project = Project(github, hub, files={("main", PATH): LIVE.encode()})
    assert standing(project) == ("file", "live", None)


def test_only_a_push_of_the_file_to_the_default_branch_counts(live, github):
    asked = len(github.requests("/contents/"))
    github.push(live.repo, {PATH: "mode: shadow"}, branch="experiment")
    github.push(live.repo, {"README.md": "Hello"})
    live.settle()
    assert (standing(live), len(github.requests("/contents/"))) == (("file", "live", None), asked)


@pytest.mark.parametrize(
    ("text", "error"),
    [("mode: loud", "mode: Input should be"), ("#" * 2**21, "over the limit")],
    ids=["bad", "big"],
)
def test_an_invalid_file_keeps_the_last_good_one(live, text, error):
    live.configure(text)
    assert standing(live)[:2] == ("file", "live")
    assert error in standing(live)[2]
    assert live.open().labels == ["flaky-test"]

    live.configure("mode: shadow")
    assert standing(live) == ("file", "shadow", None)


def test_the_file_wins_and_its_removal_switches_nothing_on(shadow):
    assert standing(shadow) == ("defaults", "shadow", None)
    save(shadow, mode="live", digest={"hour": 7})
    assert standing(shadow) == ("settings", "live", None)

    shadow.configure("mode: shadow")
    with pytest.raises(Refused, match="change that file"):
        save(shadow, mode="live")

    shadow.configure(None)
    assert standing(shadow) == ("settings", "shadow", None)
    assert shadow.view(bot.configuration)["config"]["digest"]["hour"] == 7


def test_trouble_on_github_is_not_taken_for_a_missing_file(live, github):
    github.fail("GET", "/contents/")
    live.configure(LIVE + "limits: {storm: 5}")
    assert standing(live)[:2] == ("file", "live")
    assert "502" in standing(live)[2]

    live.settle(seconds=60)
    assert live.view(bot.configuration)["config"]["limits"]["storm"] == 5
    assert standing(live) == ("file", "live", None)


def test_a_missed_push_is_caught_up_with(live, github):
    github.hooks.down = True
    live.configure("mode: shadow")
    configuration.want_every_file(live.context)
    live.settle()
    assert standing(live) == ("file", "shadow", None)


def test_changing_another_setting_does_not_restart_going_live(live):
    since = live.view(bot.configuration)["live_since"]
    live.configure(LIVE + "writes: {pull_labels: true, ci_comments: false}")
    now = live.view(bot.configuration)["live_since"]
    assert now["issue_labels"] == since["issue_labels"] < now["pull_labels"]
    assert "ci_comments" not in now
