"""GraphQL: queries are really run, against the part of GitHub's schema that says what closed an issue."""

from functools import cache

from tests.fake_github import gate
from tests.fake_github.routing import route

_SCHEMA = """
type Query { node(id: ID!): Node }
interface Node { id: ID! }
enum IssueStateReason { COMPLETED NOT_PLANNED DUPLICATE REOPENED }
enum IssueTimelineItemsItemType { CLOSED_EVENT }
type Repository { nameWithOwner: String!, isPrivate: Boolean! }
interface Actor { login: String! }
type User implements Actor { login: String! }
type Bot implements Actor { login: String! }
type Commit { oid: String!, repository: Repository! }
type PullRequest { number: Int!, repository: Repository!, mergeCommit: Commit }
type ProjectV2 { number: Int! }
union Closer = Commit | PullRequest | ProjectV2
type ClosedEvent { createdAt: String!, actor: Actor, closer: Closer }
union IssueTimelineItems = ClosedEvent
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


def _actor(user):
    return {"__typename": user["type"], "login": user["login"].removesuffix("[bot]")}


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
            "actor": _actor(e["actor"]),
            "closer": _closer(issue),
        }
        for e in issue.events
        if e["event"] == "closed"
    ]
    return {
        "__typename": "Issue",
        "number": issue.number,
        "repository": _repository(issue.repo),
        "stateReason": issue.state_reason and issue.state_reason.upper(),
        "duplicateOf": lambda _: issue.duplicate_of and _issue(issue.duplicate_of),
        "timelineItems": {"nodes": closes[-1:]},
    }


@route("POST", "/graphql", "token")
def query(github, request):
    from graphql import graphql_sync

    def node(_, id):
        for repo in github.repositories:
            for issue in repo.present():
                if id == f"I_{issue.id}" and gate.can_see(request.caller, repo):
                    return _issue(issue)
        raise LookupError(f"Could not resolve to a node with the global id of '{id}'")

    # As an Enterprise Server, it is one from before issues could be closed as duplicates.
    schema = _schema(has_duplicates=github.api_url == github.url)
    result = graphql_sync(
        schema, request.body["query"], {"node": node}, variable_values=request.body["variables"]
    )
    errors = [
        error.formatted | ({"type": "NOT_FOUND"} if error.original_error else {})
        for error in result.errors or ()
    ]
    return {"data": result.data} | ({"errors": errors} if errors else {})
