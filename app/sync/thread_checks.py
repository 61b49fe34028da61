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
    Transferred,
    Trust,
)
from app.github import errors
from app.pipeline import erasing
from app.sources import exports
from app.sources.github_objects import Where, address
from app.sync import presence
from app.sync.turns import Turn, ask_about

_MAX_MOVES = 5
_LISTED_UNDER: dict[CommentKind, str] = {"comment": "issues", "review-comment": "pulls"}


def advance(turn: Turn) -> None:
    check(turn, turn.state["number"])


def check(turn: Turn, number: int) -> bool:
    """Read one thread again, and store what has become of it. Returns whether GitHub still shows it here."""
    where = Where(
        repo=turn.repo,
        source="api",
        trust=Trust.GITHUB,
        origin="GitHub's API",
        number=number,
        thread_kind=None,
    )
    try:
        issue = turn.client.get(f"{turn.path}/issues/{number}")
    except errors.Moved as moved:
        _follow(turn, where, moved.location)
    except errors.GitHubError as error:
        if isinstance(error, errors.Gone) and errors.is_deleted(error):
            turn.take([Deleted(**where)])
        else:
            _lose(turn, number, error)
    else:
        with turn.context.store.read() as connection:
            stored = erasing.load_by_number(connection, turn.repository, number)
        turn.take(exports.read_thread(issue, origin=where["origin"], source="api", trust=Trust.GITHUB))
        presence.note_shown(turn.context, turn.repository, [number])
        for kind in _LISTED_UNDER:
            turn.take(_removed_comments(turn, where, stored, kind))
        return True
    return False


def _lose(turn: Turn, number: int, error: errors.GitHubError) -> None:
    """Note that GitHub does not show the thread, if that is what `error` says. Else raise it."""
    if not (errors.is_withheld(error) or isinstance(error, errors.Gone)):
        raise error
    # It may be the repository that is out of reach.
    turn.read_repository()
    presence.lose(turn.context, turn.repository, number, is_withheld=errors.is_withheld(error))


def _follow(turn: Turn, where: Where, location: str) -> None:
    """Find where the issue has moved to. Wherever that is, it is no longer open here."""
    for _ in range(_MAX_MOVES):
        try:
            if (new := address(turn.client.get(location).get("html_url"))) is None:
                break
            ask_about(turn.context, turn.client, f"/repos/{new.repo.name}", None)
        except errors.Moved as moved:
            location = moved.location
        except (errors.Uncertain, errors.RateLimited, errors.Unauthorized):
            raise
        except errors.GitHubError:
            break
        else:
            turn.take([Transferred(**where, to=Ref(new.number, repo=new.repo.name))])
            return
    presence.lose(turn.context, turn.repository, where["number"], is_withheld=True)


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
