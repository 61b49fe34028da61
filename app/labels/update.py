"""Decide a thread's labels: a maintainer's word where there is one, else the model's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from app.labels import demotion, label_decisions, label_names, models
from app.labels.label_decisions import Decisions
from app.labels.rules.model import Cutoffs, Subject, Verdict
from app.lifecycle.history import History
from app.lifecycle.people import is_bot
from app.store import configs
from app.store.repositories import Repository
from app.threads.parsing import ParsedThread


def subject_of(history: History) -> Subject:
    """What the model reads. A pull request's comments are often about other failures, so don't count."""
    comments = history.comments if history.kind == "issue" else []
    return Subject(history.title, history.body, tuple(c.body for c in comments if not is_bot(c.author)))


def label_rows(
    connection: Connection, repository: Repository, parsed_threads: Sequence[ParsedThread]
) -> list[dict[str, Any]]:
    """The rows of `thread_labels` for these threads."""
    config = configs.load(connection, repository.id)
    names = label_names.load(connection, repository.id, config)
    model = models.in_use(connection, repository.id).model
    # The model gives reasons for every score from the cut-offs up, so it must know the repository's.
    model = replace(model, cutoffs=models.cutoffs(model, config))
    demoted = demotion.demoted(connection, repository.id)
    written = label_decisions.written_by_bot(connection, [parsed.thread_id for parsed in parsed_threads])
    rows = []
    judged = model.judge([subject_of(parsed.history) for parsed in parsed_threads])
    for parsed, verdicts in zip(parsed_threads, judged, strict=True):
        decided = label_decisions.decide(parsed.history, parsed.corrections, names, written[parsed.thread_id])
        own = {"thread_id": parsed.thread_id, "repository_id": repository.id}
        for verdict in verdicts:
            if row := _row(verdict, decided, model.cutoffs[verdict.name], verdict.name in demoted):
                rows.append({**own, "name": verdict.name, "score": round(verdict.score, 4), **row})
    return rows


def _row(verdict: Verdict, decided: Decisions, cutoffs: Cutoffs, is_demoted: bool) -> dict[str, Any] | None:
    if decision := decided.by_people.get(verdict.name):
        kept = {"source": "maintainer", "applied": True, "reasons": [decision.reason]}
        return kept if decision.wanted else None
    if verdict.score < cutoffs.suggest:
        return None
    # Dropping to suggest-only takes back nothing that maintainers have let stand.
    may_apply = not is_demoted or verdict.name in decided.on_tracker
    applied = may_apply and verdict.score >= cutoffs.apply
    return {"source": "model", "applied": applied, "reasons": verdict.reasons}
