"""Threads as they were filed, beside what maintainers made of them: what training and replay both read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache

from sqlalchemy import Connection, select

from app import times
from app.config import BUILT_IN
from app.events import Event, Opened, Snapshot
from app.labels import label_decisions, label_names
from app.labels.label_decisions import Decision
from app.labels.label_names import Names
from app.labels.rules import mapping
from app.labels.rules.model import Subject
from app.lifecycle.history import History
from app.lifecycle.people import is_bot, same_person
from app.store.repositories import Repository
from app.store.tables.decisions import corrections, summaries
from app.times import Time

_AWAITING_TRIAGE = re.compile(
    r"\b(?:untriaged|unconfirmed|(?:needs?|awaiting|pending|to|not)[\W_]*triaged?|triage[\W_]*(?:needed|me))\b"
    r"|^triage$",
    re.I,
)
MAX_THREADS = 20_000
"""Training reads the newest threads, and any older one that a maintainer has corrected."""
REJECTION_WEIGHT = 3.0
"""Taking a label off is a firmer no than not having added it."""
SETTLING = timedelta(days=7)
"""For so long after an issue is filed, a missing label says nothing."""
IN_USE_FROM = 3
IN_USE_FOR = timedelta(days=365)
"""A label is in use once so many issues have it, and for so long after the last of them."""


@dataclass(frozen=True, slots=True)
class Filed:
    """One issue or pull request."""

    thread_id: int
    subject: Subject
    """The first known title and description. Later ones, and comments, often give the answer away."""
    is_pull: bool
    is_edited: bool
    opened_at: Time | None
    decisions: Mapping[str, Decision]
    by_us: frozenset[str]
    """The labels that Triagebox has written."""
    by_other_bots: Mapping[str, Time | None]
    """When another bot gave each label that still stands, and on which no person has decided."""
    awaits_triage: bool
    is_triaged: bool
    unsaid: frozenset[str]
    """The labels whose absence says nothing, even if the issue is triaged."""

    def lacks(self, label: str) -> bool:
        """Whether maintainers have labelled the issue, and not with `label` or anything like it."""
        return self.is_triaged and label not in self.unsaid


def newest(connection: Connection, repository: Repository, *, with_pulls: bool = False) -> list[int]:
    """The ids of the threads to learn from, oldest first. Undated ones count as the oldest."""
    query = select(summaries.c.thread_id).where(
        summaries.c.repository_id == repository.id, summaries.c.kind.in_(_kinds(with_pulls))
    )
    in_order = connection.scalars(
        query.order_by(summaries.c.opened_at.nulls_first(), summaries.c.number, summaries.c.tracker)
    ).all()
    correcting = corrections.c.repository_id == repository.id, corrections.c.kind == "label"
    corrected = connection.scalars(select(corrections.c.thread_id).where(*correcting))
    chosen = {*in_order[-MAX_THREADS:], *corrected}
    return [thread_id for thread_id in in_order if thread_id in chosen]


def _kinds(with_pulls: bool) -> tuple[str, ...]:
    return ("issue", "pull") if with_pulls else ("issue",)


def read(
    connection: Connection,
    repository: Repository,
    thread_ids: Sequence[int],
    names: Names | None = None,
    *,
    with_pulls: bool = False,
) -> Iterator[Filed]:
    """These threads, in the order given. Polled mail counts for nothing here."""
    names = names or label_names.load(connection, repository.id)
    for thread_id, events, history, decided in label_decisions.read(
        connection, repository, thread_ids, names
    ):
        if history.kind not in _kinds(with_pulls) or not history.original_title:
            continue
        subject = Subject(history.original_title, _first_body(events, history))
        # Maintainers have no cause to add a label that the bot has, or that is there under a similar name.
        alike = {_likely(name) for name in history.tracker_labels if name.lower() not in names.declined}
        awaits_triage = any(_AWAITING_TRIAGE.search(name) for name in history.tracker_labels)
        yield Filed(
            thread_id=thread_id,
            subject=subject,
            is_pull=history.kind == "pull",
            is_edited=subject != Subject(history.title, history.body),
            opened_at=history.opened_at,
            decisions=decided.by_people,
            by_us=decided.by_us,
            by_other_bots={
                label: at
                for label, at in decided.by_bot.items()
                if label in decided.on_tracker - decided.by_us and label not in decided.by_people
            },
            awaits_triage=awaits_triage,
            is_triaged=not awaits_triage and _is_triaged(history),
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
    adders = {entry.details["label"]: entry.actor for entry in history.timeline if entry.kind == "labeled"}
    return any(
        not is_bot(adders.get(name)) and not same_person(adders.get(name), history.author)
        for name in history.tracker_labels
    )


def answers(issues: Sequence[Filed], as_of: Time) -> list[dict[str, bool]]:
    """Which labels each of `issues`, oldest first, was known at `as_of` to deserve or not to deserve.

    A missing label is a no only on a triaged issue, and only while the repository has that label in use.
    A label that bears no time is taken to have been given while the issue settled.
    """
    settled = times.shifted(as_of, -SETTLING)
    uses: dict[str, list[Time | None]] = {label: [] for label in BUILT_IN}
    found = []
    for issue in issues:
        is_settled = (issue.opened_at or "") <= settled
        known = {}
        for label in BUILT_IN:
            if decision := issue.decisions.get(label):
                if decision.at <= as_of if decision.at else is_settled:
                    known[label] = decision.wanted
            elif is_settled and issue.lacks(label) and _is_in_use(uses[label], issue.opened_at):
                known[label] = False
            if known.get(label):
                uses[label].append(issue.opened_at)
        found.append(known)
    return found


def _is_in_use(uses: Sequence[Time | None], at: Time | None) -> bool:
    return len(uses) >= IN_USE_FROM and is_recent(uses[-1], at)


def is_recent(last_use: Time | None, at: Time | None) -> bool:
    """Whether a label that was last used then is still in use `at` that time."""
    return not (last_use and at) or times.seconds_between(last_use, at) <= IN_USE_FOR.total_seconds()
