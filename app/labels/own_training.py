"""Learn the tracker's own labels that a repository asks for, and find how well the rest could be learned."""

import hashlib
from dataclasses import asdict

from sqlalchemy import Connection, func, select

from app.config import LabelConfig
from app.context import Context
from app.labels import filed, label_names, models
from app.labels.models import Survey, Surveyed
from app.labels.own_examples import Past
from app.labels.rules.own_model import MIN_EXAMPLES, OwnModel, standing
from app.roles import Actor, Role
from app.store import configs, repositories
from app.store.database import chunks
from app.store.repositories import Repository
from app.store.tables.actions import actions
from app.store.tables.decisions import summaries
from app.threads.summaries import tracker_label_counts
from app.times import Time

MAX_TRIED = 40
"""Of the labels that are not asked for, so many of the commonest are tried."""


def train(context: Context, repository: Repository, by: Actor | None) -> None:
    """Train each own label, and survey the others. The threads are left dirty, to be labelled again.

    `by` is None for a scheduled training, which needs news, and leaves a maintainer's choice of model alone.
    """
    if by:
        by.require(Role.ADMIN, repository.id)
    with context.store.read() as connection:
        asked = configs.load(connection, repository.id).own_labels
        counts = tracker_label_counts(connection, repository.id)
        others = list(label_names.others(connection, repository.id, counts))
        past = read(connection, repository, others) if asked or others else Past([])
        last, live = models.survey(connection, repository.id), _live_spans(connection, repository)
        pinned = {label for label in asked if models.choice(connection, repository.id, label).pinned_by}
        is_usable = not any(models.own_in_use(connection, repository.id, label).problem for label in asked)
    now = context.now()
    said = [
        (t.thread_id, [(label, d.wanted) for label, d in t.decisions.items()], list(t.by_other_bots))
        for t in past.threads
        if t.decisions or t.by_other_bots
    ]
    # A thread that has settled without a label is news too, for a label that is short of such threads.
    short = [min(len(past.answers(label, now)), 10 * MIN_EXAMPLES) for label in asked]
    lesson = list(asked), sorted(pinned), others, said, short
    digest = hashlib.sha256(repr(lesson).encode()).hexdigest()[:16]
    if not by and is_usable and last and last["lesson"] == digest:
        return
    surveyed: dict[str, Surveyed] = {}
    trained: dict[str, OwnModel | None] = {}
    tried = 0
    for label in (*asked, *others):
        is_skipped = label not in asked and tried >= MAX_TRIED
        model, examples = past.learn(label, now, live=live.get(label), count_only=is_skipped)
        surveyed[label] = {"examples": examples, "is_skipped": is_skipped}
        if label in asked:
            trained[label] = model
        if model:
            tried += label not in asked
            found = standing(model, LabelConfig())
            surveyed[label] |= {"suggested": asdict(found.suggested), "would_apply": found.apply is not None}
    with context.store.write() as connection:
        if not repositories.lock(connection, repository.id):
            return
        for label, model in trained.items():
            is_pinned = bool(models.choice(connection, repository.id, label).pinned_by)
            yes, no = surveyed[label]["examples"]["yes"], surveyed[label]["examples"]["no"]
            if model and (by or not is_pinned):
                model_id = models.add(connection, repository.id, model, label, examples=yes + no, now=now)
                models.choose(connection, repository.id, models.Choice(model_id), label)
            elif yes < MIN_EXAMPLES and not is_pinned:
                # What it learned from is gone: the label was deleted, or its threads were.
                models.choose(connection, repository.id, models.Choice(), label)
        models.save_survey(connection, repository.id, Survey(at=now, lesson=digest, labels=surveyed))


def read(connection: Connection, repository: Repository, others: list[str]) -> Past:
    """The threads to learn from, with what people decided about the configured labels and these `others`."""
    names = label_names.load(connection, repository.id, also=others)
    chosen = chunks(filed.newest(connection, repository, with_pulls=True), 500)
    return Past(
        [
            thread
            for ids in chosen
            for thread in filed.read(connection, repository, ids, names, with_pulls=True)
        ]
    )


def _live_spans(connection: Connection, repository: Repository) -> dict[str, tuple[Time, Time]]:
    """For each label, when the first and the last thread that the bot gave it unasked were opened."""
    opened = summaries.c.opened_at
    rows = connection.execute(
        select(actions.c.subject, func.min(opened), func.max(opened))
        .join(summaries, summaries.c.thread_id == actions.c.thread_id)
        .where(actions.c.repository_id == repository.id, actions.c.kind == "add-label", opened.is_not(None))
        .where(actions.c.cause == "activity", actions.c.status.in_(["done", "undone"]))
        .group_by(actions.c.subject)
    )
    return {label: (first, last) for label, first, last in rows}
