"""What a pull request says that it does to a test: disable it, enable it again, or fix it."""

import re
from dataclasses import dataclass
from enum import StrEnum

from app.events import Ref
from app.evidence import identity, prose, references, reverts
from app.evidence.candidates import mentions
from app.evidence.catalogue import UNKNOWN, Catalogue
from app.evidence.names import TestName
from app.text import clean

_MAX_DESCRIPTION = 5000
_NAME = "\ue000"
"""Stands in for a test's name, so that the grammar need not know their shapes."""

_VERB = re.compile(
    r"(?i)(?<![\w-])(?:"
    r"(?P<enable>(?:(?:re-?|re )?enabl|reactivat|restor)(?:e[sd]?|ing)|"
    r"un-?(?:skip|ignor|mut|disabl|quarantin)\w*|"
    r"(?:don'?t|do not|no longer|stop) (?:skip|ignor|disabl)\w*)|"
    r"(?P<disable>(?:disabl|ignor|mut|quarantin|deactivat)(?:e[sd]?|ing)|skip(?:s|ped|ping)?|xfail|"
    r"mark(?:s|ed)?(?= [^.]{1,200} as (?:ignored?|skipped|disabled|xfail)))|"
    r"(?P<fix>fix(?:e[sd]|ing)?|de-?flak\w+|stabili[sz]\w+|harden\w*))(?![\w-])"
)
_MARKER = re.compile(
    r"(?i)\b(?:(?P<on>add(?:s|ed|ing)?)|remov(?:e[sd]?|ing)|drop(?:s|ped)?) +(?:the +|an? +)?`?"
    r"(?:@(?:Disabled|Ignore)|@?(?:pytest\.mark\.|unittest\.)?(?:skip|xfail)|#\[ignore\]|DISABLED_)`?"
    r"(?: (?:annotation|marker|mark|decorator|prefix|attribute))? +(?:to|on|from|for)\b"
)
_NOT_A_VERB = re.compile(r"(?i)\b(?:the|a|an|of|to|for|not|is|are|was|were|be|been|previously|remove|add) $")
_PREPOSITION = r"(?:in|for|on|of|to|from|when|with|during|by|at|if|via|and|that|while)\b"
_TEST = rf"(?:{_NAME}|(?:unit ?)?tests?(?: ?cases?)?\b(?! (?:output|coverage|runner|infra|mode|log)))"
_DIRECT_OBJECT = re.compile(rf"(?i)[\s:]*(?:(?!{_PREPOSITION})[\w:#/'.-]+ +){{0,4}}{_TEST}")
_FLAKINESS = re.compile(
    r"(?i)\b(?:flak\w+|[ui]nstab\w+|intermittent|transient|sporadic|failing|hanging|broken)\b"
)
_PRONOUN = re.compile(r"(?i)\s*(?:it|them)?\s*(?:again|for now|temporarily)?[\s.,:;!()]*$")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n|#{2,} ")
_STATEMENT = re.compile(
    r"(?i)[\s*-]*(?:(?:this|the) (?:pr|patch|change|commit|pull request) |i |we )?(?:\w+ly |also )?"
)
# A sentence that brings up another test or thread than the one that is changed.
_ASIDE = re.compile(
    r"(?i)\b(?:similar\w*|like|unlike|same (?:as|way|fix)|unrelated|not related|separate\w*|later"
    r"|remain\w*|left"
    r"|follow[- ]?up|not (?:fix|address|touch|chang)\w*|depends on|blocked)\b|n't (?:fix|address|touch|chang)"
)
_A_CHANGE = re.compile(
    r"(?i)\b(?:(?<!tracked )(?<!reported )by|backports?(?: of)?|based on|on top of|since) $"
)
_COSMETIC = re.compile(
    r"(?i)\b(?:typos?|spelling|grammar|lint\w*|(?:check|code ?)?style|formatting|indentation|whitespace"
    r"|(?:java)?docs?|docstrings?|comments?|licen[sc]e|warnings?|imports?|naming|deprecat\w+|type hints?)"
    r" (?:\w+ )?(?:in|of|for|from) |\ue000(?:'s)? (?:typos?|(?:java)?docs?|docstrings?|comments?|name"
    r"|formatting)$"
)


class Action(StrEnum):
    DISABLE = "disable"
    ENABLE = "enable"
    FIX = "fix"
    REVERT = "revert"
    """Takes a fix back."""


@dataclass(frozen=True, slots=True)
class Change:
    """One thing done to tests, which are given by name, by the issues that track them, or not at all."""

    action: Action
    tests: tuple[TestName, ...] = ()
    issues: tuple[Ref, ...] = ()


def proposed(title: str, description: str = "", known: Catalogue = UNKNOWN) -> list[Change]:
    """The changes that a pull request announces, one for each action. Only a merge makes them true."""
    title, words = clean(title)[:1000], prose.split(clean(description)).prose[:_MAX_DESCRIPTION]
    title, words = (_MARKER.sub(_as_verb, text) for text in (title, words))
    found = _in_sentence(title, known)
    if reverts.inverts(_VERB.split(title, maxsplit=1)[0]):
        undone = {Action.DISABLE: Action.ENABLE, Action.ENABLE: Action.DISABLE}
        return [Change(undone[c.action], c.tests, c.issues) for c in found if c.action in undone]
    for sentence in _SENTENCE_END.split(words):
        # A description also tells history and plans, so only a plain statement counts.
        if (lead := _STATEMENT.match(sentence)) and _VERB.match(sentence, lead.end()):
            found += _in_sentence(sentence, known)
    changes = []
    for action in dict.fromkeys(change.action for change in found):
        tests = [test for change in found if change.action is action for test in change.tests]
        issues = [issue for change in found if change.action is action for issue in change.issues]
        if not tests and not issues and len({change.action for change in found}) == 1:
            told = "\n".join(each for each in _SENTENCE_END.split(words) if not _ASIDE.search(each))
            tests, issues = [spot.name for spot in mentions.in_words(told, known)], list(_refs(told))
        fullest = {name: test.name for test in identity.group(tests) for name in test.names}
        changes.append(
            Change(
                action, tuple(dict.fromkeys(fullest[name] for name in tests)), tuple(dict.fromkeys(issues))
            )
        )
    return changes


def _as_verb(marker: re.Match[str]) -> str:
    """To add `@Disabled` to a test is to disable it."""
    return "disable" if marker["on"] else "enable"


def _in_sentence(sentence: str, known: Catalogue) -> list[Change]:
    if not _VERB.search(sentence):
        return []
    spots = mentions.in_title(sentence, known)
    letters = list(re.sub(r"[`*\"{}]", " ", sentence))
    for spot in spots:
        letters[spot.start : spot.end] = _NAME.ljust(spot.end - spot.start)
    masked = "".join(letters)
    verbs = [verb for verb in _VERB.finditer(masked) if not _is_adjective(masked, verb)]
    ends = [*(verb.start() for verb in verbs[1:]), len(masked)]
    changes = []
    for verb, end in zip(verbs, ends, strict=False):
        start, action = verb.end(), Action(verb.lastgroup or "")
        if end < len(masked) and masked[start:end].strip() in ("and", "&", ",", "/", "+"):
            start, end = next(later.end() for later in verbs if later.start() == end), len(masked)
        elif _PRONOUN.match(masked[start:end]):  # "test_a: disable", "fix test_a and enable it"
            start, end = 0, verb.start()
        clause = " ".join(masked[start:end].split())
        if _acts_on_test(action, clause) or (start == 0 and _NAME in clause):
            tests = tuple(spot.name for spot in spots if start <= spot.start < end)
            changes.append(Change(action, tests, _refs(sentence[start:end])))
    return changes


def _refs(text: str) -> tuple[Ref, ...]:
    """The issues that `text` names, without what it shows to be other changes."""
    return tuple(
        found.ref
        for found in references.find(text)
        if found.kind != "pull" and not _A_CHANGE.search(text[max(found.start - 40, 0) : found.start])
    )


def _is_adjective(text: str, verb: re.Match[str]) -> bool:
    """As in "remove old ignored tests" and "a fix for the test"."""
    before = text[: verb.start()]
    after_word = verb[0].lower().endswith("ed") and re.search(
        r"(?i)(?<!and)(?<!ly)(?<!\bi)(?<=[a-z]) $", before
    )
    return bool(after_word or _NOT_A_VERB.search(before[-20:]))


def _acts_on_test(action: Action, clause: str) -> bool:
    """ "Disable the cache in FooTest" leaves the test running, while "fix a race in FooTest" does fix it."""
    if action is not Action.FIX:
        return _DIRECT_OBJECT.match(clause) is not None
    is_flaky = _FLAKINESS.search(clause) and re.search(r"(?i)\btests?\b|flak", clause)
    if not is_flaky and _COSMETIC.search(clause):
        return False
    added = re.search(r"(?i)\badd\w* ", clause.partition(_NAME)[0])
    return bool(is_flaky or (_NAME in clause and not added) or _DIRECT_OBJECT.match(clause))
