"""Webhook deliveries: their signature, their two encodings, and the events in a payload."""

import hashlib
import hmac
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qs

import orjson
from pydantic import AliasPath, Field

from app.events import (
    Closed,
    CommentRemoved,
    Committed,
    Deleted,
    Event,
    Merged,
    Ref,
    Reopened,
    RepoSeen,
    Retitled,
    Transferred,
    Trust,
)
from app.sources.github_objects import Comment, Repository, Thread, Where, added_or_removed
from app.sources.json_fields import (
    Body,
    LabelName,
    Lenient,
    Line,
    Login,
    MilestoneTitle,
    Number,
    When,
    repo_name,
)

MAX_DELIVERY_BYTES = 25 * 1024 * 1024
"""GitHub sends nothing larger."""
TOO_LARGE = f"the body is over the limit of {MAX_DELIVERY_BYTES >> 20} MB"


def sign(secret: str, body: bytes) -> str:
    """The `X-Hub-Signature-256` of `body`."""
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


def is_signed(secret: str, body: bytes, signature: str) -> bool:
    """Whether `signature` is that of the raw `body`, compared in constant time."""
    return hmac.compare_digest(sign(secret, body).encode(), signature.encode(errors="replace"))


def decode(body: bytes) -> dict[str, Any]:
    """The payload of a JSON or form delivery. Raises ValueError, naming the cause."""
    if body.startswith(b"payload=") or (b"&payload=" in body[:1024] and not body.lstrip().startswith(b"{")):
        body = parse_qs(body.decode("latin-1"), encoding="latin-1").get("payload", [""])[0].encode("latin-1")
    try:
        payload = _parsed(body)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the body is neither JSON nor a form with JSON in `payload`: {error}") from None
    if not isinstance(payload, dict):
        raise ValueError("the payload is not a JSON object")
    return payload


def _parsed(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        # Slower, but it takes control characters, lone surrogates and UTF-16.
        return json.loads(body, strict=False)


def _change(*path: str) -> Any:
    return Field(None, validation_alias=AliasPath("changes", *path))


class _Commit(Lenient):
    id: Line
    message: Body = ""
    timestamp: When = None
    author: Login = None
    # No event holds these or `changes`. They are checked here because the bot looks into them later.
    added: list[Any] | None = None
    modified: list[Any] | None = None
    removed: list[Any] | None = None


class _Payload(Lenient):
    action: Line | None = None
    sender: Login = None
    repository: Repository
    issue: Thread | None = None
    pull_request: Thread | None = None
    comment: Comment | None = None
    review: Comment | None = None
    label: LabelName | None = None
    milestone: MilestoneTitle = None
    assignee: Login = None
    changes: dict[str, Any] | None = None
    old_title: Line | None = _change("title", "from")
    old_body: Body | None = _change("body", "from")
    new_issue: Thread | None = _change("new_issue")
    new_repository: Repository | None = _change("new_repository")
    old_number: Number | None = _change("old_issue", "number")
    old_repository: Repository | None = _change("old_repository")
    old_name: Line | None = _change("repository", "name", "from")
    old_organization: Login = _change("owner", "from", "organization")
    old_user: Login = _change("owner", "from", "user")
    ref: Line | None = None
    before: Line | None = None
    commits: list[_Commit] | None = None

    @property
    def thread(self) -> Thread:
        thread = self.issue or self.pull_request
        if thread is None:
            raise ValueError("the payload has neither `issue` nor `pull_request`")
        return thread


def _where(repository: Repository, thread: Thread, origin: str) -> Where:
    if thread.number is None:
        raise ValueError("the issue or pull request has no `number`")
    return Where(
        repo=repository.to_repo(),
        source="webhook",
        trust=Trust.GITHUB,
        origin=origin,
        number=thread.number,
        thread_kind=thread.kind,
    )


def _thread_changed(payload: _Payload, origin: str) -> Iterator[Event]:
    thread, actor = payload.thread, payload.sender
    where, at = _where(payload.repository, thread, origin), thread.updated_at
    snapshot = thread.snapshot(where)
    if payload.action == "deleted":
        yield Deleted(**where, actor=actor, at=at)
        return
    yield replace(snapshot, edited=payload.action == "edited")
    yield from thread.plans(where)
    milestone = payload.milestone or (thread.milestone if payload.action == "milestoned" else None)
    if payload.action == "closed" and thread.is_merged:
        yield Merged(
            **where,
            actor=actor,
            at=snapshot.closed_at or at,
            commit=thread.commit,
            base_branch=thread.base_branch,
        )
    elif payload.action == "closed":
        yield Closed(**where, actor=actor, at=thread.closed_at or at, reason=thread.reason)
    elif payload.action == "reopened":
        yield Reopened(**where, actor=actor, at=at)
    elif payload.action == "edited" and payload.old_title:
        yield Retitled(**where, actor=actor, at=at, title=thread.title, old_title=payload.old_title)
    elif change := added_or_removed(
        payload.action, where, actor, at, label=payload.label, milestone=milestone, assignee=payload.assignee
    ):
        yield change
    elif payload.new_issue and payload.new_repository:
        new = _where(payload.new_repository, payload.new_issue, origin)
        yield Transferred(**where, actor=actor, at=at, to=Ref(new["number"], repo=new["repo"].name))
        yield payload.new_issue.snapshot(new)
        yield from payload.new_issue.plans(new)
    elif payload.old_number and payload.old_repository:
        old: Where = {**where, "repo": payload.old_repository.to_repo(), "number": payload.old_number}
        yield Transferred(**old, actor=actor, at=at, to=Ref(where["number"], repo=where["repo"].name))


def _comment_changed(payload: _Payload, origin: str) -> Iterator[Event]:
    thread, comment = payload.thread, payload.comment or payload.review
    if comment is None:
        raise ValueError("the payload has neither `comment` nor `review`")
    where = _where(payload.repository, thread, origin)
    yield thread.snapshot(where)
    yield from thread.plans(where)
    kind, comment_id = comment.identity
    if payload.action != "deleted":
        edited_at = (comment.updated_at or thread.updated_at) if payload.action == "edited" else None
        yield from comment.events(where, edited_at=edited_at, had_text=bool(payload.old_body))
    elif comment_id is not None:
        yield CommentRemoved(
            **where, actor=comment.author, comment_id=comment_id, comment_kind=kind, body=comment.body
        )


def _pushed(payload: _Payload, origin: str) -> Iterator[Event]:
    if not (payload.ref or "").startswith("refs/heads/"):
        return
    parent = payload.before if (payload.before or "").strip("0") else None
    for commit in payload.commits or ():
        yield Committed(
            repo=payload.repository.to_repo(),
            source="webhook",
            trust=Trust.GITHUB,
            origin=origin,
            actor=commit.author or payload.sender,
            at=commit.timestamp,
            sha=commit.id,
            body=commit.message,
            branch=(payload.ref or "").removeprefix("refs/heads/"),
            parent=parent,
        )
        parent = commit.id


def _repository_changed(payload: _Payload, origin: str) -> Iterator[Event]:
    repo = payload.repository.to_repo()
    if payload.action == "deleted":
        # The payload describes it as it was. No one can read it on GitHub now.
        repo = replace(repo, private=True)
    owner, name = repo.name.split("/")
    former = repo_name(f"{payload.old_organization or payload.old_user or owner}/{payload.old_name or name}")
    yield RepoSeen(
        repo=repo,
        source="webhook",
        trust=Trust.GITHUB,
        origin=origin,
        actor=payload.sender,
        at=payload.repository.updated_at,
        former_name=None if former == repo.name else former,
    )


_READERS: dict[str, Callable[[_Payload, str], Iterator[Event]]] = {
    "issues": _thread_changed,
    "pull_request": _thread_changed,
    "issue_comment": _comment_changed,
    "pull_request_review": _comment_changed,
    "pull_request_review_comment": _comment_changed,
    "push": _pushed,
    "repository": _repository_changed,
}


def read(name: str, payload: dict[str, Any], *, origin: str = "") -> list[Event]:
    """The events in a payload whose `X-GitHub-Event` is `name`; none for kinds that say nothing to us.

    Raises ValueError if a payload of a known kind lacks what that kind must have.
    """
    reader = _READERS.get(name)
    return list(reader(_Payload.model_validate(payload), origin)) if reader else []
