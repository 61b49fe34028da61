"""What a pull request or a commit says that it reverts."""

import re
from collections.abc import Iterable
from dataclasses import replace

from app.events import Ref
from app.evidence import prose, references
from app.lifecycle.surroundings import Other

_REVERTS = re.compile(
    r"(?:^\W*(?:[\w./-]+: |\[[^\]]*\] ?){0,2}|\b(?:this|and|also) (?:pr |pull request |commit |change )?)"
    r"(?:reverts?|reverting|backs? out|backing out|rolls? back)(?: of)?:? "
    r"(?:(?:the|changes?|fix|from|in|of|commits?|merge|pr|pull request) ){0,4}[(`]?$",
    re.I,
)
_LIST_GOES_ON = re.compile(r"[)`]?(?:,| and|, and| &)? [(`]?")
# Git quotes the reverted subject, which after a squash merge ends in its pull request's number.
_QUOTED_SUBJECT = re.compile(r"\W*revert \"(?!revert\b)[^\"]*\(#(\d{1,9})\)\"", re.I)
_LEAD = 100


def reverted(title: str, body: str, host: str) -> list[Ref]:
    """The pull requests and commits that a change takes back whole, as its title or description says."""
    if title.lower().lstrip().startswith("partial"):
        return []
    found = [Ref(int(quoted[1]))] if (quoted := _QUOTED_SUBJECT.match(title)) else []
    for line in (title, *prose.split(body).prose.split("\n")):
        end = None
        for reference in references.find(line, host):
            lead = line[max(0, reference.start - _LEAD) : reference.start].rpartition(". ")[2]
            in_list = end is not None and _LIST_GOES_ON.fullmatch(line, end, reference.start)
            end = reference.end if in_list or _REVERTS.search(lead) else None
            found += [] if end is None else [reference.ref]
    return list(dict.fromkeys(found))


def as_it_stands(change: Other, reverts: Iterable[Other]) -> Other:
    """`change`, marked if one of `reverts` was merged after it and has not been reverted in turn."""
    for revert in reverts:
        in_force = revert.state == "merged" and revert.on_default_branch and revert.reverted_at is None
        if in_force and change.state == "merged" and order(revert) > order(change):
            number = revert.ref.number if revert.ref.repo == change.ref.repo else None
            return replace(change, reverted_at=revert.closed_at or "", reverted_by=number)
    return change


def order(change: Other) -> tuple[str, int]:
    """Sorts a revert after what it reverts. Only the undated need their numbers for that."""
    return change.closed_at or "", change.ref.number or 0
