"""A ticket as any of Jira's exports shows it, and the events that follow from that."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypedDict

from app.events import (
    Commented,
    CommentRemoved,
    Event,
    Planned,
    Ref,
    Relayed,
    Repo,
    Snapshot,
    Source,
    ThreadEvent,
    ThreadKind,
    TicketLink,
    TicketShown,
    Trust,
    Vanished,
)
from app.sources import gitbox
from app.sources.outcomes import Outcome, Skipped
from app.times import Time

KEY = r"[A-Z][A-Z0-9_]{0,39}-[0-9]{1,18}"
"""Any key that Jira can give, for its own fields. The patterns that look for one in prose are narrower."""
NEEDS_REPO = "Jira does not say which repository has the project's code: pass --repo OWNER/NAME"
RESTRICTED = "tickets and comments that Jira shows only to some"
DONE = ("resolved", "closed", "done")
NOT_DONE = ("open", "reopened", "in progress", "patch available", "to do", "backlog", "in review", "new")
"""Common statuses. Any other may be of either kind."""
RELAYS = ("githubbot", gitbox.JIRA_BOT)

_FOR_EVERYONE = re.compile(r"(?i)(?:public|none|everyone|anyone)?(?: ?\(.*)?")
_SITE = re.compile(
    r"(https?://(?!api\.atlassian\.com)[A-Za-z0-9.-]{1,200}(?::[0-9]{1,5})?(?:/[\w.~-]{1,50}){0,5}?)"
    r"/(?:browse|rest/api|secure)/",
    re.A,
)


class Where(TypedDict):
    """The fields that all events from one sight of a ticket share."""

    repo: Repo
    source: Source
    trust: Trust
    origin: str
    tracker: str
    number: int
    thread_kind: ThreadKind


@dataclass(frozen=True, slots=True)
class Comment:
    """A comment or a work log."""

    author: str | None
    body: str
    at: Time | None
    id: int | None = None
    edited_at: Time | None = None
    is_restricted: bool = False
    has_login: bool = True
    """False if `author` is only a name, which anyone may give themselves."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Ticket:
    """None is for what the export leaves out. Texts are in wiki markup."""

    id: str | None = None
    site: str | None = None
    title: str | None = None
    body: str | None = None
    reporter: str | None = None
    assignee: str | None = None
    created: Time | None = None
    updated: Time | None = None
    resolved: Time | None = None
    category: str | None = None
    """That of its status: `done`, or another."""
    status: str | None = None
    resolution: str | None = None
    security: str | None = None
    issue_type: str | None = None
    priority: str | None = None
    labels: Sequence[str] | None = None
    components: Sequence[str] | None = None
    affects_versions: Sequence[str] | None = None
    fix_versions: Sequence[str] | None = None
    links: Sequence[TicketLink] | None = None
    remote_links: Sequence[str] | None = None
    comments: Sequence[Comment] = ()
    work_logs: Sequence[Comment] = ()

    @property
    def is_restricted(self) -> bool:
        """Some projects give every ticket a security level, and call that of most "Public"."""
        return not _FOR_EVERYONE.fullmatch(self.security or "")

    @property
    def is_done(self) -> bool | None:
        if self.category and self.category != "undefined":
            return self.category.lower() == "done"
        if (status := (self.status or "").lower()) in (*DONE, *NOT_DONE):
            return status in DONE
        is_resolved = bool(self.resolution or self.resolved)
        return is_resolved if is_resolved or self.resolution is not None else None


def split_key(key: str) -> tuple[str, int]:
    """The project and the number of a key, in any case. Raises ValueError if `key` is none."""
    if not re.fullmatch(KEY, key.upper()):
        raise ValueError(f"{key[:60]!r} is not a ticket key such as KAFKA-4")
    tracker, _, number = key.upper().rpartition("-")
    return tracker, int(number)


def where(key: str, repo: Repo, source: Source, trust: Trust, origin: str) -> Where:
    """Raises ValueError if `key` is none."""
    tracker, number = split_key(key)
    return Where(
        repo=repo,
        source=source,
        trust=trust,
        origin=origin,
        tracker=tracker,
        number=number,
        thread_kind="issue",
    )


def site_in(url: str | None) -> str | None:
    """The address of the Jira that `url` leads into."""
    found = _SITE.match(url or "")
    return found[1] if found else None


def link(kind: str, key: str, *, outward: bool) -> list[TicketLink]:
    """The link, unless it leads to something that is no ticket."""
    return [TicketLink(kind, outward, key)] if re.fullmatch(KEY, key) else []


def events(ticket: Ticket, place: Where) -> Iterator[Outcome]:
    """Of what is restricted there is only what hides earlier copies, under any key."""
    at = ticket.updated
    # Another Jira has the same ids for other tickets.
    identity = f"{ticket.id} {ticket.created[:7]}" if ticket.id and ticket.created else None
    if ticket.is_restricted:
        yield from [TicketShown(**place, at=at, identity=identity)] if identity else ()
        yield from (Vanished(**place, at=at), Skipped(place["origin"], RESTRICTED))
        return
    yield Snapshot(
        **place,
        at=at,
        actor=ticket.reporter,
        title=ticket.title or None,
        body=ticket.body,
        created_at=ticket.created,
        state=None if ticket.is_done is None else "closed" if ticket.is_done else "open",
        closed_at=ticket.resolved if ticket.is_done else None,
        was_reopened=(ticket.status or "").lower() == "reopened",
        labels=_sorted(ticket.labels),
        silent_on=("milestone", "assignees") if ticket.assignee is None else ("milestone",),
    )
    if ticket.assignee:
        yield Planned(**place, at=at, assignees=(ticket.assignee,))
    yield TicketShown(
        **place,
        at=at,
        site=ticket.site,
        identity=identity,
        is_public=ticket.security is not None,
        issue_type=ticket.issue_type,
        priority=ticket.priority,
        status=ticket.status,
        resolution=ticket.resolution,
        components=_sorted(ticket.components),
        affects_versions=_sorted(ticket.affects_versions),
        fix_versions=_sorted(ticket.fix_versions),
        links=None if ticket.links is None else tuple(sorted(set(ticket.links))),
        remote_links=_sorted(ticket.remote_links),
    )
    for comment in ticket.comments:
        yield from _of_comment(comment, place)
    for log in ticket.work_logs:
        yield from () if log.is_restricted else _copied(log, place)


def _sorted(names: Sequence[str] | None) -> tuple[str, ...] | None:
    return None if names is None else tuple(sorted(set(names) - {""}))


def _of_comment(comment: Comment, place: Where) -> Iterator[Outcome]:
    if comment.is_restricted:
        yield Skipped(place["origin"], RESTRICTED)
        if comment.id:
            yield CommentRemoved(**place, at=comment.at, comment_id=comment.id, body=comment.body)
    elif copied := _copied(comment, place):
        yield from copied
    else:
        edited_at = comment.edited_at if comment.edited_at != comment.at else None
        yield Commented(
            **place,
            at=comment.at,
            actor=comment.author,
            body=comment.body,
            comment_id=comment.id,
            edited=edited_at is not None,
            edited_at=edited_at,
        )


def _copied(comment: Comment, place: Where) -> list[Event]:
    """What GitBox copied here has happened on GitHub, and is counted there."""
    if comment.author not in RELAYS:
        return []
    # A CSV's time may be hours off, and a second opening at another time would be a reopening.
    at = comment.at and comment.at[:10] if place["source"] == "jira-csv" else comment.at
    found = gitbox.read_body(comment.body, origin=place["origin"])
    dated = [
        event if getattr(event, "edited", False) else replace(event, at=at, at_is_arrival=at is not None)
        for event in found
    ]
    trust = Trust.IMPORTED if comment.has_login else Trust.POLLED
    copies: list[Event] = [replace(e, sender_id=f"<{comment.id or at}@jira>", trust=trust) for e in dated]
    return [*copies, *relayed(copies, place, comment.at)]


def relayed(copies: Iterable[Event], place: Where, at: Time | None) -> Iterator[Relayed]:
    """That the pull requests of these events belong to the ticket."""
    pulls = {
        (e.repo.name, e.number) for e in copies if isinstance(e, ThreadEvent) and e.thread_kind == "pull"
    }
    return (Relayed(**place, at=at and at[:10], of=Ref(number, repo=repo)) for repo, number in sorted(pulls))
