"""The templates' environment: the words, filters and constants that any page may use."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import get_args
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, pass_context
from markupsafe import Markup

from app.config import BUILT_IN, Weekday
from app.evidence.signatures import id_of
from app.flakes.rules.owners import NOBODY
from app.lifecycle.links import ON_JIRA
from app.lifecycle.outcomes import OUTCOMES
from app.names import ticket_url
from app.store.repositories import Repository
from app.text import counted
from app.threads.corrections import reason_digest
from app.views import charts, evidence_lists, leads, markdown, queues, standing, statements, story, wording
from app.web import forms

_JOINTS = re.compile(r"(?<=[./:_#])(?=[A-Za-z])|(?<=[a-z])(?=[A-Z])")
"""Where a long name may be broken."""


@dataclass(frozen=True)
class Queue:
    """How a queue is presented."""

    name: str
    title: str
    icon: str
    tone: str
    about: str
    when_empty: str


_QUEUES = (
    Queue(
        "labels",
        "Suggested labels",
        "labels",
        "all",
        "The model is not sure enough to apply these. Your answer is a correction, and it learns from it.",
        "A label appears here when the model thinks it likely, but is not sure.",
    ),
    Queue(
        "duplicates",
        "Possible duplicates",
        "duplicates",
        "all",
        "The newer report first, and the earlier one that it may repeat. Neither is closed by your answer.",
        "A pair appears here when an open issue closely resembles an earlier one.",
    ),
    Queue(
        "ready",
        "Ready to close",
        "closed",
        "good",
        "These look finished, and are not known to be closed. Triagebox closes nothing: that is left to you.",
        "An issue appears here when its fix has merged, or someone says that it can be closed.",
    ),
    Queue(
        "returned",
        "Returned",
        "returned",
        "returned",
        "These tests were fixed, and have failed since.",
        "No fixed test is known to be failing again.",
    ),
    Queue(
        "untracked",
        "Untracked",
        "untracked",
        "untracked",
        "These tests are flaky, or likely to be, and no open issue tracks them.",
        "No test is known to be flaking without an issue.",
    ),
    Queue(
        "disabled",
        "Still disabled",
        "disabled",
        "disabled",
        "Their issues were closed, but the tests are still switched off, and nothing reminds anyone of them.",
        "No test is known to be disabled with its issue closed.",
    ),
)
QUEUES = {queue.name: queue for queue in _QUEUES}


def path_of(root: str, repository: Repository) -> str:
    """The path of a repository's overview, under which all its pages lie."""
    return f"{root}/repos/{quote(repository.name)}"


def capped(count: int) -> str:
    """A queue's length in words."""
    return f"{queues.COUNTED}+" if count > queues.COUNTED else str(count)


environment = Environment(
    loader=FileSystemLoader(Path(__file__).parents[1] / "templates"),
    autoescape=True,
    lstrip_blocks=True,
    auto_reload=False,
)
environment.globals |= {
    "forms": forms,
    "wording": wording,
    "standing": standing,
    "leads": leads,
    "NOBODY": NOBODY,
    "evidence_lists": evidence_lists,
    "say": statements.say,
    "counted": counted,
    "markdown": markdown,
    "charts": charts,
    "QUEUES": QUEUES,
    "BUILT_IN": BUILT_IN,
    "OUTCOMES": OUTCOMES,
    "ON_JIRA": ON_JIRA,
    "ticket_url": ticket_url,
    "WEEKDAYS": get_args(Weekday),
}
environment.filters |= {
    "path": pass_context(lambda page, repository: path_of(page["root"], repository)),
    "breakable": lambda name: Markup("<wbr>").join(_JOINTS.split(name)),
    "preview": story.preview,
    "reason_digest": reason_digest,
    "in_words": story.in_words,
    "signature_id": id_of,
    "percent": wording.percent,
    "number": lambda count: f"{count:,}",
    "capped": capped,
    "day": wording.day_of,
    "pairs": lambda names: [(name, name) for name in names],
    "sentence": lambda words: words[:1].upper() + words[1:],
}
