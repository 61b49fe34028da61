"""A configuration as single settings, such as `digest.hour`, so that a change touches only its own."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, get_args

from app.config import MAX_GLOBS, Label, LabelConfig, RepoConfig

Values: TypeAlias = Mapping[str, Any]
"""Settings by their keys."""


@dataclass(frozen=True, slots=True)
class Change:
    """One setting, as it was and as it becomes."""

    key: str
    before: Any
    after: Any


def flattened(sections: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in sections.items():
        key = f"{prefix}{name}"
        yield from flattened(value, f"{key}.") if isinstance(value, dict) else [(key, value)]


def every(config: RepoConfig) -> dict[str, Any]:
    """Each setting there is, as JSON holds it."""
    whole = config.model_dump(mode="json")
    whole["labels"] = dict.fromkeys(get_args(Label), LabelConfig().model_dump(mode="json")) | whole["labels"]
    return dict(flattened(whole))


DEFAULTS: Values = every(RepoConfig())


def chosen(config: RepoConfig) -> dict[str, Any]:
    """The settings that differ from their defaults."""
    return {change.key: change.after for change in between(RepoConfig(), config)}


def between(before: RepoConfig, after: RepoConfig) -> list[Change]:
    old = every(before)
    return [Change(key, old[key], value) for key, value in every(after).items() if value != old[key]]


def changed(config: RepoConfig, values: Values) -> RepoConfig:
    """`config` with `values`, of which None stands for the default. Raises pydantic's `ValidationError`."""
    whole: dict[str, Any] = {}
    for key, value in {**chosen(config), **values}.items():
        if value is not None and value != DEFAULTS[key]:
            *path, name = key.split(".")
            section = whole
            for part in path:
                section = section.setdefault(part, {})
            section[name] = value
    return RepoConfig.model_validate(whole)


def overlaid(config: RepoConfig, named: Values) -> RepoConfig:
    """`config` with what a valid file names. A cut-off or label name that contradicts it gives way."""
    file, values = changed(RepoConfig(), named), every(config)
    for label, own in file.labels.items():
        apply, suggest = f"labels.{label}.apply", f"labels.{label}.suggest"
        if own.apply is not None and (values[suggest] or 0) > own.apply:
            values[suggest] = None
        if own.suggest is not None and values[apply] is not None and values[apply] < own.suggest:
            values[apply] = None
        taken = {name.lower() for name in (own.name, *own.also) if name}
        for other in set(get_args(Label)) - {label}:
            name, also = f"labels.{other}.name", f"labels.{other}.also"
            values[name] = None if (values[name] or "").lower() in taken else values[name]
            values[also] = [each for each in values[also] if each.lower() not in taken]
    return changed(config, {**values, **named})


def united(first: RepoConfig, second: RepoConfig) -> RepoConfig:
    """What either has chosen. Lists are joined; of two other values, that of `first` holds."""
    own, other = chosen(first), every(second)
    joined = {
        key: list(dict.fromkeys([*value, *other[key]]))[: MAX_GLOBS if key.startswith("tests.") else None]
        for key, value in own.items()
        if isinstance(value, list)
    }
    return overlaid(second, own | joined)


def reset(name: str) -> dict[str, Any]:
    """The defaults of one setting, or of a section such as `labels`. Empty if there is none of that name."""
    return {key: value for key, value in DEFAULTS.items() if f"{key}.".startswith(f"{name}.")}


def written(value: Any) -> str:
    """A setting's value for a message, as a file could have it."""
    return json.dumps(value, ensure_ascii=False)
