"""Adapt the shipped label model to a repository's maintainers, and go back to an earlier model."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from app import tasks
from app.context import Context
from app.labels import filed, models, own_training
from app.labels.filed import Filed
from app.labels.rules.model import LabelModel, shipped
from app.labels.rules.own_model import OwnModel
from app.roles import Actor, Role
from app.store import repositories
from app.store.database import chunks
from app.store.repositories import Repository, RepositoryIndex
from app.tasks import Task
from app.times import Time

if TYPE_CHECKING:
    from app.labels.rules.adaptation import Adaptation


def train(context: Context, repository: Repository, by: Actor | None) -> models.Training | None:
    """Train, and adopt the result if it is better. The threads are left dirty, to be labelled again.

    `by` is None for a scheduled training, which is skipped (giving None) if there is nothing new to learn
    or a maintainer has chosen the model.
    """
    scheduled = by is None
    if by:
        by.require(Role.ADMIN, repository.id)
    with context.store.read() as connection:
        if scheduled and models.choice(connection, repository.id).pinned_by:
            return None
        last, problem = (
            models.last_training(connection, repository.id),
            models.in_use(connection, repository.id).problem,
        )
        chosen = filed.newest(connection, repository)
        issues = [
            issue for chunk in chunks(chosen, 500) for issue in filed.read(connection, repository, chunk)
        ]
    now = context.now()
    digest = _digest_of_decisions(issues, now)
    if scheduled and not problem and digest == (last["lesson"] if last else _digest_of_decisions([], now)):
        return None
    adaptation, examples = adapt(issues, now)
    trials: dict[str, Any] = {label: asdict(trial) for label, trial in adaptation.trials.items()}
    with context.store.write() as connection:
        if not repositories.lock(connection, repository.id):
            return None
        before = models.choice(connection, repository.id)
        if scheduled and before.pinned_by:
            return None
        if adaptation.adopted:
            model_id = models.add(
                connection, repository.id, adaptation.model, trials=trials, examples=examples, now=now
            )
            after = models.Choice(model_id)
        else:
            after = before if _is_still_good(connection, repository, adaptation) else models.Choice()
        models.choose(connection, repository.id, after)
        changed = after.model_id != before.model_id
        result = models.Training(
            at=now, examples=examples, trials=trials, model_id=after.model_id, changed=changed, lesson=digest
        )
        models.save_training(connection, repository.id, result)
    return result


def want_all(context: Context) -> None:
    """Have each repository trained in a task of its own, so that one failure stops no other."""
    with context.store.write() as connection:
        for repository_id in RepositoryIndex(connection).by_id:
            models.want_training(connection, repository_id, context.now())


def ask(connection: Connection, repository_id: int, now: Time, by: Actor) -> None:
    """Have a worker do now what it does each day."""
    by.require(Role.ADMIN, repository_id)
    if not models.is_training_wanted(connection, repository_id):
        models.want_training(connection, repository_id, now)


def train_on_schedule(context: Context, task: Task) -> None:
    repository = tasks.repository_of(context, task)
    train(context, repository, by=None)
    own_training.train(context, repository, by=None)


def roll_back(connection: Connection, repository_id: int, model_id: int | None, by: Actor) -> None:
    """Use one of the repository's models, or with None the shipped one. The schedule won't replace it.

    Raises `UnreadableModel` if there is no such model, or this release cannot use it.
    """
    actor = by.require(Role.ADMIN, repository_id)
    repositories.lock(connection, repository_id)
    label = next(
        (row["label"] for row in models.listed(connection, repository_id) if row["id"] == model_id), None
    )
    if model_id is not None and label:
        models.load(connection, repository_id, model_id, OwnModel)
    elif model_id is not None:
        models.load(connection, repository_id, model_id, LabelModel)
    models.choose(connection, repository_id, models.Choice(model_id, pinned_by=actor), label)


def adapt(issues: Sequence[Filed], as_of: Time) -> tuple["Adaptation", int]:
    """The shipped model adapted to what was known at `as_of`, and how many issues said anything.

    It never starts from an adapted model: that has seen the newest issues, and would pass any trial.
    """
    from app.labels.rules import adaptation

    examples = [
        adaptation.Example(issue.subject, known, _weight(issue, known))
        for issue, known in zip(issues, filed.answers(issues, as_of), strict=True)
        if known
    ]
    return adaptation.adapt(shipped(), examples), len(examples)


def _weight(issue: Filed, known: dict[str, bool]) -> float:
    rejected = any(not wanted and label in issue.decisions for label, wanted in known.items())
    return filed.REJECTION_WEIGHT if rejected else 1.0


def _digest_of_decisions(issues: Sequence[Filed], now: Time) -> str:
    """Changes with maintainers' decisions and with the shipped model. More issues without a label don't."""
    decided = [
        (issue.thread_id, label, wanted)
        for issue, known in zip(issues, filed.answers(issues, now), strict=True)
        for label, wanted in known.items()
        if label in issue.decisions
    ]
    return hashlib.sha256(repr((shipped().version if decided else "", decided)).encode()).hexdigest()[:16]


def _is_still_good(connection: Connection, repository: Repository, adaptation: "Adaptation") -> bool:
    """A model that has won stays until a better one comes, or adapting one of its labels turns out worse."""
    in_use = models.in_use(connection, repository.id)
    if in_use.problem or models.choice(connection, repository.id).pinned_by:
        return not in_use.problem
    won = [row["trials"] for row in models.listed(connection, repository.id) if row["id"] == in_use.model_id]
    gains = (
        adaptation.trials[label].f1_gain if trial.get("f1_gain") else adaptation.trials[label].gain
        for trials in won
        for label, trial in trials.items()
        if trial["adopted"]
    )
    return all((gain or 0) > 0 for gain in gains)
