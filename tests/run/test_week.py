"""A week in the life of one project, with the App's server on one fake GitHub and the workflow on another."""

import random

import pytest

from tests.bot.project import ERROR, LIVE, SLOW, TEST, Project, failing, flaky, junit_files
from tests.fake_github import FakeGitHub
from tests.fake_github.model import ACTIONS_BOT, MAINTAINER
from tests.harness import Box, Clock
from tests.run.actions import Actions
from tests.run.runner import Runner

OTHER, OTHER_ERROR = "tests/test_crop.py::test_crop_square", "KeyError: the palette has no entry for magenta"
BUILD = (
    "Build fails on Windows with a linker error",
    "It does not compile.\n\n```\nerror LNK2019: unresolved external symbol\n```",
)
CONFIG = LIVE + "digest:\n  lists: [dev@example.org]\n"


def story(github, repo, bot):
    """Yields after each thing that happens. The bot has some hours between any two."""

    def flake(on, sha):
        run = github.start_run(on, sha=sha * 40)
        github.finish_run(run, failing(), artifacts={"reports": junit_files({TEST: ERROR})})
        github.finish_run(
            github.rerun(run), passed=["test"], artifacts={"reports": junit_files({TEST: None})}
        )

    def own_comment(issue):
        return next(each for each in issue.comments if each.author == bot)

    yield (in_shadow := github.open_issue(repo, *flaky(OTHER, OTHER_ERROR)))
    yield github.push(repo, {".github/triagebox.yml": CONFIG})
    yield flake(repo, "a"), flake(repo, "b")
    yield (first := github.open_issue(repo, *flaky()))
    yield (slow := github.open_issue(repo, *SLOW)), github.comment(in_shadow, "Still flaky.", "example-other")
    yield (second := github.open_issue(repo, *flaky(), by="example-second-reporter"))
    yield github.unlabel(slow, "performance"), (build := github.open_issue(repo, *BUILD))
    pull = github.open_pull(repo, "Wait for the worker", f"Fixes #{first.number}")
    pull.pull.sha = "c" * 40
    yield (
        run := github.finish_run(
            github.start_run(pull), failing(), artifacts={"reports": junit_files({TEST: ERROR})}
        )
    )
    yield github.comment(slow, "It is very slow for me too, a performance regression.", "example-other")
    yield (again := github.open_issue(repo, *flaky(), by="example-fourth-reporter"))
    yield github.delete_comment(own_comment(again))
    yield github.finish_run(
        github.rerun(run), passed=["test"], artifacts={"reports": junit_files({TEST: None})}
    )
    yield (third := github.open_issue(repo, *flaky(OTHER, OTHER_ERROR), by="example-third-reporter"))
    yield (
        github.comment(third, "/triage not-duplicate"),
        github.comment(build, "/triage label performance", "example-stranger"),
    )
    yield (plain := github.open_issue(repo, "The colours look wrong", "They are too dark."))
    yield github.comment(plain, f"/triage duplicate #{build.number}\n/triage label build-failure")
    yield github.merge(pull)
    yield github.comment(second, "Is this fixed now?", "example-other")
    yield github.comment(third, "/triage unlabel flaky-test"), github.edit(slow, body=SLOW[1] + "\nStill so.")
    yield github.comment(build, "/triage explain")
    yield (
        github.comment(third, "It fails intermittently, and is flaky.", "example-other"),
        github.close(plain, MAINTAINER),
    )
    yield [github.comment(each, "Any news?", "example-other") for each in (slow, again)]


def left_by(repo, bot):
    """What a reader sees, and how often the bot has added each label."""
    return {
        issue.number: (
            sorted(issue.labels),
            [comment.body for comment in issue.comments if comment.author == bot],
            [
                e["label"]["name"]
                for e in issue.events
                if e["event"] == "labeled" and e["actor"]["login"] == bot
            ],
        )
        for issue in repo.issues.values()
    }


def backlog(github):
    repo = github.add_repository()
    github.open_issue(
        repo, *flaky("tests/test_old.py::test_old", "OSError: an old error that no one has mended")
    )
    github.clock.advance(days=1)
    return repo


@pytest.fixture(scope="module")
def by_the_server(tmp_path_factory):
    with FakeGitHub(Clock()) as github:
        url = f"sqlite:///{tmp_path_factory.mktemp('server')}/store.db"
        with Box(url, github.clock, **github.settings()) as box:
            github.hooks.target = box.receive
            github.install(repo := backlog(github))
            project = Project(github, box, installed=repo)
            for _ in story(github, repo, github.bot):
                project.settle()
                project.settle(seconds=7 * 3600 + 1800)
        return left_by(repo, github.bot), sum(write.verb == "POST" for write in github.writes)


def live_through(actions, office, seed):
    """Events are dropped and the store is wiped or rolled back, at random."""
    chance, mishaps = random.Random(seed), []
    actions.env |= {"TRIAGEBOX_SMTP_URL": office.url, "TRIAGEBOX_MAIL_FROM": "triage@example.org"}

    def tempt_fate():
        mishap = chance.choice(["none", "none", "lost", "stale"])
        if mishap == "lost":
            actions.lose_store()
        elif mishap == "stale":
            actions.roll_back(chance.randint(1, 3))
        mishaps.append(mishap)

    for _ in story(actions.github, actions.repo, ACTIONS_BOT):
        actions.events = [event for event in actions.events if chance.random() < 0.7]
        tempt_fate()
        actions.on_events()
        tempt_fate()
        actions.on_schedule(minutes=30)
        actions.github.clock.advance(hours=7)
    assert {"lost", "stale"} <= set(mishaps)


def check(actions, office, by_the_server):
    expected, posts = by_the_server
    assert sum(len(comments) for _, comments, _ in expected.values()) >= 5
    assert left_by(actions.repo, ACTIONS_BOT) == expected
    assert sum(write.verb == "POST" for write in actions.github.writes) == posts
    assert office.recipients() == ["dev@example.org"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_passes_end_as_the_server_does(github, tmp_path, office, by_the_server, seed):
    actions = Actions(github, tmp_path, backlog(github))
    live_through(actions, office, seed)
    check(actions, office, by_the_server)


@pytest.mark.slow
def test_the_actions_own_steps_end_as_the_server_does(github, tmp_path, office, by_the_server):
    runner = Runner(github, tmp_path, backlog(github))
    live_through(runner, office, "steps")
    check(runner, office, by_the_server)
