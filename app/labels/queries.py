"""How a repository is labelled: its names and cut-offs, what the bot has stopped applying, and its models."""

from collections import Counter
from typing import Any, NotRequired, TypedDict

from sqlalchemy import Connection

from app.config import BUILT_IN
from app.labels import demotion, label_names, models, own_queries
from app.labels.models import Training
from app.labels.own_queries import OwnLabel, Prospects
from app.labels.rules import mapping
from app.labels.rules.model import shipped
from app.store import configs
from app.store.repositories import Repository
from app.threads import summaries
from app.times import Time


class TrackerLabel(TypedDict):
    name: str
    threads: int
    configured: NotRequired[bool]


class Stopped(TypedDict):
    label: str
    since: Time
    removed: int
    uses: int
    summary: str


class LabelSetup(TypedDict):
    label: str
    writes: str
    lost: str | None
    """The label that the repository had for this, if it is gone. The bot does not create it again."""
    apply: float
    suggest: float
    names: list[TrackerLabel]
    proposed: list[TrackerLabel]
    suggest_only: Stopped | None


class Overview(TypedDict):
    repo: str
    labels: list[LabelSetup]
    own_labels: list[OwnLabel]
    learnable: Prospects
    model: int | None
    problem: str | None


class Model(TypedDict):
    id: int | None
    label: str | None
    """The tracker's own label that it gives. None for a model of the built-in labels."""
    version: str
    base_version: str | None
    trained_at: Time | None
    examples: int | None
    trials: dict[str, models.Trial]
    in_use: bool
    pinned_by: str | None


class ModelHistory(TypedDict):
    repo: str
    models: list[Model]
    pinned_by: str | None
    problem: str | None
    last_training: Training | None


def overview(connection: Connection, repository: Repository) -> Overview:
    """Each of our labels in the repository, with the tracker's `names` for it and those `proposed`."""
    in_use = models.in_use(connection, repository.id)
    counts = summaries.tracker_label_counts(connection, repository.id)
    return {
        "repo": repository.name,
        "labels": _built_in(connection, repository, counts),
        "own_labels": own_queries.own_labels(connection, repository, counts),
        "learnable": own_queries.prospects(connection, repository, counts),
        "model": in_use.model_id,
        "problem": in_use.problem,
    }


def applied_from(connection: Connection, repository: Repository) -> dict[str, float | None]:
    """The score from which each label is applied. None for an own label that is only suggested."""
    model, config = models.in_use(connection, repository.id).model, configs.load(connection, repository.id)
    own = {each["label"]: each["apply"] for each in own_queries.own_labels(connection, repository)}
    return {label: cutoffs.apply for label, cutoffs in models.cutoffs(model, config).items()} | own


def built_in(connection: Connection, repository: Repository) -> list[LabelSetup]:
    """How each of the built-in labels is set up."""
    return _built_in(connection, repository, summaries.tracker_label_counts(connection, repository.id))


def _built_in(connection: Connection, repository: Repository, tracked: Counter[str]) -> list[LabelSetup]:
    config = configs.load(connection, repository.id)
    names = label_names.load(connection, repository.id, config)
    cutoffs = models.cutoffs(models.in_use(connection, repository.id).model, config)
    counts = tracked.copy()
    seen = {name.lower() for name in counts}
    seen |= {former.name.lower() for former in names.renamed.formers}
    for own in (config.labels[label] for label in BUILT_IN if label in config.labels):
        counts.update({name: 0 for name in (own.name, *own.also) if name and name.lower() not in seen})
    used = sorted(counts, key=lambda name: (-counts[name], name))
    proposed = mapping.propose(n for n in used if not names.ours(n) and n.lower() not in names.declined)
    stopped = {found["label"]: found for found in stopped_labels(connection, repository.id)}
    return [
        {
            "label": label,
            "writes": label_names.name_to_write(connection, repository, label),
            "lost": label_names.lost(connection, repository, label),
            "apply": cutoffs[label].apply,
            "suggest": cutoffs[label].suggest,
            "names": [
                {"name": name, "threads": counts[name], "configured": name.lower() in names.configured}
                for name in used
                if names.ours(name) == label
            ],
            "proposed": [{"name": n, "threads": counts[n]} for n, ours in proposed.items() if ours == label],
            "suggest_only": stopped.get(label),
        }
        for label in BUILT_IN
    ]


def stopped_labels(connection: Connection, repository_id: int) -> list[Stopped]:
    """The labels that have dropped to suggest-only, each with a `summary` to show. It is cheap to ask."""
    stopped = demotion.demoted(connection, repository_id)
    in_force = configs.load(connection, repository_id).all_labels if stopped else ()
    return [
        {
            "label": label,
            "since": drop.since,
            "removed": drop.removed,
            "uses": drop.uses,
            "summary": f"{label} is only suggested since {drop.since[:10]}: "
            f"maintainers removed it from {drop.removed} of the bot's last {drop.uses} threads.",
        }
        for label, drop in sorted(stopped.items())
        if label in in_force
    ]


def model_history(connection: Connection, repository: Repository) -> ModelHistory:
    """The repository's models, the newest first and the shipped one last, and how the last training went."""
    in_use = models.in_use(connection, repository.id)
    asked = {label.lower(): label for label in configs.load(connection, repository.id).own_labels}
    choices = {label: models.choice(connection, repository.id, label) for label in (None, *asked)}
    used = {in_use.model_id, *filter(None, (choices[label].model_id for label in asked))}
    pins = {chosen.model_id: chosen.pinned_by for chosen in choices.values() if chosen.pinned_by}
    kept = [dict(row) for row in models.listed(connection, repository.id) if row["label"] in choices]
    the_shipped: dict[str, Any] = {"version": shipped().version, "trials": {}}
    listed: list[Model] = [
        {
            "id": row.get("id"),
            "label": asked.get(row.get("label") or ""),
            "version": row["version"],
            "base_version": row.get("base_version") or None,
            "trained_at": row.get("trained_at"),
            "examples": row.get("examples"),
            "trials": row["trials"],
            "in_use": row.get("id") in used,
            "pinned_by": pins.get(row.get("id")),
        }
        for row in (*kept, the_shipped)
    ]
    return {
        "repo": repository.name,
        "models": listed,
        "pinned_by": choices[None].pinned_by,
        "problem": in_use.problem,
        "last_training": models.last_training(connection, repository.id),
    }
