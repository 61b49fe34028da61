"""What the variables of a CI service say of the run that is importing its reports."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import orjson

from app.flakes.rules.runs import Run, either_abbreviates, is_abbreviation
from app.names import slug


@dataclass(frozen=True, slots=True)
class _Service:
    """Each field lists templates over its variables. The first whose variables are all set is taken."""

    marks: str
    """Variables of which any one shows that this is the service."""
    repo: str
    commit: str
    """A pull request's head comes before the merge of it that was tested."""
    branch: str
    pull: str
    other_ref: str = ""
    """Set where `branch` holds a tag, or the target of a change that is only proposed."""
    job: str = ""
    url: str = ""
    run: str = ""
    """Only where attempts are counted too. Elsewhere `--attempt` must be able to join two builds."""
    attempt: str = ""
    retries: str = ""


_SERVICES = (
    _Service(
        marks="GITHUB_ACTIONS GITHUB_REF GITHUB_REF_NAME",
        repo="$GITHUB_REPOSITORY",
        commit="$GITHUB_PULL_HEAD|$GITHUB_SHA",
        branch="$GITHUB_HEAD_REF|$GITHUB_REF|$GITHUB_REF_NAME",
        pull="$GITHUB_REF",
        other_ref="$GITHUB_BASE_REF|$GITHUB_HEAD_REF",
        job="$GITHUB_WORKFLOW / $GITHUB_JOB ($RUNNER_OS)|$GITHUB_JOB",
        url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID",
        run="$GITHUB_RUN_ID",
        attempt="$GITHUB_RUN_ATTEMPT",
    ),
    _Service(
        marks="GITLAB_CI CI_COMMIT_BRANCH CI_COMMIT_REF_NAME",
        repo="$CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY|$CI_PROJECT_PATH",
        commit="$CI_COMMIT_SHA",
        branch="$CI_COMMIT_BRANCH|$CI_COMMIT_REF_NAME",
        # The number of a merge request is not that of a pull request on GitHub.
        pull="$CI_EXTERNAL_PULL_REQUEST_IID",
        other_ref="$CI_COMMIT_TAG|$CI_MERGE_REQUEST_IID",
        job="$CI_JOB_NAME",
        url="$CI_JOB_URL",
    ),
    _Service(
        marks="BUILDKITE BUILDKITE_BRANCH",
        repo="$BUILDKITE_REPO",
        commit="$BUILDKITE_COMMIT",
        branch="$BUILDKITE_BRANCH",
        pull="$BUILDKITE_PULL_REQUEST",
        other_ref="$BUILDKITE_TAG",
        job="$BUILDKITE_PIPELINE_SLUG / $BUILDKITE_LABEL",
        url="$BUILDKITE_BUILD_URL",
        run="$BUILDKITE_BUILD_ID",
        retries="$BUILDKITE_RETRY_COUNT",
    ),
    _Service(
        marks="CIRRUS_CI CIRRUS_BRANCH",
        repo="$CIRRUS_REPO_FULL_NAME",
        commit="$CIRRUS_CHANGE_IN_REPO",
        branch="$CIRRUS_BRANCH",
        pull="$CIRRUS_PR",
        other_ref="$CIRRUS_TAG",
        job="$CIRRUS_TASK_NAME",
        url="https://cirrus-ci.com/task/$CIRRUS_TASK_ID",
    ),
    _Service(
        marks="CIRCLECI CIRCLE_BRANCH",
        repo="$CIRCLE_PROJECT_USERNAME/$CIRCLE_PROJECT_REPONAME",
        commit="$CIRCLE_SHA1",
        branch="$CIRCLE_BRANCH",
        pull="$CIRCLE_PR_NUMBER|$CIRCLE_PULL_REQUEST",
        other_ref="$CIRCLE_TAG",
        job="$CIRCLE_JOB",
        url="$CIRCLE_BUILD_URL",
    ),
    _Service(
        marks="TRAVIS TRAVIS_BRANCH",
        repo="$TRAVIS_REPO_SLUG",
        commit="$TRAVIS_PULL_REQUEST_SHA|$TRAVIS_COMMIT",
        branch="$TRAVIS_PULL_REQUEST_BRANCH|$TRAVIS_BRANCH",
        pull="$TRAVIS_PULL_REQUEST",
        other_ref="$TRAVIS_TAG",
        job="$TRAVIS_JOB_NAME|$TRAVIS_OS_NAME",
        url="$TRAVIS_JOB_WEB_URL",
    ),
    _Service(
        marks="TF_BUILD BUILD_SOURCEBRANCH",
        repo="$BUILD_REPOSITORY_URI|$BUILD_REPOSITORY_NAME",
        commit="$SYSTEM_PULLREQUEST_SOURCECOMMITID|$BUILD_SOURCEVERSION",
        branch="$SYSTEM_PULLREQUEST_SOURCEBRANCH|$BUILD_SOURCEBRANCH",
        pull="$SYSTEM_PULLREQUEST_PULLREQUESTNUMBER",
        other_ref="$SYSTEM_PULLREQUEST_SOURCEBRANCH",
        job="$BUILD_DEFINITIONNAME / $SYSTEM_JOBDISPLAYNAME",
        run="$BUILD_BUILDID",
        attempt="$SYSTEM_JOBATTEMPT",
    ),
    _Service(
        marks="JENKINS_URL JENKINS_HOME BUILD_NUMBER GIT_COMMIT",
        repo="$GIT_URL|$GIT_URL_1",
        commit="$ghprbActualCommit|$GIT_COMMIT",
        branch="$CHANGE_BRANCH|$ghprbSourceBranch|$BRANCH_NAME|$GIT_BRANCH",
        pull="$CHANGE_ID|$ghprbPullId",
        other_ref="$TAG_NAME|$GERRIT_CHANGE_NUMBER|$CHANGE_BRANCH",
        url="$BUILD_URL",
    ),
)

_VARIABLE = re.compile(r"\$(\w+)")
_PULL = re.compile(r"(\d{1,9})|.*/pull/(\d{1,9})(?:/merge|/head)?")
_TESTS_ITS_REF = ("", "push", "schedule", "workflow_dispatch", "merge_group", "pull_request")
"""After any other event, GitHub's variables name the default branch, whatever the workflow checks out."""


def completed(given: Run, repo: str, environment: Mapping[str, str], *, has_attempt: bool) -> Run:
    """`given`, with what it leaves out taken from the CI service that this runs in.

    Nothing is taken if the service is building another repository, commit, branch or pull request: the
    reports were then fetched from elsewhere.
    """
    variables = {
        name: value.strip() for name, value in environment.items() if value.strip() not in ("", "false")
    }
    service = next((each for each in _SERVICES if variables.keys() & each.marks.split()), None)
    trigger = variables.get("GITHUB_EVENT_NAME", "")
    if service is None or trigger not in _TESTS_ITS_REF:
        return given
    if trigger == "pull_request" and (head := _pull_head(variables.get("GITHUB_EVENT_PATH", ""))):
        variables["GITHUB_PULL_HEAD"] = head

    def every(templates: str) -> list[str]:
        usable = (each for each in templates.split("|") if variables.keys() >= {*_VARIABLE.findall(each)})
        return [_VARIABLE.sub(lambda name: variables[name[1]], each) for each in usable if each]

    def first(templates: str) -> str:
        return next(iter(every(templates)), "")

    commits = [each.lower() for each in every(service.commit) if is_abbreviation(each, each)]
    pull = next((int(m[1] or m[2]) for each in every(service.pull) if (m := _PULL.fullmatch(each))), None)
    branch = first(service.branch)
    is_tag = branch.startswith("refs/tags/") or variables.get("GITHUB_REF_TYPE") == "tag"
    try:
        branches = [Run(branch=each).checked().branch for each in every(service.branch)]
        if not (
            _is_same_repository(first(service.repo), repo)
            and _is_among(given.commit, commits)
            and (given.branch is None or given.branch in branches)
            and given.pull in (None, pull)
        ):
            return given
        attempt = int(first(service.attempt) or int(first(service.retries) or 0) + 1)
        return replace(
            given,
            commit=given.commit or next(iter(commits), None),
            branch=given.branch or (None if is_tag or (first(service.other_ref) and not pull) else branch),
            pull=pull,
            job=given.job or first(service.job)[:255],
            url=given.url or first(service.url),
            trigger=given.trigger or trigger,
            run=given.run or first(service.run),
            attempt=given.attempt if has_attempt else attempt,
        ).checked()
    except ValueError:
        return given


def _is_same_repository(address: str, repo: str) -> bool:
    """Whether a name or a clone's address is of `repo`, or says nothing."""
    path = re.split("[/:]", address.rstrip("/").removesuffix(".git"))[-2:]
    # The ASF's own copies are at gitbox.apache.org/repos/asf/NAME.
    name = re.sub("^asf/", "apache/", "/".join(path))
    return not address or slug(name) == slug(repo)


def _is_among(commit: str | None, commits: list[str]) -> bool:
    if commit is None or not commits:
        return True
    return any(either_abbreviates(commit, each) for each in commits)


def _pull_head(event_path: str) -> str | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return str(orjson.loads(Path(event_path).read_bytes())["pull_request"]["head"]["sha"])
    return None
