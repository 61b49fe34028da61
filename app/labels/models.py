"""Each repository's label models, and which are in use.

The built-in labels share one model. Each of the tracker's own has its own, named here by `label`.
"""

from dataclasses import asdict, dataclass, replace
from typing import Any, NotRequired, TypedDict, TypeVar

from sqlalchemy import Connection, RowMapping, delete, insert, select

from app import tasks
from app.config import RepoConfig
from app.labels.rules.archives import UnreadableModel
from app.labels.rules.model import Cutoffs, LabelModel, shipped
from app.labels.rules.own_model import OwnModel
from app.store import dirty, stored_settings
from app.store.tables.core import threads
from app.store.tables.learning import label_models
from app.times import Time

KEPT = 20
KEPT_OWN = 7
"""How many models are kept to go back to: of the built-in labels, and of each own label."""
TRAINING_TASK = "train-repository"

_CHOICE, _TRAINING, _SURVEY = "label-model", "last-training", "label-survey"
_MAX_LOADED = 128
_loaded: dict[str, LabelModel | OwnModel] = {}
"""The models that this process has read, by version, which is a digest of their content."""

_Model = TypeVar("_Model", LabelModel, OwnModel)


class Trial(TypedDict):
    """The fields of a stored `adaptation.Trial` that are read back."""

    adopted: bool
    reason: str
    gain_low: NotRequired[float | None]
    """Missing where a release adopted a model without a paired comparison."""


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


class Examples(TypedDict):
    """How many threads count for an own label, and against it."""

    yes: int
    no: int
    by_bots: int
    """Those of `yes` that have it from another bot."""
    in_trial: int
    """Those of `yes` that a trial can use: Triagebox was not writing the label then."""


class Surveyed(TypedDict):
    """What training found of one of the tracker's labels."""

    examples: Examples
    is_skipped: bool
    suggested: NotRequired[dict[str, int]]
    """The fields of an `own_model.Measure`, if there was a trial."""
    would_apply: NotRequired[bool]


class Survey(TypedDict):
    at: Time
    lesson: str
    labels: dict[str, Surveyed]


@dataclass(frozen=True, slots=True)
class Choice:
    """Which model a repository uses."""

    model_id: int | None = None
    """None for the shipped one, or for an own label that has none."""
    pinned_by: str | None = None
    """Who chose it over what training gave. The schedule then leaves it alone."""


@dataclass(frozen=True, slots=True)
class InUse:
    """The model that labels a repository."""

    model: LabelModel
    model_id: int | None = None
    problem: str | None = None
    """Why the shipped model stands in for the chosen one."""


@dataclass(frozen=True, slots=True)
class OwnInUse:
    """The model that gives one of the tracker's own labels, if there is one."""

    model: OwnModel | None = None
    model_id: int | None = None
    problem: str | None = None


def _setting(label: str | None) -> str:
    return f"{_CHOICE} {label.lower()}" if label else _CHOICE


def choice(connection: Connection, repository_id: int, label: str | None = None) -> Choice:
    return Choice(**stored_settings.get(connection, _setting(label), repository_id) or {})


def choose(connection: Connection, repository_id: int, chosen: Choice, label: str | None = None) -> None:
    """Put a model in use. Every worker reads the choice with each batch, and labels every thread again."""
    before = choice(connection, repository_id, label)
    was_used = before.model_id if label else in_use(connection, repository_id).model_id
    stored_settings.put(connection, _setting(label), asdict(chosen), repository_id)
    if chosen.model_id != was_used:
        dirty.mark_where(connection, threads.c.repository_id == repository_id)


def in_use(connection: Connection, repository_id: int) -> InUse:
    """The chosen model. The shipped one stands in for one that is unreadable, or is not known to beat it."""
    chosen = choice(connection, repository_id)
    if chosen.model_id is None:
        return InUse(shipped())
    try:
        model = load(connection, repository_id, chosen.model_id, LabelModel)
        why = None if chosen.pinned_by else _unproven(connection, chosen.model_id)
    except UnreadableModel as error:
        why = str(error)
    if why:
        return InUse(shipped(), problem=f"the shipped model stands in for model {chosen.model_id}: {why}")
    return InUse(model, chosen.model_id)


def _unproven(connection: Connection, model_id: int) -> str | None:
    row = connection.execute(select(*label_models.c["base_version", "trials"]).filter_by(id=model_id)).one()
    if row.base_version != shipped().version:
        return "it was only tried against an earlier shipped model"
    if any(trial["adopted"] and "gain_low" not in trial for trial in row.trials.values()):
        return "it was adopted without a paired comparison"
    return None


def own_in_use(connection: Connection, repository_id: int, label: str) -> OwnInUse:
    model_id = choice(connection, repository_id, label).model_id
    try:
        return (
            OwnInUse(load(connection, repository_id, model_id, OwnModel), model_id)
            if model_id
            else OwnInUse()
        )
    except UnreadableModel as error:
        return OwnInUse(problem=f"Model {model_id} cannot be used: {error}. Run `triagebox train`.")


def load(connection: Connection, repository_id: int, model_id: int, kind: type[_Model]) -> _Model:
    """One of the repository's models. Raises `UnreadableModel`."""
    this = label_models.c.id == model_id, label_models.c.repository_id == repository_id
    version = connection.scalar(select(label_models.c.version).where(*this))
    if version is None:
        raise UnreadableModel("the repository has no such model")
    if isinstance(cached := _loaded.get(version), kind):
        return cached
    model = kind.from_bytes(connection.scalar(select(label_models.c.content).where(*this)) or b"")
    if len(_loaded) >= _MAX_LOADED:
        _loaded.clear()
    _loaded[version] = model
    return model


def unreadable(connection: Connection, repository_id: int) -> set[int]:
    """The adapted models that this release cannot use. One made from its shipped model has that layout."""
    found = set()
    for row in listed(connection, repository_id):
        try:
            if not row["label"] and row["base_version"] != shipped().version:
                load(connection, repository_id, row["id"], LabelModel)
        except UnreadableModel:
            found.add(row["id"])
    return found


def cutoffs(model: LabelModel, config: RepoConfig) -> dict[str, Cutoffs]:
    """The cut-offs in force. One that is configured pushes the model's other one out of its way."""
    found = dict(model.cutoffs)
    for name in found.keys() & config.labels:
        own = config.labels[name]
        if own.apply is not None:
            found[name] = Cutoffs(own.apply, min(own.apply, found[name].suggest))
        if own.suggest is not None:
            found[name] = replace(found[name], suggest=own.suggest, apply=max(own.suggest, found[name].apply))
    return found


def add(
    connection: Connection,
    repository_id: int,
    model: LabelModel | OwnModel,
    label: str | None = None,
    *,
    trials: dict[str, Any] | None = None,
    examples: int,
    now: Time,
) -> int:
    """Keep a model, unless it is kept already. Returns its id."""
    label = label and label.lower()
    kept = [row for row in listed(connection, repository_id) if row["label"] == label]
    if same := [int(row["id"]) for row in kept if row["version"] == model.version]:
        return same[0]
    chosen = choice(connection, repository_id, label).model_id
    surplus = [row["id"] for row in kept[(KEPT_OWN if label else KEPT) - 1 :] if row["id"] != chosen]
    connection.execute(delete(label_models).where(label_models.c.id.in_(surplus)))
    adding = insert(label_models).values(
        repository_id=repository_id,
        label=label,
        version=model.version,
        base_version="" if label else shipped().version,
        trained_at=now,
        examples=examples,
        trials=trials or {},
        content=model.to_bytes(),
    )
    model_id: int = connection.execute(adding.returning(label_models.c.id)).scalar_one()
    return model_id


def listed(connection: Connection, repository_id: int) -> list[RowMapping]:
    """The repository's models without their weights, the newest first."""
    columns = [column for column in label_models.c if column.name != "content"]
    query = select(*columns).where(label_models.c.repository_id == repository_id)
    return list(connection.execute(query.order_by(label_models.c.id.desc())).mappings())


def want_training(connection: Connection, repository_id: int, now: Time) -> None:
    tasks.add(connection, now, TRAINING_TASK, repository_id)


def is_training_wanted(connection: Connection, repository_id: int) -> bool:
    own = tasks.named(TRAINING_TASK, repository_id)
    return bool(tasks.count(connection, own, tasks.c.due_at.is_not(None), ~tasks.c.is_set_aside))


def survey(connection: Connection, repository_id: int) -> Survey | None:
    """What the latest training found of the tracker's labels."""
    found: Survey | None = stored_settings.get(connection, _SURVEY, repository_id)
    return found


def save_survey(connection: Connection, repository_id: int, found: Survey) -> None:
    stored_settings.put(connection, _SURVEY, found, repository_id)


def last_training(connection: Connection, repository_id: int) -> Training | None:
    """How the latest training went, whether or not it gave a model."""
    found: Training | None = stored_settings.get(connection, _TRAINING, repository_id)
    return found


def save_training(connection: Connection, repository_id: int, training: Training) -> None:
    stored_settings.put(connection, _TRAINING, training, repository_id)
