"""What a pull request or a commit says that it reverts."""

import re

from app.events import Ref
from app.evidence import prose, references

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
