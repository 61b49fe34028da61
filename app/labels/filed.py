"""Issues as they were filed, beside what maintainers made of them: what training and replay both read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import Connection

from app.events import Event, Opened, Snapshot, Trust
from app.labels import label_decisions, label_names
from app.labels.label_decisions import Decision
from app.labels.rules import mapping
from app.labels.rules.model import Subject
from app.lifecycle.fold import fold
from app.lifecycle.history import History
from app.lifecycle.people import is_bot, same_person
from app.store import event_log
from app.store.repositories import Repository
from app.threads import corrections
from app.times import Time

_AWAITING_TRIAGE = re.compile(
    r"\b(?:untriaged|unconfirmed|(?:needs?|awaiting|pending|to|not)[\W_]*triaged?|triage[\W_]*(?:needed|me))\b"
    r"|^triage$",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Filed:
    """One issue."""

    thread_id: int
    subject: Subject
    """The first known title and description. Later ones, and comments, often give the answer away."""
    is_edited: bool
    opened_at: Time | None
    decisions: Mapping[str, Decision]
    is_triaged: bool
    unsaid: frozenset[str]
    """The labels whose absence says nothing, even if the issue is triaged."""

    def lacks(self, label: str) -> bool:
        """Whether maintainers have labelled the issue, and not with `label` or anything like it."""
        return self.is_triaged and label not in self.unsaid


def read(connection: Connection, repository: Repository, thread_ids: Sequence[int]) -> Iterator[Filed]:
    """These issues, in the order given. Anyone can forge polled mail, so it counts for nothing here."""
    names = label_names.load(connection, repository.id)
    stored = event_log.load(connection, repository, thread_ids)
    corrected = corrections.standing(connection, thread_ids)
    written = label_decisions.written_by_bot(connection, thread_ids)
    for thread_id in thread_ids:
        events = [event for event in stored[thread_id] if event.trust > Trust.POLLED]
        history = fold(events)
        if history is None or history.kind != "issue" or not history.original_title:
            continue
        decided = label_decisions.decide(history, corrected[thread_id], names, written[thread_id])
        subject = Subject(history.original_title, _first_body(events, history))
        # Maintainers have no cause to add a label that the bot has, or that is there under a similar name.
        alike = {_likely(name) for name in history.tracker_labels if name.lower() not in names.declined}
        yield Filed(
            thread_id=thread_id,
            subject=subject,
            is_edited=subject != Subject(history.title, history.body),
            opened_at=history.opened_at,
            decisions=decided.by_people,
            is_triaged=_is_triaged(history),
            unsaid=frozenset(filter(None, [*decided.by_bot, *alike])),
        )


@lru_cache(maxsize=4096)
def _likely(name: str) -> str | None:
    return mapping.propose([name]).get(name)


def _first_body(events: Sequence[Event], history: History) -> str:
    whole = [
        (event.at, isinstance(event, Snapshot) and event.edited, event.body)
        for event in events
        if isinstance(event, Opened | Snapshot) and event.at and event.body
        if not (isinstance(event, Opened) and event.truncated)
    ]
    return min(whole)[-1] if whole else history.body


def _is_triaged(history: History) -> bool:
    """Whether the issue has a label that neither a bot nor its author's form put there."""
    if any(_AWAITING_TRIAGE.search(name) for name in history.tracker_labels):
        return False
    adders = {entry.details["label"]: entry.actor for entry in history.timeline if entry.kind == "labeled"}
    return any(
        not is_bot(adders.get(name)) and not same_person(adders.get(name), history.author)
        for name in history.tracker_labels
    )
