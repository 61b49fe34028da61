"""An import inside a CI service takes what it was not told from the service's variables."""

from dataclasses import replace

import orjson
import pytest

from app.flakes.rules.runs import Run
from app.imports.ci_environment import completed
from tests.examples import NAME
from tests.flakes.example_runs import TIMEOUT, xml
from tests.harness import json_lines, run

SHA, HEAD = "ab" * 20, "cd" * 20
GITHUB = {
    "GITHUB_ACTIONS": "true",
    "GITHUB_SERVER_URL": "https://github.com",
    "GITHUB_REPOSITORY": NAME,
    "GITHUB_EVENT_NAME": "push",
    "GITHUB_SHA": SHA,
    "GITHUB_REF": "refs/heads/main",
    "GITHUB_REF_NAME": "main",
    "GITHUB_HEAD_REF": "",
    "GITHUB_WORKFLOW": "CI",
    "GITHUB_JOB": "test",
    "RUNNER_OS": "Linux",
    "GITHUB_RUN_ID": "77",
    "GITHUB_RUN_ATTEMPT": "2",
}
JENKINS = {
    "JENKINS_URL": "https://ci.example.org",
    "GIT_URL": f"git@github.com:{NAME}.git",
    "GIT_COMMIT": SHA,
}
GITLAB = {"GITLAB_CI": "true", "CI_PROJECT_PATH": NAME, "CI_COMMIT_SHA": SHA, "CI_COMMIT_REF_NAME": "main"}
BUILDKITE = {
    "BUILDKITE_REPO": f"https://github.com/{NAME}",
    "BUILDKITE_COMMIT": SHA,
    "BUILDKITE_BRANCH": "main",
}
CIRRUS = {"CIRRUS_REPO_FULL_NAME": NAME, "CIRRUS_CHANGE_IN_REPO": SHA, "CIRRUS_BRANCH": "main"}
CIRCLE = {"CIRCLE_SHA1": SHA, "CIRCLE_BRANCH": "main"}
TRAVIS = {"TRAVIS_REPO_SLUG": NAME, "TRAVIS_COMMIT": SHA, "TRAVIS_BRANCH": "main"}
AZURE = {"BUILD_REPOSITORY_NAME": NAME, "BUILD_SOURCEVERSION": SHA, "BUILD_SOURCEBRANCH": "refs/heads/main"}


def found(variables, repo=NAME, **given):
    return completed(Run(**given), repo, variables, has_attempt="attempt" in given)


def test_github_describes_the_whole_run_and_flags_come_first():
    url = f"https://github.com/{NAME}/actions/runs/77"
    whole = Run(SHA, "main", "CI / test (Linux)", 2, None, url, None, "push", "77")
    assert found(GITHUB) == whole
    given = {"commit": SHA[:7], "job": "mine", "attempt": 1}
    assert found(GITHUB, **given) == replace(whole, **given)


@pytest.mark.parametrize(
    ("variables", "branch", "pull"),
    [
        (GITHUB | {"GITHUB_REF": "refs/tags/v1", "GITHUB_REF_NAME": "v1"}, None, None),
        (JENKINS | {"GIT_BRANCH": "origin/main"}, "main", None),
        (JENKINS | {"BRANCH_NAME": "PR-5", "CHANGE_ID": "5", "CHANGE_BRANCH": "main"}, "main", 5),
        (JENKINS | {"GIT_BRANCH": "origin/main", "GERRIT_CHANGE_NUMBER": "5"}, None, None),
        (GITLAB, "main", None),
        (GITLAB | {"CI_MERGE_REQUEST_IID": "5"}, None, None),
        (GITLAB | {"CI_EXTERNAL_PULL_REQUEST_IID": "5"}, "main", 5),
        (BUILDKITE | {"BUILDKITE_PULL_REQUEST": "false"}, "main", None),
        (BUILDKITE | {"BUILDKITE_PULL_REQUEST": "5"}, "main", 5),
        (CIRRUS, "main", None),
        (CIRRUS | {"CIRRUS_PR": "5", "CIRRUS_BRANCH": "pull/5"}, "pull/5", 5),
        (CIRCLE, "main", None),
        (CIRCLE | {"CIRCLE_PULL_REQUEST": f"https://github.com/{NAME}/pull/5"}, "main", 5),
        (TRAVIS | {"TRAVIS_PULL_REQUEST": "false"}, "main", None),
        (TRAVIS | {"TRAVIS_PULL_REQUEST": "5", "TRAVIS_PULL_REQUEST_BRANCH": "spin"}, "spin", 5),
        (TRAVIS | {"TRAVIS_BRANCH": "v1.2", "TRAVIS_TAG": "v1.2"}, None, None),
        (AZURE, "main", None),
        (AZURE | {"SYSTEM_PULLREQUEST_SOURCEBRANCH": "main"}, None, None),
        (
            AZURE | {"SYSTEM_PULLREQUEST_SOURCEBRANCH": "a", "SYSTEM_PULLREQUEST_PULLREQUESTNUMBER": "5"},
            "a",
            5,
        ),
    ],
)
def test_each_service_tells_the_commit_and_where_it_is(variables, branch, pull):
    described = found(variables)
    assert (described.commit, described.branch, described.pull) == (SHA, branch, pull)


def test_buildkite_counts_retries_from_nought():
    assert [found(BUILDKITE | {"BUILDKITE_RETRY_COUNT": count}).attempt for count in "01"] == [1, 2]


def test_a_pull_request_is_known_by_its_head_and_by_its_merge(tmp_path):
    (event := tmp_path / "event.json").write_bytes(orjson.dumps({"pull_request": {"head": {"sha": HEAD}}}))
    variables = GITHUB | {
        "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_EVENT_PATH": str(event),
        "GITHUB_REF": "refs/pull/5/merge",
        "GITHUB_HEAD_REF": "main",
    }
    assert found(variables).commit == HEAD
    assert [found(variables, commit=commit).pull for commit in (None, HEAD, SHA)] == [5, 5, 5]


def test_a_pull_request_named_by_its_target_is_still_a_pull_request():
    variables = TRAVIS | {"TRAVIS_PULL_REQUEST": "5", "TRAVIS_PULL_REQUEST_BRANCH": "spin"}
    assert found(variables, branch="main").pull == 5


def test_the_asfs_own_clone_is_the_repository_on_github():
    variables = JENKINS | {
        "GIT_URL": "https://gitbox.apache.org/repos/asf/incubator-x.git",
        "BRANCH_NAME": "dev",
    }
    assert found(variables, "Apache/X").branch == "dev"


@pytest.mark.parametrize(
    ("variables", "given"),
    [
        (GITHUB | {"GITHUB_REPOSITORY": "example-org/dashboards"}, {}),
        (GITHUB | {"GITHUB_REPOSITORY": "a-fork/widgets"}, {"commit": SHA}),
        (JENKINS | {"GIT_URL": "https://example.org/tools/triage.git", "BRANCH_NAME": "main"}, {}),
        (GITHUB, {"commit": HEAD}),
        (GITHUB, {"branch": "spin"}),
        (GITHUB, {"pull": 5}),
        (GITHUB | {"GITHUB_EVENT_NAME": "issue_comment"}, {}),
        (GITHUB | {"GITHUB_EVENT_NAME": "workflow_run"}, {}),
        (GITHUB | {"GITHUB_RUN_ATTEMPT": "many"}, {}),
        ({"BRANCH_NAME": "main"}, {}),
    ],
)
def test_nothing_is_taken_from_a_build_of_something_else(variables, given):
    assert found(variables, **given) == Run(**given)


@pytest.mark.parametrize(("ref", "statuses"), [("main", ["broken"]), ("spin", []), (None, [])])
def test_three_failing_commits_are_broken_only_on_the_mainline(ref, statuses):
    for number in range(3):
        commit = f"abc{number}" * 10
        env = GITHUB | {"GITHUB_SHA": commit, "GITHUB_REF": f"refs/heads/{ref}"} if ref else {}
        sent = run("import", "-", "--repo", NAME, "--commit", commit, input=xml(testSpin=TIMEOUT), env=env)
        assert sent.exit_code == 0
    assert [test["status"] for test in json_lines(run("flakes", "--json"))] == statuses
