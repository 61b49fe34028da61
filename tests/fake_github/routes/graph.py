"""GraphQL: queries are really run, against the part of GitHub's schema that Triagebox uses."""

from functools import cache

from tests.fake_github import gate
from tests.fake_github.routing import route

_SCHEMA = """
type Query { node(id: ID!): Node, viewer: User! }
type Mutation { pinIssue(input: PinIssueInput!): PinIssuePayload }
input PinIssueInput { issueId: ID! }
type PinIssuePayload { issue: Issue }
interface Node { id: ID! }
enum IssueStateReason { COMPLETED NOT_PLANNED DUPLICATE REOPENED }
enum IssueTimelineItemsItemType { CLOSED_EVENT COMMENT_DELETED_EVENT }
enum PullRequestTimelineItemsItemType { COMMENT_DELETED_EVENT }
type Repository { nameWithOwner: String!, isPrivate: Boolean! }
interface Actor { login: String! }
type User implements Actor { login: String! }
type Bot implements Actor { login: String! }
type Commit { oid: String!, repository: Repository! }
type PullRequest implements Node {
  id: ID!, number: Int!, repository: Repository!, mergeCommit: Commit
  timelineItems(last: Int, itemTypes: [PullRequestTimelineItemsItemType!]):
    PullRequestTimelineItemsConnection!
}
type CommentDeletedEvent { createdAt: String!, actor: Actor, deletedCommentAuthor: Actor }
union PullRequestTimelineItems = CommentDeletedEvent
type PullRequestTimelineItemsConnection { nodes: [PullRequestTimelineItems] }
type ProjectV2 { number: Int! }
union Closer = Commit | PullRequest | ProjectV2
type ClosedEvent { createdAt: String!, actor: Actor, closer: Closer }
union IssueTimelineItems = ClosedEvent | CommentDeletedEvent
type IssueTimelineItemsConnection { nodes: [IssueTimelineItems] }
type Issue implements Node {
  id: ID!, number: Int!, repository: Repository!, stateReason: IssueStateReason, duplicateOf: Issue
  timelineItems(last: Int, itemTypes: [IssueTimelineItemsItemType!]): IssueTimelineItemsConnection!
}
"""


@cache
def _schema(has_duplicates):
    from graphql import build_schema

    return build_schema(_SCHEMA if has_duplicates else _SCHEMA.replace(", duplicateOf: Issue", ""))


def _repository(repo):
    return {"nameWithOwner": repo.name, "isPrivate": repo.private}


def _named(login):
    return {"__typename": "Bot" if login.endswith("[bot]") else "User", "login": login.removesuffix("[bot]")}


def _closer(issue):
    if isinstance(closer := issue.closer, str):
        return {"__typename": "Commit", "oid": closer, "repository": _repository(issue.repo)}
    return closer and {
        "__typename": "PullRequest",
        "number": closer.number,
        "repository": _repository(closer.repo),
        "mergeCommit": {"oid": closer.pull.merge_commit},
    }


def _issue(issue):
    closes = [
        {
            "__typename": "ClosedEvent",
            "createdAt": e["created_at"],
            "actor": _named(e["actor"]["login"]),
            "closer": _closer(issue),
        }
        for e in issue.events
        if e["event"] == "closed"
    ]
    deletions = [
        {
            "__typename": "CommentDeletedEvent",
            "createdAt": at,
            "actor": _named(by),
            "deletedCommentAuthor": _named(whose),
        }
        for at, by, whose in issue.deletions
    ]
    items = {"CLOSED_EVENT": closes, "COMMENT_DELETED_EVENT": deletions}
    return {
        "__typename": "PullRequest" if issue.pull else "Issue",
        "number": issue.number,
        "repository": _repository(issue.repo),
        "stateReason": issue.state_reason and issue.state_reason.upper(),
        "duplicateOf": lambda _: issue.duplicate_of and _issue(issue.duplicate_of),
        "timelineItems": lambda _, last, itemTypes: {"nodes": items[itemTypes[0]][-last:]},
    }


@route("POST", "/graphql", "token")
def query(github, request):
    from graphql import graphql_sync

    def find(id):
        for repo in github.repositories:
            for issue in repo.present():
                if id == f"{'PR' if issue.pull else 'I'}_{issue.id}" and gate.can_see(request.caller, repo):
                    return issue
        raise LookupError(f"Could not resolve to a node with the global id of '{id}'")

    def pin(_, input):
        issue = find(input["issueId"])
        if len(issue.repo.pinned) >= 3:
            raise LookupError("Maximum 3 pinned issues per repository")
        issue.repo.pinned.append(issue)
        return {"issue": _issue(issue)}

    # Only here does a bot's login keep its suffix.
    root = {
        "node": lambda _, id: _issue(find(id)),
        "pinIssue": pin,
        "viewer": {"login": request.caller.login},
    }
    # As an Enterprise Server, it is one from before issues could be closed as duplicates.
    schema = _schema(has_duplicates=github.api_url == github.url)
    result = graphql_sync(schema, request.body["query"], root, variable_values=request.body["variables"])
    errors = [
        error.formatted | ({"type": "NOT_FOUND"} if error.original_error else {})
        for error in result.errors or ()
    ]
    return {"data": result.data} | ({"errors": errors} if errors else {})
