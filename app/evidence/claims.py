"""Whether the words around a test's name say that it failed or is flaky."""

import re

from app.evidence.log import Patterns

_REACH = 300
_SENTENCE_END = re.compile(
    r"[.!?](?:\s+(?=[A-Z@`{])|$)|\n|; |,? (?:but|while|whereas) (?!it\b|on\b|fail|some|is\b)"
)
_TROUBLE = re.compile(
    r"(?ia)\b(?:flak(?:e?y|e[sd]?|ing|iness)|de-?flake|fail(?:s|ed|ing|ures?)?|[ui]nstab\w+|intermittent\w*|"
    r"sporadic\w*|spurious\w*|transient|"
    r"hang(?:s|ing)?|hung|stall(?:s|ed|ing)?|stuck|freez\w+|deadlock\w*|crash\w*|segfault\w*|"
    r"tim(?:e|es|ed|ing)[ -]?outs?|broken?|breaks|errored|(?:not|n't) (?:stable|pass(?:ing)?)|"
    r"(?:pass(?:e[sd])?|green),? (?:except|apart from|other than))\b|^DISABLED\b|ly_failing\b"
    r"|失败|失敗|不稳定|不安定|超时|실패"
)
_ANY_TROUBLE = Patterns([_TROUBLE.pattern.replace("(?ia)", "(?i)")])
_DENIAL = re.compile(
    r"(?i)(?:\b(?:not|no|never|without|should|would|will|must|may|might|could|expected to|if|unless|"
    r"supposed to|whether|stopped|used to)|n't) (?:(?!sure|why|know|idea|related|understand)\w+ ){0,3}$"
)
# What follows describes the test, and not how it fared.
_PURPOSE = re.compile(
    r"(?i)\b(?:to|which|that) (?:check|verif|cover|ensure|assert|show|simulate|make[s]? sure|test)\w*\b|"
    r"\bfail\w* (?:without|before) (?:this|the|my) (?:patch|fix|change|pr)\b"
)
_CONDITION = re.compile(r"(?i)\s*(?:if|unless|in case)\b")
_REFERS_BACK = re.compile(
    r"(?i)[.!?]?\s*(?:it|this|that|the|this is)(?: one| test)? (?=is|has|was|keeps|fail|seems|still)"
)
_A_MEANS = re.compile(r"(?i)\b(?:using|via) `?$")
_A_LOGGER = re.compile(r" \((?:DEBUG|INFO|WARNING|ERROR)\):")
_LIST_ITEM = re.compile(r"[\s*#+`{\d.)\[\]x-]*")


def claims_trouble(text: str, start: int, end: int, *, in_its_sentence: bool = True) -> bool:
    """Whether the sentence around `text[start:end]`, the next one or a list's first line reports trouble."""
    above, below = text[max(start - _REACH, 0) : start], text[end : end + _REACH]
    before = _SENTENCE_END.split(above + "X")[-1][:-1]
    after = _SENTENCE_END.split(below, maxsplit=1)[0]
    if _A_MEANS.search(before) or _A_LOGGER.match(after):
        return False
    if asserts_trouble(f"{before}X{_PURPOSE.split(after, maxsplit=1)[0]}"):
        return in_its_sentence
    if follow_up := _REFERS_BACK.match(below, len(after)):
        return asserts_trouble(_SENTENCE_END.split(below[follow_up.end() :], maxsplit=1)[0])
    if _LIST_ITEM.fullmatch(before) and not re.search(r"(?i)\b(?:pass|ok\b)", after):
        lines = [line.strip() for line in text[max(start - 5 * _REACH, 0) : start].split("\n")[:-1]]
        lead_in = next((line for line in reversed(lines) if " " in line.lstrip("-*+#0123456789. ")), "")
        return lead_in.endswith(":") and asserts_trouble(lead_in)
    return False


def follows(text: str, end: int) -> bool:
    """Whether the trouble comes later in the sentence, so that the name at `end` may be what has it."""
    return asserts_trouble("X" + _SENTENCE_END.split(text[end : end + _REACH], maxsplit=1)[0])


def speaks_of_trouble(text: str) -> bool:
    """Whether any sentence of `text` could claim trouble."""
    return _ANY_TROUBLE.occur(text)


def asserts_trouble(sentence: str) -> bool:
    """Whether the sentence says that something fails, and neither denies nor supposes it."""
    if _CONDITION.match(sentence):
        return False
    return any(
        not _DENIAL.search(sentence[max(match.start() - 50, 0) : match.start()])
        for match in _TROUBLE.finditer(sentence)
    )
