"""Issues, their comments, their labels and their events."""

from tests.fake_github import gate
from tests.fake_github.routing import Refusal, Response, found, ordered, paged, route

MAX_BODY = 65_536


def issue_of(github, request, number):
    """The issue; else 410 if it was deleted, and a redirect or 404 if it was transferred."""
    issue = found(request.repo.issues.get(number))
    if issue.withheld:
        raise Refusal(*issue.withheld)
    if issue.deleted:
        raise Refusal(410, "This issue was deleted")
    if new := issue.moved_to:
        found(gate.can_see(request.caller, new.repo) or None)
        rest = request.path.partition(f"/issues/{number}")[2]
        raise gate.moved(request, f"{github.shapes.api(new.repo)}/issues/{new.number}{rest}")
    return issue


def in_state(request, issues):
    return [issue for issue in issues if request.query.get("state", "open") in ("all", issue.state)]


def _text(request, name="body"):
    text = request.body.get(name)
    if not text or len(text) > MAX_BODY:
        raise Refusal(422, "Validation Failed")
    return text


def _comments(request):
    return [comment for issue in request.repo.present() for comment in issue.comments]


def _comment(request, comment_id):
    return found(next((comment for comment in _comments(request) if comment.id == comment_id), None))


def _labels(github, issue):
    return [github.shapes.label(issue.repo, name) for name in issue.labels]


@route("GET", "{repo}/issues", "issues:read")
def list_issues(github, request):
    issues = in_state(request, request.repo.present())
    issues = [issue for issue in issues if request.query.get("creator") in (None, issue.author)]
    return paged(github, request, ordered(request, issues, "desc"), github.shapes.issue)


@route("POST", "{repo}/issues", "issues:write")
def create_issue(github, request):
    body = request.body.get("body") and _text(request)
    labels = request.body.get("labels", ())
    issue = github.open_issue(request.repo, _text(request, "title"), body, request.caller.login, labels)
    return Response(github.shapes.issue(issue), 201)


@route("GET", "{repo}/issues/{number}", "issues:read")
def get_issue(github, request, number):
    return github.shapes.issue(issue_of(github, request, number))


@route("PATCH", "{repo}/issues/{number}", "issues:write")
def update_issue(github, request, number):
    issue, wanted = issue_of(github, request, number), request.body
    if texts := {name: _text(request, name) for name in ("title", "body") if name in wanted}:
        github.edit(issue, request.caller.login, **texts)
    if (issue.state, wanted.get("state")) == ("open", "closed"):
        original = next((i for i in request.repo.present() if i.id == wanted.get("duplicate_issue_id")), None)
        github.close(
            issue, request.caller.login, wanted.get("state_reason", "completed"), duplicate_of=original
        )
    elif (issue.state, wanted.get("state")) == ("closed", "open"):
        github.reopen(issue, request.caller.login)
    return github.shapes.issue(issue)


@route("GET", "{repo}/issues/{number}/events", "issues:read")
def list_events(github, request, number):
    return paged(github, request, issue_of(github, request, number).events, dict)


@route("GET", "{repo}/issues/events", "issues:read")
def list_all_events(github, request):
    """The newest first, whatever is asked."""
    every = [(event, issue) for issue in request.repo.present() for event in issue.events]
    every.sort(key=lambda pair: pair[0]["id"], reverse=True)
    return paged(github, request, every, lambda pair: pair[0] | {"issue": github.shapes.issue(pair[1])})


@route("GET", "{repo}/issues/comments", "issues:read")
def list_all_comments(github, request):
    return paged(github, request, ordered(request, _comments(request), "asc"), github.shapes.comment)


@route("GET", "{repo}/issues/{number}/comments", "issues:read")
def list_comments(github, request, number):
    comments = ordered(request, issue_of(github, request, number).comments, "asc")
    return paged(github, request, comments, github.shapes.comment)


@route("POST", "{repo}/issues/{number}/comments", "issues:write")
def create_comment(github, request, number):
    comment = github.comment(issue_of(github, request, number), _text(request), request.caller.login)
    return Response(github.shapes.comment(comment), 201)


@route("GET", "{repo}/issues/comments/{id}", "issues:read")
def get_comment(github, request, id):
    return github.shapes.comment(_comment(request, id))


@route("PATCH", "{repo}/issues/comments/{id}", "issues:write")
def update_comment(github, request, id):
    github.edit_comment(comment := _comment(request, id), _text(request), request.caller.login)
    return github.shapes.comment(comment)


@route("DELETE", "{repo}/issues/comments/{id}", "issues:write")
def delete_comment(github, request, id):
    github.delete_comment(_comment(request, id), request.caller.login)
    return Response(None, 204)


@route("GET", "{repo}/issues/{number}/labels", "issues:read")
def list_issue_labels(github, request, number):
    return paged(github, request, _labels(github, issue_of(github, request, number)), dict)


@route("POST", "{repo}/issues/{number}/labels", "issues:write")
def add_labels(github, request, number):
    issue = issue_of(github, request, number)
    names = request.body["labels"] if isinstance(request.body, dict) else request.body
    if any(len(name) > 50 for name in names):
        raise Refusal(422, "Validation Failed")
    for name in names:
        github.label(issue, name, request.caller.login)
    return _labels(github, issue)


@route("DELETE", "{repo}/issues/{number}/labels/{name}", "issues:write")
def remove_label(github, request, number, name):
    issue = issue_of(github, request, number)
    if request.repo.label(name) not in issue.labels:
        raise Refusal(404, "Label does not exist")
    github.unlabel(issue, name, request.caller.login)
    return _labels(github, issue)
