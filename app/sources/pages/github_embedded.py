"""The data that GitHub's current issue page carries in a script element, in the shape of its GraphQL API.

It is no public interface, so a page whose data has another shape is read from its text instead.
"""

from typing import Annotated, Any, Generic, TypeVar

import orjson
from pydantic import BeforeValidator, Field, ValidationError
from selectolax.lexbor import LexborNode

from app.events import Ref
from app.sources import closings
from app.sources.json_fields import Body, LabelName, Lenient, Line, Login, Number, When
from app.sources.pages.github_page import RETITLED, Entry, Page

T = TypeVar("T")
# GraphQL calls an account's `type` its `__typename`.
_Actor = Annotated[Login, BeforeValidator(lambda actor: actor and actor | {"type": actor.get("__typename")})]


class _Edge(Lenient, Generic[T]):
    node: T | None = None


class _Connection(Lenient, Generic[T]):
    edges: list[_Edge[T]] = Field(default_factory=list)
    nodes: list[T | None] = Field(default_factory=list)

    def items(self) -> list[T]:
        return [node for node in (*self.nodes, *(edge.node for edge in self.edges)) if node is not None]


class _Repository(Lenient):
    nameWithOwner: Line = ""


class _Target(Lenient):
    """A pull request, an issue or a commit that the page points at."""

    number: Number | None = None
    oid: Line | None = None
    abbreviatedOid: Line | None = None
    repository: _Repository | None = None

    def ref(self, own: str) -> Ref:
        name = self.repository.nameWithOwner if self.repository else ""
        repo = name if name and name.lower() != own.lower() else None
        return Ref(number=self.number, commit=self.oid or self.abbreviatedOid, repo=repo)


class _Item(Lenient):
    kind: str = Field("", alias="__typename")
    databaseId: Number | None = None
    createdAt: When = None
    actor: _Actor = None
    author: _Actor = None
    body: Body = ""
    label: LabelName | None = None
    previousTitle: Line = ""
    currentTitle: Line = ""
    stateReason: str | None = None
    closer: _Target | None = None
    duplicateOf: _Target | None = None


class _Issue(_Item):
    number: Number
    title: Line
    state: str
    labels: _Connection[LabelName] | None = None
    linkedPullRequests: _Connection[_Target] = _Connection[_Target]()
    frontTimelineItems: _Connection[_Item] = _Connection[_Item]()
    backTimelineItems: _Connection[_Item] = _Connection[_Item]()


def parse(root: LexborNode, repo: str, number: int, identity: str) -> Page | None:
    """Issue `number` from the page's data. After a click within GitHub, that data is of an earlier page."""
    for script in root.css('script[data-target="react-app.embeddedData"]'):
        try:
            issue = _Issue.model_validate(_merged_issue(orjson.loads(script.text())))
        except (orjson.JSONDecodeError, ValidationError, LookupError, TypeError, AttributeError):
            continue
        if issue.number == number:
            return _page(issue, repo, identity)
    return None


def _merged_issue(data: Any) -> dict[str, Any]:
    issue: dict[str, Any] = {}
    for query in data["payload"]["preloadedQueries"]:
        issue |= (query["result"]["data"].get("repository") or {}).get("issue") or {}
    return issue


def _page(issue: _Issue, repo: str, identity: str) -> Page:
    is_closed = issue.state == "CLOSED"
    linked = [issue.duplicateOf] if issue.duplicateOf else issue.linkedPullRequests.items()
    items = dict.fromkeys([*issue.frontTimelineItems.items(), *issue.backTimelineItems.items()])
    return Page(
        identity=identity,
        repo=repo,
        number=issue.number,
        kind="issue",
        title=issue.title,
        description=Entry(actor=issue.author, at=issue.createdAt, text=issue.body),
        state="closed" if is_closed else "open",
        reason=closings.reason(issue.stateReason) if is_closed else None,
        beside_badge=linked[0].ref(repo) if len(linked) == 1 and linked[0].number else None,
        labels=tuple(issue.labels.items()) if issue.labels else None,
        timeline=[_entry(item, repo) for item in items],
    )


def _entry(item: _Item, repo: str) -> Entry:
    actor, at = item.actor or item.author, item.createdAt
    label = (item.label,) if item.label else ()
    match item.kind:
        case "IssueComment":
            return Entry(
                actor=actor, at=at, text=item.body, comment_kind="comment", comment_id=item.databaseId
            )
        case "LabeledEvent":
            return Entry(actor=actor, at=at, labels_added=label)
        case "UnlabeledEvent":
            return Entry(actor=actor, at=at, labels_removed=label)
        case "RenamedTitleEvent":
            return Entry(
                actor=actor, at=at, phrase=f"{RETITLED}[-]{item.previousTitle}[/-] [+]{item.currentTitle}[/+]"
            )
        case "ReopenedEvent":
            return Entry(actor=actor, at=at, phrase="reopened this")
        case "ClosedEvent":
            return Entry(actor=actor, at=at, phrase=_closing_phrase(item, repo))
    return Entry(actor=actor, at=at)


def _closing_phrase(item: _Item, repo: str) -> str:
    """The close in the words that the page shows for it."""
    phrase = "closed this"
    if reason := closings.reason(item.stateReason):
        phrase += f" as {reason.replace('_', ' ')}"
    if target := item.duplicateOf or item.closer:
        ref = target.ref(repo)
        phrase += f" in {ref.repo or repo}" + (f"#{ref.number}" if ref.number else f"@{ref.commit}")
    return phrase
