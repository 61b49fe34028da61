"""Read the opening of a report as a person would: its sentences and errors, without the form around them."""

import re
from dataclasses import dataclass

from app.evidence.prose import split
from app.labels.rules.signs import find_signs
from app.text import clean

MAX_BODY = 5_000
"""A report says what it is about early; the rest costs time and adds noise."""
MAX_PROSE = 1_200
MAX_LINE = 600
MAX_ERRORS = 3
MAX_FORM_LINES = 12

# Each pattern is applied to one line of at most MAX_LINE characters.
_LINK = re.compile(r"https?://[^\s)\]|]+")
_HEADING = re.compile(r"#{1,6} |h[1-6]\. |\*\*[^*]+\*\*[\s:?]*$")
_FORM_LINE = re.compile(
    r"[-*] \[[ xX]\]|_?No response|Created attachment|(?:/?cc|CC):? @|</?(?:details|summary)|!\["
    r"|(?:<em>|[-*] )?(?:A clear and concise|Thank you for submitting|Are you willing|Describe steps"
    r"|Attach the|Please (?:make sure|go to|provide|fill)|Provide (?:a|the) "
    r"|Include any logs|If applicable|If there are particular"
    r"|You can collect|Steps to reproduce|Add any other context)"
)
_FORM_FIELD = re.compile(
    r"\b(?:versions?|platform|system information|installed (?:from|using)|installation|architecture|urgency"
    r"|issue type|custom code|mobile device|gpu model|execution provider|environment|reproduced the bug"
    r"|^source|^os|api$|quantized model|model file|cuda/cudnn|gpu$)\b",
    re.I,
)
_LOG_LINE = re.compile(
    r"at [\w$.<>/`]+ ?\(|File \"|Traceback |\[(?:ERROR|INFO|WARN|DEBUG|javac|junit| ?\d+%)|\$ |-- [A-Z]"
    r"|\d{2,4}[-/:]\d\d[-/:]\d\d|Caused by|\S+:\d+[:)]|\S+(?:Error|Exception)\b:|[A-Z]?:?[/\\]\S+[/\\]"
    r"|(?:error|warning|note)(?:\[\w+\]| \w+\d)?:|make(?:\[\d+\])?:"
)
_ERROR = re.compile(r"error|Error|ERROR|Exception|FAIL|failed|undefined reference|panicked")


@dataclass(frozen=True, slots=True)
class Opening:
    """What a body says first."""

    prose: tuple[str, ...]
    """Lines in the author's own words."""
    errors: tuple[str, ...]
    """The first lines of pasted output that report an error."""
    signs: tuple[tuple[str, str], ...] = ()
    """The kinds of thing that it pastes, each with its first passage."""
    form: tuple[str, ...] = ()
    """The first headings and short answers of its template, which tell one form of a tracker from another."""


def read(body: str) -> Opening:
    """Return the opening of `body`, which may be Markdown, Jira markup or plain text."""
    text = clean(body[: 2 * MAX_BODY])[:MAX_BODY]
    parts = split(text)
    form: list[str] = []
    prose: list[str] = []
    pasted: list[str] = []
    room, in_form_field = MAX_PROSE, False
    for raw in parts.prose.split("\n"):
        line = raw.strip()[:MAX_LINE]
        if not line:
            continue
        if _HEADING.match(line):
            in_form_field = bool(_FORM_FIELD.search(line.strip("#*: ")))
            form.append(line)
        elif _LOG_LINE.match(line):
            pasted.append(line)
        elif room <= 0:
            continue
        elif _is_form(line, in_form_field):
            form.append(line)
        else:
            prose.append(_LINK.sub(" ", line))
            room -= len(prose[-1])
    errors = _first_errors([*parts.code.split("\n"), *pasted])
    return Opening(tuple(prose), errors, find_signs(text), tuple(form[:MAX_FORM_LINES]))


def _is_form(line: str, in_form_field: bool) -> bool:
    """Whether `line` is a template's instruction or a short answer about the environment."""
    if _FORM_LINE.match(line) or (in_form_field and len(line) < 60):
        return True
    name, colon, value = line.partition(":")
    return bool(colon and len(name) < 130 and len(value) < 60 and _FORM_FIELD.search(name.strip("-* ")))


def _first_errors(lines: list[str]) -> tuple[str, ...]:
    errors: list[str] = []
    for line in lines:
        if found := _ERROR.search(line):
            # A compiler puts a long path before the message.
            start = line.rfind(" ", 0, max(found.start() - 60, 0)) + 1
            errors.append(line[max(start, found.start() - 120) : found.end() + 160].strip())
            if len(errors) == MAX_ERRORS:
                break
    return tuple(errors)
