"""Each repository's own label models, and which one is in use."""

from dataclasses import asdict, dataclass, replace
from typing import Any, TypedDict

from sqlalchemy import Connection, RowMapping, delete, insert, select

from app.config import RepoConfig
from app.labels.rules.model import Cutoffs, LabelModel, UnreadableModel, shipped
from app.store import dirty, stored_settings
from app.store.tables.core import threads
from app.store.tables.learning import label_models
from app.times import Time

KEPT = 20
"""How many models of a repository are kept to go back to."""

_CHOICE, _TRAINING = "label-model", "last-training"
_MAX_LOADED = 32
_loaded: dict[str, LabelModel] = {}
"""The models that this process has read, by version, which is a digest of their content."""


class Trial(TypedDict):
    """The fields of a stored `adaptation.Trial` that are read back."""

    adopted: bool
    reason: str


class Training(TypedDict):
    """How one training went."""

    at: Time
    examples: int
    trials: dict[str, Trial]
    model_id: int | None
    """The model in use afterwards; None for the shipped one."""
    changed: bool
    lesson: str
    """A digest of the maintainers' decisions that it learned from."""


@dataclass(frozen=True, slots=True)
class Choice:
    """Which model a repository uses."""

    model_id: int | None = None
    """None for the shipped one."""
    pinned_by: str | None = None
    """Who chose it over what training gave. The schedule then leaves it alone."""


@dataclass(frozen=True, slots=True)
class InUse:
    """The model that labels a repository."""

    model: LabelModel
    model_id: int | None = None
    problem: str | None = None
    """Why the shipped model stands in for the chosen one."""


def choice(connection: Connection, repository_id: int) -> Choice:
    return Choice(**stored_settings.get(connection, _CHOICE, repository_id) or {})


def choose(connection: Connection, repository_id: int, chosen: Choice) -> None:
    """Put a model in use. Every worker reads the choice with each batch, and labels every thread again."""
    if chosen.model_id != choice(connection, repository_id).model_id:
        dirty.mark_where(connection, threads.c.repository_id == repository_id)
    stored_settings.put(connection, _CHOICE, asdict(chosen), repository_id)


def in_use(connection: Connection, repository_id: int) -> InUse:
    """The chosen model, or the shipped one if there is none that this release can use."""
    model_id = choice(connection, repository_id).model_id
    if model_id is None:
        return InUse(shipped())
    try:
        return InUse(load(connection, repository_id, model_id), model_id)
    except UnreadableModel as error:
        return InUse(shipped(), problem=f"the shipped model stands in for model {model_id}: {error}")


def load(connection: Connection, repository_id: int, model_id: int) -> LabelModel:
    """One of the repository's models. Raises `UnreadableModel`."""
    this = label_models.c.id == model_id, label_models.c.repository_id == repository_id
    version = connection.scalar(select(label_models.c.version).where(*this))
    if version is None:
        raise UnreadableModel("the repository has no such model")
    model = _loaded.get(version)
    if model is None:
        model = LabelModel.from_bytes(connection.scalar(select(label_models.c.content).where(*this)) or b"")
        if len(_loaded) >= _MAX_LOADED:
            _loaded.clear()
        _loaded[version] = model
    return model


def cutoffs(model: LabelModel, config: RepoConfig) -> dict[str, Cutoffs]:
    """The cut-offs in force. One that is configured pushes the model's other one out of its way."""
    found = dict(model.cutoffs)
    for name, own in config.labels.items():
        if own.apply is not None:
            found[name] = Cutoffs(own.apply, min(own.apply, found[name].suggest))
        if own.suggest is not None:
            found[name] = replace(found[name], suggest=own.suggest, apply=max(own.suggest, found[name].apply))
    return found


def add(
    connection: Connection,
    repository_id: int,
    model: LabelModel,
    *,
    trials: dict[str, Any],
    examples: int,
    now: Time,
) -> int:
    """Keep a model that was adapted from the shipped one, unless it is kept already. Returns its id."""
    kept = listed(connection, repository_id)
    if same := [int(row["id"]) for row in kept if row["version"] == model.version]:
        return same[0]
    chosen = choice(connection, repository_id).model_id
    surplus = [row["id"] for row in kept[KEPT - 1 :] if row["id"] != chosen]
    connection.execute(delete(label_models).where(label_models.c.id.in_(surplus)))
    adding = insert(label_models).values(
        repository_id=repository_id,
        version=model.version,
        base_version=shipped().version,
        trained_at=now,
        examples=examples,
        trials=trials,
        content=model.to_bytes(),
    )
    model_id: int = connection.execute(adding.returning(label_models.c.id)).scalar_one()
    return model_id


def listed(connection: Connection, repository_id: int) -> list[RowMapping]:
    """The repository's models without their weights, the newest first."""
    columns = [column for column in label_models.c if column.name != "content"]
    query = select(*columns).where(label_models.c.repository_id == repository_id)
    return list(connection.execute(query.order_by(label_models.c.id.desc())).mappings())


def last_training(connection: Connection, repository_id: int) -> Training | None:
    """How the latest training went, whether or not it gave a model."""
    found: Training | None = stored_settings.get(connection, _TRAINING, repository_id)
    return found


def save_training(connection: Connection, repository_id: int, training: Training) -> None:
    stored_settings.put(connection, _TRAINING, training, repository_id)
