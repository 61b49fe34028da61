"""An event as plain data, and the key under which it is kept once."""

import hashlib
from dataclasses import MISSING, fields
from functools import cache
from typing import Any

import orjson

from app import events
from app.events import Event, Ref

_NOT_CONTENT = ("repo", "origin", "key")


@cache
def _defaults(type_name: str) -> tuple[tuple[str, Any], ...]:
    declared = fields(getattr(events, type_name))
    return tuple((field.name, field.default) for field in declared if field.name not in _NOT_CONTENT)


def content(event: Event) -> dict[str, Any]:
    """The fields of `event` that differ from their defaults, so that a new field changes no old key."""
    return {
        name: value
        for name, default in _defaults(type(event).__name__)
        if (value := getattr(event, name)) != default or default is MISSING
    }


def event_key(event: Event) -> str:
    """The kind of source, and a hash of what it said.

    The repository's name is left out because it changes, and a time of arrival because it differs
    between archives.
    """
    if event.key:
        return event.key
    said = content(event)
    said.pop("silent_on", None)
    if event.at_is_arrival:
        said.pop("at", None)
    for name in said.keys() & ("via", "to", "of"):
        said[name] = _pointer(said[name])
    packed = orjson.dumps([type(event).__name__, said], option=orjson.OPT_SORT_KEYS)
    return f"{event.source}:{hashlib.blake2b(packed, digest_size=16).hexdigest()}"


def _pointer(ref: Ref) -> orjson.Fragment:
    """These fields in this order, whatever else a `Ref` has: stored keys were made of them."""
    return orjson.Fragment(orjson.dumps({"number": ref.number, "commit": ref.commit, "repo": ref.repo}))
