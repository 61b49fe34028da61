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
from app.sync.turns import Turn, ask_about

_LISTED_UNDER: dict[CommentKind, str] = {"comment": "issues", "review-comment": "pulls"}


def advance(turn: Turn) -> None:
    """Read one thread again, and store what has become of it."""
    number = turn.state["number"]
    where = Where(
        repo=turn.repo,
        source="api",
        trust=Trust.GITHUB,
        origin="GitHub's API",
        number=number,
        thread_kind=None,
    )
    with turn.context.store.read() as connection:
        stored = erasing.load_by_number(connection, turn.repository, number)
    try:
        issue = turn.client.get(f"{turn.path}/issues/{number}")
    except errors.Gone as error:
        # Every issue of a repository that has switched them off answers 410 too.
        if "deleted" in str(error).lower():
            turn.take([Deleted(**where)])
    except errors.Moved as moved:
        if new := address(turn.client.get(moved.location).get("html_url")):
            ask_about(turn.context, turn.client, f"/repos/{new.repo.name}", None)
            turn.take([Transferred(**where, to=Ref(new.number, repo=new.repo.name))])
    except errors.GitHubError as error:
        if not errors.is_withheld(error):
            raise
        # It may be the repository that is out of reach; or mail named a number that never was.
        turn.read_repository()
        if any(isinstance(event, Snapshot) and event.trust == Trust.GITHUB for event in stored):
            turn.take([Vanished(**where, at=turn.context.now())])
    else:
        current = list(exports.read_thread(issue, origin=where["origin"], source="api", trust=Trust.GITHUB))
        if (history := fold(stored)) and history.vanished:
            current.append(Vanished(**where, at=turn.context.now(), is_back=True))
        turn.take(current)
        for kind in _LISTED_UNDER:
            turn.take(_removed_comments(turn, where, stored, kind))


def _removed_comments(
    turn: Turn, where: Where, events: Sequence[Event], kind: CommentKind
) -> Iterator[Event]:
    # Polled mail can claim any id, and must not get a tombstone with GitHub's trust made for it.
    own = [e for e in events if isinstance(e, Commented | CommentRemoved) and e.trust > Trust.POLLED]
    stored = {e.comment_id: e for e in own if isinstance(e, Commented) and e.comment_kind == kind}
    settled = {None, *(e.comment_id for e in own if isinstance(e, CommentRemoved) and e.comment_kind == kind)}
    path = f"{turn.path}/{_LISTED_UNDER[kind]}"
    if stored.keys() <= settled:
        return
    settled |= {found["id"] for found in turn.client.items(f"{path}/{where['number']}/comments")}
    for comment_id, comment in stored.items():
        if comment_id is None or comment_id in settled:
            continue
        try:
            turn.client.get(f"{path}/comments/{comment_id}")
        except errors.NotFound:
            # A repository that has just gone out of reach answers 404 too.
            turn.read_repository()
            yield CommentRemoved(
                **where, actor=comment.actor, comment_id=comment_id, comment_kind=kind, body=comment.body
            )
