"""Merge the copies and versions of one comment, and apply tombstones. `comment_groups` gathers them."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from app.events import Commented, CommentKind, CommentRemoved, Trust
from app.lifecycle.copies import best_actor, best_time, fidelity
from app.lifecycle.history import Comment, Entry, places_of, sources_of

# What is left after this survives rendering, re-wrapping, and the `?` that old mail has for non-ASCII.
_NOT_COMPARED = re.compile(r"\]\([^\s()]{1,2000}\)|[^a-z0-9\]]+|\]")
_OPENING_LETTERS = 60


def _letters(text: str) -> str:
    letters = _NOT_COMPARED.sub("", text.lower())
    return letters if len(letters) >= 2 else "".join(text.split())


def fingerprint(comment: Commented | CommentRemoved) -> str:
    """Hashes of the opening and of the whole of a comment's text, joined by a dot."""
    if comment.fingerprint:
        return comment.fingerprint
    letters = _letters(comment.body).encode()
    return ".".join(
        hashlib.blake2b(part, digest_size=8).hexdigest() for part in (letters[:_OPENING_LETTERS], letters)
    )


@dataclass
class Copies:
    """Everything seen of one comment."""

    identity: tuple[CommentKind, int] | None
    versions: list[Commented] = field(default_factory=list)
    tombstones: list[CommentRemoved] = field(default_factory=list)

    @property
    def events(self) -> list[Commented | CommentRemoved]:
        return [*self.versions, *self.tombstones]

    def is_removed(self, version: Commented) -> bool:
        return bool(self.tombstones) and any(stone.trust >= version.trust for stone in self.tombstones)


def _precedence(version: Commented) -> tuple[object, ...]:
    return (
        version.trust,
        version.edited,
        version.edited or fidelity(version),
        version.edited_at or version.at or "",
        version.position or 0,
        not version.truncated,
    )


def _best_version(versions: list[Commented]) -> Commented:
    if len(versions) == 1:
        return versions[0]
    # An edit mail can come without text; the comment then keeps what it had. GitHub's own edit clears it.
    worded = [v for v in versions if v.body or (v.edited and v.trust == Trust.GITHUB)] or versions
    best = max(worded, key=_precedence)
    if best.truncated:
        start = _letters(best.body)
        whole = [
            v
            for v in worded
            if not v.truncated and v.trust == best.trust and _letters(v.body).startswith(start)
        ]
        return max(whole, key=_precedence, default=best)
    return best


def edited_out(copies: Copies) -> list[Commented]:
    """The versions with words that a later one has replaced. They will never be shown again."""
    versions = [version for version in copies.versions if not copies.is_removed(version)]
    if len(versions) < 2:
        return []
    best = _best_version(versions)

    def is_replaced(version: Commented) -> bool:
        # Old mail and saved pages do not call an edit so: it is the same id again, in other words.
        said_again = version.comment_id is not None and version.source == best.source and not best.truncated
        return (best.edited or said_again) and _precedence(version) < _precedence(best)

    return [version for version in versions if version.body not in best.body and is_replaced(version)]


def entries(copies: Copies) -> Iterator[Entry]:
    """The timeline entries of one comment: made and edited, or removed."""
    identity = copies.identity
    comment_id = identity[1] if identity else None
    versions = [version for version in copies.versions if not copies.is_removed(version)]
    if not versions:
        stones = copies.tombstones
        at = best_time((stone, stone.at) for stone in stones)
        yield Entry(
            "removed", best_actor(stones), at, sources_of(stones), {"comment": comment_id}, sequence=identity
        )
        return
    best = _best_version(versions)
    edits = [version for version in versions if version.edited and version.trust == best.trust]
    edited_at = max((edit.edited_at for edit in edits if edit.edited_at), default=None)
    comment = Comment(
        id=comment_id,
        kind=identity[0] if identity else best.comment_kind,
        author=best_actor(versions),
        body=best.body,
        at=best_time((version, version.at) for version in versions),
        truncated=best.truncated,
        edited=bool(edits),
        path=best.path or next((version.path for version in versions if version.path), None),
        trust=best.trust,
    )
    details = {"comment": comment_id}
    yield Entry(
        "commented",
        comment.author,
        comment.at,
        sources_of(versions),
        details,
        comment=comment,
        sequence=identity,
        places=places_of(versions),
    )
    if edits:
        yield Entry("edited", comment.author, edited_at, sources_of(edits), details, sequence=identity)
