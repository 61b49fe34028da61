"""Read the opening of a report as a person would: its sentences and errors, without the form around them."""

import re
from dataclasses import dataclass

from app.evidence.prose import split
from app.labels.rules import forms
from app.labels.rules.forms import Answer
from app.labels.rules.signs import find_signs
from app.text import clean

MAX_BODY = 5_000
"""A report says what it is about early; the rest costs time and adds noise."""
MAX_PROSE = 1_200
MAX_LINE = 600
MAX_ERRORS = 3
MAX_FORM_LINES = 12

# Each pattern is applied to one line of at most MAX_LINE characters.
_LINK = re.compile(r'https?://[^\s)\]|"<>]+')
_LOG_LINE = re.compile(
    r"at [\w$.<>/`]+ ?\(|File \"|Traceback |\[(?:ERROR|INFO|WARN|DEBUG|javac|junit| ?\d+%)|\$ |-- [A-Z]"
    r"|\d{2,4}[-/:]\d\d[-/:]\d\d|Caused by|\S+:\d+[:)]|\S+(?:Error|Exception)\b:|[A-Z]?:?[/\\]\S+[/\\]"
    r"|(?:error|warning|note)(?:\[\w+\]| \w+\d)?:|make(?:\[\d+\])?:"
)
# What the bots that update dependencies copy from the other project.
_UPSTREAM = re.compile(
    r"<summary>(?:Commits|Release notes|Changelog)</summary>|# Release Notes\s{1,9}<details>"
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
    answers: tuple[Answer, ...] = ()
    """Its ticked boxes, and its questions that got a yes or a no."""
    headings: tuple[str, ...] = ()
    """The headings under which the author wrote something."""
    text: str = ""
    """The start of the body, as it was read."""


def read(body: str) -> Opening:
    """Return the opening of `body`, which may be Markdown, Jira markup or plain text."""
    text = _UPSTREAM.split(clean(body[: 2 * MAX_BODY])[:MAX_BODY], maxsplit=1)[0]
    parts = split(text)
    form: list[str] = []
    prose: list[str] = []
    pasted: list[str] = []
    answers: list[Answer] = []
    filled: list[str] = []
    room, heading, under_a_setting = MAX_PROSE, "", False
    for raw in parts.prose.split("\n"):
        line = raw.strip()[:MAX_LINE]
        if not line:
            continue
        if forms.is_heading(line):
            heading, under_a_setting = line, forms.asks_for_a_setting(line)
            form.append(line)
            continue
        if answer := forms.answer(heading, line):
            answers.append(answer)
            form.append(line)
        elif _LOG_LINE.match(line):
            pasted.append(line)
        elif room <= 0:
            pass
        elif forms.is_boilerplate(line, under_a_setting):
            form.append(line)
        else:
            prose.append(_LINK.sub(" ", line))
            room -= len(prose[-1])
            filled += [heading] if heading else []
        heading = ""
    errors = first_errors([*parts.code.split("\n"), *pasted])
    return Opening(
        tuple(prose),
        errors,
        find_signs(text),
        tuple(form[:MAX_FORM_LINES]),
        tuple(answers[:MAX_FORM_LINES]),
        tuple(filled[:MAX_FORM_LINES]),
        text,
    )


def first_errors(lines: list[str]) -> tuple[str, ...]:
    """The first few of `lines` that report an error, each from near where it does."""
    errors: list[str] = []
    for line in lines:
        if found := _ERROR.search(line):
            # A compiler puts a long path before the message.
            start = line.rfind(" ", 0, max(found.start() - 60, 0)) + 1
            errors.append(line[max(start, found.start() - 120) : found.end() + 160].strip())
            if len(errors) == MAX_ERRORS:
                break
    return tuple(errors)
