"""Find what no listing shows: deleted and transferred issues, and removed comments.

With a plain token no webhook tells of them. Nothing is erased until GitHub, asked about that very issue or
comment, says that it is gone.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import exists, select

from app import times
from app.events import Commented, CommentRemoved, Deleted, Event, Ref, Snapshot, Transferred, Trust, Vanished
from app.github import errors
from app.github.client import PAGE_SIZE
from app.lifecycle.fold import fold
from app.pipeline import erasing
from app.pipeline.fetching.visits import Visit, ask_about
from app.sources import exports
from app.sources.github_objects import Where, address
from app.store import github_tasks
from app.store.tables.core import dirty_threads, threads
from app.store.tables.decisions import summaries

AUDIT_EVERY = timedelta(days=1)

_DIRTY = select(dirty_threads.c.thread_id)


def _want(visit: Visit, reasons: Mapping[int, str]) -> None:
    """Have threads checked; each only once for the same reason."""
    home, now = visit.repository.id, visit.context.clock()
    if reasons:
        with visit.context.store.write() as connection:
            for number, reason in sorted(reasons.items()):
                key = f"{home} {number} {reason}"
                github_tasks.ask(connection, "thread", key, now, home, once=True, number=number)


def _stored(visit: Visit, *conditions: Any) -> dict[int, int]:
    """The number of comments on each of these threads."""
    own = summaries.c.repository_id == visit.repository.id, summaries.c.tracker == ""
    with visit.context.store.read() as connection:
        rows = connection.execute(
            select(summaries.c.number, summaries.c.comment_count).where(*own, *conditions)
        )
        return {row.number: row.comment_count for row in rows}


def compare_counts(visit: Visit, issues: Sequence[Any]) -> None:
    """Have those issues checked of which more comments are stored than GitHub counts."""
    listed = {issue["number"]: issue for issue in issues if "comments" in issue}
    stored = _stored(visit, summaries.c.number.in_(listed))
    fewer = (listed[number] for number, count in stored.items() if count > listed[number]["comments"])
    _want(visit, {issue["number"]: f"{issue['comments']} at {issue['updated_at']}" for issue in fewer})


def audit(visit: Visit) -> bool:
    """Once a day, read a page of the open issues; after the last, have those checked that were missing."""
    place, now = visit.state["pass"], visit.context.now()
    last = visit.state.get("audited")
    if last and times.seconds_between(last, now) < AUDIT_EVERY.total_seconds():
        return True
    reply = visit.client.request("GET", place.get("url") or f"{visit.path}/issues?per_page={PAGE_SIZE}")
    compare_counts(visit, reply.data)
    place["open"] = [*place.get("open", ()), *(issue["number"] for issue in reply.data)]
    if reply.next_url:
        place["url"] = reply.next_url
        return False
    # A thread that awaits its refresh may have been closed by what this pass has just read.
    believed = _stored(
        visit, summaries.c.state.in_(["open", "unknown"]), summaries.c.thread_id.not_in(_DIRTY)
    )
    _want(visit, dict.fromkeys(believed.keys() - set(place["open"]), "missing"))
    _want(visit, dict.fromkeys(_unlisted(visit) & set(place["open"]), f"back at {now}"))
    visit.state["audited"] = now
    return True


def _unlisted(visit: Visit) -> set[int]:
    """The threads that are thought to have gone."""
    own = threads.c.repository_id == visit.repository.id, threads.c.has_tombstone
    with visit.context.store.read() as connection:
        is_listed = exists().where(summaries.c.thread_id == threads.c.id)
        return set(connection.scalars(select(threads.c.number).where(*own, ~is_listed)))


def advance(visit: Visit) -> None:
    """Read one thread again, and store what has become of it."""
    number = visit.state["number"]
    where = Where(
        repo=visit.repo,
        source="api",
        trust=Trust.GITHUB,
        origin="GitHub's API",
        number=number,
        thread_kind=None,
    )
    with visit.context.store.read() as connection:
        stored = erasing.load_by_number(connection, visit.repository, number)
    try:
        issue = visit.client.get(f"{visit.path}/issues/{number}")
    except errors.Gone as error:
        # Every issue of a repository that has switched them off answers 410 too.
        if "deleted" in str(error).lower():
            visit.take([Deleted(**where)])
    except errors.Moved as moved:
        if new := address(visit.client.get(moved.location).get("html_url")):
            ask_about(visit.context, visit.client, f"/repos/{new.repo.name}", None)
            visit.take([Transferred(**where, to=Ref(new.number, repo=new.repo.name))])
    except errors.GitHubError as error:
        if not errors.is_withheld(error):
            raise
        # It may be the repository that is out of reach; or mail named a number that never was.
        visit.read_repository()
        if any(isinstance(event, Snapshot) and event.trust == Trust.GITHUB for event in stored):
            visit.take([Vanished(**where, at=visit.context.now())])
    else:
        current = list(exports.read_thread(issue, origin=where["origin"], source="api", trust=Trust.GITHUB))
        if (history := fold(stored)) and history.vanished:
            current.append(Vanished(**where, at=visit.context.now(), is_back=True))
        visit.take([*current, *_removed_comments(visit, where, stored)])


def _removed_comments(visit: Visit, where: Where, events: Sequence[Event]) -> Iterator[Event]:
    # Polled mail can claim any id, and must not get a tombstone with GitHub's trust made for it.
    events = [event for event in events if event.trust > Trust.POLLED]
    stored = {e.comment_id: e for e in events if isinstance(e, Commented) and e.comment_kind == "comment"}
    settled = {event.comment_id for event in events if isinstance(event, CommentRemoved)}
    settled |= {
        found["id"] for found in visit.client.items(f"{visit.path}/issues/{where['number']}/comments")
    }
    for comment_id, comment in stored.items():
        if comment_id is None or comment_id in settled:
            continue
        try:
            visit.client.get(f"{visit.path}/issues/comments/{comment_id}")
        except errors.NotFound:
            # A repository that has just gone out of reach answers 404 too.
            visit.read_repository()
            yield CommentRemoved(**where, actor=comment.actor, comment_id=comment_id, body=comment.body)
