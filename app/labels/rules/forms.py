"""The lines of an issue form or template: which are the form's own words, and what its answers say."""

import re
from typing import NamedTuple

DENIAL = "not "

# Each pattern is applied to one line of a few hundred characters.
_HEADING = re.compile(r"#{1,6} |h[1-6]\. |\*\*[^*]+\*\*[\s:?]*$")
_INSTRUCTION = re.compile(
    r"[-*] \[[ xX]\]|_?No response|Created attachment|(?:/?cc|CC):? @|</?(?:details|summary)|!\["
    r"|(?:<em>|[-*] )?(?:A clear and concise|Thank you for submitting|Are you willing|Describe steps"
    r"|Attach the|Please (?:make sure|go to|provide|fill)|Provide (?:a|the) "
    r"|Include any logs|If applicable|If there are particular"
    r"|You can collect|Steps to reproduce|Add any other context)"
)
_SETTING = re.compile(
    r"\b(?:versions?|platform|system information|installed (?:from|using)|installation|architecture|urgency"
    r"|issue type|custom code|mobile device|gpu model|execution provider|environment|reproduced the bug"
    r"|^source|^os|api$|quantized model|model file|cuda/cudnn|gpu$|^components?\b)\b",
    re.I,
)
_ASKS_FOR_THE_REPORT = re.compile(r"(?i)\b(?:describe|description|summary|happen(?:ed|s)|problem)\b")
_YES_OR_NO = re.compile(
    r"(?i)[*_ -]*(?:(yes|true|yep)|no|false|nope)(?:[\W_]*$|(?=(?:[,.;!] | [-(]).{1,24}$))"
)
_INLINE_QUESTION = re.compile(r"(.{6,160}?[?:][*_ ?:]*) +(\S.*)")
_MARKUP = re.compile(r"^(?:#+|h[1-6]\.) |\*")
_TICKED = re.compile(r"[-*] \[[xX]\] +(?!I )(.{3,70})$")
_LEAD_IN = re.compile(r"(?i)^\W*(?:(?:is|are|was|does|do|did|can|could|has|have|you|it|this|the|an?) )*")
_SENTENCE = re.compile(r"(?i)\w (?:is|are|was|does|doesn't|won't|fails?|failed|takes|than|when|since) \w")
_SHORT_ANSWER = 60


class Answer(NamedTuple):
    """A choice made in a form."""

    meaning: str
    """As a statement: "not reproduces locally"."""
    written: str


def is_heading(line: str) -> bool:
    """In Jira's markup, `#` begins an item of a numbered list."""
    is_item = line.startswith("# ") and not line.endswith(("?", ":")) and _SENTENCE.search(line)
    return bool(_HEADING.match(line) and not is_item)


def asks_for_a_setting(name: str) -> bool:
    """Whether a field is about the environment. "Describe the bug, with version and platform" is not."""
    return bool(_SETTING.search(name.strip("#*:- "))) and not _ASKS_FOR_THE_REPORT.search(name)


def is_boilerplate(line: str, under_a_setting: bool) -> bool:
    """Whether `line` is a template's instruction or a short answer about the environment."""
    if _INSTRUCTION.match(line) or (under_a_setting and _is_value(line)):
        return True
    name, colon, value = line.partition(":")
    return bool(colon and len(name) < 130 and _is_value(value) and asks_for_a_setting(name))


def answer(question: str, line: str) -> Answer | None:
    """What `line` says if it is a ticked box, or a yes or no to `question` or to a question of its own."""
    if ticked := _TICKED.match(line):
        return Answer(ticked[1], ticked[1])
    reply = _YES_OR_NO.match(line) if question else None
    if not reply and (inline := _INLINE_QUESTION.match(line)):
        question, reply = inline[1], _YES_OR_NO.match(inline[2])
    if not reply:
        return None
    question = _MARKUP.sub("", question).strip("-_ ")
    claim = _LEAD_IN.sub("", question)
    return Answer(claim if reply[1] else DENIAL + claim, f"{question} {reply[0].strip('*_.!- ')}")


def _is_value(text: str) -> bool:
    return len(text) < _SHORT_ANSWER and not _SENTENCE.search(text)
