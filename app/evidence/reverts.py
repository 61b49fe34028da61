"""What a pull request, a commit or a comment says is reverted."""

import re

from app.events import Ref
from app.evidence import prose, references

_VERB = r"(?:reverts?|reverting|backs? out|backing out|rolls? back|undo(?:es)?|unland)"
_REVERTS = re.compile(
    r"(?:^\W*(?:[\w./-]+: |\[[^\]]*\] ?){0,2}|\b(?:this|and|also) (?:pr |pull request |commit |change )?)"
    rf"{_VERB}(?: of)?:? "
    r"(?:(?:the|changes?|fix|from|in|of|commits?|merge|pr|pull request) ){0,4}[(`]?$",
    re.I,
)
_LIST_GOES_ON = re.compile(r"[)`]?(?:,| and|, and| &)? [(`]?")
# Git quotes the reverted subject, which after a squash merge ends in its pull request's number.
_QUOTED_SUBJECT = re.compile(rf"(?i)(?:\[[^\]]*\])?\W*{_VERB} \"(?!{_VERB}\b)[^\"]*\(#(\d{{1,9}})\)\"")
_QUOTED_TITLE = re.compile(rf"(?i)\b{_VERB}:? +[\"“'](.{{1,300}}?)(?: \(#\d+\))?[\"”'](?: \(#\d+\))?\s*$")
# "Undo" and "roll back" are also what programs do.
_IN_A_TITLE = re.compile(rf"(?i)\b(?:revert(?:s|ed|ing)?\b|{_VERB}:? +[\"“'])")
_THIS = r"(?:(?:this|your|the) (?:pr|pull request|change|commit)|this|it)"
_ANNOUNCED = re.compile(
    rf"(?im)(?:^|[.!] |, (?:so )?)(?:@[\w-]+ )?"
    rf"(?:(?:{_THIS} )?(?:was |got |has been )?(?:successfully )?reverted"
    rf"|(?:(?:i|we)(?:'ve| have)? )?(?:reverted|had to revert) {_THIS})"
    r"(?:[.!]|$| (?:in|by|via|with|because|as|since|for now)\b(?![^.\n]{0,100}(?:\?|local|my )))"
)
_NOT_DONE = re.compile(
    r"(?i)[)`]? \(?(?:is|was|would|will|did|does|may|might|partially|partly|in part|only)\b"
)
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
            is_said = (in_list or _REVERTS.search(lead)) and not _NOT_DONE.match(line, reference.end)
            end = reference.end if is_said else None
            found += [] if end is None else [reference.ref]
    return list(dict.fromkeys(found))


def quoted_title(title: str) -> str | None:
    """The title of the change that a pull request with this title takes back whole."""
    quoted = _QUOTED_TITLE.search(title[:400])
    return quoted[1] if quoted and "partial" not in title[: quoted.start()].lower() else None


def inverts(lead: str) -> bool:
    """Whether a title that starts with `lead` does the opposite of what follows. Two reverts cancel out."""
    return len(_IN_A_TITLE.findall(lead)) % 2 == 1


def is_announced(comment: str) -> bool:
    """Whether a comment on a pull request says that it was reverted. One that does so speaks for itself."""
    if "evert" not in comment:
        return False
    words = prose.split(comment).prose[:1000]
    return bool(_ANNOUNCED.search(words)) and not any(each.ref.number for each in references.find(words))
