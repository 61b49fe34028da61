"""The fake's replies, held against the models that githubkit generates from GitHub's OpenAPI description."""

import json

import httpx
import pytest
from githubkit_schemas.v2022_11_28 import models
from pydantic import TypeAdapter, ValidationError

from app.github import manifest
from app.github.auth import App, Token
from app.github.client import API_VERSION, Client
from tests.fake_github.routes.git import blob_id
from tests.fake_github.routing import ROUTES
from tests.harness import ROOT

# The description has nothing on GraphQL, and these have no body.
WITHOUT_A_MODEL = {
    "POST /graphql",
    "POST /app/hook/deliveries/{id}/attempts",
    "DELETE {repo}/issues/comments/{id}",
    "GET {repo}/actions/jobs/{id}/logs",
    "GET {repo}/actions/artifacts/{id}/zip",
}
MODELS = {
    "GET /app": "Integration",
    "GET /app/installations": "[Installation]",
    "GET /app/installations/{id}": "Installation",
    "GET /repos/{owner}/{name}/installation": "Installation",
    "POST /app/installations/{id}/access_tokens": "InstallationToken",
    "POST /app-manifests/{code}/conversions": "AppManifestsCodeConversionsPostResponse201",
    "GET /app/hook/config": "WebhookConfig",
    "GET /app/hook/deliveries": "[HookDeliveryItem]",
    "GET /app/hook/deliveries/{id}": "HookDelivery",
    "GET /installation/repositories": "InstallationRepositoriesGetResponse200",
    "GET /rate_limit": "RateLimitOverview",
    "GET /user": "PublicUser",
    "GET /user/installations": "UserInstallationsGetResponse200",
    "GET /user/installations/{id}/repositories": "UserInstallationsInstallationIdRepositoriesGetResponse200",
    "GET {repo}": "FullRepository",
    "GET {repo}/labels": "[Label]",
    "GET {repo}/labels/{name}": "Label",
    "GET {repo}/milestones": "[Milestone]",
    "POST {repo}/labels": "Label",
    "GET {repo}/collaborators/{login}/permission": "RepositoryCollaboratorPermission",
    "GET {repo}/contents/{path}": "ContentFile",
    "GET {repo}/git/ref/heads/{path}": "GitRef",
    "GET {repo}/git/commits/{sha}": "GitCommit",
    "GET {repo}/git/trees/{name}": "GitTree",
    "GET {repo}/git/blobs/{sha}": "Blob",
    "GET {repo}/compare/{span}": "CommitComparison",
    "GET {repo}/issues": "[Issue]",
    "POST {repo}/issues": "Issue",
    "GET {repo}/issues/{number}": "Issue",
    "PATCH {repo}/issues/{number}": "Issue",
    "GET {repo}/issues/{number}/events": "[IssueEvent]",
    "GET {repo}/issues/events": "[IssueEvent]",
    "GET {repo}/commits": "[Commit]",
    "GET {repo}/actions/workflows/{file}": "Workflow",
    "GET {repo}/actions/workflows/{file}/runs": "ReposOwnerRepoActionsWorkflowsWorkflowIdRunsGetResponse200",
    "GET {repo}/issues/comments": "[IssueComment]",
    "GET {repo}/issues/comments/{id}": "IssueComment",
    "PATCH {repo}/issues/comments/{id}": "IssueComment",
    "GET {repo}/issues/{number}/comments": "[IssueComment]",
    "POST {repo}/issues/{number}/comments": "IssueComment",
    "GET {repo}/issues/{number}/labels": "[Label]",
    "POST {repo}/issues/{number}/labels": "[Label]",
    "DELETE {repo}/issues/{number}/labels/{name}": "[Label]",
    "GET {repo}/pulls": "[PullRequestSimple]",
    "GET {repo}/pulls/{number}": "PullRequest",
    "GET {repo}/pulls/comments": "[PullRequestReviewComment]",
    "GET {repo}/pulls/{number}/comments": "[PullRequestReviewComment]",
    "GET {repo}/pulls/comments/{id}": "PullRequestReviewComment",
    "GET {repo}/commits/{sha}/pulls": "[PullRequestSimple]",
    "GET {repo}/actions/runs": "ReposOwnerRepoActionsRunsGetResponse200",
    "GET {repo}/actions/runs/{id}": "WorkflowRun",
    "GET {repo}/actions/runs/{id}/jobs": "ReposOwnerRepoActionsRunsRunIdJobsGetResponse200",
    "GET {repo}/actions/runs/{id}/artifacts": "ReposOwnerRepoActionsRunsRunIdArtifactsGetResponse200",
}


def validate(name, data):
    model = getattr(models, name.strip("[]"))
    TypeAdapter(list[model] if name.startswith("[") else model).validate_json(json.dumps(data))


def call_every_route(github):
    repo = github.add_repository(labels=["bug"])
    own = github.install(repo).id
    issue, pull = github.open_issue(repo, labels=["bug"]), github.open_pull(repo)
    comment = github.comment(issue, "A comment")
    remark = github.comment(pull, "A review comment", path="a.py")
    github.set_milestone(issue, "1.0")
    github.assign(issue, "example-maintainer")
    github.edit(issue, title="Another title")
    first = github.push(repo, {"old/a.txt": "Text"})
    github.push(repo, {"old/a.txt": None, "a.txt": "Text"})
    run = github.finish_run(github.start_run(pull), {"test": "A log"}, artifacts={"reports": {"a.xml": ""}})
    github.finish_run(github.start_run(github.open_pull(repo, fork=True)))
    github.merge(pull)
    repo.workflows["CI"] = github.now()

    app = App(github.api_url, github.client_id, github.private_key, github.clock)
    for path in f"app app/installations app/installations/{own} app/hook/config app/hook/deliveries".split():
        app.client.get(f"/{path}")
    app.client.get(f"/repos/{repo.name}/installation")
    app.client.get(f"/app/hook/deliveries/{github.hooks.attempts[0].id}")
    for path in f"rate_limit user user/installations user/installations/{own}/repositories".split():
        Client(github.api_url, Token(github.token)).get(f"/{path}")

    client, home = app.installation(own), f"/repos/{repo.name}"
    client.get("/installation/repositories")
    client.post(f"{home}/labels", {"name": "new"})
    client.post(f"{home}/issues", {"title": "A title"})
    client.post(f"{home}/issues/1/labels", {"labels": ["new"]})
    client.request("DELETE", f"{home}/issues/1/labels/new")
    client.post(f"{home}/issues/1/comments", {"body": "By the bot"})
    client.request("PATCH", f"{home}/issues/comments/{comment.id}", body={"body": "Edited"})
    client.request("PATCH", f"{home}/issues/1", body={"state": "closed"})
    client.get(home)
    for path in (
        "labels labels/bug collaborators/example-maintainer/permission contents/a.txt issues?state=all "
        f"git/ref/heads/main git/commits/{first} git/trees/{first}?recursive=1 git/blobs/{blob_id(b'Text')} "
        f"compare/{first}...main "
        "issues/1 issues/1/events issues/events milestones commits?path=a.txt "
        "actions/workflows/ci.yml actions/workflows/ci.yml/runs "
        f"issues/1/comments issues/1/labels issues/comments issues/comments/{comment.id} "
        f"pulls/2/comments pulls/comments/{remark.id} "
        f"pulls?state=all pulls/2 pulls/comments commits/{pull.pull.sha}/pulls actions/runs "
        f"actions/runs/{run.id} actions/runs/{run.id}/jobs actions/runs/{run.id}/artifacts"
    ).split():
        assert client.get(f"{home}/{path}")

    described = manifest.build(manifest.Choices("Example", "https://triagebox.example.org"), github.url)
    back = httpx.post(
        f"{github.url}/settings/apps/new", data={"manifest": json.dumps(described)}, trust_env=False
    )
    code = httpx.URL(back.headers["location"]).params["code"]
    Client(github.api_url, None).post(f"/app-manifests/{code}/conversions")


def test_every_reply_fits_the_description(github):
    assert API_VERSION.replace("-", "_") in models.__name__
    call_every_route(github)
    checked = set()
    for request, response in github.exchanges:
        if request.route.needs != "web":
            checked.add(name := f"{request.verb} {request.route.template}")
            validate(MODELS[name], response.data)
    assert checked == {f"{r.verb} {r.template}" for r in ROUTES if r.needs != "web"} - WITHOUT_A_MODEL


def test_the_check_can_fail(github):
    shown = github.shapes.issue(github.open_issue(github.add_repository()))
    validate("Issue", shown)
    for wrong in ({"state_reason": "bored"}, {"created_at": None}):
        with pytest.raises(ValidationError):
            validate("Issue", shown | wrong)


def test_the_manifest_names_only_permissions_that_exist():
    assert set(manifest.PERMISSIONS) <= set(models.AppPermissions.model_fields)


def test_the_docs_give_every_permission_and_event():
    docs = (ROOT / "docs" / "github-app.md").read_text()
    for wanted in manifest.PERMISSIONS.values():
        assert f"| {wanted.title} | {wanted.level} | {wanted.reason} |" in docs
    assert all(f"`{event}`" in docs for event in manifest.EVENTS)
