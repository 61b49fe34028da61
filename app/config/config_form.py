"""A repository's configuration as the fields of a form, and what a posted form changes."""

import csv
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from app.config import RepoConfig, config_changes
from app.config.config_changes import Change

_SHOWN = "shown"
"""The hidden field with the settings that the page showed, by which an edit is told from an old value."""
_ON_EVERY_PAGE = {"mode", "writes", "limits", "labels", "ignore", "digest"}


def values(config: RepoConfig) -> dict[str, str]:
    """What each field shows. A box is ticked unless its value is empty."""
    fields = {key: text(value) for key, value in config_changes.every(config).items()}
    return fields | {_SHOWN: config.model_dump_json(exclude_defaults=True)}


def edits(form: Mapping[str, str], current: RepoConfig) -> list[Change]:
    """What the sender changed. An emptied field gets its default. Raises ValueError.

    A request without the record of what was shown sets just the fields that it names.
    """
    try:
        shown = RepoConfig.model_validate_json(form[_SHOWN]) if _SHOWN in form else current
    except ValidationError:
        raise ValueError("The form is damaged: load the page again.") from None
    typed: dict[str, Any] = {}
    for key, value in config_changes.every(shown).items():
        # A browser leaves out a box that is not ticked.
        given = form.get(key, "" if isinstance(value, bool) and _SHOWN in form else None)
        if given is not None and given != text(value):
            typed[key] = _value(given.strip(), config_changes.default(key))
    try:
        return config_changes.between(shown, config_changes.changed(shown, typed))
    except ValidationError as error:
        raise ValueError(problem(error)) from None


def is_of_unknown_age(form: Mapping[str, str]) -> bool:
    """Whether it is a whole page without its record, so that any field may be an edit or an old value."""
    return _SHOWN not in form and {key.partition(".")[0] for key in form} >= _ON_EVERY_PAGE


def redone(current: RepoConfig, wanted: list[Change]) -> dict[str, str]:
    """The fields of a fresh form into which `wanted` has been typed again."""
    return values(current) | {change.key: text(change.after) for change in wanted}


def as_typed(form: Mapping[str, str], current: RepoConfig) -> dict[str, str]:
    """The fields of a refused form, to be corrected."""
    every = config_changes.every(current)
    unticked = {key: "" for key, value in every.items() if isinstance(value, bool) and _SHOWN in form}
    return {**values(current), **unticked, **form}


def problem(error: ValidationError) -> str:
    first = error.errors()[0]
    where = ".".join(part for part in first["loc"] if isinstance(part, str))
    is_pattern = first["type"] == "string_pattern_mismatch"
    why = f"{first['input']!r} cannot be used" if is_pattern else first["msg"].removeprefix("Value error, ")
    return f"{where}: {why}"


def _value(typed: str, default: object) -> object:
    if isinstance(default, list):
        try:
            rows = list(csv.reader(typed.splitlines(), skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(f"a list cannot be read: {error}") from None
        return [part.strip() for row in rows for part in row if part.strip()]
    return typed or (False if isinstance(default, bool) else None)


def text(value: object) -> str:
    """A value as its field shows it. In a list, a name with a comma is quoted."""
    if isinstance(value, list):
        return ", ".join('"{}"'.format(v.replace('"', '""')) if {*v} & {*',"'} else v for v in value)
    return "" if value is None or value is False else str(value)
