"""Ask GraphQL what closed an issue, or which it duplicates. Webhooks and REST say neither."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from app import tasks, times
from app.events import Closed, CloseReason, Ref, Trust
from app.github import errors
from app.sync import thread_checks
from app.sync.turns import Turn

_SAME_CLOSE_SECONDS = 60
_WAITS = 2
_REPOSITORY = "repository { nameWithOwner isPrivate }"
_REASONS: dict[str, CloseReason] = {"completed": "completed", "duplicate": "duplicate"}


def query(*, with_original: bool) -> str:
    """About one issue, as timelines inside a page of issues lose items. Older servers lack `duplicateOf`."""
    original = f"duplicateOf {{ number {_REPOSITORY} }}" if with_original else ""
    return f"""query($id: ID!) {{ node(id: $id) {{ ... on Issue {{ {_REPOSITORY} {original}
      timelineItems(last: 1, itemTypes: [CLOSED_EVENT]) {{ nodes {{ ... on ClosedEvent {{
        createdAt actor {{ __typename login }}
        closer {{
          ... on Commit {{ oid {_REPOSITORY} }}
          ... on PullRequest {{ number mergeCommit {{ oid }} {_REPOSITORY} }} }} }} }} }} }} }} }}"""


def is_wanted(issue: Mapping[str, Any]) -> bool:
    """Whether `issue`, as REST shows it, is closed in a way that GraphQL may know more of."""
    is_closed = issue.get("state") == "closed" and issue.get("closed_at") and issue.get("node_id")
    return bool(is_closed) and "pull_request" not in issue and issue.get("state_reason") != "not_planned"


def want(
    connection: Connection,
    repository_id: int,
    issue: Mapping[str, Any],
    now: times.Time,
    *,
    old: bool = False,
) -> None:
    """Have the close that `issue` shows confirmed, once. An `old` one waits behind all other work."""
    if is_wanted(issue):
        close = {"number": issue["number"], "at": issue["closed_at"], "reason": issue.get("state_reason")}
        key = " ".join(str(part) for part in close.values())
        kind = "old-closer" if old else "closer"
        tasks.add(connection, now, kind, repository_id, key, once=True, node=issue["node_id"], **close)


def advance(turn: Turn) -> None:
    """Store the close with what GitHub says led to it."""
    state = turn.state
    reason = _REASONS.get(state["reason"])
    if (issue := _ask(turn, with_original=reason == "duplicate")) is None:
        return
    close = next(iter(issue["timelineItems"]["nodes"]), None)
    lead = times.seconds_between(times.parse(state["at"]), times.parse(close["createdAt"])) if close else None
    if lead is None or lead < -_SAME_CLOSE_SECONDS:
        # The timeline of an issue from GitHub's first years has no close.
        if turn.task.kind == "closer" and state.setdefault("waits", 0) < _WAITS:
            state["waits"] += 1
            raise errors.Uncertain(f"the close of #{state['number']} is not on its timeline yet")
        return
    # A later close, after a reopen, has a task of its own.
    if close and lead <= _SAME_CLOSE_SECONDS:
        closed = Closed(
            repo=turn.repo,
            source="api",
            trust=Trust.GITHUB,
            origin="GitHub's GraphQL API",
            number=state["number"],
            thread_kind="issue",
            at=times.parse(close["createdAt"]),
            actor=_login(close.get("actor")),
            reason=reason,
            via=_ref(
                issue.get("duplicateOf") if reason == "duplicate" else close["closer"], issue["repository"]
            ),
        )
        turn.take([closed])


def _ask(turn: Turn, *, with_original: bool) -> Mapping[str, Any] | None:
    """The whole answer; None if there will never be one. Raises `GitHubError` if it is missing for now."""
    number = turn.state["number"]
    try:
        issue: Mapping[str, Any] | None = turn.client.graphql(
            query(with_original=with_original), id=turn.state["node"]
        ).get("node")
    except errors.Concealed:
        return None
    except errors.Rejected as error:
        if with_original and "duplicateOf" in str(error):
            return _ask(turn, with_original=False)
        raise
    except errors.NotFound as error:
        if error.status is not None:
            raise
        # GraphQL's own word. REST says what has become of the issue, and may still have it.
        if thread_checks.check(turn, number):
            raise errors.Uncertain(f"GraphQL does not find #{number}, which REST shows") from None
        return None
    closes = ((issue or {}).get("timelineItems") or {}).get("nodes")
    if closes is None or not all(closes):
        raise errors.Uncertain(f"GraphQL's answer about #{number} is not whole")
    return issue


def _login(actor: Mapping[str, str] | None) -> str | None:
    if actor is None:
        return None
    return actor["login"] + ("[bot]" if actor["__typename"] == "Bot" else "")


def _ref(named: Mapping[str, Any] | None, own: Mapping[str, Any]) -> Ref | None:
    if not named:
        return None
    elsewhere = named["repository"] != own
    # Not even its name may show on another repository's thread.
    if elsewhere and named["repository"]["isPrivate"]:
        return None
    commit = named.get("oid") or (named.get("mergeCommit") or {}).get("oid")
    return Ref(named.get("number"), commit, named["repository"]["nameWithOwner"] if elsewhere else None)
