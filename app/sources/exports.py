"""JSON exports: GitHub's in their several shapes, Jira's, plain rows and GitBox bodies."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TextIO

from pydantic import AliasChoices, AliasPath, Field, ValidationError, field_validator, model_validator

from app.events import (
    Closed,
    Event,
    Merged,
    Ref,
    Reopened,
    Repo,
    RepoSeen,
    Retitled,
    Source,
    ThreadEvent,
    Trust,
)
from app.sources import failure_lists, gitbox, migration_archive
from app.sources.github_objects import (
    Comment,
    Repository,
    Thread,
    Where,
    added_or_removed,
    address,
    repository_named_in,
)
from app.sources.jira import rest, tickets
from app.sources.json_fields import LabelName, Lenient, Line, Login, MilestoneTitle, When, explain, repo_name
from app.sources.json_values import listed, read_values
from app.sources.outcomes import Failed, Outcome, Skipped

ACCEPTED = (
    "JSON is accepted as GitHub's issues, pull requests and comments "
    "(REST, github-backup, a migration archive, `gh --json`), as Jira's tickets, "
    "as rows with a `title` and a `number`, or as failures with a `test` and a `time`"
)

_OTHER_GITHUB_OBJECT = re.compile(r"/(?:labels|milestones?|releases|hooks|discussions)/")
_COMMIT_URL = re.compile(r"/repos/([\w.-]{1,100}/[\w.-]{1,100})/commits/", re.A)
_GITHUB_KEYS = {"html_url", "url", "user", "state", "createdAt", "labels", "comments", "comment_data"}
_ESSENTIAL = {"repo", "number", "key", "title", "body", "author", "created_at", "closed_at"}
_OTHER_TRACKERS_STATES = {"opened": "open", "reopened": "open"} | dict.fromkeys(
    ("resolved", "done", "fixed"), "closed"
)


class _Happening(Lenient):
    """An entry of an issue's `events` or `timeline`."""

    event: Line | None = None
    actor: Login = None
    created_at: When = None
    commit_id: Line | None = None
    commit_url: Line | None = None
    label: LabelName | None = None
    milestone: MilestoneTitle = None
    assignee: Login = None
    assigner: Login = None
    old_title: Line | None = Field(None, validation_alias=AliasPath("rename", "from"))
    new_title: Line | None = Field(None, validation_alias=AliasPath("rename", "to"))

    def to_event(self, where: Where) -> Event | None:
        actor, at = self.actor, self.created_at
        if self.event == "closed":
            its_repo = _COMMIT_URL.search(self.commit_url or "")
            via = (
                Ref(commit=self.commit_id, repo=its_repo[1] if its_repo else None) if self.commit_id else None
            )
            return Closed(**where, actor=actor, at=at, via=via, merge_unknown=where["thread_kind"] == "pull")
        if self.event == "merged":
            return Merged(**where, actor=actor, at=at, commit=self.commit_id)
        if self.event == "reopened":
            return Reopened(**where, actor=actor, at=at)
        if self.event == "renamed" and self.new_title:
            return Retitled(**where, actor=actor, at=at, title=self.new_title, old_title=self.old_title)
        if self.event in ("assigned", "unassigned"):
            # In an issue's `events`, the `actor` of these can be the assignee.
            actor = self.assigner or actor
        return added_or_removed(
            self.event, where, actor, at, label=self.label, milestone=self.milestone, assignee=self.assignee
        )


class _ExportedThread(Thread):
    """A thread with what github-backup or gh put inside it, or a plain row, which may have any of that."""

    repo: Line | None = None
    key: Line | None = None
    comments: list[Comment] = Field([], validation_alias=AliasChoices("comment_data", "comments"))
    comment_regular_data: list[Comment] = Field([])
    reviews: list[Comment] = Field([], validation_alias=AliasChoices("review_data", "reviews"))
    happenings: list[_Happening] = Field([], validation_alias=AliasChoices("event_data", "timeline_data"))

    @field_validator("comments", "comment_regular_data", "reviews", "happenings", mode="before")
    @classmethod
    def _only_lists(cls, value: Any) -> Any:
        # In a REST object `comments` is a count.
        return [{"body": each} if isinstance(each, str) else each for each in listed(value) or []]

    @model_validator(mode="before")
    @classmethod
    def _in_githubs_words(cls, row: dict[str, Any]) -> dict[str, Any]:
        """Translate a plain row's labels, kind and state into GitHub's."""
        row = dict(row)
        if "tracker_labels" in row and (row["tracker_labels"] is not None or "labels" not in row):
            row["labels"] = row["tracker_labels"] or ()
        for marker in ("head", "pull_request"):
            # In a plain row, this is a commit or the address of a fix.
            if row.get("repo") and isinstance(row.get(marker), str):
                del row[marker]
        if row.get("kind") == "pull":
            row["pull_request"] = row.get("pull_request") or True
        state = row.get("state")
        state = state.get("name") if isinstance(state, dict) else state
        row["state"] = _OTHER_TRACKERS_STATES.get(str(state).strip().lower(), state)
        return row

    @property
    def ticket(self) -> tuple[str, int] | None:
        """The project and number of another tracker's ticket."""
        try:
            return tickets.split_key(self.key) if self.key else None
        except ValueError as error:
            raise ValueError(f"field `key`: {error}") from None


def read(stream: TextIO, *, origin: str, repo: str | None) -> Iterator[Outcome]:
    """Read a JSON export. `repo` serves for objects that do not name their repository."""
    unknown: list[str] = []
    recognised = broken = False
    for item in read_values(stream, origin):
        if isinstance(item, Failed):
            broken = True
            yield item
        elif (outcomes := _read_value(item[1], item[0], repo)) is None:
            unknown.append(item[0])
        else:
            recognised = True
            yield from outcomes
        if len(unknown) >= 100 and not recognised:
            break
    reason = f"not an issue, a pull request or a comment. {ACCEPTED}"
    if recognised:
        yield from (Failed(where, reason) for where in unknown)
    elif unknown:
        # A file with nothing of ours in it is one fault, not one per object.
        yield Failed(origin, reason, unrecognised=not broken)


def _read_value(value: Any, origin: str, repo: str | None) -> list[Outcome] | None:
    if not isinstance(value, dict):
        return None
    url = str(value.get("html_url") or value.get("url") or "")
    try:
        if rest.recognises(value):
            return (
                list(rest.read(value, Repo(repo), origin=origin))
                if repo
                else [Failed(origin, tickets.NEEDS_REPO)]
            )
        if failure_lists.is_row(value):
            return failure_lists.read_row(value, origin=origin)
        if kind := migration_archive.kind_of(value):
            return list(_read_record(kind, value, origin)) or [Skipped(origin)]
        if not address(url) and _OTHER_GITHUB_OBJECT.search(url):
            return [Skipped(origin)]
        if "title" in value or ("number" in value and _GITHUB_KEYS & value.keys()):
            return _read_row(value, origin, repo)
        if "body" in value and (url or "issue_url" in value):
            return list(read_comment(value, origin=origin)) or [Skipped(origin)]
        if isinstance(value.get("body"), str):
            events: list[Outcome] = list(gitbox.read_body(value["body"], origin=origin))
            return events or ([Skipped(origin)] if "jira" in value else None)
    except ValueError as error:
        return [Failed(origin, explain(error))]
    return None


def _read_record(kind: str, record: dict[str, Any], origin: str) -> Iterator[Event]:
    """The events in a record of a migration archive."""
    if kind in migration_archive.THREADS:
        yield from read_thread(migration_archive.thread(record), origin=origin)
    elif kind in migration_archive.COMMENTS:
        yield from read_comment(migration_archive.comment(record), origin=origin)
    elif kind == migration_archive.REPOSITORY:
        repo = Repository.model_validate(migration_archive.repository(record)).to_repo()
        yield RepoSeen(repo=repo, source="export", trust=Trust.IMPORTED, origin=origin)
    elif kind == migration_archive.EVENT and (place := address(record["url"])):
        where = place.where(source="export", trust=Trust.IMPORTED, origin=origin)
        yield from filter(None, [_Happening.model_validate(migration_archive.event(record)).to_event(where)])


def _read_row(value: dict[str, Any], origin: str, repo: str | None) -> list[Outcome]:
    """Read a thread. If a home-made row has a bad value in an optional field, only that field is lost."""
    try:
        return list(read_thread(value, origin=origin, repo=repo))
    except ValidationError as error:
        name = next(iter(error.errors()[0]["loc"]), None)
        if not value.get("repo") or name not in value or name in _ESSENTIAL:
            raise
        rest = _read_row({key: value[key] for key in value if key != name}, origin, repo)
        return [*rest, Failed(origin, f"{explain(error)}. The row was read without it")]


def read_thread(
    value: dict[str, Any],
    *,
    origin: str,
    repo: str | None = None,
    source: Source = "export",
    trust: Trust = Trust.IMPORTED,
) -> Iterator[Event]:
    """The events in one issue or pull request object. Raises ValueError, naming the field at fault."""
    thread = _ExportedThread.model_validate(value)
    place, ticket = address(thread.url), thread.ticket
    number = ticket[1] if ticket else place.number if place and thread.number is None else thread.number
    if number is None:
        raise ValueError("it has neither a `number` nor a `key`")
    if thread.repo:
        its_repo = Repo(repo_name(thread.repo))
    elif thread.repository:
        its_repo = thread.repository.to_repo()
    elif place:
        its_repo = place.repo
    elif name := repository_named_in(value) or repo:
        its_repo = Repo(name)
    else:
        raise ValueError("it does not name its repository: pass --repo OWNER/NAME")
    kind = "issue" if ticket else thread.kind
    where = Where(repo=its_repo, source=source, trust=trust, origin=origin, number=number, thread_kind=kind)
    events: list[Event] = [thread.snapshot(where), *thread.plans(where)]
    for comment in (*thread.comments, *thread.comment_regular_data, *thread.reviews):
        events += comment.events(where)
    events += filter(None, (happening.to_event(where) for happening in thread.happenings))
    for event in events:
        yield replace(event, tracker=ticket[0]) if ticket and isinstance(event, ThreadEvent) else event


def read_comment(
    value: dict[str, Any], *, origin: str, source: Source = "export", trust: Trust = Trust.IMPORTED
) -> Iterator[Event]:
    """The events in a comment that stands alone; none if it is not on a thread, as one on a commit."""
    comment = Comment.model_validate(value)
    on_the_web = address(comment.url)
    if place := on_the_web or address(comment.thread_url):
        # The API calls a pull request's conversation an issue, so only the web URL tells the kind.
        kind = place.kind if on_the_web or place.kind == "pull" else None
        where = place.where(source=source, trust=trust, origin=origin)
        yield from comment.events({**where, "thread_kind": kind})
