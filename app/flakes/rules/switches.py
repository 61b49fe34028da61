"""What people and bots say has been done to a test: "muted on main", "re-enabled in #12"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from app import memo
from app.events import Ref
from app.evidence import branches, prose, references
from app.evidence.candidates import mentions
from app.evidence.catalogue import UNKNOWN, Catalogue
from app.evidence.changes import Action
from app.evidence.log import Patterns
from app.evidence.names import TestName

_MAX_CHARACTERS = 5000
_NAME, _REF = "\ue000", "\ue001"
_CUE = Patterns(
    [
        r"(?i)abl(?:ed|ing)|(?:dis|en)able|mut(?:e|ing)|skip|ignor|quarantin|xfail|awaitsfix|revert|turned"
        r"|activated|switched"
    ]
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_CLAUSE_END = re.compile(r"(?i); |,? (?:but|so|and then|and(?! [\ue000\ue001]| \S*\d| ma(?:in|ster)\b)) | - ")
_LINK_TEXT = re.compile(r"\[([^\[\]\n]{0,200})\]\((https?://[^\s()]{1,500})\)")

_OFF = (
    r"(?P<off>disabled|muted|skipped|ignored|quarantined|xfailed|deactivated|(?:turned|switched) off"
    r"|marked (?:as )?@?(?:ignored?|skipped|disabled|xfail|awaitsfix))"
)
_ON = (
    r"(?P<on>(?:re-?)?enabled|un-?(?:muted|skipped|ignored|quarantined)|reactivated|turned back on"
    r"|no longer (?:disabled|muted|skipped|ignored|quarantined))"
)
_DONE = rf"(?:{_OFF}|{_ON})"
_HOW = r"(?:(?:now|just|also|already|since|temporarily|currently|therefore|still|then|been) )*"
_TEST = (
    rf"(?P<what>(?:(?:the|this|that|these|those|both|all) )*(?:(?:flaky|failing|whole) )?"
    rf"(?:(?:tests? )?{_NAME}(?:(?:,| and|, and) {_NAME})*(?: tests?)?"
    r"|(?:test ?case|test|suite)s?)|it|them|this)"
)
_LEAD = r"(?i)[^\w\ue000\ue001]*(?:(?:fyi|update|note|ok|for now|meanwhile|in the meantime)[,:]? )?"
_DOER = rf"(?:(?:i|we|@[\w-]+|{_REF})(?:'ve| have| has)? )?"
_MARKER = r"(?:@(?:Ignore|Disabled|AwaitsFix)|(?:@?pytest\.mark\.)?(?:skip|xfail))(?: (?:annotation|marker))?"
_FORMS = [
    re.compile(_LEAD + form + r"(?P<rest>(?:[ .,:;!(].*)?)$")
    for form in (
        rf"{_DOER}{_HOW}{_DONE} {_TEST}",
        rf"{_TEST}(?: (?P<state>is|are|remains|stays)|'s| was| were| has| have| got) {_HOW}{_DONE}",
        rf"(?P<what>(?:flaky )?tests?) {_HOW}{_DONE}(?!:)",
        rf"{_DOER}{_HOW}(?:turned|switched) {_TEST} (?:(?P<off>off)|(?P<on>back on))",
        rf"{_DOER}{_HOW}(?:pushed|merged|committed) {_REF} to"
        rf" (?:(?P<off>disable|mute|skip|quarantine)|(?P<on>re-?enable|unmute|unskip)) {_TEST}",
        rf"(?:(?P<state>is|are) |was |were |has |have )?{_HOW}{_DONE}",
        rf"{_DOER}{_HOW}marked {_TEST} (?:as |with )?"
        r"@?(?P<off>ignored?|skip(?:ped)?|disabled|xfail|awaitsfix)",
        rf"{_DOER}{_HOW}(?:(?P<off>added)|(?P<on>removed)) (?:an? |the )?{_MARKER}(?: (?:to|on"
        rf"|from) {_TEST})?",
        rf"(?:the )?ci {_HOW}(?P<off>skips|ignores) {_TEST}",
        rf"(?:(?P<off>disabling|muting|skipping)|(?P<on>re-?enabling|unmuting))"
        rf"(?: {_TEST})?(?=(?: for now)?,? (?:in|via|with|see) {_REF})",
    )
]
_UNDONE = r"(?:(?P<on>mute|muting|skip|disabling|disablement|quarantine)|(?P<fix>fix))(?: (?:commit|pr))?"
_REVERTS = [
    re.compile(_LEAD + form + r"(?P<rest>(?:[ .,:;!(].*)?)$")
    for form in (
        rf"(?:(?:i|we|{_REF})(?:'ve| have| has| had to)? )?{_HOW}revert(?:ed|(?<=to revert))"
        rf" (?:the|that|my) {_UNDONE}",
        rf"(?:the|that|my) {_UNDONE} (?:was|is|has|got|had to be) {_HOW}reverted",
    )
]
_REVERTED = re.compile(
    rf"{_LEAD}(?:(?:(?:i|we)(?:'ve| have)? )?{_HOW}reverted (?:commit |pr )?{_REF}"
    rf"|(?:commit |pr )?{_REF} (?:was|is|has|got|had to be) {_HOW}reverted)"
    rf"(?:$|[.,!]| (?:in|by|via) {_REF}| on ma| because| as )"
)
_GOES_ON = re.compile(
    r"(?i)\s*(?:$|[.,;!(]|:(?! ?\d)|(?:in|by|via|on|with|until|again|as|because|since|due|pending|while"
    r"|temporarily|now|today|yesterday|to (?:unblock|keep|get|stop)"
    r"|for (?:now|the (?:time|moment)|as long|being|flak\w+))\b"
    rf"|(?:for )?{_REF})"
)
# A trial, or a skip that one run or one platform makes by itself.
_NOT_FOR_ALL = re.compile(
    r"(?i)\?|\b(?:local\w*|my|this (?:pr|patch|branch)|if|unless|when|[cw]ould|might|by default|(?:that|this"
    r"|the last) (?:run|build)"
    r"|to (?:see|check|verify|test))\b"
)
_ON_A_PLATFORM = re.compile(r"(?i) (?:on|in|with|for) (?!ci\b|now\b|the (?:time|moment)|as long|being|flak)")
_ONLY_OF_TESTS = re.compile(r"(?i)(?:un-?)?(?:mut|quarantin|skip)|xfail|awaitsfix|re-?enabl|added|removed")
_FOR_A_WHILE = re.compile(r"(?i)\b(?:for now|until|temporarily)\b")
_OF_THE_TEST = re.compile(
    rf"(?i)|(?:it|this|th(?:e|is) test|{_NAME}) (?:is|was|keeps|fails)\b[^.]{{0,60}}\.?"
)
_HOLDS_IT_OFF = re.compile(r"\W{0,2}DISABLED\b")
_TAG = r"(?:(?:tests?|status)\W{1,2})?(?:muted|quarantined)|(?:muted|quarantined|skipped|disabled)\Wtests?"
_LABEL = re.compile(rf"(?i){_TAG}|tests?\W{{1,2}}(?:skipped|disabled)|skipped")
_TITLE_TAG = re.compile(rf"(?i)[\[(](?:{_TAG}|skipped|disabled)[\])]")


@dataclass(frozen=True, slots=True)
class Statement:
    """That tests have been disabled or re-enabled, or their fix reverted."""

    action: Action | None
    """None if all it says is that `ref` has been reverted."""
    tests: tuple[TestName, ...]
    """Empty for the test that the thread is about."""
    plural: bool
    ref: Ref | None
    """The pull request or commit that did it."""
    branch: str | None
    """The release branch, if it was done only there."""
    on_mainline: bool
    """The words say so."""


def holds_off(title: str) -> bool:
    """Whether the title is of the kind that makes a CI skip a test for as long as its issue is open."""
    return _HOLDS_IT_OFF.match(title) is not None


def is_label(name: str) -> bool:
    """Whether a tracker's label says that the issue's test is disabled."""
    return _LABEL.fullmatch(name) is not None


def is_tagged(title: str) -> bool:
    """Whether a title says so with a tag: "[Muted] test_a fails"."""
    return _TITLE_TAG.search(title) is not None


def statements(text: str, known: Catalogue = UNKNOWN) -> tuple[Statement, ...]:
    """What the author of `text` says has been done. Plans, questions and trials do not count."""
    return tuple(_statements(text, known)) if has_cue(text) else ()


@memo.by_text
def has_cue(text: str) -> bool:
    """Whether `text` may hold any statement. Few do."""
    return _CUE.occur(text)


def _statements(text: str, known: Catalogue) -> Iterator[Statement]:
    words = _LINK_TEXT.sub(r"\2", prose.split(text).prose[:_MAX_CHARACTERS]).replace("’", "'")
    told: list[str] = []
    for sentence in _SENTENCE_END.split(words):
        if not _CUE.occur(sentence) or _NOT_FOR_ALL.search(re.sub(r"https?://\S+", "", sentence)):
            told.append(sentence)
        else:
            masked, names, refs = _masked(sentence[:600], known)
            for clause in _CLAUSE_END.split(masked):
                # "I disabled it" is as often said of a cache, unless nothing else has been spoken of.
                is_clear = bool(_OF_THE_TEST.fullmatch(" ".join(told))) and masked.endswith(clause)
                told.append(clause)
                own_names = [names.pop(0) for _ in range(clause.count(_NAME))]
                own_refs = [refs.pop(0) for _ in range(clause.count(_REF))]
                found = _statement(clause, own_names, own_refs, words, is_clear)
                # "I reverted #12 and it still fails" is a trial.
                if found and (found.action or masked.endswith(clause)):
                    yield found


def _masked(sentence: str, known: Catalogue) -> tuple[str, list[TestName], list[Ref]]:
    """The sentence with one character for each name and reference, and those."""
    sentence = sentence.replace(_NAME, " ").replace(_REF, " ")
    letters, cited = list(sentence), references.find(sentence)
    spots = [
        s
        for s in mentions.in_words(sentence, known)
        if not any(r.start < s.end and s.start < r.end for r in cited)
    ]
    for start, end, mark in [
        *((s.start, s.end, _NAME) for s in spots),
        *((r.start, r.end, _REF) for r in cited),
    ]:
        letters[start:end] = [mark, *[""] * (end - start - 1)]
    masked = " ".join(re.sub(r"[`*{}\[\]]|\(\)", "", "".join(letters)).split())
    return masked, [spot.name for spot in spots], [each.ref for each in cited]


def _statement(
    clause: str, names: list[TestName], refs: list[Ref], whole: str, is_clear: bool
) -> Statement | None:
    if _REVERTED.match(clause):
        return Statement(None, (), True, refs[0], branches.named_in(clause, bare_versions=True), False)
    match = next(filter(None, (form.match(clause) for form in (*_FORMS, *_REVERTS))), None)
    if match is None or not _GOES_ON.match(rest := match["rest"]):
        return None
    said = {"what": None, "state": None, "off": None, "fix": None} | match.groupdict()
    what = (said["what"] or "").lower()
    doer = re.search(
        rf"^\W*?{_REF}|\b(?:in|by|via|with) (?:(?:commit|pr|pull request) )?{_REF}"
        rf"|(?:[:(]|pushed|merged|committed|, see) ?{_REF}",
        clause,
    )
    ref = refs[clause.count(_REF, 0, doer.end()) - 1] if doer else None
    # A bare "Skipped." is followed by a list of branches.
    place = rest if rest.strip(" .:!") else whole[:300] if not what else ""
    branch, on_mainline = branches.named_in(place, bare_versions=True), branches.names_mainline(place)
    is_placed = bool(ref or branch or on_mainline)
    if match.re in _FORMS:
        is_vague = what in ("", "it", "them", "this") and not _ONLY_OF_TESTS.match(said["off"] or match["on"])
        is_meant = is_placed or _FOR_A_WHILE.search(clause)
        if is_vague and not is_meant and not (is_clear and said["off"]):
            return None
        # "It was skipped" tells how one run went.
        if re.search(r"(?i)\b(?:was|were|got|tests?) (?:skipped|ignored)", clause) and not is_meant:
            return None
        if (said["state"] or not what) and not is_placed and _ON_A_PLATFORM.match(rest):
            return None
    action = Action.REVERT if said["fix"] else Action.DISABLE if said["off"] else Action.ENABLE
    plural = what == "them" or (what.endswith("s") and what != "this")
    return Statement(action, tuple(names[: what.count(_NAME)]), plural, ref, branch, on_mainline)
