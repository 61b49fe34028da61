"""Find what no listing shows: deleted and transferred issues, and removed comments.

With a plain token no webhook tells of them. Nothing is erased until GitHub, asked about that very issue or
comment, says that it is gone.
"""

from collections.abc import Iterator, Sequence

from app.events import (
    Commented,
    CommentKind,
    CommentRemoved,
    Deleted,
    Event,
    Ref,
    Snapshot,
    Transferred,
    Trust,
    Vanished,
)
from app.github import errors
from app.lifecycle.fold import fold
from app.pipeline import erasing
from app.sources import exports
from app.sources.github_objects import Where, address
from app.sync.turns import Visit, ask_about

_LISTED_UNDER: dict[CommentKind, str] = {"comment": "issues", "review-comment": "pulls"}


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
        visit.take(current)
        for kind in _LISTED_UNDER:
            visit.take(_removed_comments(visit, where, stored, kind))


def _removed_comments(
    visit: Visit, where: Where, events: Sequence[Event], kind: CommentKind
) -> Iterator[Event]:
    # Polled mail can claim any id, and must not get a tombstone with GitHub's trust made for it.
    own = [e for e in events if isinstance(e, Commented | CommentRemoved) and e.trust > Trust.POLLED]
    stored = {e.comment_id: e for e in own if isinstance(e, Commented) and e.comment_kind == kind}
    settled = {None, *(e.comment_id for e in own if isinstance(e, CommentRemoved) and e.comment_kind == kind)}
    path = f"{visit.path}/{_LISTED_UNDER[kind]}"
    if stored.keys() <= settled:
        return
    settled |= {found["id"] for found in visit.client.items(f"{path}/{where['number']}/comments")}
    for comment_id, comment in stored.items():
        if comment_id is None or comment_id in settled:
            continue
        try:
            visit.client.get(f"{path}/comments/{comment_id}")
        except errors.NotFound:
            # A repository that has just gone out of reach answers 404 too.
            visit.read_repository()
            yield CommentRemoved(
                **where, actor=comment.actor, comment_id=comment_id, comment_kind=kind, body=comment.body
            )
