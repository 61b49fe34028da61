"""A repository, and its labels, people, files and pull requests."""

import base64
import hashlib

from tests.fake_github.routes.issues import in_state
from tests.fake_github.routing import Refusal, Response, found, ordered, paged, route

_FOLDED = {"triage": "read", "maintain": "write"}


def _pulls(request):
    return [issue for issue in request.repo.present() if issue.pull]


@route("GET", "{repo}", "metadata:read")
def get_repository(github, request):
    return github.shapes.repository(request.repo)


@route("GET", "{repo}/labels", "issues:read")
def list_labels(github, request):
    return paged(github, request, request.repo.labels, lambda name: github.shapes.label(request.repo, name))


@route("GET", "{repo}/milestones", "issues:read")
def list_milestones(github, request):
    return paged(github, request, request.repo.milestones, github.shapes.milestone)


@route("GET", "{repo}/labels/{name}", "issues:read")
def get_label(github, request, name):
    return github.shapes.label(request.repo, found(request.repo.label(name)))


@route("POST", "{repo}/labels", "issues:write")
def create_label(github, request):
    name = request.body["name"]
    if request.repo.label(name) or len(name) > 50 or len(request.body.get("description", "")) > 100:
        raise Refusal(422, "Validation Failed")
    github.create_label(request.repo, name, github.bot)
    return Response(github.shapes.label(request.repo, name), 201)


@route("GET", "{repo}/collaborators/{login}/permission", "metadata:read")
def get_permission(github, request, login):
    role = found(request.repo.roles.get(login, None if request.repo.private else "read"))
    user = github.shapes.user(login) | {"role_name": role}
    return {"permission": _FOLDED.get(role, role), "role_name": role, "user": user}


@route("GET", "{repo}/contents/{path}", "contents:read")
def get_file(github, request, path):
    repo = request.repo
    ref = request.query.get("ref", repo.default_branch)
    content = found(repo.commits[ref].files.get(path) if ref in repo.commits else repo.files.get((ref, path)))
    url, inline = f"{github.shapes.api(repo)}/contents/{path}", len(content) <= 2**20
    return {
        "type": "file",
        "encoding": "base64" if inline else "none",
        "content": base64.encodebytes(content).decode() if inline else "",
        "size": len(content),
        "name": path.rpartition("/")[2],
        "path": path,
        "sha": hashlib.sha1(content).hexdigest(),
        **dict.fromkeys(["url", "git_url", "html_url", "download_url"], url),
        "_links": dict.fromkeys(["self", "git", "html"], url),
    }


@route("GET", "{repo}/pulls", "pull_requests:read")
def list_pulls(github, request):
    def head(issue):
        return f"{issue.pull.fork_owner or request.repo.owner}:{issue.pull.branch}"

    pulls = [
        pull for pull in in_state(request, _pulls(request)) if request.query.get("head") in (None, head(pull))
    ]
    request.query.pop("since", None)
    return paged(github, request, ordered(request, pulls, "desc"), lambda pull: _listed(github, pull))


def _listed(github, pull):
    """A listing leaves out what is costly to GitHub, such as whether it was `merged`."""
    left_out = (
        "merged",
        "merged_by",
        "mergeable",
        "mergeable_state",
        "comments",
        "review_comments",
        "commits",
    )
    return {name: value for name, value in github.shapes.pull(pull).items() if name not in left_out}


@route("GET", "{repo}/pulls/{number}", "pull_requests:read")
def get_pull(github, request, number):
    return github.shapes.pull(found(next((pull for pull in _pulls(request) if pull.number == number), None)))


@route("GET", "{repo}/pulls/comments", "pull_requests:read")
def list_review_comments(github, request):
    comments = [comment for pull in _pulls(request) for comment in pull.review_comments]
    return paged(github, request, ordered(request, comments, "asc"), github.shapes.comment)


@route("GET", "{repo}/pulls/{number}/comments", "pull_requests:read")
def list_pull_comments(github, request, number):
    pull = found(next((pull for pull in _pulls(request) if pull.number == number), None))
    return paged(github, request, ordered(request, pull.review_comments, "asc"), github.shapes.comment)


@route("GET", "{repo}/pulls/comments/{id}", "pull_requests:read")
def get_review_comment(github, request, id):
    comments = (comment for pull in _pulls(request) for comment in pull.review_comments if comment.id == id)
    return github.shapes.comment(found(next(comments, None)))


@route("GET", "{repo}/commits/{sha}/pulls", "pull_requests:read")
def pulls_of_commit(github, request, sha):
    # A fork's commit is not found until it is merged.
    pulls = [p for p in _pulls(request) if sha in (p.pull.merge_commit, not p.pull.fork_owner and p.pull.sha)]
    return paged(github, request, pulls, lambda pull: _listed(github, pull))
