"""A configuration as single settings, such as `digest.hour`, so that a change touches only its own."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from app.config import BUILT_IN, MAX_GLOBS, MAX_PROJECTS, LabelConfig, RepoConfig

Values: TypeAlias = Mapping[str, Any]
"""Settings by their keys."""

_LONGEST = {"tests": MAX_GLOBS, "jira": MAX_PROJECTS}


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


def label_key(label: str, field: str = "learn") -> str:
    """The key of a label's setting. That of `learn` is true for each own label that a configuration has."""
    return f"labels.{label}.{field}"


def _path(key: str) -> list[str]:
    """A key's parts. A label's name may have dots of its own."""
    section, _, rest = key.partition(".")
    return [part for part in (section, *rest.rpartition(".")[::2]) if part]


def every(config: RepoConfig) -> dict[str, Any]:
    """Each setting there is, as JSON holds it."""
    labels = {label: config.labels.get(label, LabelConfig()).model_dump(mode="json") for label in BUILT_IN}
    for label, own in config.labels.items():
        labels.setdefault(
            label, {"precision": None, **own.model_dump(mode="json"), "learn": label in config.own_labels}
        )
    return dict(flattened(config.model_dump(mode="json") | {"labels": labels}))


DEFAULTS: Values = every(RepoConfig())
_OWN_DEFAULTS: Values = {"precision": None, **LabelConfig(learn=False).model_dump(mode="json")}


def default(key: str) -> Any:
    return DEFAULTS[key] if key in DEFAULTS else _OWN_DEFAULTS[_path(key)[-1]]


def chosen(config: RepoConfig) -> dict[str, Any]:
    """The settings that differ from their defaults."""
    return {change.key: change.after for change in between(RepoConfig(), config)}


def between(before: RepoConfig, after: RepoConfig) -> list[Change]:
    old, new = every(before), every(after)
    both = (Change(key, old.get(key, default(key)), new.get(key, default(key))) for key in old | new)
    return [change for change in both if change.before != change.after]


def changed(config: RepoConfig, values: Values) -> RepoConfig:
    """`config` with `values`, of which None stands for the default. Raises pydantic's `ValidationError`."""
    whole: dict[str, Any] = {}
    for key, value in {**chosen(config), **values}.items():
        if value is not None and value != default(key):
            *path, name = _path(key)
            section = whole
            for part in path:
                section = section.setdefault(part, {})
            section[name] = value
    labels = whole.get("labels", {}).items()
    whole["labels"] = {label: own for label, own in labels if label in BUILT_IN or own.pop("learn", False)}
    return RepoConfig.model_validate(whole)


def overlaid(config: RepoConfig, named: Values) -> RepoConfig:
    """`config` with what a valid file names. A cut-off or label name that contradicts it gives way."""
    spelled = {_path(key)[1].lower(): _path(key)[1] for key in named if key not in DEFAULTS}
    respelled = {spelled.get(label.lower(), label): own for label, own in config.own_labels.items()}
    built_in = {label: own for label, own in config.labels.items() if label in BUILT_IN}
    config = config.model_copy(update={"labels": built_in | respelled})
    file, values = changed(RepoConfig(), named), every(config)
    for label, own in file.labels.items():
        apply, suggest = label_key(label, "apply"), label_key(label, "suggest")
        if own.apply is not None and (values.get(suggest) or 0) > own.apply:
            values[suggest] = None
        if own.suggest is not None and values.get(apply) is not None and values[apply] < own.suggest:
            values[apply] = None
        taken = {name.lower() for name in (own.name, *own.also) if name}
        for other in set(BUILT_IN if label in BUILT_IN else config.own_labels) - {label}:
            name, also = label_key(other, "name"), label_key(other, "also")
            values[name] = None if (values[name] or "").lower() in taken else values[name]
            values[also] = [each for each in values[also] if each.lower() not in taken]
    return changed(config, {**values, **named})


def united(first: RepoConfig, second: RepoConfig) -> RepoConfig:
    """What either has chosen. Lists are joined; of two other values, that of `first` holds."""
    own, other = chosen(first), every(second)
    joined = {
        key: list(dict.fromkeys([*value, *other.get(key, ())]))[: _LONGEST.get(_path(key)[0])]
        for key, value in own.items()
        if isinstance(value, list)
    }
    return overlaid(second, own | joined)


def reset(config: RepoConfig, name: str) -> dict[str, Any]:
    """The defaults of one setting, or of a section such as `labels`. Empty if there is none of that name."""
    return {key: default(key) for key in every(config) if f"{key}.".startswith(f"{name}.")}


def written(value: Any) -> str:
    """A setting's value for a message, as a file could have it."""
    return json.dumps(value, ensure_ascii=False)
