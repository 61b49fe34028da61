"""Read and write the YAML form of a repository's configuration."""

from difflib import get_close_matches
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from app.config import BUILT_IN, RepoConfig, config_changes, shared_names
from app.text import clean, shorten

PATH = ".github/triagebox.yml"
MAX_BYTES = 32 * 1024

_MAX_DEPTH = 8
_MAX_PROBLEMS = 5


class BadConfig(ValueError):
    """A configuration cannot be used. The message says where and why."""


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise BadConfig(f"the file is over the limit of {MAX_BYTES // 1024} KB")


def named(content: bytes) -> dict[str, Any]:
    """The settings that a file names. A setting without a value has its default. Raises `BadConfig`."""
    values = _load(content)
    every = config_changes.every(_validate(values))
    labels = {
        label.strip(): {"learn": True, **(own or {})} for label, own in (values.get("labels") or {}).items()
    }
    keys = (key for key, _ in config_changes.flattened(values | {"labels": labels}))
    return {key: every[key] for key in keys if key in every}


def _load(content: bytes) -> Any:
    check_size(len(content))
    try:
        _check_shape(content)
        _check_keys(yaml.compose(content, yaml.SafeLoader))
        values = yaml.safe_load(content)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise BadConfig(shorten(clean(f"{line}{error.problem}"), 300)) from None
    except yaml.YAMLError:
        raise BadConfig("the file is not UTF-8 text") from None
    except BadConfig:
        raise
    except (ValueError, LookupError, AttributeError) as error:
        # PyYAML lets these through from a value such as the date 2024-13-01, or `!!bool maybe`.
        raise BadConfig(shorten(clean(f"a value cannot be read: {error}"), 300)) from None
    return {} if values is None else values


def _validate(values: object) -> RepoConfig:
    if not isinstance(values, dict):
        raise BadConfig("the file must hold keys and values, such as `mode: shadow`")
    filled = _without_blanks(values)
    if isinstance(labels := values.get("labels"), dict):
        # An own label is asked for by its name alone.
        filled["labels"] = {label: {} for label in labels if label not in BUILT_IN} | filled["labels"]
    try:
        config = RepoConfig.model_validate(filled)
    except ValidationError as error:
        raise BadConfig("; ".join(map(_problem, error.errors()[:_MAX_PROBLEMS]))) from None
    if clashes := shared_names.clashes(config):
        raise BadConfig(clean(f"labels: {clashes[0]}"))
    return config


def dump(config: RepoConfig) -> str:
    """Every setting, as a file that `named` reads back."""
    values = config.model_dump(mode="json", exclude_none=True)
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True)


def _check_shape(content: bytes) -> None:
    """Refuse what would make a small file costly to load."""
    depth = 0
    for event in yaml.parse(content, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent):
            raise BadConfig(f"line {_line(event)}: aliases (`*name`) are not supported")
        if depth > _MAX_DEPTH:
            raise BadConfig(f"line {_line(event)}: nested too deeply")


def _check_keys(node: yaml.Node | None) -> None:
    """YAML lets the last of two equal keys win, which would hide a `mode: live` at the end of a file."""
    if not isinstance(node, yaml.MappingNode):
        return
    seen = set()
    for key, value in node.value:
        if (name := str(key.value)) in seen:
            raise BadConfig(f"line {_line(key)}: `{shorten(clean(name), 50)}` is given twice")
        seen.add(name)
        _check_keys(value)


def _line(part: Any) -> int:
    return int(part.start_mark.line) + 1


def _without_blanks(values: dict[Any, Any]) -> dict[Any, Any]:
    """A section whose lines are all commented out reads as null, and names nothing."""
    return {
        key: _without_blanks(value) if isinstance(value, dict) else value
        for key, value in values.items()
        if value is not None
    }


def _problem(error: ErrorDetails) -> str:
    path = [shorten(clean(str(part)), 50) for part in error["loc"] if part != "[key]"]
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        close = get_close_matches(path[-1], _key_names(), 1)
        message = "no such setting" + (f" (is it `{close[0]}`?)" if close and close != path[-1:] else "")
    elif error["type"] == "tuple_type":
        message = "must be a list, such as [one, two]"
    elif error["type"] == "dict_type":
        message = "must hold keys and values, such as `Wallet: {}`"
    elif error["type"] == "string_type" and error["loc"][-1] == "[key]":
        path, message = path[:1], f"a name is read as {error['input']}, and not as text: put it in quotes"
    elif error["type"] == "model_type":
        message = "must hold keys and values"
    elif error["type"] == "string_pattern_mismatch":
        most = 200 if path[0] == "tests" else 100
        kinds = {"digest": "is not a mail address", "jira": "is not a project's key, such as KAFKA"}
        message = kinds.get(path[0], f"must be one line of 1 to {most} characters")
    elif error["type"] == "too_long":
        message = f"must not have more than {error['ctx']['max_length']} items"
    return f"{'.'.join(path)}: {shorten(clean(message), 200)}"


def _key_names() -> list[str]:
    schema = RepoConfig.model_json_schema()
    return [name for section in (schema, *schema["$defs"].values()) for name in section["properties"]]
