"""Decide a thread's labels: a maintainer's word where there is one, else the model's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from app.config import BUILT_IN
from app.labels import demotion, label_decisions, label_names, models
from app.labels.rules import own_features
from app.labels.rules.model import Subject, Verdict
from app.labels.rules.own_model import standing
from app.lifecycle.history import History
from app.lifecycle.people import is_bot
from app.store import configs
from app.store.repositories import Repository
from app.threads.parsing import ParsedThread


def subject_of(history: History, tests: tuple[str, ...] | None) -> Subject:
    """What the model reads. A pull request's comments are often about other failures, so don't count."""
    comments = history.comments if history.kind == "issue" else []
    return Subject(
        history.title, history.body, tuple(c.body for c in comments if not is_bot(c.author)), tests
    )


def label_rows(
    connection: Connection,
    repository: Repository,
    parsed_threads: Sequence[ParsedThread],
    tests: Mapping[int, tuple[str, ...]],
) -> list[dict[str, Any]]:
    """The rows of `thread_labels` for these threads. `tests` are those that the catalogue sees in titles."""
    config = configs.load(connection, repository.id)
    names = label_names.load(connection, repository.id, config)
    model = models.in_use(connection, repository.id).model
    # The model gives reasons for every score from the cut-offs up, so it must know the repository's.
    model = replace(model, cutoffs=models.cutoffs(model, config))
    demoted = demotion.demoted(connection, repository.id)
    written = label_decisions.written_by_bot(connection, [parsed.thread_id for parsed in parsed_threads])
    own_models = {
        label: models.own_in_use(connection, repository.id, label).model for label in config.own_labels
    }
    # Each label's cut-offs for suggesting and applying. Without a model, only people give it.
    cutoffs: dict[str, tuple[float, float | None]] = {
        n: (c.suggest, c.apply) for n, c in model.cutoffs.items()
    }
    for label, own_model in own_models.items():
        if own_model:
            found = standing(own_model, config.labels[label])
            cutoffs[label] = found.suggest, found.apply
    rows = []
    judged = model.judge([subject_of(each.history, tests.get(each.thread_id)) for each in parsed_threads])
    for parsed, built_in in zip(parsed_threads, judged, strict=True):
        history, verdicts = parsed.history, {verdict.name: verdict for verdict in built_in}
        if any(own_models.values()):
            reading = own_features.read(history.title, history.body, history.kind == "pull")
            verdicts |= {n: m.judge(n, reading, cutoffs[n][0]) for n, m in own_models.items() if m}
        decided = label_decisions.decide(history, parsed.corrections, names, written[parsed.thread_id])
        own = {"thread_id": parsed.thread_id, "repository_id": repository.id}
        for label in (*BUILT_IN, *own_models):
            verdict, row = verdicts.get(label), None
            if decision := decided.by_people.get(label):
                kept = {"source": "maintainer", "applied": True, "reasons": [decision.reason]}
                row = kept if decision.wanted else None
            elif verdict and (verdict.reasons or label in BUILT_IN):
                row = _by_model(verdict, *cutoffs[label], label in decided.on_tracker or label not in demoted)
                # There is nothing to suggest where the project's own bot has given the label already.
                if row and not row["applied"] and label in own_models and label in decided.on_tracker:
                    row = None
            if row:
                rows.append({**own, "name": label, "score": verdict and round(verdict.score, 4), **row})
    return rows


def _by_model(
    verdict: Verdict, suggest: float, apply: float | None, may_apply: bool
) -> dict[str, Any] | None:
    """Dropping to suggest-only takes back nothing that maintainers have let stand: that `may_apply`."""
    if verdict.score < suggest:
        return None
    applied = may_apply and apply is not None and verdict.score >= apply
    return {"source": "model", "applied": applied, "reasons": verdict.reasons}
