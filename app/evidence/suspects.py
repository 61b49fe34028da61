"""The change that a reporter blames: "slow since #12", "bisected to abc1234", "#12 broke the build"."""

import re

from app.events import GITHUB_HOST, Ref
from app.evidence import prose, references
from app.evidence.references import Reference

MAX_REFERENCES = 200
"""Only the first are weighed: a text with more is a changelog."""
_REACH = 200
"""How far the words about a reference may stand from it."""
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|\n\s*\n|\n\s*[-*] |\bbut\b|\bhowever\b")
_LINK_TEXT = re.compile(r"\[[^\[\]\n]{0,100}(?:\]\(|\|)$")
_FILLER = (
    r"(?:[\s:,(\[`*<{]|\b(?:the|this|that|a|is|was|be|seems|appears|to|probably|likely|possibly|either|recent"
    r"|commits?|changes?|changeset|pr|pull|request|merge|merging|merged"
    r"|of|in|from|range|revision|rev|patch)\b)*+$"
)
_BLAMES = re.compile(
    r"\b(?:(?:caused|introduced|broken|triggered|regressed|exposed|broke|slowed down)"
    r" (?:by|in|with|since|after)"
    r"|(?:regression|fallout|breakage|side[- ]effect) (?:from|of|in|since|after|due to|between|range|window)"
    r"|(?:bisect\w*+|narrowed|traced|tracked(?: \w++){0,2} down)(?: \w++){0,4}?"
    r" (?:to|at|shows|found|gives|blames|identified)"
    r"|first (?:bad|failing|broken|slow) commit|(?:offending|guilty|bugged|suspected) (?:commit|change|pr)"
    r"|culprit|suspects?|blames?)" + _FILLER,
    re.I,
)
_FOLLOWS = re.compile(
    r"\b(?:(?:after|since)(?: [^\s,]++){0,7}? (?:in|by|with|via)|after|since|(?<!the )following|due to"
    r"|because of"
    r"|start(?:ed|ing|s)(?: \w++){0,3}? (?:with|from|at|in)|between)" + _FILLER,
    re.I,
)
_REVERTS = re.compile(r"\b(?:revert(?:ing|ed)?|backing out)" + _FILLER, re.I)
_IS_BLAMED = re.compile(
    r"[\s)\]`*>}]*+(?:,? ?(?:which|that) )?"
    r"(?:(?:has|have|may|might|could|probably|likely|possibly|apparently|seems|appears|to) ){0,4}"
    r"(?:(?:broke|breaks|broken|caused|causes|regressed|slowed)\b(?! by\b)|introduced (?:an? |the "
    r"|this )?(?:\w++ )?"
    r"(?:regression|bug|slowdown|failure|race|problem|issue|flak)"
    r"|(?:is|be|was|looks like) (?:the |to )?(?:\w++ )?(?:culprit|cause|blame|first bad commit|suspect)\b)",
    re.I,
)
_TROUBLE = re.compile(
    r"\b(?:slow|fail|flak|brok|break|regress|crash|hang|error|time[sd]? ?out|timing out|unstable"
    r"|segfault|leak|worse|(?<!no )longer|degrad|dropped|stopped"
    r"|(?:this|it) (?:started|began)(?: happening| occurring)? (?:after|since|with)"
    r"|no longer (?:\w++ ){0,3}?(?:work|build|compile|run|start|possible|any effect)"
    r"|(?:can|does|do|wo)(?:n't|not| not) (?:build|compile|work))",
    re.I,
)
_A_FAULT = re.compile(
    r"(?:\b(?:bug|problem|issue|race|regression|behaviou?r|failure|error|crash|slowdown|flak\w++|leak|this|it|that"
    r"|which)|(?:^|\()\W*+(?:\w++)?)"
    r"(?: (?:was|is|got|has|have|been|be|may|might|must|seems|appears|to|\w+ly|first|perhaps|maybe))*+ ?$",
    re.I,
)
_RELIEF = re.compile(
    r"\b(?:fix(?:es|ed)|resolve[sd]|solve[sd]|helps|restore[sd]|pass(?:es)?|works|away|gone)\b", re.I
)
_NO_TROUBLE = re.compile(
    r"\b(?:still|even|once|will|ll|should|fixed|resolved|(?:no longer|stopped|not|n't|never) (?:\w++ ){0,2}"
    r"(?:fail|flak|slow|crash|hang|leak|br[eo]))|\b(?:no|any) (?:more )?(?:fail|error)",
    re.I,
)
_DENIAL = re.compile(
    r"(?:\b(?:not|never|nor|neither|doubt|thought|unlikely|cannot|ruled? out)|n['’]t)\b(?! sure)", re.I
)
_CLAUSE_END = re.compile(r",|:|\b(?:and|because|so)\b| - ")
_NOT_A_CHANGE = re.compile(
    r"\b(?:(?:reported|described|discussed|mentioned|noted|tracked|seen|filed) in|(?:due to"
    r"|because of) this:)\W*+$",
    re.I,
)
_AND = re.compile(r"[\s`)\]]*+(?:,|,? ?(?:and|or|and/or)|\.{2,3}|/)[\s`(\[]*+")
_STRUCK_OUT = re.compile(r"~~[^~]{1,1000}~~|(?<!\S)~[A-Za-z][^~\n]{1,300}(?<! )~")
_CODE = re.compile(r"`[^`]{1,200}`")
_SHA = r"[0-9a-f]{7,40}"
_RANGE = re.compile(rf"(?:https?://\S{{1,200}}?/compare/)?\b({_SHA})\.{{2,3}}({_SHA})\b")


def find(text: str, host: str = GITHUB_HOST) -> list[Ref]:
    """The changes that the author of `text` suspects, in order and once each. A range gives both its ends."""
    words = _STRUCK_OUT.sub(" ", prose.split(text).prose)
    if ".." in words:
        words = _RANGE.sub(r"\1 .. \2", words)
    suspects: list[Ref] = []
    for listed in _lists(words, references.find(words, host)[:MAX_REFERENCES]):
        start, end = listed[0].start, listed[-1].end
        before = _SENTENCE_END.split(_LINK_TEXT.sub("", words[max(start - _REACH, 0) : start]))[-1]
        after = _SENTENCE_END.split(words[end : end + _REACH])[0]
        if _is_suspected(" ".join(before.split()) + " ", after):
            suspects += [reference.ref for reference in listed]
    return list(dict.fromkeys(suspects))


def _lists(words: str, found: list[Reference]) -> list[list[Reference]]:
    """References joined by "and", "or" or dots share the words around them."""
    lists: list[list[Reference]] = []
    for reference in found:
        if lists and _AND.fullmatch(words, lists[-1][-1].end, reference.start):
            lists[-1].append(reference)
        else:
            lists.append([reference])
    return lists


def _is_suspected(before: str, after: str) -> bool:
    if _NOT_A_CHANGE.search(before):
        return False
    if blame := _BLAMES.search(before):
        subject = _CLAUSE_END.split(before[: blame.start()])[-1]
        # Features are introduced too.
        if blame[0].startswith("introduced") and not _A_FAULT.search(subject):
            return False
        return not _DENIAL.search(subject)
    if blame := _IS_BLAMED.match(after):
        return not _DENIAL.search(_CLAUSE_END.split(before)[-1] + blame[0])
    if _REVERTS.search(before):
        return bool(_RELIEF.search(after)) and not _DENIAL.search(after)
    # "After #12" only dates something: it blames when that something is trouble.
    if follows := _FOLLOWS.search(before):
        sentence = _CODE.sub(" ", before + after).replace('"', "")
        denied = re.search(r"(?:\bnot|n't) $", before[: follows.start()])
        return bool(_TROUBLE.search(sentence)) and not _NO_TROUBLE.search(sentence) and not denied
    return False
