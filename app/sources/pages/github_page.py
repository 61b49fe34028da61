"""What a GitHub issue or pull request page shows, in any layout, and the events that follow from it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from app.events import (
    Certainty,
    Closed,
    CloseReason,
    Commented,
    CommentKind,
    Event,
    Labeled,
    LabelsShown,
    Merged,
    Ref,
    Reopened,
    Repo,
    Retitled,
    Reviewed,
    Snapshot,
    ThreadKind,
    Trust,
)
from app.sources import closings
from app.sources.github_objects import Where
from app.sources.limits import Unreadable
from app.sources.mail.message import without_tokens
from app.times import Time

CLOSED = re.compile(rf"closed this(?: issue| pull request)?{closings.CLOSING}")
MERGED = re.compile(r"merged commit (?P<commit>[0-9a-f]{7,64}) into (?:[\w.-]+:)?(?P<branch>\S+)")
RETITLED = "changed the title "
VERDICTS: dict[str, Literal["approved", "changes_requested"]] = {
    "approved these changes": "approved",
    "requested changes": "changes_requested",
    "suggested changes": "changes_requested",
}

_MARKED_TITLES = re.compile(r"\[-\](.*)\[/-\] ?\[\+\](.*)\[/\+\]")


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """One item of the timeline: a comment, or what `actor` did in GitHub's words."""

    actor: str | None
    at: Time | None
    phrase: str = ""
    text: str = ""
    comment_kind: CommentKind | None = None
    comment_id: int | None = None
    path: str | None = None
    labels_added: tuple[str, ...] = ()
    labels_removed: tuple[str, ...] = ()


@dataclass(kw_only=True)
class Page:
    """A thread as its page shows it."""

    identity: str
    repo: str | None
    number: int
    kind: ThreadKind
    title: str
    description: Entry | None = None
    state: Literal["open", "closed", "merged"] | None = None
    reason: CloseReason | None = None
    beside_badge: Ref | None = None
    """The one pull request shown beside the state. It is linked, and so probably the closer."""
    labels: tuple[str, ...] | None = None
    label_run: str | None = None
    timeline: list[Entry] = field(default_factory=list)


class _Fields(Where):
    page: str


def events(page: Page, *, origin: str, repo: str | None) -> list[Event]:
    """The page's events in order, then the thread as it stood. `repo` is used if the page names none."""
    name = page.repo or repo
    if name is None:
        raise Unreadable("this GitHub page does not name its repository; give it with --repo OWNER/NAME")
    fields = _Fields(
        repo=Repo(name),
        source="page",
        trust=Trust.IMPORTED,
        number=page.number,
        thread_kind=page.kind,
        page=page.identity,
        origin=origin,
    )
    titles = _title_changes(page)
    found = [event for entry in page.timeline for event in _entry_events(entry, titles, fields)]
    _note_closer(page, found, fields)
    if page.label_run:
        found.append(LabelsShown(**fields, run=page.label_run))
    found.append(_snapshot(page, found, fields))
    return [replace(event, position=position) for position, event in enumerate(found)]


def _entry_events(entry: Entry, titles: dict[int, tuple[str, str]], fields: _Fields) -> Iterator[Event]:
    actor, at = entry.actor, entry.at
    if entry.comment_kind and entry.text:
        yield Commented(
            **fields,
            actor=actor,
            at=at,
            body=without_tokens(entry.text),
            comment_id=entry.comment_id,
            comment_kind=entry.comment_kind,
            path=entry.path,
        )
    elif closed := CLOSED.match(entry.phrase):
        via = closings.via(closed, fields["repo"].name)
        yield Closed(**fields, actor=actor, at=at, reason=closings.reason(closed["reason"]), via=via)
    elif merged := MERGED.match(entry.phrase):
        yield Merged(**fields, actor=actor, at=at, commit=merged["commit"], base_branch=merged["branch"])
    elif entry.phrase.startswith("reopened this"):
        yield Reopened(**fields, actor=actor, at=at)
    elif verdict := VERDICTS.get(entry.phrase):
        yield Reviewed(**fields, actor=actor, at=at, verdict=verdict, review_id=entry.comment_id)
    elif change := titles.get(id(entry)):
        yield Retitled(**fields, actor=actor, at=at, old_title=change[0] or None, title=change[1])
    for removed, labels in ((False, entry.labels_added), (True, entry.labels_removed)):
        yield from (Labeled(**fields, actor=actor, at=at, label=label, removed=removed) for label in labels)


def _title_changes(page: Page) -> dict[int, tuple[str, str]]:
    """The old and new title of each retitling entry, by its `id`.

    As text the two run together. The last new one is the page's title, which gives the old one,
    and so on backwards.
    """
    changes = {}
    title = page.title
    for entry in reversed(page.timeline):
        if not entry.phrase.startswith(RETITLED):
            continue
        both = entry.phrase.removeprefix(RETITLED)
        if marked := _MARKED_TITLES.fullmatch(both):
            changes[id(entry)] = marked[1].strip(), marked[2].strip()
        elif title and both.endswith(title):
            changes[id(entry)] = both.removesuffix(title).strip(), title
        title = changes.get(id(entry), ("", ""))[0]
    return changes


def _note_closer(page: Page, found: list[Event], fields: _Fields) -> None:
    """Take the pull request beside the state badge as what closed it, unless the timeline names another."""
    if page.state != "closed" or page.beside_badge is None:
        return
    changes = [index for index, event in enumerate(found) if isinstance(event, Closed | Reopened)]
    if changes and isinstance(close := found[changes[-1]], Closed):
        if close.via is None and close.reason != "not_planned":
            found[changes[-1]] = replace(close, via=page.beside_badge, via_certainty="inferred")
    elif page.reason != "not_planned":
        certainty: Certainty = "confirmed" if page.reason == "duplicate" else "inferred"
        found.append(Closed(**fields, reason=page.reason, via=page.beside_badge, via_certainty=certainty))


def _description(text: str) -> str:
    return "" if text == "No description provided." else without_tokens(text)


def _snapshot(page: Page, found: list[Event], fields: _Fields) -> Snapshot:
    opening = page.description
    merge = next((event for event in found if isinstance(event, Merged)), None)
    last_change = next((event for event in reversed(found) if isinstance(event, Closed | Reopened)), None)
    close = last_change if isinstance(last_change, Closed) and page.state == "closed" else None
    end = merge or close
    return Snapshot(
        **fields,
        title=page.title,
        actor=opening.actor if opening else None,
        created_at=opening.at if opening else None,
        body=_description(opening.text) if opening else None,
        state="merged" if merge else page.state,
        reason=page.reason or (close.reason if close else None),
        closed_at=end.at if end else None,
        closed_by=end.actor if end else None,
        commit=merge.commit if merge else None,
        base_branch=merge.base_branch if merge else None,
        labels=page.labels,
    )
