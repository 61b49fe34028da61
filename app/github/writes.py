"""Every request that changes something on GitHub, and the reads that make those safe."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from app import times
from app.github import errors
from app.github.client import Client, segment
from app.lifecycle.people import same_person

JOB_LOGIN = "github-actions[bot]"

_MAY_TRIAGE = ("triage", "write", "maintain", "admin")
_DELETED = """timelineItems(last: 100, itemTypes: [COMMENT_DELETED_EVENT]) { nodes {
    ... on CommentDeletedEvent {
        createdAt actor { __typename login } deletedCommentAuthor { __typename login } } } }"""
_DELETIONS = f"""query($id: ID!) {{ node(id: $id) {{
    ... on Issue {{ {_DELETED} }} ... on PullRequest {{ {_DELETED} }} }} }}"""
_PIN = "mutation($id: ID!) { pinIssue(input: {issueId: $id}) { issue { number } } }"


@dataclass(frozen=True, slots=True)
class LabelEvent:
    """A label was added to a thread, or removed."""

    name: str
    added: bool
    actor: str
    at: times.Time
    by_us: bool


@dataclass(frozen=True, slots=True)
class ThreadNow:
    """A thread as GitHub has it at this moment."""

    is_open: bool
    is_locked: bool
    author: str | None
    labels: tuple[str, ...]
    node: str = ""
    """Its id in GraphQL."""


@dataclass(frozen=True, slots=True)
class OwnComment:
    """The App's comment on a thread."""

    id: int
    body: str
    updated_at: times.Time
    author: str | None = None
    """Set if it was written under another login, as before a move from the workflow to the App."""


@dataclass(frozen=True, slots=True)
class OwnIssue:
    """An issue that the App has opened."""

    number: int
    node: str
    body: str
    is_open: bool
    created_at: times.Time


@dataclass(frozen=True, slots=True)
class Writer:
    """The App in one repository. Each method raises `GitHubError`."""

    client: Client
    path: str
    login: str
    before_write: Callable[[], None]
    """Called right before each write, which it can stop by raising."""
    forgets: bool = False
    """It is a workflow. Its store may lack what earlier runs did, and other workflows share its login."""

    def thread(self, number: int) -> ThreadNow:
        found = self.client.get(f"{self.path}/issues/{number}")
        labels = tuple(label["name"] for label in found["labels"])
        is_open, is_locked = found["state"] == "open", bool(found.get("locked"))
        return ThreadNow(is_open, is_locked, _login(found["user"]), labels, found.get("node_id", ""))

    def head(self, pull_number: int) -> str:
        """The latest commit of a pull request."""
        return str(self.client.get(f"{self.path}/pulls/{pull_number}")["head"]["sha"])

    def label_events(self, number: int) -> list[LabelEvent]:
        """Who added and removed which labels, oldest first. If it `forgets`, no removal is its own."""
        events = [
            LabelEvent(
                event["label"]["name"],
                event["event"] == "labeled",
                _login(event["actor"]) or "someone",
                times.parse(event["created_at"]),
                self._is_us(event["actor"]) and (event["event"] == "labeled" or not self.forgets),
            )
            for event in self.client.items(f"{self.path}/issues/{number}/events")
            if event["event"] in ("labeled", "unlabeled")
        ]
        return sorted(events, key=lambda event: event.at)

    def add_label(self, number: int, name: str) -> dict[int, str]:
        """Add a label, which GitHub creates if need be. Returns the thread's labels by id."""
        # Never a PATCH of the issue, which would replace the labels that a person has just added.
        labels = self._write("POST", f"issues/{number}/labels", {"labels": [name]})
        return {label["id"]: label["name"] for label in labels}

    def remove_label(self, number: int, name: str) -> None:
        try:
            self._write("DELETE", f"issues/{number}/labels/{segment(name)}")
        except errors.NotFound:
            # It may as well have been renamed just now, so the thread must be looked at again.
            raise errors.Uncertain(f"GitHub found no label {name} to remove", 404) from None

    def own_comment(self, number: int, marker: str) -> OwnComment | None:
        """The App's comment. Anyone can paste the marker, so the author must be the App too."""
        elsewhere = None
        for found in self.client.items(f"{self.path}/issues/{number}/comments"):
            if (found["body"] or "").startswith(marker):
                comment = OwnComment(found["id"], found["body"], times.parse(found["updated_at"]))
                if self._is_us(found["user"]):
                    return comment
                if (login := _login(found["user"]) or "") == JOB_LOGIN or (
                    self.forgets and login.endswith("[bot]")
                ):
                    elsewhere = replace(comment, author=login)
        return elsewhere

    def last_deletion(self, thread: ThreadNow) -> tuple[times.Time, str] | None:
        """When someone else last deleted a comment of this login there, and who. REST does not say whose."""
        items = (
            (self.client.graphql(_DELETIONS, id=thread.node).get("node") or {}).get("timelineItems")
        ) or {}
        if (deletions := items.get("nodes")) is None or not all(deletions):
            raise errors.Uncertain("GraphQL's answer about deleted comments is not whole")
        own = (each for each in deletions if self._is_our_bot(each["deletedCommentAuthor"]))
        found = [
            (times.parse(each["createdAt"]), _login(each["actor"]) or "someone")
            for each in own
            if not self._is_our_bot(each["actor"])
        ]
        return max(found, default=None)

    def post_comment(self, number: int, body: str) -> int:
        return int(self._write("POST", f"issues/{number}/comments", {"body": body})["id"])

    def edit_comment(self, comment_id: int, body: str) -> None:
        self._write("PATCH", f"issues/comments/{comment_id}", {"body": body})

    def delete_comment(self, comment_id: int) -> None:
        # What is already gone needs no deleting.
        with suppress(errors.NotFound):
            self._write("DELETE", f"issues/comments/{comment_id}")

    def own_issues(self, marker: str) -> Iterator[OwnIssue]:
        """The App's issues that begin with `marker`, open or closed, the newest first."""
        for found in self.client.items(f"{self.path}/issues", state="all", creator=self.login):
            if self._is_us(found["user"]) and (found["body"] or "").startswith(marker):
                yield _own_issue(found)

    def open_issue(self, title: str, body: str, labels: list[str]) -> OwnIssue:
        return _own_issue(self._write("POST", "issues", {"title": title, "body": body, "labels": labels}))

    def edit_issue(self, number: int, body: str) -> None:
        self._write("PATCH", f"issues/{number}", {"body": body})

    def pin(self, issue: OwnIssue) -> None:
        self.before_write()
        self.client.graphql(_PIN, id=issue.node)

    def withdraw_issue(self, number: int) -> None:
        """Close an issue of the App's own, when a maintainer undoes its opening."""
        self._write("PATCH", f"issues/{number}", {"state": "closed", "state_reason": "not_planned"})

    def _is_us(self, user: Any) -> bool:
        return (_login(user) or "").lower() == self.login.lower()

    def _is_our_bot(self, actor: Any) -> bool:
        """GraphQL leaves the `[bot]` off a login."""
        return bool(actor) and actor["__typename"] == "Bot" and same_person(actor["login"], self.login)

    def _write(self, verb: str, path: str, body: Any = None) -> Any:
        self.before_write()
        return self.client.request(verb, f"{self.path}/{path}", body=body).data


def _own_issue(found: Any) -> OwnIssue:
    is_open, created_at = found["state"] == "open", times.parse(found["created_at"])
    return OwnIssue(found["number"], found["node_id"], found["body"], is_open, created_at)


def _login(user: Any) -> str | None:
    return str(user["login"]) if user else None


def may_triage(client: Client, path: str, login: str) -> bool:
    """Whether `login` has the triage role or above. `permission` alone folds triage into read."""
    try:
        found = client.get(f"{path}/collaborators/{segment(login)}/permission")
    except errors.NotFound:
        return False
    # A custom role has a name of its own, and shows its base role only in the user's rights.
    rights = (found.get("user") or {}).get("permissions") or {}
    return (
        found.get("role_name") in _MAY_TRIAGE
        or found["permission"] in _MAY_TRIAGE
        or bool(rights.get("triage"))
    )
