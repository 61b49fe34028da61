"""What a commit proves about a pull request."""

import re
from collections.abc import Sequence

from app.events import Closed, Committed, Event, Snapshot

_MERGE_SUBJECT = re.compile(
    r"^(?:Merge pull request|Auto merge of|Rollup merge of) #(\d{1,9})\b|\(#(\d{1,9})\)$"
)
_USUAL_DEFAULT_BRANCHES = ("main", "master", "trunk", "develop", "dev")


def merged_pull(message: str) -> int | None:
    """The pull request that a commit merges. In `add test for #3 (#12)` that is 12."""
    subject = _MERGE_SUBJECT.search(message.partition("\n")[0].strip())
    return int(subject[1] or subject[2]) if subject else None


def same_commit(one: str, other: str) -> bool:
    """Whether two hashes, of any lengths, are one."""
    return one.startswith(other) or other.startswith(one)


def is_default_branch(branch: str | None, default_branch: str | None) -> bool:
    """Whether `branch` is, or may well be, the default one. Mail never says which that is."""
    if branch is None:
        return True
    return branch == default_branch if default_branch else branch in _USUAL_DEFAULT_BRANCHES


def merges(number: int, events: Sequence[Event], default_branch: str | None) -> list[Committed]:
    """The commits that show pull request `number` merged.

    A commit on a side branch may be a draft or a backport, so it counts only if the pull request is
    closed and no better commit is known.
    """
    named = [event for event in events if isinstance(event, Committed) and merged_pull(event.body) == number]
    bases = {event.base_branch for event in events if isinstance(event, Snapshot) and event.base_branch}
    on_target = [c for c in named if c.branch in bases or is_default_branch(c.branch, default_branch)]
    return on_target or (named if any(isinstance(event, Closed) for event in events) else [])
