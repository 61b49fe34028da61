"""A maintainer's changes to a repository's label names and cut-offs."""

from collections.abc import Sequence

from pydantic import ValidationError
from sqlalchemy import Connection

from app.config import BUILT_IN, RepoConfig, config_form, shared_names
from app.config.config_changes import written
from app.labels import label_names, models
from app.labels.rules import mapping
from app.roles import Actor, Role
from app.store import configs, repositories
from app.times import Time


class Refused(Exception):
    """The change cannot be made. The message says why."""


def change(
    connection: Connection, repository_id: int, label: str, now: Time, by: Actor, **fields: object
) -> None:
    """Set fields of one label's `LabelConfig`. None gives a field its default back."""
    by.require(Role.ADMIN, repository_id)
    repositories.lock(connection, repository_id)
    before = configs.load(connection, repository_id)
    if label not in before.all_labels and not fields.get("learn"):
        raise Refused(f"{label!r} is not one of {', '.join(before.all_labels)}")
    plain = before.model_dump(mode="json", exclude_defaults=True)
    labels = plain.setdefault("labels", {})
    merged = labels.get(label, {}) | fields
    labels[label] = {name: value for name, value in merged.items() if value is not None}
    wanted = labels[label]
    if label not in BUILT_IN and wanted.get("learn") is False:
        del labels[label]
    elif label not in BUILT_IN:
        wanted.pop("learn", None)
    try:
        config = RepoConfig.model_validate(plain)
        shared_names.check(before, config)
    except ValidationError as error:
        raise Refused(config_form.problem(error)) from None
    except shared_names.SharedName as error:
        raise Refused(str(error)) from None
    if configs.origin(connection, repository_id).source == "file":
        raise Refused(
            f".github/triagebox.yml is in force, so put this under `labels` there: "
            f"{label if label in BUILT_IN else written(label)}: {written(wanted)}"
        )
    if config != before:
        configs.save(connection, repository_id, config, now, by)
        follow(connection, repository_id, before, now)


def follow(connection: Connection, repository_id: int, before: RepoConfig, now: Time) -> None:
    """Have a worker train, if the configuration has gained an own label or a name for one since `before`."""
    old, new = (
        {(label, own.name, own.also) for label, own in config.own_labels.items()}
        for config in (before, configs.load(connection, repository_id))
    )
    if new - old:
        models.want_training(connection, repository_id, now)


def use_cutoff(
    connection: Connection, repository_id: int, label: str, cutoff: float, now: Time, by: Actor
) -> None:
    """Apply `label` from `cutoff`. A cut-off for suggesting that lies above it gives way."""
    repositories.lock(connection, repository_id)
    own = configs.load(connection, repository_id).labels.get(label)
    suggest = own.suggest if own and own.suggest is not None and own.suggest <= cutoff else None
    change(connection, repository_id, label, now, by, apply=cutoff, suggest=suggest)


def accept(
    connection: Connection,
    repository_id: int,
    names: Sequence[str],
    now: Time,
    by: Actor,
    label: str | None = None,
) -> None:
    """Confirm that each of the tracker's `names` means `label`, or else the label that is proposed for it."""
    by.require(Role.ADMIN, repository_id)
    repositories.lock(connection, repository_id)
    for name in names:
        ours = label or mapping.propose([name]).get(name)
        if ours is None:
            raise Refused(f"nothing is proposed for {name!r}: say which label it means")
        configured = configs.load(connection, repository_id).labels
        also = next((own.also for key, own in configured.items() if key == ours), ())
        if name.lower() not in map(str.lower, also):
            change(connection, repository_id, ours, now, by, also=[*also, name])


def decline(connection: Connection, repository_id: int, names: Sequence[str], now: Time, by: Actor) -> None:
    """Say that these names mean none of our labels, however they look or were configured."""
    repositories.lock(connection, repository_id)
    unwanted = {name.lower() for name in names}
    for label, own in configs.load(connection, repository_id).labels.items():
        name = None if (own.name or "").lower() in unwanted else own.name
        also = tuple(other for other in own.also if other.lower() not in unwanted)
        if (name, also) != (own.name, own.also):
            change(connection, repository_id, label, now, by, name=name, also=also)
    if names:
        label_names.decline(connection, repository_id, names, by)
