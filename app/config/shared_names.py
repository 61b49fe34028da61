"""One name on GitHub cannot stand for two labels.

This is no rule of `RepoConfig`, since a stored configuration that breaks it must still open.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from app.config import BUILT_IN, LabelConfig, RepoConfig
from app.config.config_changes import label_key


@dataclass(frozen=True, slots=True)
class Clash:
    name: str
    labels: tuple[str, str]
    keys: tuple[str, str]
    """The settings that give each of them the name."""

    def __str__(self) -> str:
        return f"{self.name!r} cannot mean both {self.labels[0]} and {self.labels[1]}"


class SharedName(ValueError):
    """A change would give two labels one name."""


def _names(config: RepoConfig) -> Iterator[tuple[str, str, str]]:
    """Each name, with its label and the field that gives it."""
    for label in config.all_labels:
        own = config.labels.get(label, LabelConfig())
        yield own.name or label, label, "name"
        yield from ((name, label, "also") for name in own.also)
        if own.name and label not in BUILT_IN:
            yield label, label, "learn"


def clashes(config: RepoConfig) -> list[Clash]:
    """A built-in label and an own one may be read from one name, but not written under one."""
    by_name: dict[str, dict[tuple[str, str], str]] = {}
    for name, label, field in _names(config):
        by_name.setdefault(name.lower(), {})[label, field] = name
    return [
        Clash(uses[other, its], (one, other), (label_key(one, field), label_key(other, its)))
        for uses in by_name.values()
        for (one, field), (other, its) in combinations(uses, 2)
        if one != other
        and ((one in BUILT_IN) == (other in BUILT_IN) or _are_written(config, one, field, its))
    ]


def _are_written(config: RepoConfig, built_in: str, *fields: str) -> bool:
    return fields == ("name", "name") and bool(config.labels.get(built_in, LabelConfig()).name)


def added(before: RepoConfig, after: RepoConfig) -> list[Clash]:
    """The clashes that a change brings. One that was there already does not stand in its way."""
    known = {(clash.name.lower(), clash.labels) for clash in clashes(before)}
    return [clash for clash in clashes(after) if (clash.name.lower(), clash.labels) not in known]


def check(before: RepoConfig, after: RepoConfig) -> None:
    """Raises `SharedName`."""
    if found := added(before, after):
        raise SharedName(str(found[0]))
