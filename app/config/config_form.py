"""A repository's configuration as the fields of a form, and what a posted form changes."""

import csv
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from app.config import RepoConfig, built_in_like, config_changes, shared_names
from app.config.config_changes import Change, Values, label_key
from app.faults import in_plain_words

_SHOWN = "shown"
"""The hidden field with the settings that the page showed, by which an edit is told from an old value."""
_ON_EVERY_PAGE = {"mode", "writes", "limits", "labels", "ignore", "digest"}
_OWN_WORDS = {
    "float_": "give a number from 0 to 1, such as 0.8",
    "literal_error": "choose one of {expected}",
    "tuple_type": "this cannot be read as a list: separate its items by commas",
}
_MISMATCHES = {
    "digest": "“{given}” is not a mail address",
    "jira": "“{given}” is not a project's key, such as KAFKA",
    "tests": "“{given}” is not one line of at most 200 characters",
}


@dataclass(eq=False)
class WrongSettings(Exception):
    problems: dict[str, str]
    """What is wrong with each field, in the page's words."""


def values(config: RepoConfig) -> dict[str, str]:
    """What each field shows. A box is ticked unless its value is empty."""
    fields = {key: text(value) for key, value in config_changes.every(config).items()}
    return fields | {_SHOWN: config.model_dump_json(exclude_defaults=True)}


def edits(form: Mapping[str, str], current: RepoConfig) -> list[Change]:
    """What the sender changed. An emptied field gets its default. Raises `WrongSettings`.

    A request without the record of what was shown sets just the fields that it names.
    """
    try:
        shown = RepoConfig.model_validate_json(form[_SHOWN]) if _SHOWN in form else current
    except ValidationError:
        raise WrongSettings({_SHOWN: "the form is damaged: load the page again"}) from None
    typed: dict[str, Any] = {}
    for key, value in config_changes.every(shown).items():
        # A browser leaves out a box that is not ticked.
        given = form.get(key, "" if isinstance(value, bool) and _SHOWN in form else None)
        if given is not None and given != text(value):
            typed[key] = _value(given.strip(), config_changes.default(key))
            if typed[key] == value:
                del typed[key]
    return config_changes.between(shown, edited(shown, typed))


def edited(config: RepoConfig, typed: Values) -> RepoConfig:
    """`config` with what was typed. Raises `WrongSettings`, with every field that is wrong."""
    problems: dict[str, str] = {}
    while True:
        # Rules about several fields are checked only once each of those is right.
        try:
            after = config_changes.changed(config, {**typed, **dict.fromkeys(problems)})
            break
        except ValidationError as error:
            found = dict(pair for fault in reversed(error.errors()) for pair in _problems(fault, typed))
            if found.keys() <= problems.keys():
                raise WrongSettings(problems or {"": problem(error)}) from None
            problems = found | problems
    for clash in shared_names.added(config, after):
        keys = [key for key in clash.keys if key in typed] or [clash.keys[0]]
        problems = (
            dict.fromkeys(keys, f"“{clash.name}” cannot mean both {' and '.join(clash.labels)}") | problems
        )
    if problems:
        raise WrongSettings(problems)
    return after


def _problems(fault: ErrorDetails, typed: Values) -> list[tuple[str, str]]:
    path = [part for part in fault["loc"] if isinstance(part, str)]
    if path == ["labels"]:
        tuned = {
            key: key.removeprefix("labels.").rpartition(".")[0] for key in typed if key.startswith("labels.")
        }
        return [
            (key, f"this label's name is close to {meant}, so with other settings it needs a precision too")
            for key, label in tuned.items()
            if key not in config_changes.DEFAULTS and (meant := built_in_like(label))
        ]
    if path[0] == "labels" and len(path) == 2:
        if (key := label_key(path[1], "suggest")) in typed:
            return [(key, "this must not be above “Apply from”")]
        return [(label_key(path[1], "apply"), "this must not be below “Suggest from”")]
    mismatch = _MISMATCHES.get(path[0], "“{given}” is not one line of at most 100 characters")
    own = _OWN_WORDS | {"string_pattern_mismatch": mismatch}
    return [(".".join(path), in_plain_words(fault, own, quoted=40))]


def is_of_unknown_age(form: Mapping[str, str]) -> bool:
    """Whether it is a whole page without its record, so that any field may be an edit or an old value."""
    return _SHOWN not in form and {key.partition(".")[0] for key in form} >= _ON_EVERY_PAGE


def redone(current: RepoConfig, wanted: list[Change]) -> dict[str, str]:
    """The fields of a fresh form into which `wanted` has been typed again."""
    return values(current) | {change.key: text(change.after) for change in wanted}


def problem(error: ValidationError) -> str:
    """The first fault, for those who write settings by their keys."""
    first = error.errors()[0]
    where = ".".join(part for part in first["loc"] if isinstance(part, str))
    return f"{where}: {first['msg'].removeprefix('Value error, ')}"


def _value(typed: str, default: object) -> object:
    if isinstance(default, list):
        try:
            rows = list(csv.reader(typed.splitlines(), skipinitialspace=True))
        except csv.Error:
            return typed
        return [part.strip() for row in rows for part in row if part.strip()]
    if isinstance(default, bool):
        with suppress(ValidationError):
            return TypeAdapter(bool).validate_python(typed or False)
    return typed or None


def text(value: object) -> str:
    """A value as its field shows it. In a list, a name with a comma is quoted."""
    if isinstance(value, list):
        return ", ".join('"{}"'.format(v.replace('"', '""')) if {*v} & {*',"'} else v for v in value)
    return "" if value is None or value is False else str(value)
